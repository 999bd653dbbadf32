#include "compiler/lower/step_builder.h"

#include "compiler/plan/packing.h"

namespace benchc {

bool StepBuilder::is_frozen(const TensorRef& tensor) const {
  return mode_ == Mode::frozen && constant_[tensor.buffer];
}

TensorRef StepBuilder::declare(const Node& declaration) {
  TensorRef tensor = allocate(declaration.type);
  needs_.back().persistent = true;
  constant_.back() = declaration.declaration->role != Role::tensor && !declaration.is_state;
  return tensor;
}

TensorRef StepBuilder::allocate(const TensorType& type, const DimOrder& order) {
  needs_.push_back({device_, byte_count(type), runs_once_});
  constant_.push_back(runs_once_);
  return {static_cast<BufferId>(needs_.size() - 1), 0, type.dtype, type.shape,
          strides_in_order(type.shape, order)};
}

TensorRef StepBuilder::allocate(const TensorType& type) {
  return allocate(type, row_major_order(type.shape.size()));
}

TensorRef StepBuilder::allocate_frozen(const TensorType& type, const DimOrder& order) {
  TensorRef tensor = allocate(type, order);
  needs_.back().persistent = true;
  constant_.back() = true;
  return tensor;
}

TensorRef StepBuilder::add_table(const TensorType& type,
                                 std::function<double(std::int64_t)> element) {
  const TensorRef tensor = allocate_frozen(type, row_major_order(type.shape.size()));
  return tables_.emplace_back(ConstantTable{tensor, std::move(element)}).tensor;
}

TensorRef StepBuilder::result_of_join(NodeId join, const DimOrder& order) {
  if (!is_stored(join)) {
    store(join, allocate(node(join).type, node(join).schedule.order.value_or(order)));
  }
  return stored(join);
}

TensorRef StepBuilder::run(Kernel kernel) {
  std::vector<Kernel>& kernels =
      constant_[kernel.output().buffer] && !runs_once_ ? setup_kernels_ : kernels_;
  TensorRef result = kernel.output();
  for (TensorRef& input : kernel.inputs) {
    if (!is_packed(input.dtype)) continue;
    auto [view, elements] = unpacked_stand_in(input);
    kernels.push_back(unpack_kernel(input.dtype, packed_bytes_of(input), elements));
    input = std::move(view);
  }
  std::vector<Kernel> packings;
  for (TensorRef& output : kernel.outputs) {
    if (!is_packed(output.dtype)) continue;
    auto [view, elements] = unpacked_stand_in(output);
    const TensorRef bytes = packed_bytes_of(output);
    // The elements that the loop does not write keep their values in state, and else are zeros.
    if (element_count(view.shape) < elements.shape[0]) {
      LoopBuilder zeros(elements.shape);
      const Slot zero = zeros.constant(0);
      const bool is_state = needs_[output.buffer].persistent && !constant_[output.buffer];
      kernels.push_back(is_state ? unpack_kernel(output.dtype, bytes, elements)
                                 : std::move(zeros).finish(zero, elements));
    }
    packings.push_back(pack_kernel(output.dtype, elements, bytes));
    output = std::move(view);
  }
  kernels.push_back(std::move(kernel));
  kernels.insert(kernels.end(), packings.begin(), packings.end());
  return result;
}

std::pair<TensorRef, TensorRef> StepBuilder::unpacked_stand_in(const TensorRef& packed) {
  const TensorRef elements =
      allocate({unpacked_dtype(packed.dtype), {2 * packed_bytes_of(packed).shape[0]}});
  return {{elements.buffer, packed.offset % 2, elements.dtype, packed.shape, packed.strides},
          elements};
}

TensorRef StepBuilder::dense(const TensorRef& tensor, const DimOrder& order) {
  Strides strides = strides_in_order(tensor.shape, order);
  if (!has_strides(tensor, strides) || !starts_at_byte(tensor)) {
    return run(copy_kernel(tensor, allocate({tensor.dtype, tensor.shape}, order)));
  }
  return {tensor.buffer, tensor.offset, tensor.dtype, tensor.shape, std::move(strides)};
}

TensorRef StepBuilder::row_major(const TensorRef& tensor) {
  return dense(tensor, row_major_order(tensor.shape.size()));
}

TensorRef StepBuilder::dense_weights(const TensorRef& tensor, const DimOrder& order) {
  if (!is_frozen(tensor) || has_strides(tensor, strides_in_order(tensor.shape, order))) {
    return dense(tensor, order);
  }
  const auto [copy, is_new] = frozen_copies_.try_emplace({tensor, order});
  if (is_new) {
    copy->second = run(copy_kernel(tensor, allocate_frozen({tensor.dtype, tensor.shape}, order)));
  }
  return copy->second;
}

TensorRef StepBuilder::dense_node(NodeId id, const DimOrder& order) {
  const auto [copy, is_new] = node_copies_.try_emplace({id, order, runs_once_});
  if (is_new) copy->second = dense(stored(id), order);
  return copy->second;
}

}  // namespace benchc
