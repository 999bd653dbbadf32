#include "compiler/ops/softmax.h"

#include "compiler/ops/normalisation.h"

namespace benchc {
namespace {

struct SoftmaxOp final : Op {
  std::size_t dim = 0;

  [[nodiscard]] std::string_view name() const override { return "softmax"; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", {static_cast<std::int64_t>(dim)}}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, 5);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const std::int64_t length = reference.shape()[dim];
    const std::int64_t stride = row_major_strides(reference.shape())[dim];
    const std::int64_t column = position / stride % length;
    const InputRun row{0, position - column * stride, stride};
    const RowStatistics statistics = reference.row_statistics(row.first, [&] {
      const auto for_each = [&](const auto& visit) {
        reference.for_each_input(row, length, visit);
      };
      return SoftmaxRow(reference, for_each).statistics();
    });
    return SoftmaxRow(reference.dtype(), statistics)(reference.input(0, position));
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("F.softmax({}, {})", call.inputs[0], dim);
  }

  bool differentiate(Backward& backward) const override {
    const Part g = backward.gradient();
    const Part y = backward.result();
    backward.give(0, (g - (g * y).op("sum", dim, true)) * y);
    return true;
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const Part x = parts.input(0);
    const auto row = static_cast<std::int64_t>(dim);
    const Part power = (x - x.op("amax", row, true)).op("exp");
    return {power * (1.0 / power.op("sum", row, true))};
  }
};

NodeId build_softmax(OpCall& call) {
  const NodeId x = call.tensor("x");
  SoftmaxOp op;
  op.dim = call.resolve_dim(call.integer("dim"), call.type(x));
  return call.emit(op, {x}, call.type(x));
}

}  // namespace

std::vector<OpDefinition> softmax_ops() {
  return {{"softmax", {{"x", {}, {"input"}}, {"dim", Value{std::int64_t{-1}}}}, build_softmax}};
}

}  // namespace benchc
