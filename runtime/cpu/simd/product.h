#pragma once

// The inner loops of matmul, convolution and attention.

#include <cstdint>
#include <optional>
#include <span>

#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// `output = left * right + addend + bias`, all in f32 or all in f64, with contiguous columns.
/// The left matrix is read where it lies, so the windows of a convolution need no copy.
struct Product {
  /// The output's size, with at most `ProductFunctions::panel_columns` columns.
  Extent extent;

  std::byte* left = nullptr;
  /// Where each row starts, in elements from `left`.
  const std::int64_t* row_offsets = nullptr;
  /// A row consists of runs of `run_length` elements, at these offsets from its start.
  std::span<const std::int64_t> run_offsets;
  std::int64_t run_length = 0;

  /// A row for each element of the runs. It is read in whole vectors, even past the last column.
  Plane right;

  Plane output;
  /// Optional, and it may be the output.
  Plane addend;
  /// Optional.
  std::byte* bias = nullptr;
  /// If set, results are kept between 0 and this.
  std::optional<double> relu_ceiling;

  /// Memory that the caller needs next, to be brought into the cache meanwhile.
  std::span<const std::byte> upcoming;
  /// It is set if the left matrix is to be fetched ahead. So many rows after the last are in
  /// `row_offsets`, and are also needed soon.
  std::optional<std::int64_t> following_rows;

  /// Fetching ahead would cost such a product more than it saves.
  [[nodiscard]] bool is_shallow() const { return run_offsets.size() == 1 && run_length <= 64; }
};

struct ProductFunctions {
  /// Elements in a vector; 1 where the CPU has no SIMD that this build uses.
  std::int64_t lanes = 1;
  /// The widest right matrix, a whole number of vectors.
  std::int64_t panel_columns = 1;
  /// The most that is a power of two. It suits groups, and tasks that must be very narrow.
  std::int64_t narrow_panel_columns = 1;
  /// Multiples of this many rows run fastest.
  std::int64_t tile_rows = 1;

  void (*multiply)(const Product& product) = nullptr;
  /// Takes any number of panels of `panel_columns`, which lie `panel_bytes` apart, of a shallow
  /// product. It writes the output in long runs.
  void (*multiply_across)(const Product& product, std::int64_t panel_bytes) = nullptr;
  /// Each column by itself: the runs are as long as the output is wide, which has no limit, and
  /// each is multiplied by one row of `right`.
  void (*depthwise)(const Product& product) = nullptr;
  /// The same for groups of `run_length` columns, each of which multiplies its own part of a run.
  /// There is one panel of whole vectors, and `takes_groups_of` must allow the length.
  void (*grouped)(const Product& product) = nullptr;
  bool (*takes_groups_of)(std::int64_t columns) = nullptr;
};

ProductFunctions product_functions(DType arithmetic);

/// A few vectors and a matrix in any dtype, which is read in place. Each vector and each result is
/// a row in the arithmetic dtype. Columns are contiguous throughout.
struct VectorProduct {
  /// The rows and columns of the matrix.
  Extent extent;
  Plane matrix;
  /// There are at most `most_vectors`.
  std::int64_t count = 1;
  Plane vectors;
  Plane results;
};

inline constexpr std::int64_t most_vectors = 12;

struct VectorProductFunctions {
  /// `result = matrix * vector`.
  void (*matrix_times_vectors)(const VectorProduct& product) = nullptr;
  /// `result += vector * matrix`.
  void (*add_vectors_times_matrix)(const VectorProduct& product) = nullptr;
};

VectorProductFunctions vector_product_functions(DType matrix);

}  // namespace benchc::cpu
