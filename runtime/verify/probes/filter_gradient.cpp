// Both tensors are products of one factor for each dimension, so a filter's gradient is a product
// of three short sums. Their terms cancel in runs, which keeps them so small that a lost term
// shows.

#include "runtime/verify/probes/product.h"

namespace benchc {
namespace {

constexpr std::int64_t pixel_period = 3;
/// A run of windows has one sign and the next the other, so each pixel factor cancels.
constexpr Repetition along_windows{2 * pixel_period, 1};

/// The images, the rows or the columns.
class WindowAxis {
 public:
  struct Layout {
    std::int64_t size = 1;
    std::int64_t windows = 1;
    std::int64_t taps = 1;
    std::int64_t stride = 1;
    std::int64_t padding = 0;
    std::int64_t dilation = 1;
  };

  /// The first window gets the weight that leaves the fewest sums zero.
  explicit WindowAxis(const Layout& layout) {
    for (const double weight : {1, 2, 3, 4}) {
      std::vector<double> sums(layout.taps);
      for (std::int64_t tap = 0; tap < layout.taps; ++tap) {
        for (std::int64_t window = 0; window < layout.windows; ++window) {
          const std::int64_t at = window * layout.stride - layout.padding + tap * layout.dilation;
          if (at >= 0 && at < layout.size)
            sums[tap] += cycle(at, pixel_period) * factor(window, weight);
        }
      }
      if (!sums_.empty() && std::ranges::count(sums, 0) >= std::ranges::count(sums_, 0)) continue;
      sums_ = std::move(sums);
      first_weight_ = weight;
    }
  }

  [[nodiscard]] double window_factor(std::int64_t window) const {
    return factor(window, first_weight_);
  }
  [[nodiscard]] double sum(std::int64_t tap) const { return sums_[tap]; }

 private:
  static double factor(std::int64_t window, double first_weight) {
    if (window == 0) return first_weight;
    return window / pixel_period % 2 == 0 ? 1 : -1;
  }

  double first_weight_ = 1;
  std::vector<double> sums_;
};

}  // namespace

Probe probe_filter_gradient(const Kernel& kernel) {
  const auto& conv = std::get<FilterGradientKernel>(kernel.operation);
  const Shape& x = kernel.inputs[0].shape;
  const Shape& g = kernel.inputs[1].shape;
  const Shape& w = kernel.output().shape;
  const WindowAxis images({x[0], g[0]});
  const WindowAxis rows({x[2], g[2], w[2], conv.stride[0], conv.padding[0], conv.dilation[0]});
  const WindowAxis columns({x[3], g[3], w[3], conv.stride[1], conv.padding[1], conv.dilation[1]});
  const std::int64_t group_filters = w[0] / conv.groups;

  const auto pixel = [](const Index& at) {
    return exactly(light_unit * cycle(at[1], row_period) * cycle(at[0], pixel_period) *
                   cycle(at[2], pixel_period) * cycle(at[3], pixel_period));
  };
  const auto gradient = [&](const Index& at) {
    return exactly(cycle(at[1], column_period) * images.window_factor(at[0]) *
                   rows.window_factor(at[2]) * columns.window_factor(at[3]));
  };
  const auto sum = [&](const Index& at) {
    const double channel = cycle(at[0] / group_filters * w[1] + at[1], row_period);
    return stored_as(kernel.output().dtype,
                     exactly(light_unit * channel * cycle(at[0], column_period) * images.sum(0) *
                             rows.sum(at[2]) * columns.sum(at[3])));
  };
  const std::int64_t filter_period =
      column_period * (conv.groups > 1 ? group_filters * row_period : 1);
  return {
      {PeriodicTensor(kernel.inputs[0],
                      {{pixel_period}, {row_period}, {pixel_period}, {pixel_period}}, pixel),
       PeriodicTensor(kernel.inputs[1],
                      {along_windows, {column_period}, along_windows, along_windows}, gradient)},
      {PeriodicTensor(kernel.output(), {{filter_period}, {row_period}, {w[2]}, {w[3]}}, sum)}};
}

}  // namespace benchc
