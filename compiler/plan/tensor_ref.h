#pragma once

#include <compare>
#include <cstdint>

#include "compiler/ir/shape.h"

namespace benchc {

/// A position in `Plan::buffers`.
using BufferId = std::uint32_t;

/// Where a tensor's elements lie. The stride of a dimension of size 1 means nothing, unless a
/// kernel's contract says otherwise.
struct TensorRef {
  BufferId buffer = 0;
  /// In elements from the start of the buffer, so a view may be aligned only to its dtype.
  std::int64_t offset = 0;
  DType dtype = DType::f32;
  Shape shape;
  Strides strides;

  friend auto operator<=>(const TensorRef&, const TensorRef&) = default;
};

TensorRef row_major_ref(BufferId buffer, const TensorType& type);

/// NHWC strides for the logical shape `[N, C, H, W]`.
Strides channels_last_strides(const Shape& shape);

/// Whether `ref` has these strides in every dimension longer than 1.
bool has_strides(const TensorRef& ref, const Strides& strides);
bool is_row_major(const TensorRef& ref);
/// It is false unless `ref` has four dimensions.
bool is_channels_last(const TensorRef& ref);

/// Elements from the first to the last, gaps included.
std::int64_t extent(const TensorRef& ref);
/// The same in bytes, of which the first and the last may be shared with other elements.
std::int64_t byte_extent(const TensorRef& ref);
/// Elements that differ in address, so a broadcast dimension counts once.
std::int64_t distinct_elements(const TensorRef& ref);

/// Repeats `ref` by PyTorch's rule, with stride 0.
TensorRef broadcast_to(const TensorRef& ref, const Shape& shape);

}  // namespace benchc
