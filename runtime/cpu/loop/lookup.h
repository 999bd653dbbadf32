#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/cpu/simd/gather.h"

namespace benchc::cpu {

/// A position among the planes of a tile program, which start with one for each track.
using PlaneId = std::uint32_t;

/// Fetches a tile of elements whose places are calculated.
struct TileLookup {
  /// A subscript that may be out of range.
  struct Bound {
    /// Follows the subscript, less its `offset` and its `value`.
    PlaneId track = 0;
    std::int64_t offset = 0;
    std::optional<PlaneId> value;
    /// The input's dimension has this size.
    std::int64_t size = 1;
    std::int64_t stride = 0;
  };

  std::byte* input = nullptr;
  DType dtype = DType::f32;
  /// Follows the place of the element, less `offset` and what the values add.
  PlaneId track = 0;
  std::int64_t offset = 0;
  std::vector<Bound> bounds;
  DType arithmetic = DType::f32;

  // `give` sets these.
  DType result = DType::f32;
  /// From `dtype` to `result`, and from `result` to itself.
  BlockCopy copy = nullptr;
  BlockCopy fill = nullptr;
  /// It takes elements of `dtype`.
  GatherFunctions gather;
  /// The result for a subscript that is out of range.
  alignas(double) std::array<std::byte, sizeof(double)> outside{};

  /// `as` is the input's dtype or the arithmetic one.
  void give(DType as, double otherwise);

  /// `origins` says where each track is at the first element of the tile.
  void run(Extent extent, const Plane& output, const Plane* planes,
           const std::int64_t* origins) const;
};

}  // namespace benchc::cpu
