#pragma once

#include <cstdint>
#include <vector>

#include "compiler/plan/kernel.h"

namespace benchc::cpu {

/// How one convolution is cut up. A task transforms a block of tiles, multiplies it by one group of
/// filters at every point, and transforms it back, so nothing leaves its core's cache in between.
struct WinogradScheme {
  int points = 0;
  int outputs = 0;
  /// A filter larger than `taps()` is cut into squares, which count as further input channels.
  Pair pieces{1, 1};
  /// The input channels of all pieces.
  std::int64_t depth = 0;

  /// In one image, down and across.
  Pair grid{};
  std::int64_t tiles = 0;
  std::int64_t blocks = 1;
  std::int64_t groups = 1;
  /// Whole vectors; the last group may have fewer filters.
  std::int64_t group_filters = 0;

  /// The taps are taken from the last to the first, as the gradient of the images needs.
  bool flips = false;

  /// The expected time as a share of a direct convolution's.
  double relative_cost = 0;

  [[nodiscard]] int taps() const { return points - outputs + 1; }
  [[nodiscard]] std::int64_t block_tiles() const { return divide_up(tiles, blocks); }
};

/// Cheapest first. There are none unless `allows_winograd`.
std::vector<WinogradScheme> winograd_schemes(const Kernel& kernel, int threads);

}  // namespace benchc::cpu
