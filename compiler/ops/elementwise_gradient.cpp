#include "compiler/ops/elementwise_gradient.h"

#include <cmath>
#include <map>
#include <numbers>

namespace benchc {
namespace {

/// From the result's gradient `g`, the operand `x` and the result `y`. A rule reads `y` where it
/// can, since the next op keeps that anyway.
using UnaryRule = Part (*)(Part g, Part x, Part y);

Part gelu_gradient(Part g, Part x, Part /*y*/) {
  const Part below = (x * (1 / std::numbers::sqrt2)).op("erf") * 0.5 + 0.5;
  const Part density = (x * x * -0.5).op("exp") * (std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  return g * (x * density + below);
}

/// The function is `x * sigmoid(u)`, where `u` is a cubic in `x`.
Part gelu_tanh_gradient(Part g, Part x, Part /*y*/) {
  constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double cubic = linear * 0.044715;
  const Part square = x * x;
  const Part gate = (x * (square * cubic + linear)).op("sigmoid");
  return g * gate * (x * (1.0 - gate) * (square * (3 * cubic) + linear) + 1.0);
}

Part silu_gradient(Part g, Part x, Part /*y*/) {
  const Part gate = x.op("sigmoid");
  return g * gate * (x * (1.0 - gate) + 1.0);
}

Part abs_gradient(Part g, Part x, Part /*y*/) {
  return x.op("gt", 0.0).op("where", g, x.op("lt", 0.0).op("where", -g, 0.0));
}

/// The functions that round have none, as their gradient is zero.
const std::map<std::string_view, UnaryRule>& unary_rules() {
  static const std::map<std::string_view, UnaryRule> rules{
      {"neg", [](Part g, Part, Part) { return -g; }},
      {"abs", abs_gradient},
      {"relu", [](Part g, Part, Part y) { return y.op("gt", 0.0).op("where", g, 0.0); }},
      {"floor", nullptr},
      {"ceil", nullptr},
      {"trunc", nullptr},
      {"round", nullptr},
      {"sin", [](Part g, Part x, Part) { return g * x.op("cos"); }},
      {"cos", [](Part g, Part x, Part) { return -g * x.op("sin"); }},
      {"log1p", [](Part g, Part x, Part) { return g / (x + 1.0); }},
      {"exp", [](Part g, Part, Part y) { return g * y; }},
      {"log", [](Part g, Part x, Part) { return g / x; }},
      {"sqrt", [](Part g, Part, Part y) { return g / (y * 2.0); }},
      {"rsqrt", [](Part g, Part, Part y) { return g * (y * y * y * -0.5); }},
      {"erf", [](Part g, Part x,
                 Part) { return g * (-(x * x)).op("exp") * (2 * std::numbers::inv_sqrtpi); }},
      {"tanh", [](Part g, Part, Part y) { return g * (1.0 - y * y); }},
      {"sigmoid", [](Part g, Part, Part y) { return g * y * (1.0 - y); }},
      {"silu", silu_gradient},
      {"gelu", gelu_gradient},
      {"gelu_tanh", gelu_tanh_gradient},
  };
  return rules;
}

void differentiate_power(Backward& backward) {
  const Part g = backward.gradient();
  const Part x = backward.input(0);
  const Part y = backward.input(1);
  if (const std::optional<double> exponent = backward.number(1)) {
    if (*exponent == 1) backward.give(0, g);
    if (*exponent == 0 || *exponent == 1) return;
    return backward.give(0, g * ((*exponent == 2 ? x : x.op("pow", *exponent - 1)) * *exponent));
  }
  if (backward.wants(0))
    backward.give(0, y.op("eq", 0.0).op("where", 0.0, g * y * x.op("pow", y - 1.0)));
  const Part scaled = g * backward.result();
  if (const std::optional<double> base = backward.number(0)) {
    if (*base != 0) backward.give(1, scaled * std::log(*base));
  } else {
    backward.give(1, x.op("eq", 0.0).op("where", 0.0, scaled * x.op("log")));
  }
}

/// Two equal tensors share the gradient. Beside a number, a tensor gets all of it.
void differentiate_extremum(Backward& backward, bool is_maximum) {
  const Part g = backward.gradient();
  for (const std::size_t side : {0, 1}) {
    const Part own = backward.input(side);
    const Part other = backward.input(1 - side);
    if (!backward.wants(side)) continue;
    const Part share = backward.number(1 - side) ? g : own.op("eq", other).op("where", g * 0.5, g);
    backward.give(side, own.op(is_maximum ? "lt" : "gt", other).op("where", 0.0, share));
  }
}

using BinaryRule = void (*)(Backward& backward);

void differentiate_sum(Backward& backward, bool subtracts) {
  const Part g = backward.gradient();
  backward.give(0, g);
  backward.give(1, subtracts ? -g : g);
}

void differentiate_multiplication(Backward& backward) {
  backward.give(0, backward.gradient() * backward.input(1));
  backward.give(1, backward.gradient() * backward.input(0));
}

void differentiate_division(Backward& backward) {
  const Part g = backward.gradient();
  const Part y = backward.input(1);
  backward.give(0, g / y);
  backward.give(1, -g * (backward.input(0) / y / y));
}

const std::map<std::string_view, BinaryRule>& binary_rules() {
  static const std::map<std::string_view, BinaryRule> rules{
      {"add", [](Backward& backward) { differentiate_sum(backward, false); }},
      {"sub", [](Backward& backward) { differentiate_sum(backward, true); }},
      {"mul", differentiate_multiplication},
      {"div", differentiate_division},
      {"pow", differentiate_power},
      {"maximum", [](Backward& backward) { differentiate_extremum(backward, true); }},
      {"minimum", [](Backward& backward) { differentiate_extremum(backward, false); }},
  };
  return rules;
}

}  // namespace

bool differentiate_function(const ElementwiseFunction& function, Backward& backward) {
  if (const auto binary = binary_rules().find(function.name); binary != binary_rules().end()) {
    binary->second(backward);
    return true;
  }
  const auto unary = unary_rules().find(function.name);
  if (unary == unary_rules().end()) return false;
  if (const UnaryRule rule = unary->second)
    backward.give(0, rule(backward.gradient(), backward.input(0), backward.result()));
  return true;
}

}  // namespace benchc
