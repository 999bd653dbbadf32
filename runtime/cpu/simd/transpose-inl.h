// Turns a square of vectors in registers.

#if defined(BENCHC_SIMD_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_TRANSPOSE_INL
#undef BENCHC_SIMD_TRANSPOSE_INL
#else
#define BENCHC_SIMD_TRANSPOSE_INL
#endif

#include <bit>

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2
/// Only one of its three rounds crosses the halves of a vector, which is slow on some CPUs.
template <class D>
HWY_INLINE void transpose_eight_words(D d, hn::Vec<D> (&rows)[8]) {
#pragma GCC unroll 2
  for (int round = 0; round < 2; ++round) {
    hn::Vec<D> next[8];
#pragma GCC unroll 4
    for (const int row : {0, 1, 4, 5}) {
      next[row + row % 2] = hn::InterleaveLower(d, rows[row], rows[row + 2]);
      next[row + row % 2 + 1] = hn::InterleaveUpper(d, rows[row], rows[row + 2]);
    }
#pragma GCC unroll 8
    for (int row = 0; row < 8; ++row) rows[row] = next[row];
  }
#pragma GCC unroll 4
  for (int row = 0; row < 4; ++row) {
    const hn::Vec<D> lower = hn::ConcatLowerLower(d, rows[row + 4], rows[row]);
    rows[row + 4] = hn::ConcatUpperUpper(d, rows[row + 4], rows[row]);
    rows[row] = lower;
  }
}
#endif

/// Separating even from odd lanes, once for each bit of the index, swaps rows with columns.
template <class D, int side>
HWY_INLINE void transpose_vectors([[maybe_unused]] D d, [[maybe_unused]] hn::Vec<D> (&rows)[side]) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (side == 8 && sizeof(rows[0]) == 32) return transpose_eight_words(d, rows);
#endif
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int round = 0; round < std::countr_zero(unsigned{side}); ++round) {
    hn::Vec<D> next[side];
#pragma GCC unroll 8
    for (int pair = 0; pair < side / 2; ++pair) {
      next[pair] = hn::ConcatEven(d, rows[2 * pair + 1], rows[2 * pair]);
      next[pair + side / 2] = hn::ConcatOdd(d, rows[2 * pair + 1], rows[2 * pair]);
    }
#pragma GCC unroll 16
    for (int row = 0; row < side; ++row) rows[row] = next[row];
  }
#endif
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
