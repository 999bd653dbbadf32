// Copies rows whose elements are contiguous. A row ends with a vector that overlaps the one before
// it, since that costs less than a mask.

#if defined(BENCHC_SIMD_ROW_COPY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_ROW_COPY_INL
#undef BENCHC_SIMD_ROW_COPY_INL
#else
#define BENCHC_SIMD_ROW_COPY_INL
#endif

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

/// Calls `body` with the tag of the widest vector that has at most `count` lanes, which is not 0.
template <class Bits, std::int64_t width = lanes<Bits>, class Body>
HWY_INLINE void with_widest_vector(std::int64_t count, const Body& body) {
  if constexpr (width > 1) {
    if (count < width) return with_widest_vector<Bits, width / 2>(count, body);
  }
  body(hn::CappedTag<Bits, width>());
}

/// `read(row)(d, column)` gives the vector of the tag `d` that starts there.
template <class Bits, class Read>
HWY_INLINE void write_rows(Extent extent, Plane destination, const Read& read) {
  if (extent.columns == 0) return;
  with_widest_vector<Bits>(extent.columns, [&](auto d) BENCHC_SIMD_LAMBDA {
    constexpr std::int64_t width = hn::MaxLanes(decltype(d)());
    const std::int64_t last = extent.columns - width;
    for (std::int64_t row = 0; row < extent.rows; ++row) {
      Bits* const to = row_of<Bits>(destination, row);
      const auto from = read(row);
      hn::StoreU(from(d, 0), d, to);
      if (width == lanes<Bits> && last > width) {
        // A store that spans two cache lines takes twice as long.
        std::int64_t at = width - reinterpret_cast<std::uintptr_t>(to) / sizeof(Bits) % width;
#pragma GCC unroll 2
        for (; at < last; at += width) hn::StoreU(from(d, at), d, to + at);
      }
      if (last > 0) hn::StoreU(from(d, last), d, to + last);
    }
  });
}

/// `source_of(row)` says where that row is. It is either the destination's row, or apart from it.
template <class Bits, class SourceOf>
HWY_INLINE void copy_rows(Extent extent, Plane destination, const SourceOf& source_of) {
  if (const std::size_t bytes = extent.columns * sizeof(Bits); bytes >= 1024) {
    for (std::int64_t row = 0; row < extent.rows; ++row)
      std::memmove(row_of<Bits>(destination, row), source_of(row), bytes);
    return;
  }
  write_rows<Bits>(extent, destination, [&](std::int64_t row) BENCHC_SIMD_LAMBDA {
    return [from = source_of(row)](auto d, std::int64_t at)
               BENCHC_SIMD_LAMBDA { return hn::LoadU(d, from + at); };
  });
}

/// Each row repeats the first element of that row of `source`.
template <class Bits>
HWY_INLINE void fill_rows(Extent extent, Plane destination, Plane source) {
  write_rows<Bits>(extent, destination, [&](std::int64_t row) BENCHC_SIMD_LAMBDA {
    Bits value = 0;
    std::memcpy(&value, row_of<Bits>(source, row), sizeof value);
    return [value](auto d, std::int64_t) BENCHC_SIMD_LAMBDA { return hn::Set(d, value); };
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
