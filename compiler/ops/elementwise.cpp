#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/ops/elementwise_gradient.h"
#include "compiler/ops/operands.h"
#include "compiler/ops/range.h"

namespace benchc {
namespace {

/// A general power takes many times as long, so PyTorch treats these exponents alike.
std::optional<Slot> simple_power(LoopBuilder& program, Slot x, double exponent) {
  if (std::abs(exponent) == 0.5) return program.apply(exponent > 0 ? "sqrt" : "rsqrt", x);
  if (exponent == -1 || exponent == -2) x = program.apply("div", program.constant(1), x);
  if (exponent == -1) return x;
  if (std::abs(exponent) == 2) return program.apply("mul", x, x);
  if (exponent == 3) return program.apply("mul", program.apply("mul", x, x), x);
  return std::nullopt;
}

std::string torch_extremum(const TorchCall& call, std::string_view name) {
  for (const std::size_t side : {0, 1}) {
    if (!is_number(call.graph[call.node.inputs[side]])) continue;
    return fmt::format("torch.clamp_{}({}, {})", name == "maximum" ? "min" : "max",
                       torch_promoted(call, 1 - side), call.inputs[side]);
  }
  return fmt::format("torch.{}({}, {})", name, torch_promoted(call, 0), torch_promoted(call, 1));
}

/// One of `elementwise_functions()`, over operands that broadcast.
struct ElementwiseOp final : Op {
  const ElementwiseFunction* function = nullptr;

  [[nodiscard]] std::string_view name() const override { return function->name; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::elementwise, .function = function};
  }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, 1);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    std::array<Estimate, 2> operands{};
    for (std::size_t operand = 0; operand < reference.input_count(); ++operand) {
      operands.at(operand) = reference.broadcast_input(operand, position);
    }
    Estimate result = reference.arithmetic().apply(*function, operands[0], operands[1]);
    if (reference.leeway().hardware_tanh) {
      result.error +=
          hardware_tanh_error(function->activation, reference.dtype(), operands[0].value);
    }
    return result;
  }

  void evaluate_run(Reference& reference, std::int64_t first, std::int64_t step,
                    std::span<Estimate> values) const override {
    if (reference.leeway().hardware_tanh) return Op::evaluate_run(reference, first, step, values);
    std::array<Estimate, longest_run> right;
    reference.broadcast_inputs({0, first, step}, values);
    if (function->arity == 2)
      reference.broadcast_inputs({1, first, step}, std::span(right).first(values.size()));
    reference.arithmetic().apply(*function, values, right);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    if (name() == "maximum" || name() == "minimum") return torch_extremum(call, name());
    return fmt::format(fmt::runtime(function->torch), torch_promoted(call, 0),
                       torch_promoted(call, call.inputs.size() - 1));
  }

  bool differentiate(Backward& backward) const override {
    return differentiate_function(*function, backward);
  }

  /// Each function of whole numbers is at its extremes where its operands are at theirs, or at 0.
  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    const Range x = range_of(graph[node.inputs.front()]);
    const Range y = range_of(graph[node.inputs.back()]);
    if (!std::isfinite(x.high - x.low) || !std::isfinite(y.high - y.low)) return {};
    const auto at = function->reference;
    const auto [low, high] =
        std::minmax({at(x.low, y.low), at(x.low, y.high), at(x.high, y.low), at(x.high, y.high),
                     at(std::clamp(0.0, x.low, x.high), y.low)});
    return {low, high};
  }

  [[nodiscard]] Slot compute(LoopBuilder& loop, std::span<const Slot> inputs, const Graph& graph,
                             const Node& node) const override {
    const OpTraits last = traits_of(graph[node.inputs.back()]);
    if (applies(node, "pow") && last.kind == OpTraits::Kind::number) {
      if (const auto power = simple_power(loop, inputs[0], last.value)) return *power;
    }
    return loop.apply(*function, inputs.front(), inputs.back());
  }
};

/// No device converts to `f4e2m1`. Its values lie 0.5 apart up to 2, then 1 up to 4, and end
/// with 6.
Slot round_to_f4(LoopBuilder& loop, Slot x) {
  const auto with = [&](std::string_view function, Slot value, double number) {
    return loop.apply(function, value, loop.constant(number));
  };
  const Slot held = with("minimum", with("maximum", x, -6), 6);
  const Slot halves = loop.apply("floor", with("mul", loop.apply("abs", held), 0.5));
  const Slot step = with("minimum", with("maximum", halves, 0.5), 2);
  return loop.apply("mul", loop.apply("round", loop.apply("div", held, step)), step);
}

/// Converts to the dtype of its node. A float loses its fraction on the way to an integer.
struct CastOp final : Op {
  /// What makes a value fit the dtype, with 0 as its second operand.
  const ElementwiseFunction* fit = nullptr;

