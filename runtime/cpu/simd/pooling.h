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

/// Some neighbouring rows of the windows of a channels-last image.
struct PoolBand {
  /// The height and width of the whole image.
  Extent extent;
  Plane image;
  std::int64_t channels = 0;
  std::int64_t first_row = 0;
  Extent windows;
  /// It has room in the arithmetic dtype for four vectors, and for two padded rows for each row of
  /// windows and for one more.
  std::byte* scratch = nullptr;
  /// A padded row has the padding before it and a window's width after.
  std::int64_t padded_length = 0;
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
