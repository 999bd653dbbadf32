// On x86, GCC interleaves independent chains of instructions only if it is asked to.
#ifndef __clang__
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/simd/rare_function.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/block_function.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/formula-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE V gelu_by_erf(V x) {
  const V half = x * splat<V>(0.5);
  return hn::MulAdd(half, error_function(x * splat<V>(1 / std::numbers::sqrt2)), half);
}

template <class V>
HWY_INLINE V gelu_by_tanh(V x) {
  constexpr double slope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return times_logistic(x, x * polynomial(x * x, slope, slope * 0.044715));
}

template <class V>
HWY_INLINE V equal_or_nan(V x, V y) {
  return hn::IfThenElseZero(hn::Or(x == y, hn::IsNaN(x)), splat<V>(1));
}

BENCHC_FORMULA(add, 2, x + y);
BENCHC_FORMULA(sub, 2, x - y);
BENCHC_FORMULA(mul, 2, hn::Mul(x, y));
BENCHC_FORMULA(div, 2, x / y);
BENCHC_FORMULA(pow, 2, power(x, y));
BENCHC_FORMULA(maximum, 2, maximum(x, y));
BENCHC_FORMULA(minimum, 2, minimum(x, y));
BENCHC_FORMULA(neg, 1, hn::Neg(x));
BENCHC_FORMULA(abs, 1, hn::Abs(x));
BENCHC_FORMULA(relu, 1, relu(x));
BENCHC_FORMULA(exp, 1, exponential(x));
BENCHC_FORMULA(log, 1, logarithm(x));
BENCHC_FORMULA(sqrt, 1, hn::Sqrt(x));
BENCHC_FORMULA(rsqrt, 1, splat<V>(1) / hn::Sqrt(x));
BENCHC_FORMULA(erf, 1, error_function(x));
BENCHC_FORMULA(tanh, 1, hyperbolic_tangent(x));
BENCHC_FORMULA(sigmoid, 1, times_logistic(splat<V>(1), x));
BENCHC_FORMULA(silu, 1, times_logistic(x, x));
BENCHC_FORMULA(gelu, 1, gelu_by_erf(x));
BENCHC_FORMULA(gelu_tanh, 1, gelu_by_tanh(x));
BENCHC_COMPOUND(select, 3, hn::IfThenElse(x > splat<V>(0), y, z));
BENCHC_COMPOUND(mul_add, 3, hn::MulAdd(x, y, z));
BENCHC_COMPOUND(mul_sub, 3, hn::MulSub(x, y, z));
BENCHC_COMPOUND(sub_mul, 3, hn::NegMulAdd(x, y, z));
BENCHC_COMPOUND(add_relu, 2, relu(x + y));
BENCHC_COMPOUND(mul_add_relu, 3, relu(hn::MulAdd(x, y, z)));
BENCHC_COMPOUND(mul_mul, 3, hn::Mul(x, y) * z);
BENCHC_COMPOUND(mul_mul_add, 4, hn::MulAdd(hn::Mul(x, y), z, w));
BENCHC_COMPOUND(div_add, 3, x / y + z);
BENCHC_COMPOUND(div_add_rsqrt, 3, splat<V>(1) / hn::Sqrt(x / y + z));
BENCHC_COMPOUND(mul_max, 3, maximum(hn::Mul(x, y), z));
BENCHC_COMPOUND(max_min, 3, minimum(maximum(x, y), z));
BENCHC_COMPOUND(relu_min, 2, minimum(relu(x), y));
BENCHC_COMPOUND(ramp, 3, minimum(relu(x + y), z));
BENCHC_COMPOUND(ramp_mul, 4, minimum(relu(x + y), z) * w);
BENCHC_COMPOUND(ramp_mul_mul, 5, minimum(relu(x + y), z) * w * b);
BENCHC_COMPOUND(matches, 2, equal_or_nan(x, y));
BENCHC_COMPOUND(matches_mul, 3, equal_or_nan(x, y) * z);
BENCHC_COMPOUND(centre_sub, 3, x - y - z);
BENCHC_COMPOUND(centre_exp, 2, exponential(x - y));
BENCHC_COMPOUND(centre_square, 2, hn::Mul(x - y, x - y));
BENCHC_COMPOUND(centre_mul, 3, hn::Mul(x - y, z));
BENCHC_COMPOUND(centre_mul_add, 4, hn::MulAdd(x - y, z, w));
BENCHC_COMPOUND(centre_mul_mul, 4, hn::Mul(x - y, z) * w);
BENCHC_COMPOUND(centre_mul_mul_add, 5, hn::MulAdd(hn::Mul(x - y, z), w, b));

using Compounds =
    Formulas<select_formula, mul_add_formula, mul_sub_formula, sub_mul_formula, add_relu_formula,
             mul_add_relu_formula, mul_mul_formula, mul_mul_add_formula, div_add_formula,
             div_add_rsqrt_formula, mul_max_formula, max_min_formula, relu_min_formula,
             ramp_formula, ramp_mul_formula, ramp_mul_mul_formula, matches_formula,
             matches_mul_formula, centre_sub_formula, centre_exp_formula, centre_square_formula,
             centre_mul_formula, centre_mul_add_formula, centre_mul_mul_formula,
             centre_mul_mul_add_formula>;
using CommonFunctions =
    Formulas<add_formula, sub_formula, mul_formula, div_formula, pow_formula, maximum_formula,
             minimum_formula, neg_formula, abs_formula, relu_formula, exp_formula, log_formula,
             sqrt_formula, rsqrt_formula, erf_formula, tanh_formula, sigmoid_formula, silu_formula,
             gelu_formula, gelu_tanh_formula>;

template <class T, bool streams>
BlockFunction find_formula(Formula formula) {
  if (const auto* const compound = std::get_if<Compound>(&formula)) {
    return Compounds::find<T, streams>(*compound);
  }
  return CommonFunctions::find<T, streams>(std::get<const ElementwiseFunction*>(formula)->name);
}

}  // namespace

BlockFunction select_block_function(Formula formula, DType arithmetic, bool streaming) {
  return visit_arithmetic(arithmetic, [&]<class T>(T) {
    return streaming ? find_formula<T, true>(formula) : find_formula<T, false>(formula);
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_block_function);

BlockFunction block_function(Formula formula, DType arithmetic) {
  const BlockFunction found =
      HWY_DYNAMIC_DISPATCH(select_block_function)(formula, arithmetic, false);
  if (found != nullptr) return found;
  return rare_block_function(*std::get<const ElementwiseFunction*>(formula), arithmetic);
}

BlockFunction streaming_block_function(Formula formula, DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_block_function)(formula, arithmetic, true);
}

}  // namespace benchc::cpu
#endif
