#include "runtime/cpu/simd/pooling.h"

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/pooling.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

/// Folds `count` arrays that lie `stride` apart, in as many neighbouring vectors as there are
/// `results`.
template <class Fold, class At, class Element, class V, int vectors>
HWY_INLINE void fold_spaced(At at, const Element* first, std::int64_t count, std::int64_t stride,
                            V (&results)[vectors]) {
  constexpr std::int64_t width = lanes<Arithmetic<Element>>;
#pragma GCC unroll 4
  for (int each = 0; each < vectors; ++each) results[each] = at.read(first + each * width);
  for (std::int64_t next = 1; next < count; ++next) {
#pragma GCC unroll 4
    for (int each = 0; each < vectors; ++each)
      results[each] = Fold::combine(results[each], at.read(first + next * stride + each * width));
  }
}

template <class Fold, class At, class Element>
HWY_INLINE auto fold_spaced(At at, const Element* first, std::int64_t count, std::int64_t stride) {
  Vector<Arithmetic<Element>> results[1];
  fold_spaced<Fold>(at, first, count, stride, results);
  return results[0];
}

template <class Fold, class Stored, class Result>
void pool_window(const PoolWindow& window, std::byte* output) {
  using T = Arithmetic<Stored>;
  const Extent extent = window.extent;
  const Plane pixels = window.pixels;
  const auto identity = splat<Vector<T>>(Fold::identity);
  const auto scale = splat<Vector<T>>(window.scale);
  const auto fold_vectors = [&]<int count>(auto at) BENCHC_SIMD_LAMBDA {
    Vector<T> results[count];
#pragma GCC unroll 4
    for (Vector<T>& result : results) result = identity;
    for (std::int64_t row = 0; row < extent.rows; ++row) {
      Vector<T> in_row[count];
      fold_spaced<Fold>(at, row_of<Stored>(pixels, row), extent.columns, pixels.column_stride,
                        in_row);
#pragma GCC unroll 4
      for (int each = 0; each < count; ++each)
        results[each] = Fold::combine(results[each], in_row[each]);
    }
#pragma GCC unroll 4
    for (int each = 0; each < count; ++each) {
      at.write(std::is_same_v<Fold, SumFold> ? results[each] * scale : results[each],
               elements<Result>(output) + each * lanes<T>);
    }
  };
  // Four vectors share the work of the window's short loops.
  std::int64_t channel = 0;
  for (; channel + 4 * lanes<T> <= window.channels; channel += 4 * lanes<T>)
    fold_vectors.template operator()<4>(Lanes<T, true>{channel, lanes<T>});
  for_each_vector<T>(channel, window.channels,
                     [&](auto at) BENCHC_SIMD_LAMBDA { fold_vectors.template operator()<1>(at); });
}

/// The work may be repeated, so the last vector is a whole one that overlaps the one before it.
template <class T, class Body>
HWY_INLINE void cover_with_vectors(std::int64_t count, const Body& body) {
  if (count < lanes<T>) return body(Lanes<T, false>{0, count});
  for (std::int64_t at = 0; at < count; at += lanes<T>)
    body(Lanes<T, true>{std::min(at, count - lanes<T>), lanes<T>});
}

/// Copies the positions where a window starts, and perhaps a vector more.
template <class T>
HWY_INLINE void keep_window_starts(T* row, std::int64_t windows, std::int64_t channels,
                                   std::int64_t step, T* kept) {
  if (channels == 1 && step == 2) {
    for (std::int64_t at = 0; at < windows; at += lanes<T>) {
      Vector<T> even;
      Vector<T> odd;
      hn::LoadInterleaved2(Tag<T>(), row + 2 * at, even, odd);
      hn::StoreU(even, Tag<T>(), kept + at);
    }
    return;
  }
  for (std::int64_t channel = 0; channel < channels; ++channel) {
#pragma GCC unroll 4
    for (std::int64_t window = 0; window < windows; ++window)
      kept[window * channels + channel] = row[window * step + channel];
  }
}

