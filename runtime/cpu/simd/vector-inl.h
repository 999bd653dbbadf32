// Loads and stores between any stored dtype and vectors of f32 or f64, once for each target.

#ifndef BENCHC_SIMD_STORAGE_TYPES
#define BENCHC_SIMD_STORAGE_TYPES

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

enum class F16 : std::uint16_t {};
enum class BF16 : std::uint16_t {};
enum class I8 : std::int8_t {};
enum class U8 : std::uint8_t {};
enum class F8E4M3 : std::uint8_t {};
enum class F8E5M2 : std::uint8_t {};

template <class Stored>
inline constexpr bool is_quantized_byte = std::is_enum_v<Stored> && sizeof(Stored) == 1;

template <class Stored>
using Arithmetic = std::conditional_t<std::is_same_v<Stored, double>, double, float>;

/// Calls `visitor` with a value of the C++ type that stores `dtype`.
template <class Visitor>
auto visit_storage(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::f64:
      return visitor(double{});
    case DType::f32:
    case DType::tf32:
      return visitor(float{});
    case DType::f16:
      return visitor(F16{});
    case DType::bf16:
      return visitor(BF16{});
    case DType::boolean:
    case DType::i32:
    case DType::i64:
    case DType::i8:
    case DType::u8:
    case DType::i4:
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f4e2m1:
      break;
  }
  throw_unhandled(dtype);
}

/// The same for a quantised dtype of whole bytes.
template <class Visitor>
auto visit_quantized(DType dtype, const Visitor& visitor) {
  if (dtype == DType::i8) return visitor(I8{});
  if (dtype == DType::u8) return visitor(U8{});
  if (dtype == DType::f8e4m3) return visitor(F8E4M3{});
  if (dtype == DType::f8e5m2) return visitor(F8E5M2{});
  throw_unhandled(dtype);
}

/// The same for the type that `dtype` is calculated in.
template <class Visitor>
auto visit_arithmetic(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::f64:
      return visitor(double{});
    case DType::f32:
    case DType::tf32:
    case DType::f16:
    case DType::bf16:
      return visitor(float{});
    case DType::boolean:
    case DType::i32:
    case DType::i64:
    case DType::i8:
    case DType::u8:
    case DType::i4:
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f4e2m1:
      break;
  }
  throw_unhandled(dtype);
}

template <class Stored>
Stored* elements(std::byte* data) {
  return reinterpret_cast<Stored*>(data);
}

template <class Stored>
Stored* row_of(const Plane& plane, std::int64_t row) {
  return elements<Stored>(plane.data) + row * plane.row_stride;
}

}  // namespace benchc::cpu
#endif

#if defined(BENCHC_SIMD_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_VECTOR_INL
#undef BENCHC_SIMD_VECTOR_INL
#else
#define BENCHC_SIMD_VECTOR_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr std::int64_t lanes = hn::MaxLanes(Tag<T>());

inline constexpr bool is_avx = (HWY_TARGET & (HWY_AVX2 | HWY_AVX3)) != 0;

#if HWY_TARGET == HWY_SCALAR

// Highway's one-lane conversions neither round to nearest nor keep infinities.
template <class Stored>
inline constexpr DType narrow_dtype = std::is_same_v<Stored, F16> ? DType::f16 : DType::bf16;

template <class D, class Stored>
HWY_INLINE hn::Vec<D> load(D d, const Stored* source) {
  using T = hn::TFromD<D>;
  if constexpr (std::is_floating_point_v<Stored>) {
    return hn::Set(d, static_cast<T>(*source));
  } else {
    const auto* bytes = reinterpret_cast<const std::byte*>(source);
    return hn::Set(d, static_cast<T>(load_element(narrow_dtype<Stored>, bytes)));
  }
}

template <class D, class Stored>
HWY_INLINE void store(D /*d*/, hn::Vec<D> value, Stored* destination) {
  if constexpr (std::is_floating_point_v<Stored>) {
    *destination = static_cast<Stored>(hn::GetLane(value));
  } else {
    store_element(narrow_dtype<Stored>, hn::GetLane(value),
                  reinterpret_cast<std::byte*>(destination));
  }
}

#else

