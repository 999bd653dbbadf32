#include "compiler/import/patterns.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace benchc::importer {
namespace {

using Found = std::optional<Tensor>;

/// A model has its constants rounded to its dtype, and its authors may have typed few digits.
bool is_about(const std::optional<Term>& number, double wanted, DType dtype) {
  return number && number->is_fixed() &&
         std::abs(number->value - wanted) <= wanted * std::max(2 * unit_roundoff(dtype), 1e-7);
}

/// Calls `match` with the operands of a commutative op, in both orders.
template <class Match>
auto in_either_order(const Call* call, const Match& match)
    -> decltype(match(call->arguments[0], call->arguments[1])) {
  if (call == nullptr) return {};
  auto found = match(call->arguments[0], call->arguments[1]);
  return found ? found : match(call->arguments[1], call->arguments[0]);
}

const Call* made_by(const Argument& argument, std::string_view op) {
  return argument.tensors.empty() ? nullptr : argument.tensors.front().made_by(op);
}

bool is_tensor(const Argument& argument, const Tensor& x) {
  return argument.tensors == std::vector{x};
}

/// Whether `y` is `x` times about that factor. `x` may itself be a multiple of something.
bool is_multiple(const Tensor& y, double factor, const Tensor& x) {
  const Scaled whole = without_factors(y);
  const Scaled own = without_factors(x);
  return whole.tensor == own.tensor && own.factor.is_fixed() &&
         is_about(whole.factor / own.factor, factor, x.dtype());
}

bool is_power(const Tensor& y, const Tensor& x, int exponent) {
  if (exponent == 1) return y == x;
  if (const Call* const power = y.made_by("pow"))
    return power->tensor(0) == x && is_about(power->number(1), exponent, x.dtype());
  return in_either_order(y.made_by("mul"), [&](const Argument& one, const Argument& rest) {
    return is_tensor(one, x) && !rest.tensors.empty() &&
           is_power(rest.tensors.front(), x, exponent - 1);
  });
}

/// GELU, if `gate` is 1 plus what that function applies to `x`.
Found gelu_with_gate(const Argument& value, const Argument& gate) {
  if (value.tensors.empty()) return std::nullopt;
  const Tensor x = value.tensors.front();
  return in_either_order(
      made_by(gate, "add"), [&](const Argument& curve, const Argument& one) -> Found {
        if (!one.number || !one.number->is(1)) return std::nullopt;
        if (const Call* const erf = made_by(curve, "erf"))
          return is_multiple(*erf->tensor(0), 1 / std::numbers::sqrt2, x) ? Found(x.op("gelu"))
                                                                          : std::nullopt;
        const Call* const tanh = made_by(curve, "tanh");
        if (tanh == nullptr) return std::nullopt;
        const Scaled cubic = without_factors(*tanh->tensor(0));
        const bool is_gelus =
            is_about(cubic.factor, std::sqrt(2 / std::numbers::pi), x.dtype()) &&
            in_either_order(
                cubic.tensor.made_by("add"), [&](const Argument& linear, const Argument& rest) {
                  if (!is_tensor(linear, x) || rest.tensors.empty()) return false;
                  const Scaled cube = without_factors(rest.tensors.front());
                  return is_about(cube.factor, 0.044715, x.dtype()) && is_power(cube.tensor, x, 3);
                });
        return is_gelus ? Found(x.op("gelu", std::string("tanh"))) : std::nullopt;
      });
}

/// The three factors `x`, its gate and a half come in any order.
Found recognise_gelu(const Call& product) {
  const auto is_half = [](const Argument& argument) {
    return argument.number && argument.number->is(0.5);
  };
  return in_either_order(&product, [&](const Argument& pair, const Argument& third) {
    return in_either_order(made_by(pair, "mul"),
                           [&](const Argument& first, const Argument& second) -> Found {
                             if (is_half(third)) return gelu_with_gate(first, second);
                             if (!is_half(first)) return std::nullopt;
                             const Found gated = gelu_with_gate(second, third);
                             return gated ? gated : gelu_with_gate(third, second);
                           });
  });
}

Found recognise_gate(const Call& product) {
  return in_either_order(&product, [](const Argument& x, const Argument& gate) -> Found {
    for (const auto& [function, gated] :
         {std::pair{"sigmoid", "silu"}, {"hardsigmoid", "hardswish"}}) {
      const Call* const call = made_by(gate, function);
      if (call != nullptr && is_tensor(x, *call->tensor(0))) return call->tensor(0)->op(gated);
    }
    return std::nullopt;
  });
}

/// What `mean` is the mean of, over its last dimension, which is kept.
Found rows_averaged_by(const Argument& mean) {
  const Call* const call = made_by(mean, "mean");
  if (call == nullptr || call->arguments.size() < 3 || call->arguments[2].text != "true")
    return std::nullopt;
  const Tensor rows = *call->tensor(0);
  return call->arguments[1].text == Argument(Shape{rows.rank() - 1}).text ? Found(rows)
                                                                          : std::nullopt;
}

/// A quotient is a norm if `root` is the root of the numerator's mean square plus an epsilon.
Found recognise_row_norm(const Argument& numerator, const Call* root) {
  if (root == nullptr || numerator.tensors.empty()) return std::nullopt;
  const Tensor x = numerator.tensors.front();
  return in_either_order(
      root->tensor(0)->made_by("add"), [&](const Argument& mean, const Argument& epsilon) -> Found {
        const Found squares = rows_averaged_by(mean);
        if (!squares || !is_power(*squares, x, 2) || !epsilon.number ||
            !(epsilon.number->value >= 0))
          return std::nullopt;
        const Call* const centred = x.made_by("sub");
        const Found uncentred =
            centred != nullptr ? rows_averaged_by(centred->arguments[1]) : std::nullopt;
        if (uncentred && uncentred == centred->tensor(0))
          return uncentred->op("layer_norm", Found(), Found(), epsilon);
        return x.op("rms_norm", Found(), epsilon);
      });
}

/// A constant factor or term after a norm, which becomes its weight or its bias.
Found recognise_affine(const Call& call) {
  return in_either_order(&call, [&](const Argument& normed, const Argument& constant) -> Found {
    if (normed.tensors.empty() || constant.tensors.empty()) return std::nullopt;
    const Call& norm = normed.tensors.front().call();
    const Tensor vector = constant.tensors.front();
    const bool has_groups = norm.op == "group_norm";
    if (!has_groups && norm.op != "layer_norm" && (norm.op != "rms_norm" || call.op == "add"))
      return std::nullopt;
    const std::size_t weight = has_groups ? 2 : 1;
    const std::size_t place = call.op == "mul" ? weight : weight + 1;
    const Shape& shape = norm.type.shape;
    const std::int64_t length = has_groups ? shape[1] : shape.back();
    const std::int64_t from_end = has_groups ? std::ssize(shape) - 1 : 1;
    const bool runs_along =
        vector.rank() >= from_end && vector.example_shape()[vector.rank() - from_end] == length &&
        element_count(vector.example_shape()) == length && call.type == norm.type && length > 1;
    if (!runs_along || !vector.call().is_constant || norm.tensor(place) || norm.tensor(weight + 1))
      return std::nullopt;
    std::vector<Argument> arguments = norm.arguments;
    arguments[place] = vector.reshaped({length});
    return vector.draft().call(norm.op, std::move(arguments));
  });
}

/// PyTorch writes it as an instance norm of the groups, between two reshapes.
Found recognise_group_norm(const Call& reshape) {
  const Call* const norm = made_by(reshape.arguments[0], "instance_norm");
  const Call* const grouped = norm != nullptr ? made_by(norm->arguments[0], "reshape") : nullptr;
  if (grouped == nullptr || norm->tensor(1) || norm->tensor(2)) return std::nullopt;
  const Tensor x = *grouped->tensor(0);
  const Shape& groups = grouped->type.shape;
  if (x.call().type != reshape.type || x.rank() < 2 || groups[0] != x.example_shape()[0] ||
      x.example_shape()[1] % groups[1] != 0)
    return std::nullopt;
  return x.op("group_norm", norm->tensor(0)->size(1), Found(), Found(), norm->arguments[3]);
}

Found recognise_division(const Call& call) {
  const Call* const root = made_by(call.arguments.back(), "sqrt");
  const bool is_reciprocal = call.op == "reciprocal" || (call.number(0) && call.number(0)->is(1));
  if (root != nullptr && is_reciprocal) return root->tensor(0)->op("rsqrt");
  return recognise_row_norm(call.arguments[0], root);
}

Found recognise_product(const Call& call) {
  for (const auto recogniser : {recognise_gelu, recognise_gate, recognise_affine}) {
    if (const Found found = recogniser(call)) return found;
  }
  return in_either_order(&call, [](const Argument& x, const Argument& scale) {
    return recognise_row_norm(x, made_by(scale, "rsqrt"));
  });
}

}  // namespace

Scaled without_factors(Tensor x) {
  constexpr int most_factors = 4;
  Term factor = 1;
  for (int count = 0; count < most_factors; ++count) {
    const Call& call = x.call();
    const std::size_t side = call.number(1) ? 1 : 0;
    if (!call.number(side) || (call.op != "mul" && (call.op != "div" || side == 0))) break;
    if (call.tensor(1 - side)->dtype() != x.dtype()) break;
    factor = calculate(call.op, factor, *call.number(side));
    x = *call.tensor(1 - side);
  }
  return {x, factor};
}

std::optional<Tensor> recognise(const Tensor& written) {
  const Call& call = written.call();
  if (!is_float(call.type.dtype) || is_quantized(call.type.dtype)) return std::nullopt;
  if (call.op == "mul") return recognise_product(call);
  if (call.op == "add") return recognise_affine(call);
  if (call.op == "div" || call.op == "reciprocal") return recognise_division(call);
  if (call.op == "reshape") return recognise_group_norm(call);
  return call.op == "matmul" ? recognise_attention(call) : std::nullopt;
}

}  // namespace benchc::importer
