// Elementary functions of vectors over their whole domain, with infinities and NaN. They come from
// Highway or SLEEF, except where both are slower. On AVX2, their exp and f32 tanh take 1.3 to 1.7
// times as long as ours, and SLEEF's erf, which Highway lacks, 4 to 10 times. The coefficients are
// minimax or Chebyshev fits.

#if defined(BENCHC_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_MATH_INL
#undef BENCHC_SIMD_MATH_INL
#else
#define BENCHC_SIMD_MATH_INL
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

template <class V>
inline constexpr bool is_single = std::is_same_v<hn::TFromV<V>, float>;

template <class V>
HWY_INLINE V splat(double value) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}

/// The coefficients start with the constant term.
template <class V, class... Higher>
HWY_INLINE V polynomial(V x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat<V>(lowest);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, splat<V>(lowest));
  }
}

/// Both keep a NaN in `x`, as x86 does with its second operand.
template <class V>
HWY_INLINE V at_least(V x, V bound) {
  if constexpr (is_avx) return hn::Max(bound, x);
  return hn::IfThenElse(x < bound, bound, x);
}
template <class V>
HWY_INLINE V at_most(V x, V bound) {
  if constexpr (is_avx) return hn::Min(bound, x);
  return hn::IfThenElse(x > bound, bound, x);
}

template <class V>
HWY_INLINE V relu(V x) {
  return at_least(x, splat<V>(0));
}

/// Both pass on a NaN in either operand.
template <class V>
HWY_INLINE V maximum(V x, V y) {
  return hn::IfThenElse(hn::IsNaN(y), y, at_least(x, y));
}
template <class V>
HWY_INLINE V minimum(V x, V y) {
  return hn::IfThenElse(hn::IsNaN(y), y, at_most(x, y));
}

/// Adding this rounds a small number to a whole one, which lands in the lowest bits.
template <class V>
inline constexpr double rounding_offset = is_single<V> ? 0x1.8p23 : 0x1.8p52;

template <class V>
HWY_INLINE V power_of_two(V whole) {
  const hn::DFromV<V> d;
  const V biased = whole + splat<V>(rounding_offset<V> + (is_single<V> ? 127 : 1023));
  const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), biased);
  return hn::BitCast(d, hn::ShiftLeft<(is_single<V> ? 23 : 52)>(bits));
}

template <class V>
HWY_INLINE V times_power_of_two(V x, V whole) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (is_single<V>) {
    return V{_mm512_maskz_scalef_ps(0xFFFF, x.raw, whole.raw)};
  } else {
    return V{_mm512_maskz_scalef_pd(0xFF, x.raw, whole.raw)};
  }
#else
  // In two steps, so that the result can overflow or be subnormal.
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const V biased = whole + splat<V>(rounding_offset<V> + (is_single<V> ? 254 : 2046));
  const auto both = hn::BitCast(du, biased);
  const auto half = hn::ShiftRight<1>(both);
  constexpr int fraction_bits = is_single<V> ? 23 : 52;
  return x * hn::BitCast(d, hn::ShiftLeft<fraction_bits>(half)) *
         hn::BitCast(d, hn::ShiftLeft<fraction_bits>(both - half));
#endif
}

/// Takes `whole` times the logarithm of 2 off `x`, in two parts so that nothing is lost.
template <class V>
HWY_INLINE V without_halvings(V x, V whole) {
  constexpr double ln2_high = is_single<V> ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  constexpr double ln2_low = is_single<V> ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;
  return hn::NegMulAdd(whole, splat<V>(ln2_low), hn::NegMulAdd(whole, splat<V>(ln2_high), x));
}

/// Returns the whole number of halvings that take `exp(x)` near 1, and leaves their rest in `x`.
template <class V>
HWY_INLINE V take_out_powers_of_two(V& x) {
  const V offset = splat<V>(rounding_offset<V>);
  const V whole = hn::MulAdd(x, splat<V>(std::numbers::log2e), offset) - offset;
  x = without_halvings(x, whole);
  return whole;
}

/// Gives `scale * exp(r)` for what `take_out_powers_of_two` leaves. A constant scale costs nothing.
template <class V>
HWY_INLINE V small_exponential(V r, double scale = 1) {
  const auto scaled = [&](auto... terms)
                          BENCHC_SIMD_LAMBDA { return polynomial(r, scale * terms...); };
  if constexpr (is_single<V>) {
    return scaled(1, 0.999999707, 0.499991483, 0.166676376, 0.0418981014, 0.00829028407);
  } else {
    return scaled(1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                  1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
  }
}

template <class V>
HWY_INLINE V exponential(V x) {
  constexpr double limit = is_single<V> ? 105 : 750;
  V r = at_most(at_least(x, splat<V>(-limit)), splat<V>(limit));
  const V whole = take_out_powers_of_two(r);
  return times_power_of_two(small_exponential(r), whole);
}

/// It is `exponential` for an `x` that is not above 0, in two thirds of the instructions. Nothing
/// can overflow, so a power of two that is too large by a fixed factor covers subnormal results
/// too.
template <class V>
HWY_INLINE V exponential_of_negative(V x) {
  if constexpr (HWY_TARGET == HWY_AVX3 || !is_single<V>) {
    return exponential(x);
  } else {
    const hn::DFromV<V> d;
    const V offset = splat<V>(rounding_offset<V> + 127 + 32);
    const V limited = at_least(x, splat<V>(-105));
    const V biased = hn::MulAdd(limited, splat<V>(std::numbers::log2e), offset);
    const auto power = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), biased));
    return small_exponential(without_halvings(limited, biased - offset), 0x1p-32) *
           hn::BitCast(d, power);
  }
}

