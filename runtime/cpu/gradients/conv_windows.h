#pragma once

// Both gradients of a convolution are products with a matrix that has a row for each window, and a
// column for each tap of each of a few channels.

#include <algorithm>

#include "runtime/cpu/gradients/scratch_matrix.h"
#include "runtime/cpu/kernels.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {

/// These two take any gradient of their kind.
Prepare prepare_image_products;
Prepare prepare_filter_products;

class ConvWindows {
 public:
  /// Windows that lie side by side, and the columns in which they hold neighbouring pixels.
  struct Block {
    std::int64_t row = 0;
    std::int64_t column = 0;
    Extent extent;
    /// The first one's pixel in its image. It is absent in the padding.
    std::optional<std::int64_t> pixel;
  };

  explicit ConvWindows(const Kernel& kernel)
      : conv(std::get<ConvGradientKernel>(kernel.operation)),
        shapes(conv, {kernel.inputs[0].shape, kernel.inputs[1].shape}, kernel.output().shape),
        taps(shapes.filters[2] * shapes.filters[3]),
        group_filters(shapes.filters[0] / conv.groups),
        task_channels(channels_for_task()) {}

  [[nodiscard]] std::int64_t per_image() const { return shapes.results[2] * shapes.results[3]; }
  [[nodiscard]] std::int64_t pixels() const { return shapes.images[2] * shapes.images[3]; }
  [[nodiscard]] std::int64_t channel_blocks() const {
    return divide_up(shapes.filters[1], task_channels);
  }

  /// Covers the rows of `count` windows of one image with blocks. With `joins_taps`, a block may
  /// have a whole row of taps, which needs pixels that have just these channels.
  template <class Visit>
  void for_each_block(std::int64_t first, std::int64_t count, std::int64_t channels,
                      bool joins_taps, const Visit& visit) const {
    const std::int64_t across = shapes.results[3];
    for (std::int64_t done = 0, run = 0; done < count; done += run) {
      const std::int64_t window = first + done;
      run = std::min(count - done, across - window % across);
      for (std::int64_t r = 0; r < shapes.filters[2]; ++r) {
        cover_row({done, r * shapes.filters[3] * channels, {run, channels}},
                  {window / across * conv.stride[0] - conv.padding[0] + r * conv.dilation[0],
                   window % across * conv.stride[1] - conv.padding[1]},
                  joins_taps && conv.dilation[1] == 1, visit);
      }
    }
  }

  ConvGradientKernel conv;
  ConvTensors<Shape> shapes;
  std::int64_t taps;
  std::int64_t group_filters;
  std::int64_t task_channels;

 private:
  /// With so few columns, a task's matrices fit the second-level cache together.
  [[nodiscard]] std::int64_t channels_for_task() const {
    constexpr std::int64_t most_columns = 288;
    constexpr std::int64_t unit = 16;
    const std::int64_t fitting = std::max<std::int64_t>(most_columns / taps / unit, 1) * unit;
    return std::min(even_part(shapes.filters[1], fitting, unit), shapes.filters[1]);
  }

  /// `first` is the block of the first tap in a row of taps, which starts at the pixel `corner`.
  template <class Visit>
  void cover_row(const Block& first, Pair corner, bool joins_taps, const Visit& visit) const {
    const std::int64_t count = first.extent.rows;
    const std::int64_t step = conv.stride[1];
    const std::int64_t width = shapes.filters[3];
    const auto give = [&](Pair rows, std::int64_t tap, std::int64_t tap_count, bool is_inside) {
      if (rows[0] >= rows[1]) return;
      const std::int64_t pixel =
          corner[0] * shapes.images[3] + corner[1] + tap * conv.dilation[1] + rows[0] * step;
      visit(Block{first.row + rows[0],
                  first.column + tap * first.extent.columns,
                  {rows[1] - rows[0], tap_count * first.extent.columns},
                  is_inside ? std::optional(pixel) : std::nullopt});
    };
    if (corner[0] < 0 || corner[0] >= shapes.images[2]) return give({0, count}, 0, width, false);
    // The windows in which the pixels from `near` to `far` are inside the image.
    const auto inside = [&](std::int64_t near, std::int64_t far) {
      const std::int64_t begin = std::min(divide_up(std::max<std::int64_t>(-near, 0), step), count);
      return Pair{begin,
                  std::clamp(divide_up(std::max<std::int64_t>(shapes.images[3] - far, 0), step),
                             begin, count)};
    };
    const Pair whole = joins_taps ? inside(corner[1], corner[1] + width - 1) : Pair{count, count};
    give(whole, 0, width, true);
    for (std::int64_t tap = 0; tap < width; ++tap) {
      const std::int64_t x = corner[1] + tap * conv.dilation[1];
      const auto [begin, end] = inside(x, x);
      give({0, begin}, tap, 1, false);
      give({begin, std::min(end, whole[0])}, tap, 1, true);
      give({std::max(begin, whole[1]), end}, tap, 1, true);
      give({end, count}, tap, 1, false);
    }
  }
};

}  // namespace benchc::cpu
