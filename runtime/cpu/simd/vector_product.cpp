#include <algorithm>

#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/vector_product.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

/// Several rows at once share each load of the vector, and keep more reads from memory in flight.
constexpr int rows_at_once = 8;

/// With several vectors, a tile of them and of rows also shares each load of the matrix.
constexpr int tile_rows = 4;
constexpr int tile_vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;

/// Fetching a page ahead helps Zen 4. It costs Zen 3 a tenth of its speed from memory, and half
/// from the last cache.
constexpr bool gains_from_fetching = HWY_TARGET == HWY_AVX3;

/// Its rows are `spacing` apart. It `fetches` what lies a page after each of them.
template <class Stored, int rows, int vectors, bool fetches = false>
HWY_NOINLINE void dot_tile(const VectorProduct& product, std::int64_t top, std::int64_t vector,
                           std::int64_t spacing = 1) {
  using T = Arithmetic<Stored>;
  const Tag<T> d;
  const Stored* const first = row_of<Stored>(product.matrix, top);
  const std::int64_t stride = spacing * product.matrix.row_stride;
  const T* const first_vector = row_of<T>(product.vectors, vector);
  const std::int64_t vector_stride = product.vectors.row_stride;
  Vector<T> sums[vectors * rows];
#pragma GCC unroll 16
  for (Vector<T>& sum : sums) sum = hn::Zero(d);
  for_each_vector<T>(0, product.extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    Vector<T> factors[vectors];
#pragma GCC unroll 4
    for (int each = 0; each < vectors; ++each)
      factors[each] = at.read(first_vector + each * vector_stride);
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
      if constexpr (fetches)
        __builtin_prefetch(first + row * stride + at.at + 4096 / sizeof(Stored), 0, 2);
      const Vector<T> value = at.read(first + row * stride);
#pragma GCC unroll 4
      for (int each = 0; each < vectors; ++each)
        sums[each * rows + row] = hn::MulAdd(value, factors[each], sums[each * rows + row]);
    }
  });
#pragma GCC unroll 16
  for (int sum = 0; sum < vectors * rows; ++sum) {
    row_of<T>(product.results, vector + sum / rows)[top + sum % rows * spacing] =
        hn::GetLane(hn::SumOfLanes(d, sums[sum]));
  }
}

/// Takes the vectors from `vector` on, in tiles that are as wide as they can be.
template <class Stored, int rows, int vectors>
HWY_INLINE void dot_with_vectors(const VectorProduct& product, std::int64_t top,
                                 std::int64_t vector = 0) {
  for (; vector + vectors <= product.count; vector += vectors)
    dot_tile<Stored, rows, vectors>(product, top, vector);
  if constexpr (vectors > 1) dot_with_vectors<Stored, rows, vectors - 1>(product, top, vector);
}

template <class Stored>
void matrix_times_vectors(const VectorProduct& product) {
  std::int64_t top = 0;
  if (product.count == 1) {
    // Each of the rows comes from its own part of the matrix, which is thus read in long runs.
    const std::int64_t spacing = product.extent.rows / rows_at_once;
    const bool is_far = product.extent.rows * product.extent.columns * sizeof(Stored) > 1 << 20;
    const auto dot = is_far ? dot_tile<Stored, rows_at_once, 1, gains_from_fetching>
                            : dot_tile<Stored, rows_at_once, 1>;
    for (std::int64_t row = 0; row < spacing; ++row) dot(product, row, 0, spacing);
    top = spacing * rows_at_once;
  }
  for (; top + tile_rows <= product.extent.rows; top += tile_rows)
    dot_with_vectors<Stored, tile_rows, tile_vectors>(product, top);
  for (; top < product.extent.rows; ++top) dot_with_vectors<Stored, 1, 1>(product, top);
}

/// A `single` vector's factors stay in registers.
template <class Stored, int rows, bool single>
HWY_NOINLINE void add_scaled_rows(const VectorProduct& product, std::int64_t top) {
  using T = Arithmetic<Stored>;
  const Tag<T> d;
  const Stored* const first = row_of<Stored>(product.matrix, top);
  const std::int64_t stride = product.matrix.row_stride;
  const std::int64_t count = single ? 1 : product.count;
  const Plane results = product.results;
  T factors[single ? 1 : most_vectors][rows];
  for (std::int64_t vector = 0; vector < count; ++vector) {
    std::copy_n(row_of<T>(product.vectors, vector) + top, rows, factors[vector]);
  }
  for_each_vector<T>(0, product.extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    Vector<T> values[rows];
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) values[row] = at.read(first + row * stride);
    for (std::int64_t vector = 0; vector < count; ++vector) {
      Vector<T> sum = hn::Zero(d);
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        sum = hn::MulAdd(values[row], hn::Set(d, factors[vector][row]), sum);
      }
      T* const result = row_of<T>(results, vector);
      at.write(sum + at.read(result), result);
    }
  });
}

/// Takes the rows from `top` on, as many at once as there can be.
template <class Stored, int rows>
HWY_INLINE void add_rows_from(const VectorProduct& product, std::int64_t top) {
  const auto add = product.count == 1 ? add_scaled_rows<Stored, rows, true>
                                      : add_scaled_rows<Stored, rows, false>;
  for (; top + rows <= product.extent.rows; top += rows) add(product, top);
  if constexpr (rows > 1) add_rows_from<Stored, rows / 2>(product, top);
}

template <class Stored>
void add_vectors_times_matrix(const VectorProduct& product) {
  add_rows_from<Stored, rows_at_once>(product, 0);
}

}  // namespace

VectorProductFunctions select_vector_products(DType matrix) {
  return visit_storage(matrix, []<class Stored>(Stored) {
    return VectorProductFunctions{matrix_times_vectors<Stored>, add_vectors_times_matrix<Stored>};
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_vector_products);

VectorProductFunctions vector_product_functions(DType matrix) {
  return HWY_DYNAMIC_DISPATCH(select_vector_products)(matrix);
}

}  // namespace benchc::cpu
#endif
