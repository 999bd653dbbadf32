// Loads and stores between integers, bools or quantised values and vectors of f32 or f64. A bool is
// a `uint8_t`.

#if defined(BENCHC_SIMD_WHOLE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_WHOLE_INL
#undef BENCHC_SIMD_WHOLE_INL
#else
#define BENCHC_SIMD_WHOLE_INL
#endif

#include "runtime/cpu/simd/quantized-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

template <class D>
using I32Tag = hn::Rebind<std::int32_t, D>;

template <class Stored, class D>
using StoredTag =
    hn::Rebind<std::conditional_t<is_quantized_byte<Stored>, std::uint8_t, Stored>, D>;

/// Drops the fraction. The value must fit.
template <class D>
HWY_INLINE hn::Vec<I32Tag<D>> to_i32(D /*d*/, hn::Vec<D> value) {
  if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
    return hn::ConvertTo(I32Tag<D>(), value);
  } else {
    return hn::DemoteTo(I32Tag<D>(), value);
  }
}

template <class D>
HWY_INLINE hn::Vec<D> from_i32(D d, hn::Vec<I32Tag<D>> value) {
  if constexpr (std::is_same_v<hn::TFromD<D>, float>) {
    return hn::ConvertTo(d, value);
  } else {
    return hn::PromoteTo(d, value);
  }
}

/// Both take an `int64_t` only with lanes of f64.
template <class D, class Stored>
HWY_INLINE hn::Vec<D> load_number(D d, const Stored* source) {
  const StoredTag<Stored, D> stored;
  if constexpr (std::is_floating_point_v<Stored>) {
    return load(d, source);
  } else if constexpr (is_quantized_byte<Stored>) {
    return load_quantized(d, source);
  } else if constexpr (sizeof(Stored) == 8) {
    return hn::ConvertTo(d, hn::LoadU(stored, source));
  } else if constexpr (sizeof(Stored) == 4) {
    return from_i32(d, hn::LoadU(stored, source));
  } else {
    return from_i32(d, hn::PromoteTo(I32Tag<D>(), hn::LoadU(stored, source)));
  }
}

/// As `store_element` does, it stores 0 for NaN and for an integer that would not fit.
template <class D, class Stored>
HWY_INLINE void store_number(D d, hn::Vec<D> value, Stored* destination) {
  const StoredTag<Stored, D> stored;
  if constexpr (std::is_floating_point_v<Stored>) {
    store(d, value, destination);
  } else if constexpr (is_quantized_byte<Stored>) {
    store_quantized(d, value, destination);
  } else if constexpr (sizeof(Stored) == 1) {
    const auto truth = hn::IfThenZeroElse(value == hn::Zero(d), hn::Set(d, 1));
    hn::StoreU(hn::DemoteTo(stored, to_i32(d, truth)), stored, destination);
  } else {
    const auto lowest = hn::Set(d, static_cast<hn::TFromD<D>>(hwy::LimitsMin<Stored>()));
    value = hn::IfThenElseZero(hn::And(value >= lowest, value < hn::Neg(lowest)), value);
    if constexpr (sizeof(Stored) == 8) {
      hn::StoreU(hn::ConvertTo(stored, value), stored, destination);
    } else {
      hn::StoreU(to_i32(d, value), stored, destination);
    }
  }
}

/// Each of these converts the start of a row in full vectors of f32, and returns how far it came.
/// Those of `int64_t` stop at the first number that needs more than 32 bits.
template <class From, class To>
HWY_INLINE std::int64_t convert_quickly(const From* /*from*/, std::int64_t /*count*/, To* /*to*/) {
  return 0;
}

#if HWY_TARGET != HWY_SCALAR

HWY_INLINE std::int64_t convert_quickly(const float* from, std::int64_t count, std::uint8_t* to) {
  const Tag<float> d;
  const Tag<std::uint8_t> bytes;
  std::int64_t at = 0;
  for (; at + lanes<std::uint8_t> <= count; at += lanes<std::uint8_t>) {
    std::uint64_t zeros = 0;
#pragma GCC unroll 4
    for (int lane = 0; lane < lanes<std::uint8_t>; lane += lanes<float>) {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::LoadU(d, from + at + lane) == hn::Zero(d),
                        reinterpret_cast<std::uint8_t*>(&bits));
      zeros |= bits << lane;
    }
    const auto is_zero = hn::LoadMaskBits(bytes, reinterpret_cast<const std::uint8_t*>(&zeros));
    hn::StoreU(hn::IfThenZeroElse(is_zero, hn::Set(bytes, 1)), bytes, to + at);
  }
  return at;
}

HWY_INLINE std::int64_t convert_quickly(const float* from, std::int64_t count, std::int64_t* to) {
  const Tag<float> d;
  const Tag<std::int64_t> wide;
  const I32Tag<Tag<std::int64_t>> half;
  std::int64_t at = 0;
  for (; at + lanes<float> <= count; at += lanes<float>) {
    const Vector<float> value = hn::LoadU(d, from + at);
    if (!hn::AllTrue(d, hn::Abs(value) < hn::Set(d, 0x1p31F))) break;
    const Vector<std::int32_t> whole = to_i32(d, value);
    hn::StoreU(hn::PromoteTo(wide, hn::LowerHalf(half, whole)), wide, to + at);
    hn::StoreU(hn::PromoteTo(wide, hn::UpperHalf(half, whole)), wide, to + at + lanes<double>);
  }
  return at;
}

HWY_INLINE std::int64_t convert_quickly(const std::int64_t* from, std::int64_t count, float* to) {
  const Tag<std::int32_t> d;
  std::int64_t at = 0;
  for (; at + lanes<float> <= count; at += lanes<float>) {
    const auto first = hn::BitCast(d, hn::LoadU(Tag<std::int64_t>(), from + at));
    const auto second = hn::BitCast(d, hn::LoadU(Tag<std::int64_t>(), from + at + lanes<double>));
    const auto low = hn::ConcatEven(d, second, first);
    if (!hn::AllTrue(d, hn::ConcatOdd(d, second, first) == hn::BroadcastSignBit(low))) break;
    hn::StoreU(hn::ConvertTo(Tag<float>(), low), Tag<float>(), to + at);
  }
  return at;
}

#endif

/// One of the two types is f32 or f64, and the other is whole or quantised.
template <class From, class To>
HWY_INLINE void convert_whole_row(const From* from, std::int64_t count, To* to) {
  using T = std::conditional_t<sizeof(From) == 8 || sizeof(To) == 8, double, float>;
  const Tag<T> d;
  std::int64_t at = convert_quickly(from, count, to);
  for (; at + lanes<T> <= count; at += lanes<T>)
    store_number(d, load_number(d, from + at), to + at);
  if (at == count) return;
  From padded[lanes<T>]{};
  To converted[lanes<T>];
  copy_few<std::extent_v<decltype(padded)>>(from + at, count - at, padded);
  store_number(d, load_number(d, padded), converted);
  copy_few<std::extent_v<decltype(padded)>>(converted, count - at, to + at);
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
