// The order in which candidates are tried: the one expected to be fastest comes first.

#include <algorithm>

#include "runtime/cpu/gradients/conv_windows.h"
#include "runtime/cpu/libraries/libraries.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/winograd/winograd.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {
namespace {

/// Without AVX-512 the library calls its general routine for each matrix, which takes longer than a
/// small product does. That routine reads deep factors in place, and so wins where too few rows or
/// columns would share the cost of packing them.
bool suits_general_matmul(const Kernel& kernel) {
  const TensorRef& matrix = kernel.inputs[1];
  const std::int64_t rows = kernel.output().shape[1];
  const std::int64_t depth = matrix.shape[1];
  const std::int64_t columns = matrix.shape[2];
  if (std::get<MatmulKernel>(kernel.operation).frozen_weights || depth < 64 ||
      rows * columns <= 65536 / depth)
    return false;
  // Rows that are whole pages apart all fall into the same cache sets.
  const bool collides = matrix.strides[1] * size_of(matrix.dtype) % 4096 == 0;
  return std::max(rows, columns) <= 256 || (rows <= 96 && !collides);
}

/// With AVX-512 the library generates code for the shape, which wins where a general tile is mostly
/// idle or where too few rows share the cost of packing.
bool suits_generated_matmul(const Kernel& kernel) {
  const Shape& shape = kernel.output().shape;
  const std::int64_t depth = kernel.inputs[0].shape[2];
  const bool is_frozen = std::get<MatmulKernel>(kernel.operation).frozen_weights;
  const TensorRef& matrix = kernel.inputs[1];
  // It is slow to turn short columns, and a large factor with gaps goes to its general routine.
  const auto keeps_gaps = [&](const TensorRef& factor) {
    return distinct_elements(factor) < extent(factor) &&
           distinct_elements(factor) > element_count(shape);
  };
  if (!is_frozen && matrix.strides[2] != 1 && depth < 32) return false;
  if (shape[2] <= 32) return !keeps_gaps(kernel.inputs[0]) && !keeps_gaps(matrix);
  // With so few terms, our tiles would spend most of their time starting and storing.
  if (depth < 8) return true;
  if (is_frozen) return false;
  // It reads a row-major matrix in place, again for every few rows. That is slow from memory, and
  // slower where the matrix's rows all fall into the same cache sets.
  const std::int64_t row_bytes = matrix.strides[1] * size_of(matrix.dtype);
  if (matrix.strides[2] != 1 || matrix.shape[1] * row_bytes <= 4 * cache_sizes().core_bytes) {
    return shape[1] <= 256;
  }
  return shape[1] <= 40 && row_bytes % 2048 != 0;
}

bool suits_onednn_matmul(const Kernel& kernel) {
  if (has_narrow_instructions(kernel.inputs[0].dtype)) return true;
  const std::int64_t lanes = product_functions(DType::f32).lanes;
  // Storing a sum takes as long as several of its terms do.
  const double multiplications =
      static_cast<double>(element_count(kernel.output().shape)) *
      static_cast<double>(std::max(kernel.inputs[0].shape[2], lanes / 2));
  // The library takes longer to start, which tiny products feel.
  if (multiplications < (lanes == 16 ? 5e5 : 2e5)) return false;
  return lanes == 16 ? suits_generated_matmul(kernel) : suits_general_matmul(kernel);
}

/// Our own kernel gains from packing ahead and from epilogues. On a large plain product the
/// library is a few percent ahead.
bool suits_onednn_sgemm(const Kernel& kernel) {
  const auto& matmul = std::get<MatmulKernel>(kernel.operation);
  const Shape& shape = kernel.output().shape;
  return kernel.inputs[0].dtype == DType::f32 && !matmul.frozen_weights && !has_epilogue(kernel) &&
         std::min({shape[1], shape[2], kernel.inputs[0].shape[2]}) >= 1024;
}

/// The library has kernels for small groups and for shallow windows, but adds a residual apart. It
/// also skips the padding, which puts it ahead only with AVX-512 and where the filters' rows are
/// short or meet many windows.
bool suits_onednn_conv(const Kernel& kernel) {
  const auto& conv = std::get<ConvKernel>(kernel.operation);
  const Shape& filters = kernel.inputs[1].shape;
  // Its 16-bit kernels are ahead except on very long filters of few channels, as audio has them.
  if (has_narrow_instructions(kernel.inputs[0].dtype))
    return filters[3] <= 64 || filters[1] >= 8 || conv.groups > 1;
  const bool has_avx512 = product_functions(DType::f32).lanes == 16;
  const bool gains_on_padding =
      has_avx512 && conv.padding != Pair{0, 0} &&
      (filters[3] <= 8 || (kernel.output().shape[3] >= 8 && filters[1] >= 24));
  if (has_thin_groups(kernel)) return gains_on_padding && filters[1] >= 16;
  if (conv.groups > 1) return has_avx512 || filters[1] < 16;
  // The library would first copy the pixels that a strided 1 by 1 convolution takes.
  const bool skips_pixels = filters[2] * filters[3] == 1 && conv.stride != Pair{1, 1};
  const bool shallow = filters[1] * filters[2] * filters[3] < 64 && (has_avx512 || !skips_pixels);
  return (shallow || gains_on_padding) && !library_part(kernel).residual;
}

/// Whether a sizeable convolution across the channels has filters for at most a quarter of a
/// vector.
bool leaves_vectors_empty(const Kernel& kernel) {
  const Shape& filters = kernel.inputs[1].shape;
  const std::int64_t groups = std::get<ConvKernel>(kernel.operation).groups;
  const bool shares_vectors = groups > 1 && (filters[1] == 1 || has_thin_groups(kernel));
  const std::int64_t depth = element_count(filters) / filters[0];
  return !shares_vectors && element_count(kernel.output().shape) > 10'000'000 / depth &&
         4 * (filters[0] / groups) <= product_functions(product_types(kernel).accumulator).lanes;
}

}  // namespace

