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

// Both costs are those of one pixel of one group, in multiplications. Their constants were fitted
// to the times of 387 random convolutions, with vectors of this many lanes.
constexpr std::int64_t fitted_lanes = 16;

double cost_along_rows(const ConvOutline& conv) {
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const std::int64_t row = conv.is_pointwise ? conv.pixels : conv.row_length;
  // Either each row starts a new vector, or vectors run on through the margins between rows.
  const double filled = real(std::min(round_up(row, fitted_lanes), row + conv.margin)) / real(row);
  // A small plane shares the cost of fetching each weight among few pixels.
  const double sums =
      real(conv.channels * conv.taps) * real(conv.filters) * filled * (1 + 50 / real(conv.pixels));
  const double copies = real(conv.channels) * conv.inputs_per_pixel * (conv.stride > 2 ? 44 : 11);
  // Without margins, the sums go straight into the result.
  const double rows_moved =
      real(conv.channels) * real(conv.stride) + (conv.margin > 0 ? real(conv.filters) : 0);
  const double row_ends = 220 * rows_moved / real(row);
  return sums + copies + row_ends;
}

/// It includes the reorders of the input and of the result.
double cost_across_channels(const ConvOutline& conv) {
  // A vector can hold several groups that have one filter each, or four.
  const bool shares_vectors = conv.groups > 1 && (conv.filters == 1 || conv.filters == 4);
  const std::int64_t lanes = shares_vectors ? conv.filters : round_up(conv.filters, fitted_lanes);
  // A library may have instructions for 16 bits.
  const double saving = is_narrow(conv.dtype) ? 0.5 : conv.suits_winograd ? 0.6 : 1;
  const double moved = static_cast<double>(conv.channels) * conv.inputs_per_pixel +
                       static_cast<double>(conv.filters);
  return static_cast<double>(conv.channels * conv.taps) * static_cast<double>(lanes) * saving +
         moved * (is_narrow(conv.dtype) ? 22 : 32);
}

bool is_quicker_along_rows_on_cpu(const ConvOutline& conv) {
  if (conv.is_among_planes) return cost_along_rows(conv) < cost_across_channels(conv);
  // Here it is the rows that need a reorder, which only mostly empty vectors can repay.
  const bool wastes_lanes =
      conv.groups == 1 ? conv.filters <= 4 : conv.filters == 2 || conv.filters == 3;
  const bool repays_reorder = conv.taps > 1 && (conv.groups > 1 || conv.taps * conv.channels >= 48);
  return wastes_lanes && repays_reorder && conv.stride <= 2 && conv.row_length >= 7;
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
                          .starts_large_buffers_on_pages = true,
                          .packed_bytes = bytes_packed_on_cpu};
  // Without tensor cores, cuDNN reorders channels-last images in every call. A launch costs more
  // than a square root for each element.
  static const Target cuda{.planar_dtypes = {DType::f32, DType::f64},
                           .filters_follow_images = true};
  return device.is_cuda() ? cuda : cpu;
}

}  // namespace benchc
