#include "runtime/cuda/cudnn/operation_graph.h"

namespace benchc::cuda {
namespace {

bool are_planes(const Kernel& kernel) {
  return kernel.output().strides == row_major_strides(kernel.output().shape) &&
         is_row_major(kernel.inputs[0]) && is_row_major(kernel.inputs[1]);
}

}  // namespace

// Residual, bias, ReLU is the order that cuDNN has precompiled engines for.
OperationGraph convolution_graph(const Kernel& kernel, const Operands& operands,
                                 const LibraryEpilogue& fused) {
  const auto& conv = std::get<ConvKernel>(kernel.operation);
  const DType dtype = kernel.output().dtype;
  const cudnnDataType_t arithmetic = cudnn_data_type(arithmetic_dtype(dtype));
  const Shape& shape = kernel.output().shape;
  OperationGraph graph;

  const auto strides_of = are_planes(kernel) ? row_major_strides : channels_last_strides;
  const auto stored = [&](const Shape& sizes, Address address) {
    return graph.stored(dtype, sizes, strides_of(sizes), address);
  };
  const bool relu = fused.activation == Activation::relu;
  int later_operations = (fused.residual ? 1 : 0) + (fused.bias ? 1 : 0) + (relu ? 1 : 0);
  const auto next_result = [&] {
    return later_operations-- == 0 ? stored(shape, operands.output())
                                   : graph.intermediate(arithmetic, shape, strides_of(shape));
  };

  const GraphTensor input = stored(kernel.inputs[0].shape, operands.inputs[0]);
  const GraphTensor filter = stored(kernel.inputs[1].shape, operands.inputs[1]);
  GraphTensor value = graph.convolve(conv, arithmetic, input, filter, next_result());
  if (fused.residual) {
    const GraphTensor residual = stored(shape, operands.inputs[residual_input(fused)]);
    value = graph.pointwise(CUDNN_POINTWISE_ADD, arithmetic, {value, residual}, next_result());
  }
  if (fused.bias) {
    const GraphTensor bias = stored({1, shape[1], 1, 1}, operands.inputs[bias_input]);
    value = graph.pointwise(CUDNN_POINTWISE_ADD, arithmetic, {value, bias}, next_result());
  }
  if (relu) graph.pointwise(CUDNN_POINTWISE_RELU_FWD, arithmetic, {value}, next_result());
  return graph;
}

OperationGraph conv_gradient_graph(const Kernel& kernel, const Operands& operands) {
  OperationGraph graph;
  const auto strides_of = are_planes(kernel) ? row_major_strides : channels_last_strides;
  const auto stored = [&](const TensorRef& tensor, Address address) {
    return graph.stored(tensor.dtype, tensor.shape, strides_of(tensor.shape), address);
  };
  const auto& conv = std::get<ConvGradientKernel>(kernel.operation);
  const std::vector inputs{stored(kernel.inputs[0], operands.inputs[0]),
                           stored(kernel.inputs[1], operands.inputs[1])};
  graph.convolve_backward(conv, cudnn_data_type(arithmetic_dtype(kernel.output().dtype)),
                          {conv, inputs, stored(kernel.output(), operands.output())});
  return graph;
}

}  // namespace benchc::cuda
