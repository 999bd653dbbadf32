#include "runtime/cuda/cudnn/operation_graph.h"

#include <array>
#include <bit>

#include "compiler/plan/plan.h"
#include "runtime/cuda/kernels/prepare.h"

namespace benchc::cuda {
namespace {

/// No engine asks for more.
constexpr std::int64_t best_tensor_alignment = 16;

template <class Convolution>
Descriptor convolution_settings(const Convolution& conv, cudnnDataType_t arithmetic) {
  const auto both = [](const Pair& pair) { return Shape{pair[0], pair[1]}; };
  Descriptor settings(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  settings.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, arithmetic)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, std::int64_t{2})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, both(conv.padding))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, both(conv.padding))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, both(conv.dilation))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, both(conv.stride))
      .finalize();
  return settings;
}

/// The result replaces what was there. The two factors have the arithmetic's type.
void set_unscaled(Descriptor& operation, cudnnDataType_t arithmetic,
                  cudnnBackendAttributeName_t alpha, cudnnBackendAttributeName_t beta) {
  if (arithmetic == CUDNN_DATA_DOUBLE) {
    operation.set(alpha, CUDNN_TYPE_DOUBLE, 1.0).set(beta, CUDNN_TYPE_DOUBLE, 0.0);
  } else {
    operation.set(alpha, CUDNN_TYPE_FLOAT, 1.0F).set(beta, CUDNN_TYPE_FLOAT, 0.0F);
  }
}

}  // namespace

cudnnDataType_t cudnn_data_type(DType dtype) {
  switch (dtype) {
    case DType::f64:
      return CUDNN_DATA_DOUBLE;
    case DType::f32:
    case DType::tf32:
      return CUDNN_DATA_FLOAT;
    case DType::f16:
      return CUDNN_DATA_HALF;
    case DType::bf16:
      return CUDNN_DATA_BFLOAT16;
    case DType::boolean:
    case DType::i32:
    case DType::i64:
    case DType::i8:
    case DType::u8:
    case DType::i4:
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f4e2m1:
      break;
  }
  throw_unhandled(dtype);
}

GraphTensor OperationGraph::make_tensor(cudnnDataType_t type, const Shape& shape,
                                        const Strides& strides, Storage storage, Address address) {
  const std::int64_t id = ++last_id_;
  if (storage != Storage::none) {
    bound_ids_.push_back(id);
    bound_addresses_.push_back(address);
  }
  Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, shape)
      .set(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64,
           alignment_of(address, best_tensor_alignment));
  if (storage == Storage::none) tensor.set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, true);
  if (storage == Storage::host_value)
    tensor.set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, true);
  return {tensor.finalize(), shape, strides};
}

GraphTensor OperationGraph::stored(DType dtype, const Shape& shape, const Strides& strides,
                                   Address address) {
  return make_tensor(cudnn_data_type(dtype), shape, strides, Storage::device, address);
}

GraphTensor OperationGraph::intermediate(cudnnDataType_t type, const Shape& shape,
                                         const Strides& strides) {
  return make_tensor(type, shape, strides, Storage::none, nullptr);
}

GraphTensor OperationGraph::scratch(const Shape& shape) {
  scratch_offsets_.emplace_back(bound_addresses_.size(), scratch_bytes_);
  scratch_bytes_ += round_up(byte_count({DType::f32, shape}), buffer_alignment);
  return stored(DType::f32, shape, row_major_strides(shape), nullptr);
}

GraphTensor OperationGraph::make_scalar(cudnnDataType_t type, std::uint32_t bits) {
  const auto slot = std::make_shared<ScalarSlot>(ScalarSlot{bits});
  keep(slot);
  return make_tensor(type, {1, 1, 1, 1}, {1, 1, 1, 1}, Storage::host_value,
                     reinterpret_cast<Address>(slot.get()));
}

GraphTensor OperationGraph::scalar(float value) {
  return make_scalar(CUDNN_DATA_FLOAT, std::bit_cast<std::uint32_t>(value));
}

GraphTensor OperationGraph::scalar(std::int32_t value) {
  return make_scalar(CUDNN_DATA_INT32, std::bit_cast<std::uint32_t>(value));
}

