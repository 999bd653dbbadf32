#include "compiler/ops/convolution.h"

namespace benchc {
namespace {

/// Its inputs and its result are those of a ConvGradientKernel.
struct ConvGradientOp final : Op, Convolution {
  using Of = ConvGradientKernel::Of;

  ConvGradientOp(Convolution settings, Of tensor) : Convolution(std::move(settings)), of(tensor) {}

  Of of;

  [[nodiscard]] std::string_view name() const override {
    return of == Of::images ? "image_gradient" : "filter_gradient";
  }
  [[nodiscard]] std::vector<NamedValue> attributes() const override { return as_attributes(); }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    const ConvTensors<Shape> shapes(
        {of}, {graph[node.inputs[0]].type.shape, graph[node.inputs[1]].type.shape},
        node.type.shape);
    return {checked_multiply(checked_multiply(element_count(shapes.filters), 2),
                             element_count(shapes.results) / shapes.results[1])};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return of == Of::images ? of_pixel(reference, position) : of_tap(reference, position);
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t operand) const override {
    const DimOrder order = convolution_order(node);
    return of == Of::images && operand == 1 ? filter_order(node, order) : order;
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const DimOrder order = convolution_order(node);
    const SlidingWindow flat = window.on_images();
    Kernel kernel{ConvGradientKernel{of, as_pair(flat.stride), as_pair(flat.padding),
                                     as_pair(flat.dilation), groups}};
    for (std::size_t operand = 0; operand < 2; ++operand) {
      kernel.inputs.push_back(as_images(
          builder.dense_node(node.inputs[operand], *input_order(builder.graph(), node, operand))));
    }
    TensorRef result =
        builder.allocate(node.type, of == Of::images ? order : filter_order(node, order));
    kernel.outputs = {as_images(result)};
    builder.run(std::move(kernel));
    return result;
  }

 private:
  Estimate of_pixel(Reference& reference, std::int64_t position) const {
    const Shape g = as_images(reference.input_shape(0));
    const Shape w = as_images(reference.input_shape(1));
    const Index pixel = unravel(position, as_images(reference.shape()));
    SlidingWindow flat = window.on_images();
    const std::int64_t taps = w[2] * w[3];
    const std::int64_t group_filters = w[0] / groups;
    const std::int64_t first_filter = pixel[1] / w[1] * group_filters;
    const FilterPlace filter{(first_filter * w[1] + pixel[1] % w[1]) * taps, group_filters,
                             w[1] * taps};
    // The window that has the pixel at that tap, or else -1.
    const auto window_at = [&](std::size_t axis, std::int64_t tap) {
      const std::int64_t start = pixel[2 + axis] + flat.padding[axis] - tap * flat.dilation[axis];
      const std::int64_t at = start / flat.stride[axis];
      return start >= 0 && start % flat.stride[axis] == 0 && at < g[2 + axis] ? at : -1;
    };
    Sum sum(reference.dtype());
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      const std::int64_t row = window_at(0, tap / w[3]);
      const std::int64_t column = window_at(1, tap % w[3]);
      if (row < 0 || column < 0) continue;
      reference.add_products(
          sum, {0, ((pixel[0] * g[1] + first_filter) * g[2] + row) * g[3] + column, g[2] * g[3]},
          {1, filter.first + tap, filter.channel_stride}, group_filters);
    }
    Estimate result = sum.as_product();
    if (reference.leeway().transformed) {
      // A transform needs stride 1, with which this is a convolution with flipped filters.
      for (std::size_t axis = 0; axis < 2; ++axis)
        flat.padding[axis] = flat.span(axis) - 1 - flat.padding[axis];
      result.error += transform_error(reference, flat, pixel, first_filter, filter);
    }
    return result;
  }

  Estimate of_tap(Reference& reference, std::int64_t position) const {
    const Shape w = as_images(reference.shape());
    const Shape x = as_images(reference.input_shape(0));
    const Shape g = as_images(reference.input_shape(1));
    const SlidingWindow flat = window.on_images();
    const Index tap = unravel(position, w);
    const std::int64_t channel = tap[0] / (w[0] / groups) * w[1] + tap[1];
    // The windows of one row in which the tap falls inside the image.
    const std::int64_t left = tap[3] * flat.dilation[1] - flat.padding[1];
    const std::int64_t first = divide_up(std::max<std::int64_t>(-left, 0), flat.stride[1]);
    const std::int64_t end =
        std::min(g[3], divide_up(std::max<std::int64_t>(x[3] - left, 0), flat.stride[1]));
    Sum sum(reference.dtype());
    for (std::int64_t image = 0; image < x[0]; ++image) {
      for (std::int64_t row = 0; row < g[2]; ++row) {
        const std::int64_t y = row * flat.stride[0] + tap[2] * flat.dilation[0] - flat.padding[0];
        if (y < 0 || y >= x[2]) continue;
        reference.add_products(
            sum,
            {0, ((image * x[1] + channel) * x[2] + y) * x[3] + left + first * flat.stride[1],
             flat.stride[1]},
            {1, ((image * g[1] + tap[0]) * g[2] + row) * g[3] + first}, end - first);
      }
    }
    return sum.as_product();
  }
};

}  // namespace

Part image_gradient(Parts& parts, const Convolution& settings, Part gradient, Part filters,
                    Shape images) {
  return parts.add(std::make_shared<ConvGradientOp>(settings, ConvGradientKernel::Of::images),
                   {gradient, filters}, {gradient.dtype(), std::move(images)});
}

Part filter_gradient(Parts& parts, const Convolution& settings, Part images, Part gradient) {
  Shape shape{gradient.shape()[1], images.shape()[1] / settings.groups};
  shape.insert(shape.end(), settings.window.size.begin(), settings.window.size.end());
  return parts.add(std::make_shared<ConvGradientOp>(settings, ConvGradientKernel::Of::filters),
                   {images, gradient}, {images.dtype(), shape});
}

}  // namespace benchc
