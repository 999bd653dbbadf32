#include "compiler/ops/convolution.h"

namespace benchc {
namespace {

/// From a convolution's images and the gradient of its result, the gradient of its filters.
struct FilterGradientOp final : Op, Convolution {
  explicit FilterGradientOp(Convolution settings) : Convolution(std::move(settings)) {}

  [[nodiscard]] std::string_view name() const override { return "filter_gradient"; }
  [[nodiscard]] std::vector<NamedValue> attributes() const override { return as_attributes(); }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    const Shape& g = graph[node.inputs[1]].type.shape;
    return {checked_multiply(checked_multiply(element_count(node.type.shape), 2),
                             element_count(g) / g[1])};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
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

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t /*operand*/) const override {
    return convolution_order(node);
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const DimOrder order = convolution_order(node);
    const TensorRef x = builder.dense_node(node.inputs[0], order);
    const TensorRef g = builder.dense_node(node.inputs[1], order);
    TensorRef result = builder.allocate(node.type, filter_order(node, order));
    const SlidingWindow flat = window.on_images();
    builder.run({FilterGradientKernel{as_pair(flat.stride), as_pair(flat.padding),
                                      as_pair(flat.dilation), groups},
                 {as_images(x), as_images(g)},
                 {as_images(result)}});
    return result;
  }
};

}  // namespace

Part filter_gradient(Parts& parts, const Convolution& settings, Part images, Part gradient) {
  Shape shape{gradient.shape()[1], images.shape()[1] / settings.groups};
  shape.insert(shape.end(), settings.window.size.begin(), settings.window.size.end());
  return parts.add(std::make_shared<FilterGradientOp>(settings), {images, gradient},
                   {images.dtype(), shape});
}

}  // namespace benchc
