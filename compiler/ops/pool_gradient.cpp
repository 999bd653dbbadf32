// Each pixel gathers its gradient from the windows that cover it, so no two threads add to one
// place. The tensors here have the pooling's dimensions, and then one more for each pooled one.

#include <limits>

#include "compiler/ops/pool.h"

namespace benchc {
namespace {

/// The windows that can cover a pixel along one dimension, counted back from the last. A *cover* is
/// a pixel and one of those, at `pixel * count + number`.
struct Covers {
  Covers(const SlidingWindow& window, std::size_t axis, std::int64_t window_count)
      : size(window.size[axis]),
        stride(window.stride[axis]),
        padding(window.padding[axis]),
        windows(window_count),
        count(divide_up(size, stride)) {}

  /// Which of its window's taps the pixel is.
  [[nodiscard]] std::int64_t tap(std::int64_t cover) const {
    return (cover / count + padding) % stride + cover % count * stride;
  }
  /// It is -1 if there is no such window.
  [[nodiscard]] std::int64_t window(std::int64_t cover) const {
    const std::int64_t at = (cover / count + padding) / stride - cover % count;
    return at >= 0 && at < windows && tap(cover) < size ? at : -1;
  }

  std::int64_t size;
  std::int64_t stride;
  std::int64_t padding;
  std::int64_t windows;
  std::int64_t count;
};

Shape added_dims(const SlidingWindow& window) {
  return window.dims() == 1 ? Shape{3} : Shape{4, 5};
}

/// For each window, how far its first maximum is from the end of its taps.
Part first_maxima(Backward& backward, const SlidingWindow& window) {
  Parts& parts = backward.parts();
  Shape shape = backward.result().shape();
  Shape kept = shape;
  kept.resize(shape.size() + window.dims(), 1);
  std::vector<Coordinate> coordinates = Coordinate::same(2);
  for (std::size_t axis = 0; axis < window.dims(); ++axis) {
    coordinates.push_back(
        {-window.padding[axis], {{2 + axis, window.stride[axis]}, {shape.size(), 1}}});
    shape.push_back(window.size[axis]);
  }
  const std::int64_t taps = element_count(window.size);
  const Part to_end = parts.positions(window.size, taps, [taps](auto at) { return taps - at; });
  const Part pixels =
      parts.lookup(backward.input(0), shape, coordinates, -std::numeric_limits<double>::infinity());
  const Part is_maximum = pixels.op("eq", backward.result().reshaped(kept));
  return is_maximum.op("where", to_end, 0.0).op("amax", added_dims(window));
}

}  // namespace

void differentiate_pooling(const PoolSettings& settings, Backward& backward) {
  Parts& parts = backward.parts();
  const SlidingWindow& window = settings.window;
  const Shape input = backward.input(0).shape();
  const std::optional<Part> maxima =
      settings.average ? std::nullopt : std::optional(first_maxima(backward, window));
  Shape shape = input;
  std::vector<Coordinate> coordinates = Coordinate::same(2);
  // For an average these are the pixel's shares, and for a maximum the parts of its tap's number.
  std::vector<Part> tables;
  for (std::size_t axis = 0; axis < window.dims(); ++axis) {
    const Covers covers(window, axis, backward.result().shape()[2 + axis]);
    const std::int64_t length = input[2 + axis];
    Shape sizes(2 * window.dims(), 1);
    sizes[axis] = length;
    sizes[window.dims() + axis] = covers.count;
    shape.push_back(covers.count);
    coordinates.push_back(Coordinate::at(
        parts.positions(sizes, covers.windows, [covers](auto at) { return covers.window(at); })));
    const std::int64_t taps = element_count(window.size);
    const std::int64_t first_tap = axis == 0 ? taps : 0;
    const std::int64_t tap_step = axis == 0 ? taps / covers.size : 1;
    tables.push_back(
        maxima ? parts.positions(sizes, taps,
                                 [=](auto at) { return first_tap - covers.tap(at) * tap_step; })
               : parts.table({arithmetic_dtype(backward.result().dtype()), sizes}, [=](auto at) {
                   const std::int64_t covering = covers.window(at);
                   return covering < 0 ? 0 : 1 / settings.divisor(axis, length, covering);
                 }));
  }
  Part terms = parts.lookup(backward.gradient(), shape, coordinates);
  if (maxima) {
    Part first = parts.lookup(*maxima, shape, coordinates);
    if (tables.size() > 1) first = first - tables.back();
    terms = first.op("eq", tables.front()).op("where", terms, 0.0);
  } else {
    for (const Part share : tables) terms = terms * share;
  }
  backward.give(0, terms.op("sum", added_dims(window)));
}

}  // namespace benchc
