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
    return images.shape.size() == 4 && !has_strides(images, channels_last_strides(images.shape));
  };
  if (is_planar(kernel.inputs[0]) || is_planar(kernel.output())) return 0;
  // Winograd's algorithm keeps up to 36 values in f32 for 9 taps.
  const bool transformed = allows_winograd(kernel) && weights.dtype != DType::f64;
  return checked_multiply(distinct_elements(weights),
                          transformed ? 4 * size_of(DType::f32) : size_of(weights.dtype));
}

}  // namespace

DimOrder Target::image_order(DType dtype) const {
  return std::ranges::count(planar_dtypes, dtype) > 0 ? row_major_order(4) : channels_last_order();
}

const Target& target_of(Device device) {
  static const Target cpu{.fewest_pixels_for_planes = 256,
                          .shortest_convolved_row = 7,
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