/// Widens as it loads.
template <class D, class Stored>
HWY_INLINE hn::Vec<D> load(D d, const Stored* source) {
  using T = hn::TFromD<D>;
  const hn::Rebind<std::uint16_t, D> d16;
  if constexpr (std::is_same_v<T, Stored>) {
    return hn::LoadU(d, source);
  } else if constexpr (std::is_same_v<T, double>) {
    return hn::PromoteTo(d, load(hn::Rebind<float, D>(), source));
  } else if constexpr (std::is_same_v<Stored, F16>) {
    const hn::Rebind<hwy::float16_t, D> half;
    return hn::PromoteTo(d, hn::LoadU(half, reinterpret_cast<const hwy::float16_t*>(source)));
  } else {
    const auto bits = hn::LoadU(d16, reinterpret_cast<const std::uint16_t*>(source));
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
  }
}

/// Drops all but 13 bits of an f64's fraction, and sets the last if any that went were set. The
/// result passes through f32 unchanged, and rounds to 16 bits as the original would.
template <class D>
HWY_INLINE hn::Vec<D> round_to_odd(D d, hn::Vec<D> value) {
  const hn::RebindToUnsigned<D> du;
  const auto dropped = hn::Set(du, (std::uint64_t{1} << (52 - 13)) - 1);
  const auto bits = hn::BitCast(du, value);
  return hn::BitCast(d, hn::AndNot(dropped, hn::Or(bits, hn::And(bits, dropped) + dropped)));
}

/// Rounds to nearest, ties to even, as it stores.
template <class D, class Stored>
HWY_INLINE void store(D d, hn::Vec<D> value, Stored* destination) {
  using T = hn::TFromD<D>;
  if constexpr (std::is_same_v<T, Stored>) {
    hn::StoreU(value, d, destination);
  } else if constexpr (std::is_same_v<T, double>) {
    const hn::Rebind<float, D> single;
    if constexpr (sizeof(Stored) == 2) value = round_to_odd(d, value);
    store(single, hn::DemoteTo(single, value), destination);
  } else if constexpr (std::is_same_v<Stored, F16>) {
    const hn::Rebind<hwy::float16_t, D> half;
    hn::StoreU(hn::DemoteTo(half, value), half, reinterpret_cast<hwy::float16_t*>(destination));
  } else {
    // Highway's own conversion to bf16 truncates.
    const hn::RebindToSigned<D> di;
    const hn::Rebind<std::int16_t, D> d16;
    const auto bits = hn::BitCast(di, value);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(di, 1));
    const auto rounded = hn::IfThenElse(hn::RebindMask(di, value == value),
                                        bits + hn::Set(di, 0x7FFF) + odd, hn::Set(di, 0x7FC00000));
    hn::StoreU(hn::DemoteTo(d16, hn::ShiftRight<16>(rounded)), d16,
               reinterpret_cast<std::int16_t*>(destination));
  }
}

#endif

template <class D, class Stored>
inline constexpr bool has_masked_access = is_avx&& std::is_same_v<hn::TFromD<D>, Stored>;

/// Narrow elements then pass through a buffer in whole vectors, which keeps them in registers.
template <class Stored>
inline constexpr bool has_masked_bits = HWY_TARGET == HWY_AVX3 && sizeof(Stored) == 2;

/// Copies fewer than `limit` elements, which fit into a vector.
template <std::size_t limit, class Stored>
HWY_INLINE void copy_few(const Stored* source, std::int64_t count, Stored* destination) {
#if HWY_TARGET == HWY_AVX3
  const std::uint64_t mask = (std::uint64_t{1} << (count * sizeof(Stored))) - 1;
  _mm512_mask_storeu_epi8(destination, mask, _mm512_maskz_loadu_epi8(mask, source));
#else
  // Two pieces of one size overlap, which spares a call of `memcpy`.
  const auto* const from = reinterpret_cast<const std::byte*>(source);
  auto* const to = reinterpret_cast<std::byte*>(destination);
  const std::size_t bytes = count * sizeof(Stored);
#pragma GCC unroll 5
  for (std::size_t piece = limit * sizeof(Stored) / 2; piece >= sizeof(Stored); piece /= 2) {
    if (bytes < piece) continue;
    std::memcpy(to, from, piece);
    std::memcpy(to + bytes - piece, from + bytes - piece, piece);
    return;
  }
#endif
}

