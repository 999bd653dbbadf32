#include "runtime/cpu/simd/product.h"

#include "compiler/ir/shape.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/product.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

/// The sums of a tile fill three quarters of the registers.
constexpr int panel_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
constexpr int tile_height = 6;

/// Adds what `product` asks for to the sums in one column of vectors, and stores them.
template <class T, int rows, class At>
HWY_INLINE void finish_sums(const Product& product, std::int64_t top, At at,
                            Vector<T> (&sums)[rows]) {
  if (product.addend.data != nullptr) {
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) sums[row] += at.read(row_of<T>(product.addend, top + row));
  }
  if (product.bias != nullptr) {
    const Vector<T> bias = at.read(elements<T>(product.bias));
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) sums[row] += bias;
  }
  if (product.relu_ceiling) {
    const auto ceiling = splat<Vector<T>>(*product.relu_ceiling);
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) sums[row] = at_most(relu(sums[row]), ceiling);
  }
  const Plane output = product.output;
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) at.write(sums[row], row_of<T>(output, top + row));
}

/// Each step of the inner loop fetches the line at `ahead`, and moves on by `ahead_step` bytes.
template <class T, int rows, int vectors>
HWY_NOINLINE void multiply_tile(const Product& product, std::int64_t top, const std::byte* ahead,
                                std::int64_t ahead_step) {
  const Tag<T> d;
  Vector<T> sums[vectors][rows];
  const T* left[rows];
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    left[row] = elements<T>(product.left) + product.row_offsets[top + row];
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) {
      sums[vector][row] = hn::Zero(d);
      __builtin_prefetch(row_of<T>(product.output, top + row) + vector * lanes<T>, 1, 2);
    }
  }

  // The steps take turns at fetching the rows of the next tile.
  constexpr int turns = 8;
  const T* next_left[turns];
  const std::int64_t last_row = product.extent.rows + product.following_rows - 1;
#pragma GCC unroll 8
  for (int turn = 0; turn < turns; ++turn) {
    const std::int64_t row = std::min(top + rows + turn % tile_height, last_row);
    next_left[turn] = elements<T>(product.left) + product.row_offsets[row];
  }

  const T* right = elements<T>(product.right.data);
  const std::int64_t right_stride = product.right.row_stride;
  for (const std::int64_t run : product.run_offsets) {
    const std::int64_t end = run + product.run_length;
    std::int64_t at = run;
    do {
      Vector<T> factors[vectors];
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors; ++vector) {
        factors[vector] = hn::LoadU(d, right + vector * lanes<T>);
      }
      __builtin_prefetch(ahead, 0, 2);
      __builtin_prefetch(next_left[at & (turns - 1)] + at, 0, 2);
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        const Vector<T> value = hn::Set(d, left[row][at]);
#pragma GCC unroll 4
        for (int vector = 0; vector < vectors; ++vector) {
          sums[vector][row] = hn::MulAdd(value, factors[vector], sums[vector][row]);
        }
      }
      right += right_stride;
      ahead += ahead_step;
    } while (++at < end);
  }

#pragma GCC unroll 4
  for (int vector = 0; vector < vectors; ++vector) {
    const std::int64_t column = vector * lanes<T>;
    const std::int64_t left_over = product.extent.columns - column;
    if (vector + 1 < vectors || left_over == lanes<T>) {
      finish_sums<T>(product, top, Lanes<T, true>{column, lanes<T>}, sums[vector]);
    } else {
      finish_sums<T>(product, top, Lanes<T, false>{column, left_over}, sums[vector]);
    }
  }
}

template <class T, int vectors>
void multiply_panel(const Product& product) {
  if constexpr (vectors > 1) {
    if (product.extent.columns <= (vectors - 1) * lanes<T>) {
      multiply_panel<T, vectors - 1>(product);
      return;
    }
  }
  const std::int64_t rows = product.extent.rows;
  const std::int64_t depth = std::ssize(product.run_offsets) * product.run_length;
  const std::int64_t steps = divide_up(rows, tile_height) * depth;
  const std::int64_t step = std::min<std::int64_t>(std::ssize(product.upcoming) / steps, 64);
  const std::byte* ahead = step > 0 ? product.upcoming.data() : product.right.data;

  for (std::int64_t top = 0; top < rows; ahead += step * depth) {
    // Tiles of one or two rows wait on their own sums, so the last two tiles share their rows.
    const std::int64_t remaining = rows - top;
    if (remaining >= tile_height && remaining != 7 && remaining != 8) {
      multiply_tile<T, tile_height, vectors>(product, top, ahead, step);
      top += tile_height;
    } else if (remaining >= 4 && remaining != 5) {
      multiply_tile<T, 4, vectors>(product, top, ahead, step);
      top += 4;
    } else if (remaining >= 3) {
      multiply_tile<T, 3, vectors>(product, top, ahead, step);
      top += 3;
    } else if (remaining == 2) {
      multiply_tile<T, 2, vectors>(product, top, ahead, step);
      top += 2;
    } else {
      multiply_tile<T, 1, vectors>(product, top, ahead, step);
      top += 1;
    }
  }
}

