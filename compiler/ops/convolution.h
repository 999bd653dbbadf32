#pragma once

// The arguments of a convolution in any number of dimensions.

#include "compiler/ops/window.h"

namespace benchc {

struct Convolution {
  SlidingWindow window;
  std::int64_t groups = 1;

  /// For PyTorch, each after a comma.
  [[nodiscard]] std::string keywords() const;
  [[nodiscard]] std::vector<NamedValue> as_attributes() const;
};

struct ConvolutionCall {
  Convolution settings;
  /// The batched input, the weights, and perhaps a bias.
  std::vector<NodeId> inputs;
  TensorType result;
};

std::vector<OpParameter> convolution_parameters();
ConvolutionCall read_convolution(OpCall& call, std::size_t dims);

/// The order of images that the node's device prefers in its dtype, and that of filters beside it.
DimOrder convolution_order(const Node& node);
DimOrder filter_order(const Node& node, const DimOrder& image_order);

/// Where the taps lie that one channel of the result reads, in the second input.
struct FilterPlace {
  std::int64_t first = 0;
  std::int64_t channels = 1;
  std::int64_t channel_stride = 1;
};

/// A transform mixes a tile of inputs, so an output gets the rounding of its largest neighbours,
/// and their infinities and NaNs.
double transform_error(Reference& reference, SlidingWindow window, const Index& output,
                       std::int64_t first_channel, FilterPlace filter);

/// Layouts are chosen after ops are decomposed, so this goes by whether a convolution made it.
bool is_likely_channels_last(const Parts& parts, Part images);

/// Both are of a convolution in one or two dimensions, whose result has the gradient `gradient`.
Part image_gradient(Parts& parts, const Convolution& settings, Part gradient, Part filters,
                    Shape images);
Part filter_gradient(Parts& parts, const Convolution& settings, Part images, Part gradient);

}  // namespace benchc
