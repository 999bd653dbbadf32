// The formulas that loops over large float tensors mostly consist of.

#if defined(BENCHC_SIMD_COMMON_FORMULAS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_COMMON_FORMULAS_INL
#undef BENCHC_SIMD_COMMON_FORMULAS_INL
#else
#define BENCHC_SIMD_COMMON_FORMULAS_INL
#endif

#include "runtime/cpu/simd/formula-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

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

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
