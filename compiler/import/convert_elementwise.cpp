#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

Tensor combined(std::string_view op, const Tensor& x, const Tensor& y) {
  const Argument second = y.or_number(x.rank());
  if (op == "mul" && x.call().is_constant && second.number && second.number->is(1)) return x;
  return x.draft().call(op, {second.number ? Argument(x) : x.or_number(y.rank()), second});
}

/// Before opset 7, `axis` says where the second operand's dimensions start.
Tensor second_operand(const OnnxNode& node) {
  if (node.attribute("axis") == nullptr) return node[1];
  Terms sizes = node[1].sizes();
  sizes.resize(node[0].rank() - node[0].dim(node.integer("axis", 0)), 1);
  return node[1].reshaped(sizes);
}

Converter unary(std::string_view type, std::string_view op) {
  return {type, "", [op](const OnnxNode& node) { return node[0].op(op); }};
}

Converter binary(std::string_view type, std::string_view op) {
  return {type, "axis broadcast",
          [op](const OnnxNode& node) { return combined(op, node[0], second_operand(node)); }};
}

Tensor folded(std::string_view op, const OnnxNode& node) {
  Tensor result = node[0];
  for (std::size_t input = 1; input < node.inputs().size(); ++input)
    result = combined(op, result, node[input]);
  return result;
}

Converter variadic(std::string_view type, std::string_view op) {
  return {type, "", [op](const OnnxNode& node) { return folded(op, node); }};
}

Tensor whole_quotient(const Tensor& x, const Tensor& y, std::string_view rounding) {
  const Argument first = x.or_number(max_rank);
  const Argument second = y.or_number(x.rank());
  if (first.number && second.number && first.number->value >= 0 && second.number->value > 0)
    return x.draft().filled(x.dtype(), x.sizes(), quotient(*first.number, *second.number));
  return combined("div", x.converted(DType::f64), y.converted(DType::f64))
      .op(rounding)
      .converted(x.dtype());
}

Results convert_div(const OnnxNode& node) {
  const Tensor y = second_operand(node);
  return is_float(y.dtype()) ? combined("div", node[0], y) : whole_quotient(node[0], y, "trunc");
}

Results convert_mod(const OnnxNode& node) {
  if (is_float(node[0].dtype())) throw ScriptMistake("only integers are supported");
  return combined(
      "sub", node[0],
      combined("mul", whole_quotient(node[0], node[1], node.flag("fmod") ? "trunc" : "floor"),
               node[1]));
}

Results convert_pow(const OnnxNode& node) {
  const Tensor x = node[0];
  const DType dtype = is_float(x.dtype()) ? x.dtype() : DType::f64;
  const Tensor power = combined("pow", x.converted(dtype), second_operand(node).converted(dtype));
  // The product of whole numbers is whole, whatever the function's own error is.
  const bool is_whole = !is_float(x.dtype()) && !is_float(node[1].dtype());
  return (is_whole ? power.op("round") : power).converted(x.dtype());
}

Results convert_where(const OnnxNode& node) {
  const Tensor condition = node[0];
  const Argument otherwise = node[2].or_number(std::max(condition.rank(), node[1].rank()));
  // One of the two stays a tensor, which gives the dtype.
  const Argument chosen = otherwise.number
                              ? Argument(node[1])
                              : node[1].or_number(std::max(condition.rank(), node[2].rank()));
  return condition.op("where", chosen, otherwise);
}

Results convert_clip(const OnnxNode& node) {
  const auto bound = [&](std::size_t input, std::string_view name) {
    if (node.attribute(name) != nullptr) return Argument(Term(node.number(name, 0)));
    return node.optional(input) ? node[input].or_number(max_rank) : Argument(MaybeTensor());
  };
  const Argument low = bound(1, "min");
  const Argument high = bound(2, "max");
  Tensor x = node[0];
  if (is_float(x.dtype()) && low.number && low.number->is(0) && high.number && high.number->is(6))
    return x.op("relu6");
  if (low.number && high.number) return x.op("clamp", low, high);
  if (low.number || !low.tensors.empty()) x = x.op("maximum", low);
  return high.number || !high.tensors.empty() ? x.op("minimum", high) : x;
}