/// Folds down, then across at every position, and keeps the positions where a window starts. Each
/// stage takes all the rows, since a load that spans two recent stores would wait for them.
template <class Fold, class Stored, class Result>
void pool_band(const Pooling& pool, const PoolBand& given, std::byte* output) {
  using T = Arithmetic<Stored>;
  const PoolBand band = given;  // The stores below cannot alias a copy.
  const std::int64_t channels = band.channels;
  const std::int64_t step = pool.stride[1] * channels;
  const std::int64_t width = pool.window[1];
  const std::int64_t size = band.windows.rows * band.padded_length;
  T* const down = elements<T>(band.scratch);
  T* const across = down + size + band.padded_length + lanes<T>;

  // It may reach a vector too far, into a row that is written later.
  const auto pad = [&](T* first, std::int64_t count) BENCHC_SIMD_LAMBDA {
    for (std::int64_t at = 0; at < count; at += lanes<T>)
      hn::StoreU(splat<Vector<T>>(Fold::identity), Tag<T>(), first + at);
  };
  const std::int64_t filled = band.extent.columns * channels;
  pad(down, pool.padding[1] * channels);
  pad(down + size, width * channels);
  for (std::int64_t row = 0; row < band.windows.rows; ++row) {
    const std::int64_t start = (band.first_row + row) * pool.stride[0] - pool.padding[0];
    const std::int64_t top = std::max<std::int64_t>(start, 0);
    const std::int64_t height = std::min(start + pool.window[0], band.extent.rows) - top;
    T* const folded = down + row * band.padded_length + pool.padding[1] * channels;
    cover_with_vectors<T>(filled, [&](auto at) BENCHC_SIMD_LAMBDA {
      at.write(
          fold_spaced<Fold>(at, row_of<Stored>(band.image, top), height, band.image.row_stride),
          folded);
    });
    pad(folded + filled, band.padded_length - filled);
  }
  // Memory would stand idle during this stage, so it fetches the rows of the next band.
  const std::int64_t down_step = pool.stride[0];
  const Stored* const next =
      row_of<Stored>(band.image, (band.first_row + band.windows.rows) * down_step);
  cover_with_vectors<T>(size, [&](auto at) BENCHC_SIMD_LAMBDA {
    __builtin_prefetch(next + at.at * down_step);
    at.write(fold_spaced<Fold>(at, down, width, channels), across);
  });
  for (std::int64_t at = 0; step > channels && at < size; at += band.padded_length)
    keep_window_starts(across + at, band.windows.columns, channels, step, down + at);

  const T* kept = step > channels ? down : across;
  const auto scale = splat<Vector<T>>(band.scale);
  const std::int64_t length = band.windows.columns * channels;
  for (std::int64_t row = 0; row < band.windows.rows; ++row, kept += band.padded_length) {
    cover_with_vectors<T>(length, [&](auto at) BENCHC_SIMD_LAMBDA {
      const Vector<T> result = at.read(kept);
      at.write(std::is_same_v<Fold, SumFold> ? result * scale : result,
               elements<Result>(output) + row * length);
    });
  }
}

template <class Stored, class Result>
PoolFunctions pool_functions_of(const Pooling& pool) {
  if (pool.average)
    return {pool_window<SumFold, Stored, Result>, pool_band<SumFold, Stored, Result>};
  return {pool_window<MaxFold, Stored, Result>, pool_band<MaxFold, Stored, Result>};
}

}  // namespace

PoolFunctions select_pool_functions(const Pooling& pool, DType images, DType result) {
  return visit_storage(images, [&]<class Stored>(Stored) {
    return result == images ? pool_functions_of<Stored, Stored>(pool)
                            : pool_functions_of<Stored, Arithmetic<Stored>>(pool);
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_pool_functions);

PoolFunctions pool_functions(const Pooling& pool, DType images, DType result) {
  return HWY_DYNAMIC_DISPATCH(select_pool_functions)(pool, images, result);
}

}  // namespace benchc::cpu
#endif