template <class T, int rows>
HWY_NOINLINE void multiply_rows_across(const Product& given, std::int64_t top,
                                       std::int64_t panel_bytes) {
  // No store can change a copy, so its fields are read once.
  const Product product = given;
  const Tag<T> d;
  const T* left[rows];
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row)
    left[row] = elements<T>(product.left) + product.row_offsets[top + row] + product.run_offsets[0];
  const std::byte* panel = product.right.data;
  for (std::int64_t column = 0; column < product.extent.columns;
       column += panel_vectors * lanes<T>, panel += panel_bytes) {
    Vector<T> sums[panel_vectors][rows];
#pragma GCC unroll 4
    for (auto& of_vector : sums) {
#pragma GCC unroll 8
      for (Vector<T>& sum : of_vector) sum = hn::Zero(d);
    }
    const T* right = reinterpret_cast<const T*>(panel);
    std::int64_t at = 0;
    do {
      Vector<T> factors[panel_vectors];
#pragma GCC unroll 4
      for (int vector = 0; vector < panel_vectors; ++vector)
        factors[vector] = hn::LoadU(d, right + vector * lanes<T>);
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        const Vector<T> value = hn::Set(d, left[row][at]);
#pragma GCC unroll 4
        for (int vector = 0; vector < panel_vectors; ++vector)
          sums[vector][row] = hn::MulAdd(value, factors[vector], sums[vector][row]);
      }
      right += product.right.row_stride;
    } while (++at < product.run_length);
#pragma GCC unroll 4
    for (int vector = 0; vector < panel_vectors; ++vector)
      finish_sums<T>(product, top, Lanes<T, true>{column + vector * lanes<T>, lanes<T>},
                     sums[vector]);
  }
}

template <class T>
void multiply_across(const Product& product, std::int64_t panel_bytes) {
  const std::int64_t rows = product.extent.rows;
  std::int64_t top = 0;
  for (; top + tile_height <= rows && rows - top != 8; top += tile_height)
    multiply_rows_across<T, tile_height>(product, top, panel_bytes);
  for (; top + 4 <= rows; top += 4) multiply_rows_across<T, 4>(product, top, panel_bytes);
  for (; top < rows; ++top) multiply_rows_across<T, 1>(product, top, panel_bytes);
}

template <class T, int rows>
HWY_NOINLINE void depthwise_rows(const Product& product, std::int64_t top) {
  const T* left[rows];
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    left[row] = elements<T>(product.left) + product.row_offsets[top + row];
  }
  for_each_vector<T>(0, product.extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    Vector<T> sums[rows];
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) sums[row] = hn::Zero(Tag<T>());
    const T* right = elements<T>(product.right.data);
    for (const std::int64_t run : product.run_offsets) {
      const Vector<T> factor = at.read(right);
      right += product.right.row_stride;
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        sums[row] = hn::MulAdd(at.read(left[row] + run), factor, sums[row]);
      }
    }
    finish_sums<T>(product, top, at, sums);
  });
}

template <class T>
void multiply_depthwise(const Product& product) {
  std::int64_t top = 0;
  for (; top + tile_height <= product.extent.rows; top += tile_height) {
    depthwise_rows<T, tile_height>(product, top);
  }
  for (; top < product.extent.rows; ++top) depthwise_rows<T, 1>(product, top);
}

/// Elements in the 16 bytes within which a vector's lanes can be shuffled cheaply.
template <class T>
constexpr int block_lanes = 16 / sizeof(T);

template <class T>
bool takes_groups_of(std::int64_t columns) {
  const bool fills_vectors = columns % lanes<T> == 0 && panel_vectors * lanes<T> % columns == 0;
  return lanes<T> > 1 && (columns == block_lanes<T> || fills_vectors);
}