  [[nodiscard]] std::string_view name() const override { return "cast"; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::elementwise, .converts = true};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Estimate x = reference.input(0, position);
    if (fit != nullptr) return reference.arithmetic().apply(*fit, x);
    // From f64, kernels round twice: first to f32.
    return stored_as(arithmetic_dtype(reference.dtype()), x);
  }

  void evaluate_run(Reference& reference, std::int64_t first, std::int64_t step,
                    std::span<Estimate> values) const override {
    if (fit != nullptr) return Op::evaluate_run(reference, first, step, values);
    reference.inputs({0, first, step}, values);
    store_all_as(arithmetic_dtype(reference.dtype()), values);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    const DType dtype = call.node.type.dtype;
    if (is_quantized(dtype))
      return fmt::format(R"(to_quantized({}, "{}"))", call.inputs[0], to_string(dtype));
    return fmt::format("{}.to({})", call.inputs[0], exporter::python_dtype(dtype));
  }

  bool differentiate(Backward& backward) const override {
    backward.give(0, backward.gradient());
    return true;
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    const DType from = graph[node.inputs[0]].type.dtype;
    if (is_quantized(from)) return {lowest_finite(from), largest_finite(from)};
    return range_of(graph[node.inputs[0]]);
  }

  [[nodiscard]] Slot compute(LoopBuilder& loop, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& node) const override {
    if (node.type.dtype == DType::f4e2m1) return round_to_f4(loop, inputs[0]);
    return fit != nullptr ? loop.apply(*fit, inputs[0], loop.constant(0)) : inputs[0];
  }
};

NodeId emit_function(OpCall& call, std::string_view name,
                     const std::vector<std::string_view>& parameters) {
  ElementwiseOp op;
  op.function = &elementwise_function(name);
  const auto is_tensor = [&](std::string_view parameter) {
    return call.value(parameter).get_if<TensorValue>() != nullptr;
  };
  if (std::ranges::none_of(parameters, is_tensor)) call.refuse_kind(parameters.front(), "a tensor");
  DType dtype = common_dtype(call, parameters);
  if (op.function->gives == Gives::floats && !is_float(dtype)) dtype = DType::f32;
  const bool stays_a_truth = name == "mul" || name == "maximum" || name == "minimum";
  if (dtype == DType::boolean && op.function->gives == Gives::same && !stays_a_truth) {
    call.refuse("bools take '&', '|' and '~'; to count them, write cast(x, i64)");
  }
  std::vector<NodeId> inputs;
  inputs.reserve(parameters.size());
  for (const std::string_view parameter : parameters) {
    inputs.push_back(operand_of(call, parameter, dtype));
  }
  if (op.function->gives == Gives::truth) dtype = DType::boolean;
  return call.emit(op, inputs, {dtype, common_shape(call, inputs)});
}

NodeId build_unary(OpCall& call) { return emit_function(call, call.op_name(), {"x"}); }
NodeId build_binary(OpCall& call) { return emit_function(call, call.op_name(), {"a", "b"}); }

/// PyTorch first rounds a number to the dtype of the floats that it is compared with.
NodeId build_comparison(OpCall& call) {
  const DType dtype = common_dtype(call, {"a", "b"});
  std::vector<Value> arguments{call.value("a"), call.value("b")};
  bool is_rounded = false;
  for (Value& argument : arguments) {
    const std::optional<double> number = as_number(argument);
    if (!number || !is_half(dtype) || round_to(dtype, *number) == *number) continue;
    argument = {round_to(dtype, *number)};
    is_rounded = true;
  }
  return is_rounded ? call.call(call.op_name(), arguments) : build_binary(call);
}

NodeId build_gelu(OpCall& call) {
  const bool has_tanh = call.choice("approximate", {"none", "tanh"}) == 1;
  return emit_function(call, has_tanh ? "gelu_tanh" : "gelu", {"x"});
}

NodeId build_cast(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const std::optional<DType> dtype = as_dtype(call.value("dtype"));
  if (!dtype) call.refuse_kind("dtype", "a dtype such as f16");
  CastOp op;
  if (*dtype == DType::boolean) op.fit = &elementwise_function("ne");
  if (is_integer(*dtype) && is_float(call.type(x).dtype)) op.fit = &elementwise_function("trunc");
  return call.emit(op, {x}, {*dtype, call.type(x).shape});
}

}  // namespace

std::shared_ptr<const Op> function_op(std::string_view name) {
  auto op = std::make_shared<ElementwiseOp>();
  op->function = &elementwise_function(name);
  return op;
}

std::vector<OpDefinition> elementwise_ops() {
  const OpParameter x{"x", {}, {"input"}};
  std::vector<OpDefinition> ops{
      {"gelu", {x, {"approximate", Value{std::string("none")}}}, build_gelu},
      {"cast", {x, {"dtype"}}, build_cast},
  };
  for (const ElementwiseFunction& function : elementwise_functions()) {
    if (function.activation == Activation::gelu || function.activation == Activation::gelu_tanh ||
        function.torch.empty()) {
      continue;
    }
    if (function.arity == 1) {
      ops.push_back({function.name, {x}, build_unary});
    } else {
      ops.push_back({function.name,
                     {{"a", {}, {"input"}}, {"b", {}, {"other"}}},
                     function.gives == Gives::truth ? build_comparison : build_binary});
    }
  }
  return ops;
}

}  // namespace benchc
