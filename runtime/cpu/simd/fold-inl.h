// Sums and maxima of arrays.

#if defined(BENCHC_SIMD_FOLD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_FOLD_INL
#undef BENCHC_SIMD_FOLD_INL
#else
#define BENCHC_SIMD_FOLD_INL
#endif

#include <algorithm>

#include "runtime/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

struct SumFold {
  static constexpr double identity = 0;
  template <class V>
  static HWY_INLINE V combine(V x, V y) {
    return x + y;
  }
  template <class V>
  static HWY_INLINE auto of_lanes(V x) {
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), x));
  }
};

struct MaxFold {
  static constexpr double identity = -std::numeric_limits<double>::infinity();
  template <class V>
  static HWY_INLINE V combine(V x, V y) {
    return maximum(x, y);
  }
  template <class V>
  static HWY_INLINE auto of_lanes(V x) {
    const hn::DFromV<V> d;
    return hn::GetLane(hn::AllFalse(d, hn::IsNaN(x)) ? hn::MaxOfLanes(d, x) : hn::NaN(d));
  }
};

/// Folds `term(lanes)` from `begin` up to `end`, in four chains that do not wait for each other.
template <class Fold, class T, class Value>
HWY_INLINE Vector<T> fold_vectors(std::int64_t begin, std::int64_t end, const Value& term) {
  const auto identity = splat<Vector<T>>(Fold::identity);
  Vector<T> chains[4] = {identity, identity, identity, identity};
  for (; begin + 4 * lanes<T> <= end; begin += 4 * lanes<T>) {
#pragma GCC unroll 4
    for (int chain = 0; chain < 4; ++chain) {
      chains[chain] =
          Fold::combine(chains[chain], term(Lanes<T, true>{begin + chain * lanes<T>, lanes<T>}));
    }
  }
  for_each_vector<T>(begin, end, [&](auto at) BENCHC_SIMD_LAMBDA {
    chains[0] = Fold::combine(chains[0], at.pad(term(at), identity));
  });
  return Fold::combine(Fold::combine(chains[0], chains[1]), Fold::combine(chains[2], chains[3]));
}

template <class Fold, class T, class Value>
HWY_INLINE T fold_range(std::int64_t begin, std::int64_t end, const Value& term) {
  return Fold::of_lanes(fold_vectors<Fold, T>(begin, end, term));
}

/// Lane `n` of the result folds the lanes of vector `n`, if there are as many vectors as lanes.
/// That takes half of the shuffles that folding each by itself does.
template <class Fold, std::int64_t count, class V>
HWY_INLINE V fold_lanes_of_each(const V* vectors) {
  if constexpr (count == 1) {
    return *vectors;
  } else {
    const hn::DFromV<V> d;
    const V lower = fold_lanes_of_each<Fold, count / 2>(vectors);
    const V upper = fold_lanes_of_each<Fold, count / 2>(vectors + count / 2);
    return Fold::combine(ConcatEven(d, upper, lower), ConcatOdd(d, upper, lower));
  }
}

template <class T>
inline constexpr std::int64_t sum_block = 128 * lanes<T>;

/// Sums in blocks, and those in f64, so that the error does not grow with the count.
template <class T, class Value>
HWY_INLINE double blocked_sum(std::int64_t count, const Value& term) {
  double total = 0;
  for (std::int64_t begin = 0; begin < count; begin += sum_block<T>) {
    total += fold_range<SumFold, T>(begin, std::min(begin + sum_block<T>, count), term);
  }
  return total;
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
