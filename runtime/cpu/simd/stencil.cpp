#include "runtime/cpu/simd/stencil.h"

#include <array>

#include "compiler/ir/shape.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/stencil.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <class T, int filters, int width>
HWY_INLINE void sum_stencil_tile(const Stencil& stencil, std::int64_t first) {
  const Tag<T> d;
  const auto sum_at = [&](int filter, int place) BENCHC_SIMD_LAMBDA {
    return row_of<T>(stencil.sums, filter) + (first + place) * lanes<T>;
  };
  const T* sources[width];
  Vector<T> sums[width][filters];
#pragma GCC unroll 8
  for (int place = 0; place < width; ++place) {
    sources[place] = elements<T>(stencil.source) + stencil.places[first + place];
#pragma GCC unroll 4
    for (int filter = 0; filter < filters; ++filter) {
      sums[place][filter] = stencil.continues ? hn::LoadU(d, sum_at(filter, place))
                            : stencil.bias != nullptr
                                ? hn::Set(d, elements<T>(stencil.bias)[filter])
                                : hn::Zero(d);
    }
  }
  const T* weights = elements<T>(stencil.weights.data);
  for (const std::int64_t tap : stencil.taps) {
    Vector<T> values[width];
#pragma GCC unroll 4
    for (int filter = 0; filter < filters; ++filter) {
      const Vector<T> weight = hn::Set(d, weights[filter * stencil.weights.row_stride]);
#pragma GCC unroll 8
      for (int place = 0; place < width; ++place) {
        if (filter == 0) values[place] = hn::LoadU(d, sources[place] + tap);
        sums[place][filter] = hn::MulAdd(values[place], weight, sums[place][filter]);
      }
    }
    ++weights;
  }
  const bool is_cut = first + width == std::ssize(stencil.places) && stencil.last_lanes < lanes<T>;
#pragma GCC unroll 4
  for (int filter = 0; filter < filters; ++filter) {
#pragma GCC unroll 8
    for (int place = 0; place < width; ++place) {
      Vector<T> sum = sums[place][filter];
      if (stencil.relu_ceiling) sum = at_most(relu(sum), splat<Vector<T>>(*stencil.relu_ceiling));
      if (place == width - 1 && is_cut) {
        store_first(d, sum, sum_at(filter, place), stencil.last_lanes);
      } else {
        hn::StoreU(sum, d, sum_at(filter, place));
      }
    }
  }
}

template <class T, int filters, int width>
HWY_NOINLINE void sum_stencil_from(const Stencil& given, std::int64_t first, std::int64_t end) {
  const Stencil stencil = given;  // The stores cannot alias a copy.
  for (; first < end; first += width) sum_stencil_tile<T, filters, width>(stencil, first);
}

/// Narrow tiles wait on their own sums, so the places are shared evenly among as few as there can
/// be.
template <class T, int filters, int width>
HWY_INLINE void sum_stencil_in_tiles(const Stencil& stencil, std::int64_t first,
                                     std::int64_t tiles) {
  const std::int64_t full = std::ssize(stencil.places) - first - tiles * (width - 1);
  if (full > 0) {
    sum_stencil_from<T, filters, width>(stencil, first, first + full * width);
    first += full * width;
    tiles -= full;
  }
  if constexpr (width > 1) {
    if (tiles > 0) sum_stencil_in_tiles<T, filters, width - 1>(stencil, first, tiles);
  }
}

template <class T, int filters, int width>
void sum_stencil_of(const Stencil& stencil) {
  sum_stencil_in_tiles<T, filters, width>(stencil, 0, divide_up(std::ssize(stencil.places), width));
}

template <class T>
void sum_stencil(const Stencil& stencil) {
  // Each tile fills 16 registers as far as it can.
  constexpr std::array tiles{sum_stencil_of<T, 1, 8>, sum_stencil_of<T, 2, 4>,
                             sum_stencil_of<T, 3, 3>, sum_stencil_of<T, most_stencil_filters, 3>};
  tiles[stencil.filters - 1](stencil);
}

}  // namespace

StencilFunction select_stencil_function(DType arithmetic) {
  return visit_arithmetic(arithmetic, []<class T>(T) -> StencilFunction { return sum_stencil<T>; });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_stencil_function);

StencilFunction stencil_function(DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_stencil_function)(arithmetic);
}

}  // namespace benchc::cpu
#endif
