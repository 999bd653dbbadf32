#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/cuda/cudnn/descriptor.h"

namespace benchc::cuda {

struct GraphTensor {
  Descriptor descriptor;
  Shape shape;
  Strides strides;
};

cudnnDataType_t cudnn_data_type(DType dtype);

/// Collects cuDNN operations, and the addresses that their tensors are bound to.
class OperationGraph {
 public:
  GraphTensor stored(DType dtype, const Shape& shape, const Strides& strides, Address address);
  /// A value that passes between operations without reaching memory.
  GraphTensor intermediate(cudnnDataType_t type, const Shape& shape, const Strides& strides);
  /// Row-major f32 that lies in the workspace, before what the engine uses of it.
  GraphTensor scratch(const Shape& shape);
  GraphTensor scalar(float value);
  GraphTensor scalar(std::int32_t value);

  /// Each of these computes `output`, and returns it.
  GraphTensor convolve(const ConvKernel& conv, cudnnDataType_t arithmetic, const GraphTensor& input,
                       const GraphTensor& filter, GraphTensor output);
  GraphTensor multiply(const GraphTensor& left, const GraphTensor& right, GraphTensor output);
  GraphTensor reduce(cudnnReduceTensorOp_t operation, const GraphTensor& input, GraphTensor output);
  GraphTensor pointwise(cudnnPointwiseMode_t mode, cudnnDataType_t arithmetic,
                        const std::vector<GraphTensor>& inputs, GraphTensor output,
                        std::optional<std::int64_t> axis = std::nullopt);

  /// Computes the images or the filters, as `conv` says.
  void convolve_backward(const ConvGradientKernel& conv, cudnnDataType_t arithmetic,
                         const ConvTensors<GraphTensor>& tensors);
  /// An intermediate with the last two dimensions exchanged.
  GraphTensor transpose(const GraphTensor& input, cudnnDataType_t type);

  /// Owns memory that a tensor is bound to.
  void keep(std::shared_ptr<void> memory) { owned_.push_back(std::move(memory)); }

  [[nodiscard]] const std::vector<Descriptor>& operations() const { return operations_; }
  [[nodiscard]] std::int64_t scratch_bytes() const { return scratch_bytes_; }
  /// The result points into this graph, or any copy of it.
  [[nodiscard]] Descriptor variant_pack(Address workspace) const;

 private:
  enum class Storage : std::uint8_t { device, host_value, none };
  struct alignas(16) ScalarSlot {
    std::uint32_t bits;
  };

  GraphTensor make_tensor(cudnnDataType_t type, const Shape& shape, const Strides& strides,
                          Storage storage, Address address);
  GraphTensor make_scalar(cudnnDataType_t type, std::uint32_t bits);

  std::vector<Descriptor> operations_;
  std::int64_t last_id_ = 0;
  std::vector<std::int64_t> bound_ids_;
  std::vector<void*> bound_addresses_;
  /// The place of each scratch tensor among the bound ones, and its offset.
  std::vector<std::pair<std::size_t, std::int64_t>> scratch_offsets_;
  std::int64_t scratch_bytes_ = 0;
  std::vector<std::shared_ptr<void>> owned_;
};

/// Applies `fused`, which has no activation but ReLU, in place of the kernel's epilogue.
OperationGraph convolution_graph(const Kernel& kernel, const Operands& operands,
                                 const LibraryEpilogue& fused);
OperationGraph conv_gradient_graph(const Kernel& kernel, const Operands& operands);
/// Both scale scores by `scale`, since the heads may have been padded. A mask is additive, and has
/// size 1 where it is broadcast.
OperationGraph attention_graph(const Kernel& kernel, const Operands& operands, double scale);
OperationGraph attention_gradient_graph(const Kernel& kernel, const Operands& operands,
                                        double scale);

}  // namespace benchc::cuda