std::unique_ptr<Launch> prepare_matmul(const Kernel& kernel, const Operands& operands,
                                       const Context& context) {
  std::vector<Prepare*> candidates{prepare_simd_vector_product, prepare_simd_matmul,
                                   prepare_onednn_matmul, prepare_onednn_sgemm,
                                   prepare_openblas_matmul};
  // The last two are BLAS routines, whose result has the dtype of their factors.
  if (const ProductTypes types = product_types(kernel); types.result != types.operand)
    candidates.resize(3);
  if (suits_onednn_matmul(kernel)) {
    std::swap(candidates[1], candidates[2]);
  } else if (suits_onednn_sgemm(kernel)) {
    std::swap(candidates[1], candidates[3]);
  }
  candidates.insert(candidates.begin(), {prepare_tiny_matmul, prepare_outer_product});
  return choose_candidate(candidates, kernel, operands, context);
}

std::unique_ptr<Launch> prepare_conv(const Kernel& kernel, const Operands& operands,
                                     const Context& context) {
  // The planar kernel takes row-major images. Those with one channel are in both orders.
  const bool is_planar = is_row_major(kernel.inputs[0]) && is_row_major(kernel.output());
  const bool has_one_channel = kernel.output().shape[1] == 1 && kernel.inputs[0].shape[1] == 1;
  std::vector<Prepare*> candidates;
  if (is_channels_last(kernel.inputs[0]) && is_channels_last(kernel.output())) {
    candidates = {prepare_winograd, prepare_direct_conv, prepare_onednn_conv};
    if (suits_onednn_conv(kernel)) std::swap(candidates[1], candidates[2]);
  }
  const bool prefers_planes = is_planar && (candidates.empty() || has_one_channel);
  if (prefers_planes) candidates.insert(candidates.begin(), prepare_planar_conv);
  std::unique_ptr<Launch> launch = choose_candidate(candidates, kernel, operands, context);
  if (launch && !prefers_planes && leaves_vectors_empty(kernel)) launch->info.slow_path = true;
  return launch;
}

std::unique_ptr<Launch> prepare_conv_gradient(const Kernel& kernel, const Operands& operands,
                                              const Context& context) {
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
  const bool is_of_images = conv.of == ConvGradientKernel::Of::images;
  std::vector<Prepare*> candidates{is_of_images ? prepare_image_products : prepare_filter_products,
                                   prepare_onednn_conv_gradient};
  // With few channels in each group, no matrix is wide enough for our products.
  const bool is_thin =
      conv.groups > 1 && ConvTensors(conv, kernel.inputs, kernel.output()).filters.shape[1] < 8;
  if (has_narrow_instructions(kernel.output().dtype) || is_thin)
    std::swap(candidates[0], candidates[1]);
  if (is_of_images) candidates.insert(candidates.begin(), prepare_winograd_image_gradient);
  return choose_candidate(candidates, kernel, operands, context);
}

}  // namespace benchc::cpu
