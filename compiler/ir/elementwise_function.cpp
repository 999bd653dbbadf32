#include "compiler/ir/elementwise_function.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <stdexcept>
#include <string>

namespace benchc {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double gelu_with_erf(double x, double /*unused*/) {
  return 0.5 * x * std::erfc(-x / std::numbers::sqrt2);
}

double gelu_with_tanh(double x, double /*unused*/) {
  return x * logistic(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
}

double hash_reference(double x, double y) {
  const auto whole = [](double value) {
    return value >= 0 && value < 0x1p32 ? static_cast<std::uint32_t>(value) : 0;
  };
  return hash_of(whole(x), whole(y));
}

using Formula = double (*)(double, double);

/// It keeps whole numbers whole.
constexpr ElementwiseFunction closed(ElementwiseFunction function) {
  function.gives = Gives::same;
  return function;
}

template <class Compare>
constexpr ElementwiseFunction comparison(std::string_view name, std::string_view torch,
                                         std::string_view cuda) {
  const Formula reference = [](double x, double y) { return Compare()(x, y) ? 1.0 : 0.0; };
  return {name, 2, torch, reference, cuda, 0, 0, Activation::none, Gives::truth};
}

constexpr ElementwiseFunction wave(std::string_view name, std::string_view torch, Formula reference,
                                   std::string_view cuda) {
  return {name, 1, torch, reference, cuda, 8, 1, Activation::none, Gives::floats, true};
}

// maximum, minimum and relu pass NaN on, as PyTorch's do. The functions that saturate carry an
// absolute error, because every library subtracts nearly equal numbers in their tails.
constexpr auto function_table = std::to_array<ElementwiseFunction>({
    closed({"add", 2, "{} + {}", [](double x, double y) { return x + y; }, "x + y"}),
    closed({"sub", 2, "{} - {}", [](double x, double y) { return x - y; }, "x - y"}),
    closed({"mul", 2, "{} * {}", [](double x, double y) { return x * y; }, "x * y"}),
    {"div", 2, "{} / {}", [](double x, double y) { return x / y; }, "x / y", 2},
    {"pow", 2, "{} ** {}", [](double x, double y) { return std::pow(x, y); }, "pow(x, y)", 16},
    closed({"maximum", 2, "torch.maximum({}, {})",
            [](double x, double y) { return x > y || std::isnan(x) ? x : y; },
            "x > y || x != x ? x : y", 0}),
    closed({"minimum", 2, "torch.minimum({}, {})",
            [](double x, double y) { return x < y || std::isnan(x) ? x : y; },
            "x < y || x != x ? x : y", 0}),
    comparison<std::less<>>("lt", "{} < {}", "T(x < y)"),
    comparison<std::less_equal<>>("le", "{} <= {}", "T(x <= y)"),
    comparison<std::greater<>>("gt", "{} > {}", "T(x > y)"),
    comparison<std::greater_equal<>>("ge", "{} >= {}", "T(x >= y)"),
    comparison<std::equal_to<>>("eq", "{} == {}", "T(x == y)"),
    comparison<std::not_equal_to<>>("ne", "{} != {}", "T(x != y)"),
    {"hash", 2, "", hash_reference, "T(hash_of(unsigned(x), unsigned(y)))", 0},
    closed({"neg", 1, "-{}", [](double x, double) { return -x; }, "-x", 0}),
    closed({"abs", 1, "torch.abs({})", [](double x, double) { return std::abs(x); }, "fabs(x)", 0}),
    closed({"relu", 1, "torch.relu({})", [](double x, double) { return x < 0 ? 0 : x; },
            "x < T(0) ? T(0) : x", 0, 0, Activation::relu}),
    closed({"floor", 1, "torch.floor({})", [](double x, double) { return std::floor(x); },
            "floor(x)", 0}),
    closed(
        {"ceil", 1, "torch.ceil({})", [](double x, double) { return std::ceil(x); }, "ceil(x)", 0}),
    closed({"trunc", 1, "torch.trunc({})", [](double x, double) { return std::trunc(x); },
            "trunc(x)", 0}),
    closed({"round", 1, "torch.round({})", [](double x, double) { return std::rint(x); }, "rint(x)",
            0}),
    wave(
        "sin", "torch.sin({})", [](double x, double) { return std::sin(x); }, "sin(x)"),
    wave(
        "cos", "torch.cos({})", [](double x, double) { return std::cos(x); }, "cos(x)"),
    {"log1p", 1, "torch.log1p({})", [](double x, double) { return std::log1p(x); }, "log1p(x)", 8},
    {"exp", 1, "torch.exp({})", [](double x, double) { return std::exp(x); }, "exp(x)", 8},
    {"log", 1, "torch.log({})", [](double x, double) { return std::log(x); }, "log(x)", 8},
    {"sqrt", 1, "torch.sqrt({})", [](double x, double) { return std::sqrt(x); }, "sqrt(x)", 2},
    {"rsqrt", 1, "torch.rsqrt({})", [](double x, double) { return 1 / std::sqrt(x); }, "rsqrt(x)",
     8},
    {"erf", 1, "torch.erf({})", [](double x, double) { return std::erf(x); }, "erf(x)", 16},
    {"tanh", 1, "torch.tanh({})", [](double x, double) { return std::tanh(x); }, "tanh(x)", 16, 4,
     Activation::tanh},
    {"sigmoid", 1, "torch.sigmoid({})", [](double x, double) { return logistic(x); },
     "T(1) / (T(1) + exp(-x))", 16, 4, Activation::sigmoid},
    {"silu", 1, "F.silu({})", [](double x, double) { return x * logistic(x); },
     "x / (T(1) + exp(-x))", 16, 4, Activation::silu},
    {"gelu", 1, "F.gelu({})", gelu_with_erf,
     "T(0.5) * x * (T(1) + erf(x * T(0.70710678118654752)))", 16, 16, Activation::gelu},
    {"gelu_tanh", 1, "F.gelu({}, approximate=\"tanh\")", gelu_with_tanh,
     "T(0.5) * x * (T(1) + tanh(T(0.79788456080286536) * (x + T(0.044715) * x * x * x)))", 16, 16,
     Activation::gelu_tanh},
});

}  // namespace

std::span<const ElementwiseFunction> elementwise_functions() { return function_table; }

const ElementwiseFunction& elementwise_function(std::string_view name) {
  const auto* found = std::ranges::find(function_table, name, &ElementwiseFunction::name);
  if (found == function_table.end()) {
    throw std::logic_error("no elementwise function " + std::string(name));
  }
  return *found;
}

const ElementwiseFunction& elementwise_function(Activation activation) {
  if (activation == Activation::none) throw std::logic_error("no function for no activation");
  return *std::ranges::find(function_table, activation, &ElementwiseFunction::activation);
}

}  // namespace benchc
