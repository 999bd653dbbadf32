#pragma once

#include <cstdint>

#include "compiler/plan/pooling.h"
#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// The part of a pooling window that lies inside a channels-last image.
struct PoolWindow {
  Extent extent;
  /// Each element of the plane is the first channel of a pixel.
  Plane pixels;
  std::int64_t channels = 0;
  /// What a sum is multiplied by.
  double scale = 1;
};

/// The rows of a channels-last image that lie under one row of windows.
struct PoolBand {
  /// It counts pixels.
  Extent extent;
  Plane rows;
  std::int64_t channels = 0;
  std::int64_t windows = 0;
  /// Room in the arithmetic dtype for two vectors, and for two rows that each have the padding
  /// before them and a window's width after.
  std::byte* scratch = nullptr;
  /// What a sum is multiplied by.
  double scale = 1;
};

struct PoolFunctions {
  /// Its vectors run along the channels.
  void (*of_window)(const PoolWindow& window, std::byte* output) = nullptr;
  /// Its vectors run along the row, which suits an image with few channels.
  void (*of_band)(const Pooling& pool, const PoolBand& band, std::byte* output) = nullptr;
};

/// `result` is `images`, or its arithmetic dtype.
PoolFunctions pool_functions(const Pooling& pool, DType images, DType result);

}  // namespace benchc::cpu
