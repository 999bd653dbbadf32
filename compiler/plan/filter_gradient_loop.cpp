#include "compiler/plan/filter_gradient_loop.h"

#include "compiler/plan/loop_builder.h"

namespace benchc {

Kernel filter_gradient_loop(const Kernel& kernel) {
  const auto& conv = std::get<FilterGradientKernel>(kernel.operation);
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

}  // namespace benchc
