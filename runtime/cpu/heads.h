#pragma once

#include "runtime/cpu/context.h"
#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// One of an attention's tensors.
struct Heads {
  Heads(const TensorRef& tensor, Address address)
      : first(address), strides(tensor.strides), element_bytes(size_of(tensor.dtype)) {}

  /// Positions by features, from `position` on.
  [[nodiscard]] Plane from(std::int64_t batch, std::int64_t head, std::int64_t position = 0) const {
    const std::int64_t offset = batch * strides[0] + head * strides[1] + position * strides[2];
    return {first + offset * element_bytes, strides[2]};
  }

  Address first;
  Strides strides;
  std::int64_t element_bytes;
};

}  // namespace benchc::cpu