GraphTensor OperationGraph::convolve(const ConvKernel& conv, cudnnDataType_t arithmetic,
                                     const GraphTensor& input, const GraphTensor& filter,
                                     GraphTensor output) {
  Descriptor operation(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR);
  operation.link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, input.descriptor)
      .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, filter.descriptor)
      .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, output.descriptor)
      .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            convolution_settings(conv, arithmetic));
  set_unscaled(operation, arithmetic, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
               CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA);
  operations_.push_back(operation.finalize());
  return output;
}

void OperationGraph::convolve_backward(const ConvGradientKernel& conv, cudnnDataType_t arithmetic,
                                       const ConvTensors<GraphTensor>& tensors) {
  const bool of_images = conv.of == ConvGradientKernel::Of::images;
  Descriptor operation(of_images ? CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
                                 : CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR);
  const Descriptor settings = convolution_settings(conv, arithmetic);
  if (of_images) {
    operation.link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, tensors.images.descriptor)
        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W, tensors.filters.descriptor)
        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, tensors.results.descriptor)
        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC, settings);
    set_unscaled(operation, arithmetic, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                 CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA);
  } else {
    operation.link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, tensors.images.descriptor)
        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW, tensors.filters.descriptor)
        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY, tensors.results.descriptor)
        .link(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, settings);
    set_unscaled(operation, arithmetic, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
                 CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA);
  }
  operations_.push_back(operation.finalize());
}

GraphTensor OperationGraph::transpose(const GraphTensor& input, cudnnDataType_t type) {
  const auto exchanged = [](const Shape& four) {
    return Shape{four[0], four[1], four[3], four[2]};
  };
  GraphTensor output = intermediate(type, exchanged(input.shape), exchanged(input.strides));
  operations_.push_back(Descriptor(CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR)
                            .link(CUDNN_ATTR_OPERATION_RESHAPE_XDESC, input.descriptor)
                            .link(CUDNN_ATTR_OPERATION_RESHAPE_YDESC, output.descriptor)
                            .finalize());
  return output;
}

GraphTensor OperationGraph::multiply(const GraphTensor& left, const GraphTensor& right,
                                     GraphTensor output) {
  Descriptor settings(CUDNN_BACKEND_MATMUL_DESCRIPTOR);
  settings.set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT).finalize();
  operations_.push_back(Descriptor(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
                            .link(CUDNN_ATTR_OPERATION_MATMUL_ADESC, left.descriptor)
                            .link(CUDNN_ATTR_OPERATION_MATMUL_BDESC, right.descriptor)
                            .link(CUDNN_ATTR_OPERATION_MATMUL_CDESC, output.descriptor)
                            .link(CUDNN_ATTR_OPERATION_MATMUL_DESC, settings)
                            .finalize());
  return output;
}

GraphTensor OperationGraph::reduce(cudnnReduceTensorOp_t operation, const GraphTensor& input,
                                   GraphTensor output) {
  Descriptor settings(CUDNN_BACKEND_REDUCTION_DESCRIPTOR);
  settings.set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
      .set(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE, operation)
      .finalize();
  operations_.push_back(Descriptor(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
                            .link(CUDNN_ATTR_OPERATION_REDUCTION_DESC, settings)
                            .link(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, input.descriptor)
                            .link(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, output.descriptor)
                            .finalize());
  return output;
}

GraphTensor OperationGraph::pointwise(cudnnPointwiseMode_t mode, cudnnDataType_t arithmetic,
                                      const std::vector<GraphTensor>& inputs, GraphTensor output,
                                      std::optional<std::int64_t> axis) {
  Descriptor settings(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  settings.set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, arithmetic);
  if (axis) settings.set(CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, *axis);

  constexpr std::array roles{CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                             CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                             CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  operation.link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, settings.finalize());
  for (std::size_t input = 0; input < inputs.size(); ++input)
    operation.link(roles.at(input), inputs[input].descriptor);
  operations_.push_back(
      operation.link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, output.descriptor).finalize());
  return output;
}

Descriptor OperationGraph::variant_pack(Address workspace) const {
  std::vector<void*> addresses = bound_addresses_;
  for (const auto& [place, offset] : scratch_offsets_) addresses[place] = workspace + offset;
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, bound_ids_)
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
           static_cast<void*>(workspace + scratch_bytes_))
      .finalize();
}

}  // namespace benchc::cuda
