#pragma once

// Fetches elements from places that are calculated, for some columns of a tile.

#include <array>
#include <cstdint>
#include <span>

#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// No size, place or subscript without its value may reach this in magnitude.
inline constexpr std::int64_t gather_limit = std::int64_t{1} << 29;

/// Where the element of each column is, counted from one that exists.
struct Places {
  static constexpr std::int64_t capacity = 1024;

  std::int64_t count = 0;
  /// A window is one vector of the source. It says how many each vector of columns needs at most.
  /// Only the way for two can also give the result for an element that is out of range.
  enum class Spread : std::uint8_t { one_window, two_windows, anywhere } spread = Spread::anywhere;
  /// It is negative for an element that is out of range, and up to the end of the last vector.
  alignas(64) std::array<std::int32_t, capacity> offsets;
  /// Where the windows of each vector start, at the position of its first column.
  std::array<std::array<std::int32_t, 2>, capacity> windows;
  /// Where each column's element is in its two windows together, or negative as above.
  alignas(64) std::array<std::int32_t, capacity> within;
};

/// A subscript that is `first + column * step` plus the column's value, along a dimension of that
/// size and stride.
struct SubscriptRun {
  /// In the arithmetic dtype, with a column stride of 1 or 0.
  Plane values;
  std::int64_t first = 0;
  std::int64_t step = 0;
  std::int64_t size = 1;
  std::int64_t stride = 0;
};

struct GatherFunctions {
  /// Makes `count` places that lie `step` apart.
  void (*start)(std::int64_t count, std::int64_t step, Places& places) = nullptr;
  void (*add)(const SubscriptRun& subscript, Places& places) = nullptr;
  /// Looks for windows, which pays if several rows use the places.
  void (*find_windows)(Places& places) = nullptr;
  /// Copies the elements of a row for each origin as they are, and `outside` for those out of
  /// range. A negative origin counts as 0.
  void (*gather)(const Places& places, std::span<const std::int64_t> origins,
                 const std::byte* source, const std::byte* outside,
                 const Plane& destination) = nullptr;
  /// Copies contiguous rows as they are, each from its origin. A negative one counts as 0.
  void (*gather_rows)(Extent extent, const std::int64_t* origins, const std::byte* source,
                      const Plane& destination) = nullptr;
};

GatherFunctions gather_functions(DType elements, DType arithmetic);

}  // namespace benchc::cpu
