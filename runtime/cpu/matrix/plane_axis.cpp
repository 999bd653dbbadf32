#include "runtime/cpu/matrix/plane_axis.h"

#include <algorithm>

namespace benchc::cpu {

PlaneAxis::PlaneAxis(const Kernel& kernel, std::size_t axis)
    : input(kernel.inputs[0].shape[2 + axis]), output(kernel.output().shape[2 + axis]) {
  const auto& conv = std::get<ConvKernel>(kernel.operation);
  const Shape& filters = kernel.inputs[1].shape;
  if (filters[2] * filters[3] == 1 && conv.stride == Pair{1, 1} && conv.padding == Pair{0, 0})
    input = output = axis == 0 ? 1 : kernel.output().shape[2] * kernel.output().shape[3];
  stride = conv.stride[axis];
  padding_ = conv.padding[axis];
  // With a phase for each tap, short rows have no margins, and so are stored as one long row.
  // Many filters repay the further copies.
  const bool copies_each_tap =
      axis == 1 && output <= 32 && filters[0] / conv.groups >= 8 * filters[3];
  for (std::int64_t tap = 0; tap < filters[2 + axis]; ++tap) {
    const std::int64_t place = tap * conv.dilation[axis];
    const std::int64_t start = copies_each_tap ? place : place % stride;
    const std::int64_t phase = std::ranges::find(starts_, start) - starts_.begin();
    if (phase == phases()) starts_.push_back(start);
    taps.push_back({phase, (place - start) / stride});
  }
}

void PlaneAxis::cut(std::int64_t outputs) {
  part_ = outputs;
  insides_.clear();
  for (std::int64_t first = 0; first < output; first += part_) {
    for (const std::int64_t phase : starts_) {
      const std::int64_t start = first * stride + phase - padding_;
      const auto count_before = [&](std::int64_t place) {
        return std::min(divide_up(std::max<std::int64_t>(place - start, 0), stride), band_size());
      };
      const std::int64_t begin = count_before(0);
      insides_.push_back({begin, count_before(input) - begin, start + begin * stride});
    }
  }
}

}  // namespace benchc::cpu