/// Multiplies `lane` of each of the blocks at `from`, and then the later lanes.
template <class T, int lane, int rows>
HWY_INLINE void add_block_products(const T* const (&left)[rows], std::int64_t from, const T* right,
                                   std::int64_t right_stride, Vector<T> (&sums)[rows]) {
  if constexpr (lane < block_lanes<T> && lanes < T >> 1) {
    const Vector<T> factor = hn::LoadU(Tag<T>(), right + lane * right_stride);
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row)
      sums[row] =
          hn::MulAdd(hn::Broadcast<lane>(hn::LoadU(Tag<T>(), left[row] + from)), factor, sums[row]);
    add_block_products<T, lane + 1>(left, from, right, right_stride, sums);
  }
}

template <class T, int rows, int vectors>
HWY_NOINLINE void grouped_rows(const Product& product, std::int64_t top, std::int64_t column) {
  const Tag<T> d;
  const std::int64_t width = product.run_length;
  Vector<T> sums[vectors][rows];
  const T* left[rows];
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    left[row] = elements<T>(product.left) + product.row_offsets[top + row] + column / width * width;
#pragma GCC unroll 2
    for (int vector = 0; vector < vectors; ++vector) sums[vector][row] = hn::Zero(d);
  }
  const T* right = elements<T>(product.right.data) + column;
  const std::int64_t stride = product.right.row_stride;
  for (const std::int64_t run : product.run_offsets) {
    if (width == block_lanes<T>) {
#pragma GCC unroll 2
      for (int vector = 0; vector < vectors; ++vector)
        add_block_products<T, 0>(left, run + vector * lanes<T>, right + vector * lanes<T>, stride,
                                 sums[vector]);
    } else if (width == lanes<T>) {
#pragma GCC unroll 8
      for (int term = 0; term < lanes<T>; ++term) {
#pragma GCC unroll 2
        for (int vector = 0; vector < vectors; ++vector) {
          const Vector<T> factor = hn::LoadU(d, right + term * stride + vector * lanes<T>);
#pragma GCC unroll 8
          for (int row = 0; row < rows; ++row)
            sums[vector][row] = hn::MulAdd(hn::Set(d, left[row][run + vector * lanes<T> + term]),
                                           factor, sums[vector][row]);
        }
      }
    } else {
#pragma GCC unroll 4
      for (std::int64_t term = 0; term < width; ++term) {
#pragma GCC unroll 8
        for (int row = 0; row < rows; ++row) {
          const Vector<T> value = hn::Set(d, left[row][run + term]);
#pragma GCC unroll 2
          for (int vector = 0; vector < vectors; ++vector)
            sums[vector][row] = hn::MulAdd(
                value, hn::LoadU(d, right + term * stride + vector * lanes<T>), sums[vector][row]);
        }
      }
    }
    right += width * stride;
  }
#pragma GCC unroll 2
  for (int vector = 0; vector < vectors; ++vector)
    finish_sums<T>(product, top, Lanes<T, true>{column + vector * lanes<T>, lanes<T>},
                   sums[vector]);
}

template <class T, int vectors>
void grouped_columns(const Product& product, std::int64_t column) {
  std::int64_t top = 0;
  for (; top + tile_height <= product.extent.rows; top += tile_height)
    grouped_rows<T, tile_height, vectors>(product, top, column);
  for (; top + 2 <= product.extent.rows; top += 2)
    grouped_rows<T, 2, vectors>(product, top, column);
  if (top < product.extent.rows) grouped_rows<T, 1, vectors>(product, top, column);
}

template <class T>
void multiply_groups(const Product& product) {
  std::int64_t column = 0;
  for (; column + 2 * lanes<T> <= product.extent.columns; column += 2 * lanes<T>)
    grouped_columns<T, 2>(product, column);
  if (column < product.extent.columns) grouped_columns<T, 1>(product, column);
}

}  // namespace

ProductFunctions select_product_functions(DType arithmetic) {
  return visit_arithmetic(arithmetic, []<class T>(T) {
    return ProductFunctions{lanes<T>,           panel_vectors * lanes<T>,
                            tile_height,        multiply_panel<T, panel_vectors>,
                            multiply_across<T>, multiply_depthwise<T>,
                            multiply_groups<T>, takes_groups_of<T>};
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_product_functions);

ProductFunctions product_functions(DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_product_functions)(arithmetic);
}

}  // namespace benchc::cpu
#endif