/// Reads only the first `count` lanes, at least one and fewer than all, and makes the others zero.
template <class D, class Stored>
HWY_INLINE hn::Vec<D> load_first(D d, const Stored* source, std::int64_t count) {
  if constexpr (has_masked_access<D, Stored>) {
    return hn::MaskedLoad(hn::FirstN(d, count), d, source);
  } else if constexpr (has_masked_bits<Stored>) {
    const hn::Rebind<std::uint16_t, D> d16;
    Stored padded[hn::MaxLanes(D())];
    hn::StoreU(
        hn::MaskedLoad(hn::FirstN(d16, count), d16, reinterpret_cast<const std::uint16_t*>(source)),
        d16, reinterpret_cast<std::uint16_t*>(padded));
    return load(d, padded);
  } else if constexpr (HWY_TARGET == HWY_AVX2 && sizeof(Stored) == 2 && hn::MaxLanes(D()) == 8) {
    // AVX2 masks only pairs of them. A load of pieces that were just stored would have to wait.
    const hn::Rebind<std::int16_t, D> d16;
    const hn::Repartition<std::int32_t, decltype(d16)> pairs;
    std::int16_t last = 0;
    std::memcpy(&last, source + count - 1, sizeof last);
    const auto whole = hn::MaskedLoad(hn::FirstN(pairs, count / 2), pairs,
                                      reinterpret_cast<const std::int32_t*>(source));
    const auto is_last = hn::Iota(d16, 1) == hn::Set(d16, static_cast<std::int16_t>(count));
    Stored padded[hn::MaxLanes(D())];
    hn::StoreU(hn::IfThenElse(is_last, hn::Set(d16, last), hn::BitCast(d16, whole)), d16,
               reinterpret_cast<std::int16_t*>(padded));
    return load(d, padded);
  } else {
    Stored padded[hn::MaxLanes(D())]{};
    copy_few<hn::MaxLanes(D())>(source, count, padded);
    return load(d, padded);
  }
}

/// Writes only the first `count` lanes, fewer than all. Before AVX-512, a masked store takes AMD's
/// cores far longer than a half, a quarter and so on do.
template <class D, class Stored>
HWY_INLINE void store_first(D d, hn::Vec<D> value, Stored* destination, std::int64_t count) {
  if constexpr (HWY_TARGET == HWY_AVX3 && has_masked_access<D, Stored>) {
    hn::BlendedStore(value, hn::FirstN(d, count), d, destination);
  } else if constexpr (has_masked_access<D, Stored>) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (constexpr std::int64_t half = hn::MaxLanes(D()) / 2; half > 0) {
      const hn::Half<D> dh;
      auto rest = hn::LowerHalf(dh, value);
      if ((count & half) != 0) {
        hn::StoreU(rest, dh, destination);
        rest = hn::UpperHalf(dh, value);
      }
      store_first(dh, rest, destination + (count & half), count);
    }
#endif
  } else if constexpr (has_masked_bits<Stored>) {
    const hn::Rebind<std::uint16_t, D> d16;
    Stored padded[hn::MaxLanes(D())];
    store(d, value, padded);
    hn::BlendedStore(hn::LoadU(d16, reinterpret_cast<const std::uint16_t*>(padded)),
                     hn::FirstN(d16, count), d16, reinterpret_cast<std::uint16_t*>(destination));
  } else {
    Stored padded[hn::MaxLanes(D())];
    store(d, value, padded);
    copy_few<hn::MaxLanes(D())>(padded, count, destination);
  }
}

/// The vector at position `at` of some arrays: a whole one, or the `count` lanes at their end.
template <class T, bool whole>
struct Lanes {
  std::int64_t at;
  std::int64_t count;

  template <class Stored>
  HWY_INLINE Vector<T> read(const Stored* array) const {
    if constexpr (whole) return load(Tag<T>(), array + at);
    return load_first(Tag<T>(), array + at, count);
  }
  template <class Stored>
  HWY_INLINE void write(Vector<T> value, Stored* array) const {
    if constexpr (whole) {
      store(Tag<T>(), value, array + at);
    } else {
      store_first(Tag<T>(), value, array + at, count);
    }
  }
  /// `value` in the lanes that exist, and `padding` in the others.
  HWY_INLINE Vector<T> pad(Vector<T> value, Vector<T> padding) const {
    if constexpr (whole) return value;
    return hn::IfThenElse(hn::FirstN(Tag<T>(), count), value, padding);
  }
};

/// Goes after the parameters of a lambda that handles vectors.
#undef BENCHC_SIMD_LAMBDA
#define BENCHC_SIMD_LAMBDA HWY_ATTR __attribute__((always_inline))

/// Calls `body` with the Lanes of each vector from `begin` up to `end`.
template <class T, class Body>
HWY_INLINE void for_each_vector(std::int64_t begin, std::int64_t end, const Body& body) {
  for (; begin + lanes<T> <= end; begin += lanes<T>) body(Lanes<T, true>{begin, lanes<T>});
  if constexpr (lanes < T >> 1) {
    if (begin < end) body(Lanes<T, false>{begin, end - begin});
  }
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
