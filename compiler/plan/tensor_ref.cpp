#include "compiler/plan/tensor_ref.h"

namespace benchc {

TensorRef row_major_ref(BufferId buffer, const TensorType& type) {
  return {buffer, 0, type.dtype, type.shape, row_major_strides(type.shape)};
}

Strides channels_last_strides(const Shape& shape) {
  return {shape[2] * shape[3] * shape[1], 1, shape[3] * shape[1], shape[1]};
}

bool has_strides(const TensorRef& ref, const Strides& strides) {
  for (std::size_t dim = 0; dim < ref.shape.size(); ++dim) {
    if (ref.shape[dim] > 1 && ref.strides[dim] != strides[dim]) return false;
  }
  return true;
}

bool is_row_major(const TensorRef& ref) { return has_strides(ref, row_major_strides(ref.shape)); }

bool is_channels_last(const TensorRef& ref) {
  return ref.shape.size() == 4 && has_strides(ref, channels_last_strides(ref.shape));
}

std::int64_t extent(const TensorRef& ref) {
  std::int64_t last = 0;
  for (std::size_t dim = 0; dim < ref.shape.size(); ++dim) {
    last += (ref.shape[dim] - 1) * ref.strides[dim];
  }
  return last + 1;
}

std::int64_t byte_extent(const TensorRef& ref) {
  return bytes_holding(ref.dtype, ref.offset + extent(ref)) - byte_offset(ref.dtype, ref.offset);
}

std::int64_t distinct_elements(const TensorRef& ref) {
  std::int64_t count = 1;
  for (std::size_t dim = 0; dim < ref.shape.size(); ++dim) {
    if (ref.strides[dim] != 0) count *= ref.shape[dim];
  }
  return count;
}

TensorRef broadcast_to(const TensorRef& ref, const Shape& shape) {
  TensorRef result{ref.buffer, ref.offset, ref.dtype, shape, Strides(shape.size(), 0)};
  const std::size_t lead = shape.size() - ref.shape.size();
  for (std::size_t dim = 0; dim < ref.shape.size(); ++dim) {
    if (ref.shape[dim] > 1) result.strides[lead + dim] = ref.strides[dim];
  }
  return result;
}

}  // namespace benchc
