#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/ir/device.h"
#include "compiler/plan/kernel.h"
#include "compiler/plan/views.h"

namespace benchc {

/// What decides whether a convolution is quicker along the rows of its images or across their
/// channels.
struct ConvOutline {
  DType dtype = DType::f32;
  std::int64_t groups = 1;
  /// The channels and the filters are those of one group.
  std::int64_t channels = 1;
  std::int64_t filters = 1;
  std::int64_t taps = 1;
  /// The pixels of a plane of the result, and of one of its rows.
  std::int64_t pixels = 1;
  std::int64_t row_length = 1;
  /// The stride along a row.
  std::int64_t stride = 1;
  /// The windows reach this far past the end of a row, counted in pixels of the result.
  std::int64_t margin = 0;
  /// The product of the two strides, which could overflow an integer.
  double inputs_per_pixel = 1;
  bool is_pointwise = false;
  bool suits_winograd = false;
  /// Its input is row-major, and so is the result that is wanted.
  bool is_among_planes = false;
};

/// What one kind of device prefers. The passes ask this, and never which device it is.
struct Target {
  /// The dtypes whose convolutions and poolings take row-major images, and not channels-last ones.
  std::vector<DType> planar_dtypes;
  /// Whether filters have the order of their images. If not, they are row-major.
  bool filters_follow_images = false;
  /// From this many pixels, a 1 by 1 convolution of row-major images is a product of their planes.
  std::optional<std::int64_t> fewest_pixels_for_planes;
  /// Whether a convolution should take row-major images, whatever `image_order` says.
  bool (*convolves_along_rows)(const ConvOutline&) = [](const ConvOutline&) { return false; };
  /// Row-major images are pooled as they are if their rows are this long, or in a narrow dtype
  /// that long, and have this many windows. Others are faster across their channels.
  std::int64_t shortest_pooled_row = 48;
  std::int64_t shortest_narrow_pooled_row = 128;
  std::int64_t fewest_windows_in_row = 4;
  /// Whether a value that only depends on the channel is worth a kernel of its own in each
  /// iteration, rather than being computed for each element.
  bool hoists_channel_values = false;
  /// Whether several plain loops cost less than one that reads its operands out of order.
  bool starts_kernels_cheaply = false;
  /// A CPU holds a load back if a recent store had the same place within its page. A loop whose
  /// result starts a little later in a page than its input can thus take a third longer.
  bool starts_large_buffers_on_pages = false;
  /// The most bytes that the back end keeps of a kernel's weights in a layout of its own, apart
  /// from a few columns of padding.
  std::int64_t (*packed_bytes)(const Kernel&) = [](const Kernel&) -> std::int64_t { return 0; };

  [[nodiscard]] DimOrder image_order(DType dtype) const;
};

const Target& target_of(Device device);

}  // namespace benchc
