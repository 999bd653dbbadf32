#pragma once

// Matrices in a thread's workspace that can be either factor of a product as they lie.

#include <vector>

#include "runtime/cpu/matrix/panels.h"
#include "runtime/host/memory.h"

namespace benchc::cpu {

class ScratchMatrix {
 public:
  /// Rows are an odd number of cache lines apart, so that a column uses every cache set.
  ScratchMatrix(Extent extent, DType arithmetic, Workspace& workspace)
      : bytes_(size_of(arithmetic)),
        stride_((divide_up(extent.columns * bytes_, cache_line_bytes) | 1) * cache_line_bytes /
                bytes_),
        row_offsets_(evenly_spaced(extent.rows, stride_)),
        workspace_(workspace),
        // A product reads whole vectors, even past the last column.
        buffer_(workspace.add(size_in_bytes() + cache_line_bytes)) {}

  [[nodiscard]] std::int64_t size_in_bytes() const {
    return std::ssize(row_offsets_) * stride_ * bytes_;
  }

  [[nodiscard]] Plane from(int thread, std::int64_t row = 0, std::int64_t column = 0) const {
    return Plane{workspace_.at(buffer_, thread), stride_}.from(row, column, bytes_);
  }

  /// Stores or adds the product of `extent.rows` rows of `depth` elements, which start at `left`
  /// within this matrix, and the row-major matrix `right`.
  void multiply(const ProductFunctions& functions, Extent extent, std::int64_t depth,
                const Plane& left, const Plane& right, const Plane& output, bool adds) const {
    multiply_panels(
        functions,
        {.extent = extent,
         .left = left.data,
         .row_offsets = row_offsets_.data(),
         .run_offsets = single_run,
         .run_length = depth,
         .output = output,
         .addend = adds ? output : Plane{}},
        Panels::in_place({depth, extent.columns}, right, functions.panel_columns, bytes_));
  }

 private:
  std::int64_t bytes_;
  std::int64_t stride_;
  std::vector<std::int64_t> row_offsets_;
  const Workspace& workspace_;
  Workspace::Buffer buffer_;
};

}  // namespace benchc::cpu
