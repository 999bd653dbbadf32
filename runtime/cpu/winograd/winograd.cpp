#include "runtime/cpu/winograd/winograd.h"

#include "compiler/plan/views.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/winograd/tiled_conv.h"

namespace benchc::cpu {
namespace {

TensorRef in_f32(TensorRef tensor) {
  tensor.dtype = DType::f32;
  return tensor;
}

std::unique_ptr<Launch> prepare_widening(const TensorRef& tensor, Address source, Address widened,
                                         const Context& context) {
  return prepare_loop(copy_kernel(tensor, in_f32(tensor)), {{source}, {widened}}, context);
}

/// For a CPU that lacks the dtype: widens the image, convolves in f32, and rounds in the epilogue.
std::unique_ptr<Launch> prepare_widened(const WinogradScheme& scheme, const Kernel& kernel,
                                        const Operands& operands, const Context& context) {
  const TensorRef& image = kernel.inputs[0];
  const TensorRef& weights = kernel.inputs[1];
  const bool frozen = std::get<ConvKernel>(kernel.operation).frozen_weights;
  const std::int64_t image_bytes = round_up(extent(image) * 4, cache_line_bytes);
  const std::int64_t sum_bytes = round_up(extent(kernel.output()) * 4, cache_line_bytes);
  Allocation memory = context.scratch.reserve(image_bytes + sum_bytes + extent(weights) * 4);
  Address sums = memory.get() + image_bytes;
  Address wide_weights = sums + sum_bytes;
  auto widen_weights = prepare_widening(weights, operands.inputs[1], wide_weights, context.inner());
  if (frozen) std::exchange(widen_weights, nullptr)->enqueue();
  ConvKernel conv = std::get<ConvKernel>(kernel.operation);
  conv.epilogue = {};
  auto widen = prepare_widening(image, operands.inputs[0], memory.get(), context.inner());
  auto convolve = prepare_tiled_conv(
      scheme, {conv, {in_f32(image), in_f32(weights)}, {in_f32(kernel.output())}},
      {{memory.get(), wide_weights}, {sums}}, context.inner());

  const EpilogueRest rest = *epilogue_rest(kernel, {}, in_f32(kernel.output()));
  auto finish = prepare_loop(rest.kernel, operands_of(rest, sums, operands), context.inner());

  LaunchInfo info = convolve->info;
  info.emulated = true;
  return make_sequence(std::move(info), std::move(memory), std::move(widen_weights),
                       std::move(widen), std::move(convolve), std::move(finish));
}

std::unique_ptr<Launch> prepare_best_scheme(const Kernel& kernel, const Operands& operands,
                                            const Context& context, bool flips) {
  const DType dtype = kernel.output().dtype;
  if (dtype == DType::f64 || has_narrow_instructions(dtype)) return nullptr;
  const auto schemes = winograd_schemes(kernel, context.options.threads);
  if (schemes.empty()) return nullptr;
  WinogradScheme scheme = schemes.front();
  scheme.flips = flips;
  // A small gain is not worth the extra memory and rounding.
  if (scheme.relative_cost > (context.options.autotune ? 1.5 : 0.85)) return nullptr;

  if (is_narrow(dtype)) return prepare_widened(scheme, kernel, operands, context);
  if (const LibraryEpilogue part = register_part(kernel);
      epilogue_rest(kernel, part, kernel.output())) {
    return prepare_then_epilogue(prepare_winograd, kernel, operands, context, part);
  }
  return prepare_tiled_conv(scheme, kernel, operands, context);
}

}  // namespace

std::unique_ptr<Launch> prepare_winograd(const Kernel& kernel, const Operands& operands,
                                         const Context& context) {
  return prepare_best_scheme(kernel, operands, context, false);
}

/// With stride 1 it is a convolution whose filters are flipped, and take the channels' place.
std::unique_ptr<Launch> prepare_winograd_image_gradient(const Kernel& kernel,
                                                        const Operands& operands,
                                                        const Context& context) {
  const auto& gradient = std::get<ConvGradientKernel>(kernel.operation);
  const TensorRef filters = permuted(kernel.inputs[1], {1, 0, 2, 3});
  const Pair padding{filters.shape[2] - 1 - gradient.padding[0],
                     filters.shape[3] - 1 - gradient.padding[1]};
  if (std::min(padding[0], padding[1]) < 0) return nullptr;
  const ConvKernel conv{gradient.stride, padding, gradient.dilation, gradient.groups};
  return prepare_best_scheme({conv, {kernel.inputs[0], filters}, kernel.outputs}, operands, context,
                             true);
}

}  // namespace benchc::cpu
