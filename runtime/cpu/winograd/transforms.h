#pragma once

// Winograd's minimal filtering in two dimensions. A square of `points` inputs and a filter of
// `points - outputs + 1` taps give a square of `outputs`, with one multiplication for each point.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace benchc::cpu {

inline constexpr int most_points = 6;

/// The polynomials are evaluated at 0, at both signs of these, and at infinity. With six points,
/// these round several times less than the usual 1 and 2.
inline constexpr float inner_point = 0.625F;
inline constexpr float outer_point = 1.5F;

/// The finite points, in the order of the transforms' rows. `points` is 4 or 6.
inline std::vector<double> finite_points(int points) {
  if (points == 4) return {0, 1, -1};
  return {0, inner_point, -inner_point, outer_point, -outer_point};
}

struct InputTile {
  /// The channels of each pixel, row by row. Padding points at zeros.
  std::array<const float*, std::size_t{most_points} * most_points> pixels;
  std::int64_t channels = 0;
  /// The channels of each point, `point_stride` apart.
  float* transformed = nullptr;
  std::int64_t point_stride = 0;
};

struct OutputTile {
  const float* transformed = nullptr;
  std::int64_t point_stride = 0;
  std::int64_t channels = 0;

  /// Fewer than the transform gives, at the image's edges.
  int rows = 0;
  int columns = 0;
  float* output = nullptr;
  /// Optional, with the output's strides.
  const float* residual = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  /// Optional.
  const float* bias = nullptr;
  /// A relu with this upper limit is applied last.
  std::optional<double> relu_ceiling;
};

/// The same square of taps of several filters.
struct FilterTile {
  /// The filters of each tap, row by row. A tap past the filter's edge points at zeros.
  std::array<const float*, std::size_t{most_points} * most_points> taps;
  std::int64_t filters = 0;
  /// A row of factors for each point, with one for each tap along a side.
  const float* matrix = nullptr;
  float* transformed = nullptr;
  std::int64_t point_stride = 0;
};

struct TileTransforms {
  void (*input)(const InputTile& tile) = nullptr;
  void (*output)(const OutputTile& tile) = nullptr;
  void (*filter)(const FilterTile& tile) = nullptr;
};

/// For 2 outputs from 4 points, or 2 to 4 from 6.
TileTransforms tile_transforms(int points, int outputs);

}  // namespace benchc::cpu
