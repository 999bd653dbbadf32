#include "runtime/cpu/simd/running_softmax.h"

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/running_softmax.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <class T>
HWY_NOINLINE T largest_of(const T* values, std::int64_t count) {
  return fold_range<MaxFold, T>(0, count,
                                [&](auto at) BENCHC_SIMD_LAMBDA { return at.read(values); });
}

/// Returns the largest score. A mask that is added takes the scale with it.
template <class T>
HWY_NOINLINE T apply_mask(const ScoreRow& row, T* scores, std::int64_t count) {
  const T* const mask = elements<T>(row.mask) + row.first_visible;
  const bool adds = row.adds_mask;
  const auto scale = splat<Vector<T>>(row.scale);
  const auto hidden = splat<Vector<T>>(MaxFold::identity);
  return fold_range<MaxFold, T>(0, count, [&](auto at) BENCHC_SIMD_LAMBDA {
    const Vector<T> score = at.read(scores);
    const Vector<T> given = at.read(mask);
    const Vector<T> masked = adds ? hn::MulAdd(score, scale, given)
                                  : hn::IfThenElse(given == hn::Zero(Tag<T>()), hidden, score);
    at.write(masked, scores);
    return masked;
  });
}

/// `x` is at most a little over 0. Beside the largest weight, which is 1, a subnormal one counts
/// for nothing, and would be slow.
template <class V>
HWY_INLINE V exponential_or_zero(V x) {
  const V lowest = splat<V>(is_single<V> ? -86 : -707);
  V rest = at_least(x, lowest);
  const V whole = take_out_powers_of_two(rest);
  return hn::IfThenZeroElse(x < lowest, small_exponential(rest) * power_of_two(whole));
}

/// Replaces each score with `exp((score - largest) * scale)`, and returns their sum.
template <class T>
HWY_INLINE double exponentiate(T* scores, std::int64_t count, T largest, T scale) {
  const Tag<T> d;
  return blocked_sum<T>(count, [&](auto at) BENCHC_SIMD_LAMBDA {
    const Vector<T> weight = exponential_or_zero(
        at.pad(at.read(scores) - hn::Set(d, largest), hn::Zero(d)) * hn::Set(d, scale));
    at.write(weight, scores);
    return weight;
  });
}

template <class T>
HWY_INLINE void scale_in_place(T* values, std::int64_t count, double factor) {
  for_each_vector<T>(0, count, [&](auto at) BENCHC_SIMD_LAMBDA {
    at.write(at.read(values) * splat<Vector<T>>(factor), values);
  });
}

template <class T>
void advance_softmax(const ScoreRow& row, RunningSoftmax& state) {
  T* const scores = elements<T>(row.scores) + row.first_visible;
  const std::int64_t visible = row.end_visible - row.first_visible;
  std::fill(elements<T>(row.scores), scores, T{0});
  std::fill(scores + visible, elements<T>(row.scores) + row.keys, T{0});
  if (visible == 0) return;

  const bool masked = row.mask != nullptr;
  const double scale = row.adds_mask ? 1 : row.scale;
  // Never minus infinity, which would make NaN of a block in which every score is.
  const T largest =
      std::max(masked ? apply_mask(row, scores, visible) : largest_of(scores, visible),
               std::numeric_limits<T>::lowest());
  if (state.total == 0) {
    state.largest = largest;
  } else if (largest > state.largest) {
    const T correction = std::exp(static_cast<T>((state.largest - largest) * scale));
    scale_in_place(elements<T>(row.sums), row.sum_count, correction);
    state = {largest, state.total * correction};
  }
  state.total +=
      exponentiate(scores, visible, static_cast<T>(state.largest), static_cast<T>(scale));
}

template <class T>
void start_softmax(const ScoreRow& first, std::int64_t stride, std::span<RunningSoftmax> states) {
  const Tag<T> d;
  const std::int64_t last = (first.keys - 1) / lanes<T> * lanes<T>;
  const auto exists = hn::FirstN(d, first.keys - last);
  T* scores = elements<T>(first.scores);
  for (RunningSoftmax& state : states) {
    Vector<T> largest =
        hn::IfThenElse(exists, hn::LoadU(d, scores + last), splat<Vector<T>>(MaxFold::identity));
    hn::StoreU(largest, d, scores + last);
    // A NaN may get lost here, since it reaches the total in any case.
    for (std::int64_t at = 0; at < last; at += lanes<T>)
      largest = hn::Max(largest, hn::LoadU(d, scores + at));
    state.largest =
        std::max(std::numeric_limits<T>::lowest(), hn::GetLane(hn::MaxOfLanes(d, largest)));
    scores += stride;
  }
  scores = elements<T>(first.scores);
  const auto scale = splat<Vector<T>>(first.scale);
  for (RunningSoftmax& state : states) {
    const auto largest = splat<Vector<T>>(state.largest);
    state.total = fold_range<SumFold, T>(0, last + lanes<T>, [&](auto at) BENCHC_SIMD_LAMBDA {
      const Vector<T> weight = exponential_or_zero((at.read(scores) - largest) * scale);
      at.write(weight, scores);
      return weight;
    });
    scores += stride;
  }
}

template <class T>
void finish_softmax(const ScoreRow& row, const RunningSoftmax& state) {
  if (state.total == 0) {
    std::fill_n(elements<T>(row.sums), row.sum_count, T{0});
  } else {
    scale_in_place(elements<T>(row.sums), row.sum_count, 1 / state.total);
  }
}

template <class T>
void differentiate_scores(const ScoreRow& row, const ScoreGains& of) {
  for (T* const first : {elements<T>(row.scores), elements<T>(of.gains)}) {
    std::fill(first, first + row.first_visible, T{0});
    std::fill(first + row.end_visible, first + row.keys, T{0});
  }
  T* const scores = elements<T>(row.scores) + row.first_visible;
  T* const gains = elements<T>(of.gains) + row.first_visible;
  const std::int64_t visible = row.end_visible - row.first_visible;
  if (visible == 0) return;
  if (row.mask != nullptr) apply_mask(row, scores, visible);
  const auto scale = splat<Vector<T>>(row.scale);
  const auto unapplied = splat<Vector<T>>(row.adds_mask ? 1 : row.scale);
  const auto log_total = splat<Vector<T>>(of.log_total);
  const auto mean = splat<Vector<T>>(of.mean);
  for_each_vector<T>(0, visible, [&](auto at) BENCHC_SIMD_LAMBDA {
    const Vector<T> weight = exponential_or_zero(hn::MulSub(at.read(scores), unapplied, log_total));
    at.write(weight, scores);
    at.write(weight * (at.read(gains) - mean) * scale, gains);
  });
}

template <class T>
double dot_rows(std::byte* left, std::byte* right, std::int64_t count) {
  return blocked_sum<T>(count, [&](auto at) BENCHC_SIMD_LAMBDA {
    return at.read(elements<T>(left)) * at.read(elements<T>(right));
  });
}

}  // namespace

RunningSoftmaxFunctions select_running_softmax(DType arithmetic) {
  return visit_arithmetic(arithmetic, []<class T>(T) {
    return RunningSoftmaxFunctions{advance_softmax<T>, start_softmax<T>, finish_softmax<T>,
                                   differentiate_scores<T>, dot_rows<T>};
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_running_softmax);

RunningSoftmaxFunctions running_softmax_functions(DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_running_softmax)(arithmetic);
}

}  // namespace benchc::cpu
#endif
