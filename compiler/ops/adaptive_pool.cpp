#include <algorithm>
#include <numeric>

#include "compiler/ops/composite.h"
#include "compiler/ops/window.h"
#include "compiler/target/target.h"

namespace benchc {
namespace {

/// The windows of an adaptive pooling along one dimension, which may overlap and differ in length.
struct AdaptiveWindows {
  std::int64_t from = 1;
  std::int64_t to = 1;

  [[nodiscard]] std::int64_t start(std::int64_t at) const { return at * from / to; }
  [[nodiscard]] std::int64_t length(std::int64_t at) const {
    return divide_up((at + 1) * from, to) - start(at);
  }
  /// Two neighbours share an element unless their boundary is a whole number.
  [[nodiscard]] std::int64_t total() const { return from + to - std::gcd(from, to); }
};

/// The windows repeat with a period, and each of those in a period is a slice.
Part average_slices(Parts& parts, Part x, std::int64_t dim, AdaptiveWindows windows) {
  const std::int64_t periods = std::gcd(windows.from, windows.to);
  Shape shape = x.shape();
  Shape divided = shape;
  divided[dim] /= periods;
  divided.insert(divided.begin() + dim, periods);
  const Part rows = x.reshaped(divided);
  std::vector<Value> means;
  for (std::int64_t at = 0; at < windows.to / periods; ++at)
    means.push_back({TensorValue{rows.op("narrow", dim + 1, windows.start(at), windows.length(at))
                                     .op("mean", dim + 1, true)
                                     .node()}});
  shape[dim] = windows.to;
  return parts.call("concat", {make_list(std::move(means)), {dim + 1}}).reshaped(shape);
}

Part average_windows(Parts& parts, Part x, std::size_t dim, AdaptiveWindows windows) {
  Shape shape = x.shape();
  const std::size_t rank = shape.size();
  const std::int64_t longest = std::min(windows.from, divide_up(windows.from, windows.to) + 1);
  Shape taps = axis_shape(windows.to, dim, rank);
  shape[dim] = windows.to;
  shape.push_back(longest);
  taps.push_back(longest);
  std::vector<Coordinate> coordinates = Coordinate::same(rank);
  coordinates[dim] = Coordinate::at(parts.positions(taps, windows.from, [=](std::int64_t at) {
    const std::int64_t tap = at % longest;
    return tap < windows.length(at / longest) ? windows.start(at / longest) + tap : -1;
  }));
  const Part share =
      parts.table({arithmetic_dtype(x.dtype()), axis_shape(windows.to, dim, rank)},
                  [windows](auto at) { return 1 / static_cast<double>(windows.length(at)); });
  return parts.lookup(x, shape, coordinates).op("sum", -1) * share;
}

NodeId build_adaptive_pool(OpCall& call) {
  call.require_rank("x", 3, 4);
  const NodeId x = call.tensor("x");
  TensorType type = call.type(x);
  const std::size_t height = type.shape.size() - 2;
  const Shape sizes = window_argument(call, "output_size", 2, 1);
  const AdaptiveWindows rows{type.shape[height], sizes[0]};
  const AdaptiveWindows columns{type.shape.back(), sizes[1]};
  const std::int64_t planes = element_count(type.shape) / rows.from / columns.from;
  type.shape[height] = rows.to;
  type.shape.back() = columns.to;
  checked_add(checked_multiply(rows.from, rows.to), checked_multiply(columns.from, columns.to));
  const auto recipe = [=](Parts& parts) {
    const Part images = parts.input(0);
    if (rows.to == 1 && columns.to == 1) return images.op("mean", Shape{-2, -1}, true);
    if (height == 2 && rows.from % rows.to == 0 && columns.from % columns.to == 0) {
      return images.op("avg_pool2d", Shape{rows.from / rows.to, columns.from / columns.to});
    }
    constexpr std::int64_t most_slices = 8;
    const bool slices = target_of(parts.whole().device).starts_kernels_cheaply &&
                        rows.to / std::gcd(rows.from, rows.to) <= most_slices;
    const Part shorter =
        slices ? average_slices(parts, images, static_cast<std::int64_t>(height), rows)
               : average_windows(parts, images, height, rows);
    return average_windows(parts, shorter, height + 1, columns);
  };
  const FlopCounts flop{
      .other = checked_multiply(checked_multiply(planes, rows.total()), columns.total())};
  return compose(
      call,
      {{x}, type, flop, fmt::format("F.adaptive_avg_pool2d({{0}}, [{}, {}])", rows.to, columns.to)},
      recipe);
}

}  // namespace

std::vector<OpDefinition> adaptive_pool_ops() {
  return {{"adaptive_avg_pool2d", {input_parameter(), {"output_size"}}, build_adaptive_pool}};
}

}  // namespace benchc
