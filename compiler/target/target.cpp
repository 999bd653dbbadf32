#include "compiler/target/target.h"

#include <algorithm>

namespace benchc {
namespace {

bool has_frozen_weights(const Kernel& kernel) {
  if (const auto* conv = std::get_if<ConvKernel>(&kernel.operation)) return conv->frozen_weights;
  const auto* matmul = std::get_if<MatmulKernel>(&kernel.operation);
  return matmul != nullptr && matmul->frozen_weights;
}

std::int64_t bytes_packed_on_cpu(const Kernel& kernel) {
  if (!has_frozen_weights(kernel) || is_vector_product(kernel)) return 0;
  const TensorRef& weights = kernel.inputs[1];
  const auto is_planar = [](const TensorRef& images) {
    return images.shape.size() == 4 && !is_channels_last(images);
  };
  if (is_planar(kernel.inputs[0]) || is_planar(kernel.output())) return 0;
  // Winograd's algorithm keeps up to 36 values in f32 for 9 taps.
  const bool transformed = allows_winograd(kernel) && weights.dtype != DType::f64;
  return checked_multiply(distinct_elements(weights),
                          transformed ? 4 * size_of(DType::f32) : size_of(weights.dtype));
}

/// That is so where reorders would take much of the time, or too few filters would fill a vector.
bool is_quicker_along_rows_on_cpu(const ConvOutline& conv) {
  constexpr std::int64_t shortest_row = 7;
  if (conv.row_length < shortest_row) return false;
  // Across the channels, a vector can hold several groups that have one filter each, or four.
  const bool wastes_lanes =
      conv.groups == 1 ? conv.filters <= 4 : conv.filters == 2 || conv.filters == 3;
  const bool repays_reorder = conv.taps > 1 && (conv.groups > 1 || conv.taps * conv.channels >= 48);
  if (wastes_lanes && repays_reorder && conv.stride <= 2) return true;
  // In 16 bits, many filters go to a library that may have instructions for them.
  if (is_narrow(conv.dtype) && conv.filters > 8) return false;
  // Copying the rows must cost less than the reorders. So they must be long, and with a stride
  // they must meet many filters.
  return conv.is_among_planes && conv.channels <= 8 && conv.row_length >= 2 * shortest_row &&
         (conv.stride == 1 ||
          (conv.stride <= 4 && conv.filters >= 4 * conv.channels * conv.stride));
}

}  // namespace

DimOrder Target::image_order(DType dtype) const {
  return std::ranges::count(planar_dtypes, dtype) > 0 ? row_major_order(4) : channels_last_order();
}

const Target& target_of(Device device) {
  static const Target cpu{.fewest_pixels_for_planes = 256,
                          .convolves_along_rows = is_quicker_along_rows_on_cpu,
                          .shortest_pooled_row = 14,
                          .shortest_narrow_pooled_row = 28,
                          .hoists_channel_values = true,
                          .starts_kernels_cheaply = true,
                          .packed_bytes = bytes_packed_on_cpu};
  // Without tensor cores, cuDNN reorders channels-last images in every call. A launch costs more
  // than a square root for each element.
  static const Target cuda{.planar_dtypes = {DType::f32, DType::f64},
                           .filters_follow_images = true};
  return device.is_cuda() ? cuda : cpu;
}

}  // namespace benchc
