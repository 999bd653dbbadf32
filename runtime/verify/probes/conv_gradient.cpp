// Both inputs are products of one factor for each dimension, so a result is a product of short
// sums. Their terms cancel in runs, which keeps them so small that a lost term shows.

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

Probe probe_filter_gradient(const Kernel& kernel) {
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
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

/// The rows or the columns of the images whose gradient is taken.
struct PixelAxis {
  WindowAxis::Layout layout;
  /// The other taps weigh 1, so a filter that is flipped or turned gives another sum.
  double first_tap_weight = 1;

  [[nodiscard]] double tap_weight(std::int64_t tap) const {
    return tap == 0 ? first_tap_weight : 1;
  }
  [[nodiscard]] double total_tap_weight() const {
    return first_tap_weight + static_cast<double>(layout.taps - 1);
  }

  [[nodiscard]] Repetition repetition() const {
    const std::int64_t edge = layout.taps * layout.dilation + layout.stride;
    return {layout.stride * row_period, edge, edge};
  }

  [[nodiscard]] double sum(std::int64_t pixel) const {
    double sum = 0;
    for (std::int64_t tap = 0; tap < layout.taps; ++tap) {
      const std::int64_t start = pixel + layout.padding - tap * layout.dilation;
      if (start < 0 || start % layout.stride != 0 || start / layout.stride >= layout.windows)
        continue;
      sum += cycle(start / layout.stride, row_period) * tap_weight(tap);
    }
    return sum;
  }
};

/// What a channel's weights add up to. It stands clear of the error of a transform over thousands
/// of filters, and bf16 still shows a change of 1.
double filter_total(std::int64_t channel) { return 24 + cycle(channel, column_period); }

Probe probe_image_gradient(const Kernel& kernel) {
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
  const Shape& g = kernel.inputs[0].shape;
  const Shape& w = kernel.inputs[1].shape;
  const Shape& x = kernel.output().shape;
  const PixelAxis rows{{x[2], g[2], w[2], conv.stride[0], conv.padding[0], conv.dilation[0]}, 2};
  const PixelAxis columns{{x[3], g[3], w[3], conv.stride[1], conv.padding[1], conv.dilation[1]}, 4};
  const std::int64_t depth = w[0] / conv.groups;
  const bool grouped = conv.groups > 1;
  const auto plane = [](std::int64_t image, std::int64_t group) {
    return light_unit * cycle(image + group, batch_period);
  };

  const auto gradient = [&](const Index& at) {
    return exactly(term_sign(at[1] % depth) * plane(at[0], at[1] / depth) *
                   cycle(at[2], row_period) * cycle(at[3], row_period));
  };
  const auto weight = [&](const Index& at) {
    return exactly(term_sign(at[0] % depth) *
                   balanced_term(at[0] % depth, depth, filter_total(at[1])) *
                   rows.tap_weight(at[2]) * columns.tap_weight(at[3]));
  };
  Probe probe{
      {PeriodicTensor(kernel.inputs[0],
                      {{batch_period},
                       {grouped ? depth * batch_period : sign_period},
                       {row_period},
                       {row_period}},
                      gradient),
       PeriodicTensor(
           kernel.inputs[1],
           {grouped ? Repetition{depth} : weight_repetition, {column_period}, {1, 1}, {1, 1}},
           weight)}};
  const auto results = [&](double error) {
    return PeriodicTensor(kernel.output(),
                          {{batch_period},
                           {grouped ? w[1] * batch_period : column_period},
                           rows.repetition(),
                           columns.repetition()},
                          [&](const Index& at) {
                            const double sum = plane(at[0], at[1] / w[1]) *
                                               filter_total(at[1] % w[1]) * rows.sum(at[2]) *
                                               columns.sum(at[3]);
                            return stored_as(kernel.output().dtype, {sum, error});
                          });
  };
  probe.outputs.push_back(results(0));
  const double largest_input = light_unit * batch_period * row_period * row_period;
  const double filter_magnitude =
      rows.total_tap_weight() * columns.total_tap_weight() *
      (static_cast<double>(2 * depth + balance_period) + filter_total(column_period - 1));
  probe.transformed_outputs.push_back(results(largest_input * filter_magnitude * 128 *
                                              unit_roundoff(product_types(kernel).accumulator)));
  return probe;
}

}  // namespace

Probe probe_conv_gradient(const Kernel& kernel) {
  const bool is_of_images =
      std::get<ConvGradientKernel>(kernel.operation).of == ConvGradientKernel::Of::images;
  return is_of_images ? probe_image_gradient(kernel) : probe_filter_gradient(kernel);
}

}  // namespace benchc
