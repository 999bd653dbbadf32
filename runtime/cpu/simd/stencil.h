#pragma once

// Weighted sums of shifted copies of an array, which is what a convolution of planes comes to.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// For each filter and place, it sums `weights[filter][tap] * source[place + tap]` over the taps.
/// Places and taps are offsets in elements, and a whole vector is read at each.
struct Stencil {
  std::byte* source = nullptr;
  std::span<const std::int64_t> places;
  std::span<const std::int64_t> taps;
  /// There are at most `most_stencil_filters`.
  std::int64_t filters = 1;
  Plane weights;
  /// Each filter has a row, with a vector for each place.
  Plane sums;
  /// The number of lanes to store at the last place. It has no default, as no value suits all.
  std::int64_t last_lanes;
  /// The sums go on from the whole vectors that they hold. Otherwise they start from the bias,
  /// which may be null.
  bool continues = false;
  std::byte* bias = nullptr;
  std::optional<double> relu_ceiling;
};

inline constexpr int most_stencil_filters = 4;

using StencilFunction = void (*)(const Stencil& stencil);
StencilFunction stencil_function(DType arithmetic);

}  // namespace benchc::cpu
