// The elementwise ops that are short formulas of others.

#include <fmt/ranges.h>

#include <utility>

#include "compiler/ops/composite.h"
#include "compiler/ops/operands.h"

namespace benchc {
namespace {

using exporter::python_float;

/// `gradient` is for a formula whose parts would not give PyTorch's gradient at its corners.
NodeId emit_formula(OpCall& call, std::string torch, std::function<Part(Part x)> formula,
                    const std::function<Part(Part g, Part x)>& gradient = nullptr) {
  const NodeId x = call.tensor("x");
  Composition composition{{x}, call.type(x), flop_for_each(call.type(x), 1), std::move(torch)};
  if (gradient) {
    composition.gradient = [gradient](Backward& backward) {
      backward.give(0, gradient(backward.gradient(), backward.input(0)));
    };
  }
  return compose(call, std::move(composition),
                 [of = std::move(formula)](Parts& parts) { return of(parts.input(0)); });
}

Part only_between(Part x, double low, double high, Part g) {
  return x.op("gt", low).op("where", x.op("lt", high).op("where", g, 0.0), 0.0);
}

Part capped_relu(Part x) { return x.op("relu").op("minimum", 6.0); }
Part hard_sigmoid(Part x) { return capped_relu(x + 3.0) * (1.0 / 6); }

/// Above the threshold the exponential could overflow, and the function is `x` to within rounding.
Part softplus(Part x, double beta, double threshold) {
  const Part scaled = beta == 1 ? x : x * beta;
  const Part curve = scaled.op("minimum", threshold).op("exp").op("log1p");
  return scaled.op("gt", threshold).op("where", x, beta == 1 ? curve : curve * (1 / beta));
}

NodeId build_reciprocal(OpCall& call) {
  return emit_formula(call, "torch.reciprocal({0})", [](Part x) { return 1.0 / x; });
}

NodeId build_relu6(OpCall& call) {
  return emit_formula(call, "F.relu6({0})", capped_relu,
                      [](Part g, Part x) { return only_between(x, 0, 6, g); });
}

NodeId build_hardsigmoid(OpCall& call) {
  return emit_formula(call, "F.hardsigmoid({0})", hard_sigmoid,
                      [](Part g, Part x) { return only_between(x, -3, 3, g * (1.0 / 6)); });
}

NodeId build_hardswish(OpCall& call) {
  return emit_formula(
      call, "F.hardswish({0})", [](Part x) { return x * hard_sigmoid(x); },
      [](Part g, Part x) {
        return x.op("gt", -3.0)
            .op("where", x.op("lt", 3.0).op("where", g * (x * (1.0 / 3) + 0.5), g), 0.0);
      });
}

NodeId build_leaky_relu(OpCall& call) {
  const double slope = call.number("negative_slope");
  return emit_formula(
      call, fmt::format("F.leaky_relu({{0}}, {})", python_float(slope)),
      [slope](Part x) {
        if (slope > 0 && slope <= 1) return x.op("maximum", x * slope);
        return x.op("gt", 0.0).op("where", x, x * slope);
      },
      [slope](Part g, Part x) { return x.op("gt", 0.0).op("where", g, g * slope); });
}

NodeId build_elu(OpCall& call) {
  const double alpha = call.number("alpha");
  return emit_formula(call, fmt::format("F.elu({{0}}, {})", python_float(alpha)), [alpha](Part x) {
    const Part tail = x.op("minimum", 0.0).op("exp") - 1.0;
    return x.op("relu") + (alpha == 1 ? tail : tail * alpha);
  });
}

NodeId build_softplus(OpCall& call) {
  const double beta = call.number("beta");
  const double threshold = call.number("threshold");
  if (beta == 0) call.refuse("'beta' must not be 0");
  return emit_formula(
      call, fmt::format("F.softplus({{0}}, {}, {})", python_float(beta), python_float(threshold)),
      [=](Part x) { return softplus(x, beta, threshold); });
}

/// With `e = exp(x)` and `n = e * (e + 2)`, the `tanh` of the softplus is `n / (n + 2)`. From 20 on
/// that is 1 in every dtype.
NodeId build_mish(OpCall& call) {
  return emit_formula(call, "F.mish({0})", [](Part x) {
    const Part power = x.op("minimum", 20.0).op("exp");
    const Part n = power * (power + 2.0);
    return x * (n / (n + 2.0));
  });
}

NodeId build_clamp(OpCall& call) {
  std::vector<std::string_view> parameters{"x"};
  for (const std::string_view limit : {"min", "max"}) {
    if (call.has(limit)) parameters.push_back(limit);
  }
  if (parameters.size() == 1) call.refuse("it needs 'min', 'max' or both");
  const DType dtype = common_dtype(call, parameters);
  std::vector inputs{call.any_tensor("x")};
  std::vector<std::string> keywords;
  std::vector<std::string_view> functions;
  for (const std::string_view limit : std::span(parameters).subspan(1)) {
    keywords.push_back(fmt::format("{}={{{}}}", limit, inputs.size()));
    functions.emplace_back(limit == "min" ? "maximum" : "minimum");
    inputs.push_back(operand_of(call, limit, dtype));
  }
  const TensorType type{dtype, common_shape(call, inputs)};
  // PyTorch takes two numbers or two tensors, but not one of each.
  const bool is_mixed =
      is_number(call.graph()[inputs[1]]) != is_number(call.graph()[inputs.back()]);
  const std::string torch = fmt::format(
      "{{0}}{}.clamp({})",
      call.type(inputs[0]).dtype == dtype ? "" : ".to(" + exporter::python_dtype(dtype) + ")",
      fmt::join(keywords, is_mixed ? ").clamp(" : ", "));
  return compose(call, {inputs, type, flop_for_each(type, 1), torch}, [functions](Parts& parts) {
    Part x = parts.input(0);
    for (std::size_t operand = 1; const std::string_view function : functions) {
      x = x.op(function, parts.input(operand++));
    }
    return x;
  });
}

}  // namespace

std::vector<OpDefinition> activation_ops() {
  const OpParameter x = input_parameter();
  return {
      {"reciprocal", {x}, build_reciprocal},
      {"relu6", {x}, build_relu6},
      {"hardsigmoid", {x}, build_hardsigmoid},
      {"hardswish", {x}, build_hardswish},
      {"leaky_relu", {x, {"negative_slope", Value{0.01}}}, build_leaky_relu},
      {"elu", {x, {"alpha", Value{1.0}}}, build_elu},
      {"softplus", {x, {"beta", Value{1.0}}, {"threshold", Value{20.0}}}, build_softplus},
      {"mish", {x}, build_mish},
      {"clamp", {x, {"min", Value{}}, {"max", Value{}}}, build_clamp},
  };
}

}  // namespace benchc