template <class V>
HWY_INLINE V logarithm(V x) {
  const hn::DFromV<V> d;
  const V zero = hn::Zero(d);
  const V regular = hn::IfThenElse(x < hn::Inf(d), hn::Log(d, x), x);
  const V at_zero = hn::IfThenElse(x == zero, hn::Neg(hn::Inf(d)), regular);
  return hn::IfThenElse(x < zero, hn::NaN(d), at_zero);
}

template <class V>
HWY_INLINE V hyperbolic_tangent(V x) {
  if constexpr (is_single<V>) {
    x = at_most(at_least(x, splat<V>(-9)), splat<V>(9));
    const V z = x * x;
    const V p = polynomial(z, 1, 0.133839801, 0.00349899638, 2.06612658e-05, 1.34198279e-08);
    const V q = polynomial(z, 1, 0.46717301, 0.0258902069, 0.000329103874, 7.80473158e-07);
    return at_most(at_least(x * p / q, splat<V>(-1)), splat<V>(1));
  } else {
    return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(hn::DFromV<V>(), x));
  }
}

/// `numerator * sigmoid(x)`.
template <class V>
HWY_INLINE V times_logistic(V numerator, V x) {
  // Beside 1, an exponential need not be subnormal. It is taken at half its size, so that one power
  // of two reaches to where it overflows.
  V r = at_most(at_least(hn::Neg(x), splat<V>(-60)), splat<V>(is_single<V> ? 89.5 : 710.5));
  const V half = splat<V>(0.5);
  const V whole = take_out_powers_of_two(r) - splat<V>(1);
  const V doubled = hn::MulAdd(small_exponential(r), power_of_two(whole), half);
  return numerator / (doubled + doubled);
}

template <class V>
HWY_INLINE V error_function(V x) {
  const V one = splat<V>(1);
  if constexpr (is_single<V>) {
    x = at_most(at_least(x, splat<V>(-4)), splat<V>(4));
    const V z = x * x;
    const V p = polynomial(z, 1.12837915, 0.189667636, 0.0526681895, 0.00373838075, 0.000285062951,
                           2.06646664e-06);
    const V q =
        polynomial(z, 1, 0.501421347, 0.113819293, 0.0149143465, 0.00115738453, 3.82699916e-05);
    return at_most(at_least(x * p / q, splat<V>(-1)), one);
  } else {
    const V a = at_most(hn::Abs(x), splat<V>(6));
    const V z = a * a;
    const V near =
        polynomial(z, 1.1283791670955126, -0.37612638903183543, 0.11283791670945006,
                   -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                   0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                   -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10);
    const V far = polynomial((a - splat<V>(3)) / (a + splat<V>(3)), 0.17900115118138996,
                             -0.3262335600430372, 0.24560380171233487, -0.15011593650077898,
                             0.07166583719747308, -0.024392499318915004, 0.004269136356961225,
                             0.0007077464666941425, -0.0005970624964924544, 4.525434558991009e-05,
                             6.406279226046039e-05, -1.2845780030775907e-05, -8.00978093907608e-06,
                             2.0135111426447427e-06, 1.2755818949624478e-06, 3.381355142042904e-09);
    const V tail = hn::NegMulAdd(far, exponential(hn::Neg(z)), one);
    return hn::CopySign(hn::IfThenElse(a < one, a * near, tail), x);
  }
}

// sleef.h hides these unless the whole file is compiled for their instruction set.
#if HWY_TARGET == HWY_AVX3
__m512 sleef_power(__m512 x, __m512 y) asm("Sleef_powf16_u10avx512f");
__m512d sleef_power(__m512d x, __m512d y) asm("Sleef_powd8_u10avx512f");
#elif HWY_TARGET == HWY_AVX2
__m256 sleef_power(__m256 x, __m256 y) asm("Sleef_powf8_u10avx2");
__m256d sleef_power(__m256d x, __m256d y) asm("Sleef_powd4_u10avx2");
#endif

template <class V>
HWY_NOINLINE V power(V x, V y) {
  using T = hn::TFromV<V>;
  const Tag<T> d;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  const V raw{sleef_power(x.raw, y.raw)};
  // SLEEF's NaN has every bit set, which is how unwritten memory is marked.
  const V result = hn::IfThenElse(hn::IsNaN(raw), hn::NaN(d), raw);
  // It also overflows just short of the largest number, so the C library decides those.
  if (hn::AllFalse(d, hn::IsInf(result))) return result;
#endif
  T bases[lanes<T>];
  T exponents[lanes<T>];
  hn::StoreU(x, d, bases);
  hn::StoreU(y, d, exponents);
  for (std::int64_t at = 0; at < lanes<T>; ++at) bases[at] = std::pow(bases[at], exponents[at]);
  return hn::LoadU(d, bases);
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
