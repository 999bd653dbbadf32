// The ops that say where the largest or smallest elements are.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "compiler/ops/reduced_dims.h"
#include "compiler/ops/scatter.h"

namespace benchc {
namespace {

/// The value and the position of the element that stands at `rank` when the row is sorted. Where
/// rounding could make another element stand there, the position's bound reaches that one too.
RowStatistics element_at_rank(const std::vector<Estimate>& row, std::int64_t rank, bool largest) {
  const auto key = [&](std::int64_t at) {
    const double value = row[at].value;
    const auto size = std::isnan(value) ? std::pair{1, 0.0} : std::pair{0, value};
    return std::pair{largest ? std::pair{-size.first, -size.second} : size, at};
  };
  std::vector<std::int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::nth_element(order, order.begin() + rank, {}, key);
  const std::int64_t chosen = order[rank];

  // The element at a rank moves no further than the errors that can reach it.
  Estimate value = row[chosen];
  for (const Estimate other : row) {
    const bool reaches = !(std::abs(other.value - value.value) > other.error + row[chosen].error);
    if (reaches) value.error = std::max(value.error, other.error);
  }
  Estimate position{static_cast<double>(chosen), 0};
  for (std::int64_t at = 0; at < std::ssize(row); ++at) {
    const double slack = value.error + row[at].error;
    if (slack == 0 || std::abs(row[at].value - value.value) > slack) continue;
    position.error = std::max(position.error, std::abs(static_cast<double>(at - chosen)));
  }
  return {value, position};
}

/// `argmax` and `argmin`, over one dimension or all.
struct ArgExtremeOp final : Op {
  ArgExtremeOp(bool is_largest, ReducedDims over) : largest(is_largest), reduced(std::move(over)) {}

  bool largest;
  ReducedDims reduced;

  [[nodiscard]] std::string_view name() const override { return largest ? "argmax" : "argmin"; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", make_integer_list(reduced.dims())}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    return flop_per_element(graph[node.inputs[0]], 1);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.row_statistics(position, [&] {
      std::vector<Estimate> row;
      reduced.for_each_run(position, [&](InputRun run, std::int64_t length) {
        reference.for_each_input(run, length, [&](Estimate x) { row.push_back(x); });
      });
      const auto nan = std::ranges::find_if(row, [](Estimate x) { return std::isnan(x.value); });
      // PyTorch takes the first NaN for either extreme.
      if (nan == row.end()) return element_at_rank(row, 0, largest);
      return RowStatistics{*nan, {static_cast<double>(nan - row.begin()), nan->error}};
    })[1];
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    const bool is_mask = call.graph[call.node.inputs[0]].type.dtype == DType::boolean;
    return fmt::format("{}{}.{}({}, keepdim={})", call.inputs[0], is_mask ? ".int()" : "", name(),
                       reduced.dims().size() == 1 ? std::to_string(reduced.dims()[0]) : "None",
                       exporter::python_bool(reduced.are_kept()));
  }

  [[nodiscard]] Range range(const Graph& /*graph*/, const Node& /*node*/) const override {
    return {0, static_cast<double>(reduced.count() - 1)};
  }

  /// Of the elements that equal the extreme, the first is the one furthest from the end.
  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const Part x = parts.input(0);
    const std::int64_t count = reduced.count();
    const Part to_end =
        parts.positions(reduced.row_shape(), count, [count](auto at) { return count - at; });
    const Part extreme = x.op(largest ? "amax" : "amin", reduced.dims(), true);
    const Part is_extreme = x.op("eq", extreme).op("maximum", x.op("isnan"));
    const Part furthest = (is_extreme * to_end).op("amax", reduced.dims(), reduced.are_kept());
    return {static_cast<double>(count) - furthest};
  }
};

template <bool largest>
NodeId build_arg_extreme(OpCall& call) {
  const NodeId x = call.any_tensor("x");
  if (call.value("dim").get_if<List>() != nullptr) call.refuse_kind("dim", "an integer");
  const ReducedDims reduced(call, call.type(x));
  return call.emit(ArgExtremeOp(largest, reduced), {x}, {DType::i64, reduced.result_shape()});
}

/// Its results are the values and their positions.
struct TopKOp final : Op {
  std::size_t dim = 0;
  bool largest = true;

  [[nodiscard]] std::string_view name() const override { return "topk"; }
  [[nodiscard]] OpTraits traits() const override { return {.only_selects = true}; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", {static_cast<std::int64_t>(dim)}}, {"largest", {largest}}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    return flop_per_element(graph[node.inputs[0]], 1);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& shape = reference.input_shape(0);
    Index index = unravel(position, reference.shape());
    const std::int64_t rank = std::exchange(index[dim], 0);
    return reference
        .row_statistics(position,
                        [&] {
                          std::vector<Estimate> row;
                          reference.for_each_input(
                              {0, ravel(index, shape), row_major_strides(shape)[dim]}, shape[dim],
                              [&](Estimate x) { row.push_back(x); });
                          return element_at_rank(row, rank, largest);
                        })
        .at(reference.result());
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}.topk({}, {}, largest={})", call.inputs[0], call.node.type.shape[dim],
                       dim, exporter::python_bool(largest));
  }

  bool differentiate(Backward& backward) const override {
    backward.give(0, scattered(backward.parts(), backward.gradient(), backward.result(1), dim,
                               backward.input(0).shape()[dim]));
    return true;
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    return {0, static_cast<double>(graph[node.inputs[0]].type.shape[dim] - 1)};
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t /*operand*/) const override {
    DimOrder order = row_major_order(node.type.shape.size());
    const auto moved = order.begin() + static_cast<std::ptrdiff_t>(dim);
    std::rotate(moved, moved + 1, order.end());
    return order;
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const DimOrder order = *input_order(builder.graph(), node, 0);
    const auto rows = [&](const TensorRef& tensor) {
      const std::int64_t length = tensor.shape[dim];
      return TensorRef{tensor.buffer,
                       tensor.offset,
                       tensor.dtype,
                       {element_count(tensor.shape) / length, length},
                       {length, 1}};
    };
    const TensorRef x = builder.dense_node(node.inputs[0], order);
    TensorRef values = builder.allocate(node.type, order);
    builder.store(id + 1, builder.allocate(builder.node(id + 1).type, order));
    builder.run({TopKKernel{largest}, {rows(x)}, {rows(values), rows(builder.stored(id + 1))}});
    return values;
  }
};

NodeId build_topk(OpCall& call) {
  const NodeId x = call.tensor("x");
  TensorType type = call.type(x);
  TopKOp op;
  op.dim = call.dim_of(type);
  op.largest = call.boolean("largest");
  // Sorted results serve a script that asks for any order.
  static_cast<void>(call.boolean("sorted"));
  const std::int64_t k = call.integer("k", 1);
  if (k > type.shape[op.dim]) {
    call.refuse("k = {} is more than dimension {} of {}", k, op.dim, to_string(type));
  }
  type.shape[op.dim] = k;
  const NodeId values = call.emit(op, {x}, type);
  call.add_result({DType::i64, type.shape});
  return values;
}

}  // namespace

std::vector<OpDefinition> ranking_ops() {
  const OpParameter x = input_parameter();
  const std::vector<OpParameter> parameters{x, {"dim", Value{}}, {"keepdim", Value{false}}};
  return {
      {"argmax", parameters, build_arg_extreme<true>},
      {"argmin", parameters, build_arg_extreme<false>},
      {"topk",
       {x, {"k"}, {"dim", integer_value(-1)}, {"largest", Value{true}}, {"sorted", Value{true}}},
       build_topk},
  };
}

}  // namespace benchc
