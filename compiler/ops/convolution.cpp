#include "compiler/ops/convolution.h"
#include "compiler/target/target.h"

#include <algorithm>

namespace benchc {
namespace {

Shape conv_padding(const OpCall& call, const SlidingWindow& window) {
  const auto* word = call.value("padding").get_if<std::string>();
  if (word == nullptr) return window_argument(call, "padding", window.dims(), 0);
  Shape padding(window.dims(), 0);
  if (*word == "valid") return padding;
  if (*word != "same") call.refuse(R"('padding' must be an integer, a list, "same" or "valid")");
  for (std::size_t axis = 0; axis < window.dims(); ++axis) {
    if (window.stride[axis] != 1 || window.span(axis) % 2 == 0) {
      call.refuse(R"(padding = "same" needs stride 1 and a window of odd size)");
    }
    padding[axis] = window.span(axis) / 2;
  }
  return padding;
}

}  // namespace

std::string Convolution::keywords() const {
  return window_keyword("stride", window.stride, 1) + window_keyword("padding", window.padding, 0) +
         window_keyword("dilation", window.dilation, 1) + window_keyword("groups", {groups}, 1);
}

std::vector<NamedValue> Convolution::as_attributes() const {
  return {{"stride", make_integer_list(window.stride)},
          {"padding", make_integer_list(window.padding)},
          {"dilation", make_integer_list(window.dilation)},
          {"groups", {groups}}};
}

double transform_error(Reference& reference, SlidingWindow window, const Index& output,
                       std::int64_t first_channel, FilterPlace filter) {
  constexpr std::int64_t tile_reach = 3;
  // How much larger than their operands the values inside a transform can be.
  constexpr double growth = 1024;
  const Shape w = as_images(reference.input_shape(1));
  const std::int64_t taps = w[2] * w[3];
  for (std::size_t axis = 0; axis < 2; ++axis) {
    // A larger filter may be padded to a whole number of pieces.
    window.size.at(axis) += (window.size.at(axis) > 3 ? 3 : 2) * tile_reach;
    window.padding.at(axis) += tile_reach * window.dilation.at(axis);
  }
  const double limit = largest_finite(arithmetic_dtype(reference.dtype())) / growth;
  const Shape image = as_images(reference.input_shape(0));
  std::vector<double> largest(filter.channels);
  bool in_range = true;
  for_each_tap(window, image, output, first_channel, [&](std::int64_t, std::int64_t position) {
    reference.for_each_input({0, position, image[2] * image[3]}, filter.channels,
                             [&, size = largest.begin()](Estimate x) mutable {
                               in_range = in_range && std::abs(x.value) < limit;
                               *size = std::max(*size, std::abs(x.value));
                               ++size;
                             });
  });
  if (!in_range) return unbounded;
  double magnitude = 0;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    reference.for_each_input({1, filter.first + tap, filter.channel_stride}, filter.channels,
                             [&, size = largest.begin()](Estimate weight) mutable {
                               magnitude += *size++ * std::abs(weight.value);
                             });
  }
  if (!(magnitude < limit)) return unbounded;
  const double storage =
      reference.dtype() == DType::tf32 ? 0x1p-11 : unit_roundoff(reference.dtype());
  return magnitude * (128 * reference.arithmetic().roundoff() + 2 * storage);
}

DimOrder convolution_order(const Node& node) {
  return image_order_for(target_of(node.device).image_order(node.type.dtype),
                         node.type.shape.size());
}

DimOrder filter_order(const Node& node, const DimOrder& image_order) {
  return target_of(node.device).filters_follow_images ? image_order
                                                      : row_major_order(image_order.size());
}

std::vector<OpParameter> convolution_parameters() {
  return {input_parameter(),
          {"w", {}, {"weight"}},
          {"bias", Value{}},
          {"stride", integer_value(1)},
          {"padding", integer_value(0)},
          {"dilation", integer_value(1)},
          {"groups", integer_value(1)}};
}

ConvolutionCall read_convolution(OpCall& call, std::size_t dims) {
  std::vector inputs{batched_input(call, dims)};
  call.require_rank("w", dims + 2, dims + 2);
  inputs.push_back(call.tensor("w"));
  const TensorType x = call.type(inputs[0]);
  const TensorType w = call.type(inputs[1]);
  call.take_vector("bias", w.shape[0], inputs);
  call.require_one_dtype(inputs);

  const std::int64_t groups = call.integer("groups");
  if (groups < 1 || w.shape[0] % groups != 0) {
    call.refuse("groups = {} must divide the {} filters of {}", groups, w.shape[0], to_string(w));
  }
  if (checked_multiply(w.shape[1], groups) != x.shape[1]) {
    call.refuse("{} has {} channels, but the weight {} with groups = {} takes {}", to_string(x),
                x.shape[1], to_string(w), groups, w.shape[1] * groups);
  }
  SlidingWindow window{.size = {w.shape.begin() + 2, w.shape.end()},
                       .stride = window_argument(call, "stride", dims, 1),
                       .dilation = window_argument(call, "dilation", dims, 1)};
  window.padding = conv_padding(call, window);
  Shape shape = slide_over(call, window, x);
  shape[1] = w.shape[0];
  return {{window, groups}, inputs, {x.dtype, shape}};
}

bool is_likely_channels_last(const Parts& parts, Part images) {
  constexpr int most_steps_back = 12;
  const Graph& graph = parts.graph();
  if (images.shape().size() != 4 ||
      target_of(parts.whole().device).image_order(images.dtype()) == row_major_order(4))
    return false;
  NodeId id = images.node();
  for (int step = 0; step < most_steps_back && !graph[id].inputs.empty();
       ++step, id = graph[id].inputs[0]) {
    if (is_kind(graph[id], OpTraits::Kind::product)) return traits_of(graph[id]).convolves_images;
  }
  return false;
}

}  // namespace benchc
