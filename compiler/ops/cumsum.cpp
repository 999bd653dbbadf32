#include <algorithm>

#include "compiler/ops/definition.h"
#include "compiler/ops/range.h"

namespace benchc {
namespace {

struct CumsumOp final : Op {
  std::size_t dim = 0;

  [[nodiscard]] std::string_view name() const override { return "cumsum"; }
  [[nodiscard]] OpTraits traits() const override { return {.prefers_row_major = true}; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", {static_cast<std::int64_t>(dim)}}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, 1);
  }

  /// A kernel may add one term after another, and each addition may then lose a rounding of the
  /// running sum.
  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const std::int64_t stride = row_major_strides(reference.shape())[dim];
    const std::int64_t before = position / stride % reference.shape()[dim];
    Sum sum = reference.new_sum();
    double running = 0;
    double largest = 0;
    reference.for_each_input({0, position - before * stride, stride}, before + 1, [&](Estimate x) {
      sum.add(x);
      largest = std::max(largest, std::abs(running += x.value));
    });
    Estimate total = sum.in_blocks();
    total.error += reference.arithmetic().roundoff() * static_cast<double>(before) * largest;
    return total;
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}.cumsum({})", call.inputs[0], dim);
  }

  bool differentiate(Backward& backward) const override {
    Parts& parts = backward.parts();
    const auto flipped = [&](Part x) {
      const std::int64_t length = x.shape()[dim];
      std::vector<Coordinate> coordinates = Coordinate::same(x.shape().size());
      coordinates[dim] = parts.taken_from(x, dim, length, [=](auto at) { return length - 1 - at; });
      return parts.lookup(x, x.shape(), coordinates);
    };
    const Part reversed = flipped(backward.gradient());
    backward.give(0, flipped(parts.with_type(reversed.op("cumsum", dim), reversed.type())));
    return true;
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    const Range terms = range_of(graph[node.inputs[0]]);
    const auto count = static_cast<double>(node.type.shape[dim]);
    return {std::min(terms.low, terms.low * count), std::max(terms.high, terms.high * count)};
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const Shape& shape = node.type.shape;
    const std::int64_t inner = row_major_strides(shape)[dim];
    const Shape sizes{element_count(shape) / shape[dim] / inner, shape[dim], inner};
    const auto in_three = [&](const TensorRef& tensor) {
      return TensorRef{tensor.buffer, tensor.offset, tensor.dtype, sizes, row_major_strides(sizes)};
    };
    const TensorRef x = builder.dense_node(node.inputs[0], row_major_order(shape.size()));
    TensorRef sums = builder.allocate(node.type);
    builder.run({ScanKernel{}, {in_three(x)}, {in_three(sums)}});
    return sums;
  }
};

NodeId build_cumsum(OpCall& call) {
  const NodeId x = call.any_tensor("x");
  TensorType type = call.type(x);
  if (!is_float(type.dtype)) type.dtype = DType::i64;
  CumsumOp op;
  op.dim = call.dim_of(type);
  return call.emit(op, {x}, type);
}

}  // namespace

std::vector<OpDefinition> cumsum_ops() {
  return {{"cumsum", {input_parameter(), {"dim"}}, build_cumsum}};
}

}  // namespace benchc
