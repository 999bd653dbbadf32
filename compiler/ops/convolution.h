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

/// Of a convolution in one or two dimensions, from its images and the gradient of its result.
Part filter_gradient(Parts& parts, const Convolution& settings, Part images, Part gradient);

}  // namespace benchc
