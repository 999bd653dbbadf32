#include "runtime/cpu/simd/stencil.h"

#include <array>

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
#pragma GCC unroll 8
  for (int place = 0; place < width; ++place) {
#pragma GCC unroll 4
    for (int filter = 0; filter < filters; ++filter)
      hn::StoreU(sums[place][filter], d, sum_at(filter, place));
  }
}

/// Narrower tiles take the places that are left over.
template <class T, int filters, int width>
HWY_NOINLINE void sum_stencil_from(const Stencil& given, std::int64_t first) {
  const Stencil stencil = given;  // The stores cannot alias a copy.
  for (; first + width <= std::ssize(stencil.places); first += width)
    sum_stencil_tile<T, filters, width>(stencil, first);
  if constexpr (width > 1) {
    if (first < std::ssize(stencil.places)) sum_stencil_from<T, filters, width / 2>(given, first);
  }
}

template <class T>
void sum_stencil(const Stencil& stencil) {
  // Each tile fills 16 registers as far as it can.
  constexpr std::array tiles{sum_stencil_from<T, 1, 8>, sum_stencil_from<T, 2, 4>,
                             sum_stencil_from<T, 3, 3>,
                             sum_stencil_from<T, most_stencil_filters, 3>};
  tiles[stencil.filters - 1](stencil, 0);
  if (!stencil.relu_ceiling) return;
  const auto ceiling = splat<Vector<T>>(*stencil.relu_ceiling);
  for (std::int64_t filter = 0; filter < stencil.filters; ++filter) {
    T* const sums = row_of<T>(stencil.sums, filter);
    for_each_vector<T>(0, std::ssize(stencil.places) * lanes<T>, [&](auto at) BENCHC_SIMD_LAMBDA {
      at.write(at_most(relu(at.read(sums)), ceiling), sums);
    });
  }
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
