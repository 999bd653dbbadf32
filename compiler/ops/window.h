#pragma once

// What the convolutions and the poolings share.

#include "compiler/ops/definition.h"

namespace benchc {

/// How a window moves over the dimensions that follow the channels. Each list has one number for
/// each of those.
struct SlidingWindow {
  Shape size;
  Shape stride;
  Shape padding;
  Shape dilation;
  /// A last window may hang over the padded end, if it starts before the end itself.
  bool rounds_up = false;

  [[nodiscard]] std::size_t dims() const { return size.size(); }
  /// It reaches from the first tap to the last.
  [[nodiscard]] std::int64_t span(std::size_t axis) const;
  /// Over one or two dimensions, as a window over images, whose height is then 1.
  [[nodiscard]] SlidingWindow on_images() const;
  /// Over just those of its dimensions.
  [[nodiscard]] SlidingWindow part(std::size_t first, std::size_t count) const;
};

inline Pair as_pair(const Shape& two) { return {two[0], two[1]}; }

/// `[N, C, L]` as `[N, C, 1, L]`. Images stay as they are.
Shape as_images(Shape shape);
TensorRef as_images(const TensorRef& tensor);
/// The order of images, for a tensor of that rank.
DimOrder image_order_for(DimOrder order, std::size_t rank);

/// An integer, or one for each of `dims` dimensions, of which each is at least `least`.
Shape window_argument(const OpCall& call, std::string_view parameter, std::size_t dims,
                      std::int64_t least);
/// `, stride=2` for PyTorch, or nothing if each is `usual`.
std::string window_keyword(std::string_view name, const Shape& values, std::int64_t usual);

/// The argument `x`, with a batch of 1 if it has none.
NodeId batched_input(OpCall& call, std::size_t dims);
/// `result` without that batch.
NodeId unbatched_result(OpCall& call, NodeId result);

/// The input's shape with an element for each place of the window.
Shape slide_over(const OpCall& call, const SlidingWindow& window, const TensorType& input);

/// Calls `visit(tap, position)` for the taps of one output that fall inside one plane of images.
template <class Visit>
void for_each_tap(const SlidingWindow& window, const Shape& image, const Index& output,
                  std::int64_t channel, const Visit& visit) {
  const std::int64_t plane = (output[0] * image[1] + channel) * image[2] * image[3];
  for (std::int64_t r = 0; r < window.size[0]; ++r) {
    const std::int64_t y =
        output[2] * window.stride[0] - window.padding[0] + r * window.dilation[0];
    if (y < 0 || y >= image[2]) continue;
    for (std::int64_t s = 0; s < window.size[1]; ++s) {
      const std::int64_t x =
          output[3] * window.stride[1] - window.padding[1] + s * window.dilation[1];
      if (x >= 0 && x < image[3]) visit(r * window.size[1] + s, plane + y * image[3] + x);
    }
  }
}

}  // namespace benchc
