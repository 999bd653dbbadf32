#include <cstring>

#include "compiler/plan/loop_builder.h"
#include "runtime/cpu/libraries/libraries.h"
#include "runtime/cpu/libraries/onednn.h"
#include "runtime/cpu/matrix/candidates.h"

namespace benchc::cpu {
namespace {

using Layout = dnnl::memory::desc;
using Format = dnnl::memory::format_tag;

dnnl::memory::data_type type_of(const TensorRef& tensor) {
  return *onednn::data_type(tensor.dtype);
}

/// A batch that repeats one matrix becomes a batch of one, which the library broadcasts.
Layout matrix_layout(const TensorRef& tensor, bool batched) {
  const Shape& shape = tensor.shape;
  const Strides& strides = tensor.strides;
  if (!batched) return {{shape[1], shape[2]}, type_of(tensor), {strides[1], strides[2]}};
  const bool single = strides[0] == 0;
  const std::int64_t dense = std::max(shape[1] * strides[1], shape[2] * strides[2]);
  return {{single ? 1 : shape[0], shape[1], shape[2]},
          type_of(tensor),
          {single ? dense : strides[0], strides[1], strides[2]}};
}

struct Description {
  dnnl::primitive_desc descriptor;
  Layout stored_weights;
  bool frozen = false;
};

Description describe_matmul_kernel(const Kernel& kernel, const LibraryEpilogue& epilogue) {
  const bool batched = kernel.output().shape[0] > 1;
  const TensorRef& weights = kernel.inputs[1];
  if (batched && kernel.inputs[0].strides[0] == 0 && weights.strides[0] == 0) return {};

  const Layout stored = matrix_layout(weights, batched);
  onednn::Tensors tensors{
      .source = matrix_layout(kernel.inputs[0], batched),
      .weights = stored,
      .output =
          matrix_layout(row_major_ref(0, {kernel.output().dtype, kernel.output().shape}), batched)};
  const std::int64_t columns = weights.shape[2];
  if (epilogue.bias) {
    const TensorRef bias{0, 0, kernel.output().dtype, {1, 1, columns}, {0, columns, 1}};
    tensors.bias = matrix_layout(bias, batched);
  }
  const bool frozen = std::get<MatmulKernel>(kernel.operation).frozen_weights;
  if (frozen && !batched)
    tensors.weights = {{weights.shape[1], columns}, type_of(weights), Format::any};
  return {onednn::describe_matmul(tensors, epilogue), stored, frozen};
}

/// Groups are a dimension of their own.
Layout filter_layout(const TensorRef& filters, std::int64_t groups, bool is_stored) {
  Shape shape = filters.shape;
  if (groups > 1) {
    shape[0] /= groups;
    shape.insert(shape.begin(), groups);
  }
  const Format stored = groups > 1 ? Format::goihw : Format::oihw;
  return {shape, type_of(filters), is_stored ? stored : Format::any};
}

Layout image_layout(const TensorRef& images) {
  return {images.shape, type_of(images), Format::nhwc};
}

Description describe_conv_kernel(const Kernel& kernel, const LibraryEpilogue& epilogue) {
  const auto& conv = std::get<ConvKernel>(kernel.operation);
  const TensorRef& weights = kernel.inputs[1];
  onednn::Tensors tensors{.source = image_layout(kernel.inputs[0]),
                          .weights = filter_layout(weights, conv.groups, false),
                          .output = image_layout(kernel.output())};
  if (epilogue.bias) tensors.bias = {{weights.shape[0]}, type_of(weights), Format::a};
  return {onednn::describe_conv(tensors, conv, epilogue), filter_layout(weights, conv.groups, true),
          conv.frozen_weights};
}

/// Fuses the epilogue only where that leaves the library's choice of algorithm as it was.
template <Description (*describe)(const Kernel&, const LibraryEpilogue&)>
std::unique_ptr<Launch> prepare_primitive(const Kernel& kernel, const Operands& operands,
                                          const Context& context) {
  if (!onednn::data_type(kernel.inputs[0].dtype)) return nullptr;
  try {
    const Description bare = describe(kernel, {});
    if (!bare.descriptor) return nullptr;
    const LibraryEpilogue part = library_part(kernel);
    const Description fused = describe(kernel, part);
    // On unfolded windows, oneDNN 2.6 adds the wrong elements of a residual to later groups.
    const bool misplaces_residual =
        part.residual && onednn::unfolds_windows(bare.descriptor, kernel);
    if (!fused.descriptor || misplaces_residual ||
        std::strcmp(fused.descriptor.impl_info_str(), bare.descriptor.impl_info_str()) != 0) {
      return prepare_then_epilogue(prepare_primitive<describe>, kernel, operands, context);
    }
    if (epilogue_rest(kernel, part, kernel.output())) {
      return prepare_then_epilogue(prepare_primitive<describe>, kernel, operands, context, part);
    }
    return onednn::make_primitive_launch(fused.descriptor, fused.stored_weights, fused.frozen,
                                         kernel, operands, context);
  } catch (const dnnl::error&) {
    // It refuses some layouts, such as overlapping batches, which other candidates take.
    return nullptr;
  }
}

/// The library indexes with 32 bits in places.
bool fits_library(const Kernel& kernel) {
  const auto fits = [](const TensorRef& tensor) {
    return extent(tensor) * size_of(tensor.dtype) <= std::numeric_limits<std::int32_t>::max();
  };
  return fits(kernel.output()) && std::ranges::all_of(kernel.inputs, fits);
}

/// The same matrices without gaps between their rows, or between their columns if those are
/// contiguous.
TensorRef without_gaps(TensorRef matrices) {
  const Shape& shape = matrices.shape;
  const bool is_turned = matrices.strides[2] != 1;
  matrices.strides = {matrices.strides[0] == 0 ? 0 : shape[1] * shape[2], is_turned ? 1 : shape[2],
                      is_turned ? shape[1] : 1};
  return matrices;
}

TensorRef once_each(TensorRef matrices) {
  if (matrices.strides[0] == 0) matrices.shape[0] = 1;
  return matrices;
}

/// Only factors without gaps get the library's generated code, and its general routine is several
/// times slower on a thin or shallow product. So a factor that is no larger than the result is
/// copied first.
std::unique_ptr<Launch> prepare_on_dense_factors(const Kernel& kernel, const Operands& operands,
                                                 const Context& context) {
  for (std::size_t side = 0; side < 2; ++side) {
    const TensorRef& factor = kernel.inputs[side];
    const TensorRef dense = without_gaps(factor);
    const bool is_packed = side == 1 && std::get<MatmulKernel>(kernel.operation).frozen_weights;
    if (is_packed || extent(dense) >= extent(factor) ||
        extent(dense) > element_count(kernel.output().shape))
      continue;
    Allocation memory = context.scratch.reserve(extent(dense) * size_of(dense.dtype));
    Kernel rest = kernel;
    Operands rest_operands = operands;
    rest.inputs[side] = dense;
    rest_operands.inputs[side] = memory.get();
    auto product = prepare_on_dense_factors(rest, rest_operands, context.inner());
    if (!product) return nullptr;
    auto copy = prepare_loop(copy_kernel(once_each(factor), once_each(dense)),
                             {{operands.inputs[side]}, {memory.get()}}, context.inner());
    LaunchInfo info = product->info;
    return make_sequence(std::move(info), std::move(memory), std::move(copy), std::move(product));
  }
  return prepare_primitive<describe_matmul_kernel>(kernel, operands, context);
}

}  // namespace

std::unique_ptr<Launch> prepare_onednn_matmul(const Kernel& kernel, const Operands& operands,
                                              const Context& context) {
  if (!fits_library(kernel)) return nullptr;
  return prepare_on_dense_factors(kernel, operands, context);
}

std::unique_ptr<Launch> prepare_onednn_conv(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  if (!fits_library(kernel)) return nullptr;
  return prepare_primitive<describe_conv_kernel>(kernel, operands, context);
}

std::unique_ptr<Launch> prepare_onednn_conv_gradient(const Kernel& kernel, const Operands& operands,
                                                     const Context& context) {
  if (!fits_library(kernel) || !onednn::data_type(kernel.output().dtype)) return nullptr;
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
  const auto [images, filters, results] = ConvTensors(conv, kernel.inputs, kernel.output());
  try {
    const dnnl::primitive_desc descriptor =
        onednn::describe_conv_gradient({.source = image_layout(images),
                                        .weights = filter_layout(filters, conv.groups, false),
                                        .output = image_layout(results)},
                                       conv);
    // Our own products are quicker than the library's reference code.
    if (!descriptor || std::strstr(descriptor.impl_info_str(), "ref") != nullptr) return nullptr;
    return onednn::make_gradient_launch(descriptor, filter_layout(filters, conv.groups, true),
                                        kernel, operands, context);
  } catch (const dnnl::error&) {
    // It refuses images that have room for more windows.
    return nullptr;
  }
}

}  // namespace benchc::cpu
