// The ops that make bools, combine them or choose by them.

#include <algorithm>
#include <cmath>

#include "compiler/ops/composite.h"
#include "compiler/ops/operands.h"
#include "compiler/ops/range.h"

namespace benchc {
namespace {

struct WhereOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "where"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::elementwise}; }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, 1);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Estimate condition = reference.broadcast_input(0, position);
    const Estimate chosen = reference.broadcast_input(condition.value > 0 ? 1 : 2, position);
    if (condition.error == 0) return chosen;
    // Rounding may have tipped the condition.
    const Estimate other = reference.broadcast_input(condition.value > 0 ? 2 : 1, position);
    const double distance = std::abs(other.value - chosen.value) + other.error;
    if (std::isnan(distance)) return {chosen.value, unbounded};
    return {chosen.value, std::max(chosen.error, distance)};
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    const auto has_number = [&](std::size_t at) {
      return is_number(call.graph[call.node.inputs[at]]);
    };
    const DType dtype = call.node.type.dtype;
    const bool takes_other_dtype = (has_number(1) && has_number(2)) ||
                                   (dtype == DType::boolean && (has_number(1) || has_number(2)));
    return fmt::format("torch.where({}, {}, {}){}", call.inputs[0], torch_promoted(call, 1),
                       torch_promoted(call, 2),
                       takes_other_dtype ? ".to(" + exporter::python_dtype(dtype) + ")" : "");
  }

  bool differentiate(Backward& backward) const override {
    backward.give(1, backward.input(0).op("where", backward.gradient(), 0.0));
    backward.give(2, backward.input(0).op("where", 0.0, backward.gradient()));
    return true;
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    const Range first = range_of(graph[node.inputs[1]]);
    const Range second = range_of(graph[node.inputs[2]]);
    return {std::min(first.low, second.low), std::max(first.high, second.high)};
  }

  [[nodiscard]] Slot compute(LoopBuilder& loop, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& /*node*/) const override {
    return loop.select(inputs[0], inputs[1], inputs[2]);
  }
};

NodeId build_where(OpCall& call) {
  const DType dtype = common_dtype(call, {"a", "b"});
  const std::vector inputs{call.mask("condition"), operand_of(call, "a", dtype),
                           operand_of(call, "b", dtype)};
  return call.emit(WhereOp{}, inputs, {dtype, common_shape(call, inputs)});
}

NodeId build_masked_fill(OpCall& call) {
  const std::vector inputs{call.any_tensor("x"), call.mask("mask")};
  const TensorType type{call.type(inputs[0]).dtype, common_shape(call, inputs)};
  const double value = call.number("value");
  require_number_fits(call, "value", type.dtype);
  return compose(
      call,
      {inputs, type, flop_for_each(type, 1),
       fmt::format("{{0}}.masked_fill({{1}}, {})", exporter::python_float(value))},
      [value](Parts& parts) { return parts.input(1).op("where", value, parts.input(0)); });
}

NodeId emit_logic(OpCall& call, std::string_view function, std::string torch) {
  const std::vector inputs{call.mask("a"), call.mask("b")};
  const TensorType type{DType::boolean, common_shape(call, inputs)};
  return compose(call, {inputs, type, flop_for_each(type, 1), std::move(torch)},
                 [function](Parts& parts) { return parts.input(0).op(function, parts.input(1)); });
}

NodeId build_and(OpCall& call) { return emit_logic(call, "mul", "{0} & {1}"); }
NodeId build_or(OpCall& call) { return emit_logic(call, "maximum", "{0} | {1}"); }

NodeId build_not(OpCall& call) {
  const NodeId x = call.mask("x");
  return compose(call, {{x}, call.type(x), flop_for_each(call.type(x), 1), "~{0}"},
                 [](Parts& parts) { return parts.input(0).op("eq", false); });
}

/// NaN alone differs from itself. The reference knows that a number which rounding has moved is
/// still none, which it could not tell from a comparison.
struct IsNanOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "isnan"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::elementwise}; }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, 1);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Estimate x = reference.input(0, position);
    return {std::isnan(x.value) ? 1.0 : 0.0, std::isfinite(x.error) ? 0.0 : 1.0};
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("torch.isnan({})", call.inputs[0]);
  }

  [[nodiscard]] Slot compute(LoopBuilder& loop, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& /*node*/) const override {
    return loop.apply("ne", inputs[0], inputs[0]);
  }
};

NodeId build_isnan(OpCall& call) {
  const NodeId x = call.any_tensor("x");
  return call.emit(IsNanOp{}, {x}, {DType::boolean, call.type(x).shape});
}

/// `tril` and `triu`.
template <bool lower>
NodeId build_triangle(OpCall& call) {
  call.require_rank("x", 2, max_rank);
  const NodeId x = call.any_tensor("x");
  const TensorType type = call.type(x);
  const std::int64_t rows = type.shape.end()[-2];
  const std::int64_t columns = type.shape.back();
  const std::int64_t diagonal = std::clamp(call.integer("diagonal"), -rows, columns);
  const auto recipe = [=](Parts& parts) {
    const std::int64_t limit = rows + columns;
    const Part edge = parts.positions({rows, 1}, limit, [=](auto row) { return row + diagonal; });
    const Part column = parts.positions({columns}, limit, std::identity());
    const Part is_kept =
        parts.with_type(column.op(lower ? "le" : "ge", edge), {DType::boolean, type.shape});
    return is_kept.op("where", parts.input(0), false);
  };
  return compose(call, {{x}, type, {}, fmt::format("{{0}}.{}({})", call.op_name(), diagonal)},
                 recipe);
}

}  // namespace

std::vector<OpDefinition> mask_ops() {
  const OpParameter x = input_parameter();
  const std::vector<OpParameter> pair{{"a", {}, {"input"}}, {"b", {}, {"other"}}};
  return {
      {"where", {{"condition"}, pair[0], pair[1]}, build_where},
      {"masked_fill", {x, {"mask"}, {"value"}}, build_masked_fill},
      {"logical_and", pair, build_and},
      {"logical_or", pair, build_or},
      {"logical_not", {x}, build_not},
      {"isnan", {x}, build_isnan},
      {"tril", {x, {"diagonal", integer_value(0)}}, build_triangle<true>},
      {"triu", {x, {"diagonal", integer_value(0)}}, build_triangle<false>},
  };
}

}  // namespace benchc
