#include <algorithm>

#include "compiler/ops/convolution.h"
#include "compiler/ops/product.h"

namespace benchc {
namespace {

bool has_pointwise_window(const Convolution& op) {
  const Shape ones(op.window.dims(), 1);
  return op.window.size == ones && op.window.stride == ones &&
         op.window.padding == Shape(ones.size(), 0);
}

bool is_pointwise(const Convolution& op) { return op.groups == 1 && has_pointwise_window(op); }

bool wants_row_major(const Node& node) {
  return node.schedule.order == row_major_order(node.type.shape.size());
}

/// Whether a 1 by 1 convolution would have to reorder both its input and its result.
/// Not in 16 bits, where a separate epilogue would round a second time.
bool suits_planes(const StepBuilder& builder, const Node& node, const Convolution& op) {
  const std::optional<std::int64_t> fewest_pixels = builder.target().fewest_pixels_for_planes;
  const TensorRef x = as_images(builder.stored(node.inputs[0]));
  return fewest_pixels && !is_narrow(x.dtype) && is_pointwise(op) &&
         x.shape[2] * x.shape[3] >= *fewest_pixels && is_row_major(x) && wants_row_major(node);
}

/// The filters times each image's planes.
TensorRef lower_conv_on_planes(StepBuilder& builder, const Node& node, TensorRef filters) {
  const auto flattened = [](const TensorRef& tensor) {
    const TensorRef images = as_images(tensor);
    return *reshaped(images, {images.shape[0], images.shape[1], images.shape[2] * images.shape[3]});
  };
  const TensorRef x = flattened(builder.stored(node.inputs[0]));
  filters.shape = {x.shape[0], filters.shape[0], filters.shape[1]};
  filters.strides = {0, filters.shape[2], 1};
  TensorRef result = builder.allocate(node.type);
  builder.run({MatmulKernel{}, {filters, x}, {flattened(result)}});
  return result;
}

ConvOutline outline_of(const StepBuilder& builder, const Node& node, const Convolution& op) {
  const TensorRef& x = builder.stored(node.inputs[0]);
  const SlidingWindow window = op.window.on_images();
  const Shape result = as_images(node.type.shape);
  const std::int64_t channels = x.shape[1] / op.groups;
  const bool is_plain =
      op.groups == 1 && window.stride == Shape{1, 1} && window.dilation == Shape{1, 1};
  return {.dtype = x.dtype,
          .groups = op.groups,
          .channels = channels,
          .filters = result[1] / op.groups,
          .taps = element_count(window.size),
          .pixels = result[2] * result[3],
          .row_length = result[3],
          .stride = window.stride[1],
          .margin = (window.size[1] - 1) * window.dilation[1] / window.stride[1],
          .inputs_per_pixel =
              static_cast<double>(window.stride[0]) * static_cast<double>(window.stride[1]),
          .is_pointwise = has_pointwise_window(op),
          .suits_winograd = is_plain && std::ranges::min(window.size) >= 3 && channels >= 8,
          .is_among_planes = is_row_major(x) && wants_row_major(node)};
}

/// A matrix product suits either order, so images that come and go channels-last stay so.
DimOrder conv_order(const StepBuilder& builder, const Node& node, const Convolution& op) {
  if (builder.target().convolves_along_rows(outline_of(builder, node, op)))
    return row_major_order(node.type.shape.size());
  const bool stays = is_pointwise(op) && !wants_row_major(node) &&
                     order_of(as_images(builder.stored(node.inputs[0]))) == channels_last_order();
  return image_order_for(
      stays ? channels_last_order() : builder.target().image_order(node.type.dtype),
      node.type.shape.size());
}

TensorRef lower_conv(StepBuilder& builder, const Node& node, const Convolution& op) {
  const DimOrder order = conv_order(builder, node, op);
  const TensorRef filters =
      builder.dense_weights(builder.stored(node.inputs[1]), filter_order(node, order));
  if (suits_planes(builder, node, op)) return lower_conv_on_planes(builder, node, filters);
  const TensorRef x = builder.dense_node(node.inputs[0], order);
  const SlidingWindow window = op.window.on_images();
  const ConvKernel conv{.stride = as_pair(window.stride),
                        .padding = as_pair(window.padding),
                        .dilation = as_pair(window.dilation),
                        .groups = op.groups,
                        .frozen_weights = builder.is_frozen(filters)};
  TensorRef result = builder.allocate(node.type, order);
  builder.run({conv, {as_images(x), as_images(filters)}, {as_images(result)}});
  return result;
}

/// `[N, C, H, W]`, weights `[K, C / groups, R, S]`, and perhaps a bias; or both without their
/// height.
struct ConvOp final : Op, Convolution {
  explicit ConvOp(Convolution settings) : Convolution(std::move(settings)) {}

  [[nodiscard]] std::string_view name() const override {
    return window.dims() == 1 ? "conv1d" : "conv2d";
  }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::product, .convolves_images = window.dims() == 2};
  }
  [[nodiscard]] bool has_shortcuts(const Node& /*node*/) const override { return true; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override { return as_attributes(); }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    const Shape& w = graph[node.inputs[1]].type.shape;
    return product_flop(node, element_count(w) / w[0]);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape w = as_images(reference.input_shape(1));
    const Index output = unravel(position, as_images(reference.shape()));
    const SlidingWindow flat = window.on_images();
    const std::int64_t first_channel = output[1] / (w[0] / groups) * w[1];

    const Shape image = as_images(reference.input_shape(0));
    const std::int64_t taps = w[2] * w[3];
    Sum sum(reference.dtype());
    for_each_tap(flat, image, output, first_channel, [&](std::int64_t tap, std::int64_t input) {
      reference.add_products(sum, {0, input, image[2] * image[3]},
                             {1, output[1] * w[1] * taps + tap, taps}, w[1]);
    });
    Estimate result = finish_product(reference, sum, output[1]);
    if (reference.leeway().transformed) {
      result.error += transform_error(reference, flat, output, first_channel,
                                      {output[1] * w[1] * taps, w[1], taps});
    }
    return result;
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("F.{}({}{})", name(), call.all_inputs(), keywords());
  }

  bool differentiate(Backward& backward) const override {
    const Part g = backward.gradient();
    const Part x = backward.input(0);
    backward.give_summed_along(2, g, 1);
    backward.give(1, filter_gradient(backward.parts(), *this, x, g));
    backward.give(0, image_gradient(backward.parts(), *this, g, backward.input(1), x.shape()));
    return true;
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t operand) const override {
    const DimOrder order = convolution_order(node);
    return operand == 0 ? order : filter_order(node, order);
  }

  [[nodiscard]] std::optional<ChannelDims> channel_dims(const Graph& /*graph*/,
                                                        const Node& /*node*/) const override {
    return ChannelDims{1, 0};
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    return split_off_bias(parts);
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    return lower_conv(builder, builder.node(id), *this);
  }
};

template <std::size_t dims>
NodeId build_conv(OpCall& call) {
  const auto [settings, inputs, type] = read_convolution(call, dims);
  return unbatched_result(call, call.emit(ConvOp(settings), inputs, type));
}

}  // namespace

std::vector<OpDefinition> conv_ops() {
  return {{"conv1d", convolution_parameters(), build_conv<1>},
          {"conv2d", convolution_parameters(), build_conv<2>}};
}

}  // namespace benchc