Results convert_hard_sigmoid(const OnnxNode& node) {
  const double slope = node.number("alpha", 0.2);
  const double offset = node.number("beta", 0.5);
  if (std::abs(slope * 6 - 1) < 1e-6 && offset == 0.5) return node[0].op("hardsigmoid");
  return (node[0] * slope + offset).op("clamp", 0, 1);
}

Results convert_prelu(const OnnxNode& node) {
  const Tensor x = node[0];
  if (const Argument slope = node[1].or_number(max_rank); slope.number)
    return x.op("leaky_relu", slope);
  const bool is_per_channel = node.opset() < 7 && node[1].rank() == 1 && x.rank() > 1;
  return x.op("lt", 0).op("where", x * (is_per_channel ? node[1].along(1, x.rank()) : node[1]), x);
}

Results convert_dropout(const OnnxNode& node) {
  if (node.unless_all(2, 0) && (!node.optional(1) || node.unless_all(1, 0)))
    throw ScriptMistake("training mode is not supported; export the model after eval()");
  return std::vector<MaybeTensor>{node[0], node.draft().filled(DType::boolean, node[0].sizes(), 1)};
}

Results convert_is_infinite(const OnnxNode& node) {
  return node[0].op("abs").op("eq", std::numeric_limits<double>::infinity());
}

Results convert_sign(const OnnxNode& node) {
  const Tensor x = node[0];
  return x.op("gt", 0).op("where", 1, x.op("lt", 0).op("where", -1, x));
}

}  // namespace

std::vector<Converter> elementwise_converters() {
  using N = const OnnxNode&;
  return {
      unary("Abs", "abs"),
      unary("Ceil", "ceil"),
      unary("Cos", "cos"),
      unary("Erf", "erf"),
      unary("Exp", "exp"),
      unary("Floor", "floor"),
      unary("HardSwish", "hardswish"),
      unary("IsNaN", "isnan"),
      unary("Log", "log"),
      unary("Mish", "mish"),
      unary("Neg", "neg"),
      unary("Not", "logical_not"),
      unary("Reciprocal", "reciprocal"),
      unary("Relu", "relu"),
      unary("Round", "round"),
      unary("Sigmoid", "sigmoid"),
      unary("Sin", "sin"),
      unary("Softplus", "softplus"),
      unary("Sqrt", "sqrt"),
      unary("Tanh", "tanh"),
      binary("Add", "add"),
      binary("Sub", "sub"),
      binary("Mul", "mul"),
      binary("And", "logical_and"),
      binary("Or", "logical_or"),
      binary("Xor", "ne"),
      binary("Equal", "eq"),
      binary("Greater", "gt"),
      binary("GreaterOrEqual", "ge"),
      binary("Less", "lt"),
      binary("LessOrEqual", "le"),
      variadic("Max", "maximum"),
      variadic("Min", "minimum"),
      variadic("Sum", "add"),
      {"Mean", "", [](N node) { return folded("add", node) / node.inputs().size(); }},
      {"Div", "axis broadcast", convert_div},
      {"Mod", "fmod", convert_mod},
      {"Pow", "axis broadcast", convert_pow},
      {"Where", "", convert_where},
      {"Clip", "min max", convert_clip},
      {"Elu", "alpha", [](N node) { return node[0].op("elu", node.number("alpha", 1)); }},
      {"Gelu", "approximate=none|tanh",
       [](N node) { return node[0].op("gelu", node.text("approximate", "none")); }},
      {"HardSigmoid", "alpha beta", convert_hard_sigmoid},
      {"LeakyRelu", "alpha",
       [](N node) { return node[0].op("leaky_relu", node.number("alpha", 0.01)); }},
      {"PRelu", "", convert_prelu},
      {"IsInf", "detect_negative=1 detect_positive=1", convert_is_infinite},
      {"Sign", "", convert_sign},
      {"Cast", "to saturate=1",
       [](N node) {
         return node.optional(0) ? MaybeTensor(node[0].converted(node.dtype("to"))) : std::nullopt;
       }},
      {"CastLike", "saturate=1", [](N node) { return node[0].converted(node[1].dtype()); }},
      {"Dropout", "ratio seed is_test=1", convert_dropout},
      {"Identity", "", [](N node) { return node.optional(0); }},
  };
}

}  // namespace benchc::importer
