// The gradients of a convolution where cuDNN has no engine for them.

#include <fmt/format.h>

#include "compiler/codegen/source_writer.h"
#include "compiler/plan/loop_builder.h"

namespace benchc::codegen {
namespace {

// Which windows reach a pixel depends on remainders, which no loop's subscripts can express.
constexpr std::string_view image_gradient_body = R"(
  const Index at = blockIdx.x * threads + threadIdx.x;
  if (at >= count) return;
  const Index x = at % width + padding1, y = at / width % height + padding0;
  const Index channel = at / (width * height) % channels, image = at / (width * height * channels);
  const Index first = channel / group_channels * group_filters;
  T sum[1] = {0};
  for (Index r = 0; r < taps0 && r * dilation0 <= y; ++r) {
    for (Index s = 0; s < taps1 && s * dilation1 <= x; ++s) {
      const Index top = y - r * dilation0, left = x - s * dilation1, p = top / stride0, q = left / stride1;
      if (top % stride0 != 0 || left % stride1 != 0 || p >= windows0 || q >= windows1) continue;
      for (Index filter = first; filter < first + group_filters; ++filter) {
        sum[0] += widen(in0[in0_offset(((image * filters + filter) * windows0 + p) * windows1 + q)]) *
                  widen(in1[in1_offset(((filter * group_channels + channel % group_channels) * taps0 + r) * taps1 + s)]);
      }
    }
  }
  store(sum, out + out_offset(at));
)";

CudaProgram generate_image_gradient(const Kernel& kernel) {
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
  const auto [images, filters, results] = ConvTensors(conv, kernel.inputs, kernel.output());
  SourceWriter writer(kernel, arithmetic_dtype(images.dtype), block_threads);
  writer.constant("count", element_count(images.shape));
  writer.constant("channels", images.shape[1]);
  writer.constant("height", images.shape[2]);
  writer.constant("width", images.shape[3]);
  writer.constant("filters", filters.shape[0]);
  writer.constant("group_filters", filters.shape[0] / conv.groups);
  writer.constant("group_channels", filters.shape[1]);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    writer.constant(fmt::format("stride{}", axis), conv.stride.at(axis));
    writer.constant(fmt::format("padding{}", axis), conv.padding.at(axis));
    writer.constant(fmt::format("dilation{}", axis), conv.dilation.at(axis));
    writer.constant(fmt::format("taps{}", axis), filters.shape[2 + axis]);
    writer.constant(fmt::format("windows{}", axis), results.shape[2 + axis]);
  }
  writer.offset_function("in0_offset", results.shape, results.strides);
  writer.offset_function("in1_offset", filters.shape, filters.strides);
  writer.offset_function("out_offset", images.shape, images.strides);
  return {
      .functions = {writer.finish("image_gradient", pointer_parameters(kernel), image_gradient_body,
                                  divide_up(element_count(images.shape), block_threads))}};
}

Kernel filter_gradient_loop(const Kernel& kernel) {
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
  TensorRef gradient = kernel.inputs[1];
  TensorRef filters = kernel.output();
  const Shape w = filters.shape;
  const std::int64_t in_group = w[0] / conv.groups;
  // The dimensions are the tap, the filter in its group, the channel in its group and the group,
  // and then the image and the window, which are summed over.
  LoopBuilder loop({w[2], w[3], in_group, w[1], conv.groups, gradient.shape[0], gradient.shape[2],
                    gradient.shape[3]},
                   {false, false, false, false, false, true, true, true});
  const Slot pixel =
      loop.lookup(kernel.inputs[0],
                  {{0, {0, 0, 0, 0, 0, 1, 0, 0}},
                   {0, {0, 0, 0, 1, w[1], 0, 0, 0}},
                   {-conv.padding[0], {conv.dilation[0], 0, 0, 0, 0, 0, conv.stride[0], 0}},
                   {-conv.padding[1], {0, conv.dilation[1], 0, 0, 0, 0, 0, conv.stride[1]}}},
                  0);
  const Strides g = gradient.strides;
  gradient.shape = loop.shape();
  gradient.strides = {0, 0, g[1], 0, g[1] * in_group, g[0], g[2], g[3]};
  const Strides f = filters.strides;
  filters.shape = loop.kept_shape();
  filters.strides = {f[2], f[3], f[0], f[1], f[0] * in_group, 0, 0, 0};
  const Slot term = loop.apply("mul", pixel, loop.load(gradient));
  const Slot sum = loop.reduce(Reduction::sum, term);
  return std::move(loop).finish(sum, filters);
}

}  // namespace

CudaProgram generate_conv_gradient(const Kernel& kernel) {
  const bool is_of_images =
      std::get<ConvGradientKernel>(kernel.operation).of == ConvGradientKernel::Of::images;
  CudaProgram program =
      is_of_images ? generate_image_gradient(kernel) : generate_loop(filter_gradient_loop(kernel));
  program.description = "direct convolution gradient";
  program.slow_path = true;
  return program;
}

}  // namespace benchc::codegen
