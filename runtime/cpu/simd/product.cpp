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

constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

/// The sums of a tile fill three quarters of the registers. With 16 registers, four rows of three
/// vectors need fewer loads than six rows of two, and their rows compete less for cache sets.
constexpr int panel_vectors = has_32_registers ? 4 : 3;
constexpr int narrow_panel_vectors = has_32_registers ? 4 : 2;
constexpr int tallest_tile = 6;
constexpr int tile_height(int vectors) {
  return has_32_registers || vectors < 3 ? tallest_tile : 4;
}
/// The inner loop takes this many terms at once. A core that another thread shares can decode
/// little more than the loads and the multiplications themselves.
constexpr int terms_at_once = 4;

/// Adds what `product` asks for to the sums, and stores them. The last vector of each row has the
/// lanes of `last`, and those before it are whole.
template <class T, int rows, int vectors, class At>
HWY_INLINE void finish_sums(const Product& product, std::int64_t top, At last,
                            Vector<T> (&sums)[vectors][rows]) {
  const auto for_each_sum = [&](const auto& body) BENCHC_SIMD_LAMBDA {
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors - 1; ++vector) {
        body(row, Lanes<T, true>{last.at - (vectors - 1 - vector) * lanes<T>, lanes<T>},
             sums[vector][row]);
      }
      body(row, last, sums[vectors - 1][row]);
    }
  };
  if (const Plane addend = product.addend; addend.data != nullptr) {
    for_each_sum([&](int row, auto at, Vector<T>& sum)
                     BENCHC_SIMD_LAMBDA { sum += at.read(row_of<T>(addend, top + row)); });
  }
  if (const T* const bias = elements<T>(product.bias)) {
    for_each_sum([&](int, auto at, Vector<T>& sum) BENCHC_SIMD_LAMBDA { sum += at.read(bias); });
  }
  if (product.relu_ceiling) {
    const auto ceiling = splat<Vector<T>>(*product.relu_ceiling);
    for_each_sum([&](int, auto, Vector<T>& sum)
                     BENCHC_SIMD_LAMBDA { sum = at_most(relu(sum), ceiling); });
  }
  const Plane output = product.output;
  for_each_sum([&](int row, auto at, Vector<T>& sum)
                   BENCHC_SIMD_LAMBDA { at.write(sum, row_of<T>(output, top + row)); });
}

/// `sum += x * y`. With every register of AVX2 in use, GCC would move the sums from one to another,
/// and load the factors again.
template <class V>
HWY_INLINE void add_in_place(V& sum, V x, V y) {
#if HWY_TARGET == HWY_AVX2
  // An element of an array as the operand would keep the whole array in memory.
  auto raw = sum.raw;
  if constexpr (is_single<V>) {
    asm volatile("vfmadd231ps %2, %1, %0" : "+x"(raw) : "x"(x.raw), "x"(y.raw));
  } else {
    asm volatile("vfmadd231pd %2, %1, %0" : "+x"(raw) : "x"(x.raw), "x"(y.raw));
  }
  sum.raw = raw;
#else
  sum = hn::MulAdd(x, y, sum);
#endif
}

// The sums of a tile are a plain array, because GCC does not keep so large a struct in registers.

template <class T, int rows, int vectors>
HWY_INLINE void start_tile(const Product& product, std::int64_t top, const T* (&left)[rows],
                           Vector<T> (&sums)[vectors][rows]) {
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    left[row] = elements<T>(product.left) + product.row_offsets[top + row];
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector) sums[vector][row] = hn::Zero(Tag<T>());
  }
}

template <class T, int rows, int vectors>
HWY_INLINE void add_term(const T* const (&left)[rows], std::int64_t at, const T* right,
                         Vector<T> (&sums)[vectors][rows]) {
  const Tag<T> d;
  Vector<T> factors[vectors];
#pragma GCC unroll 4
  for (int vector = 0; vector < vectors; ++vector)
    factors[vector] = hn::LoadU(d, right + vector * lanes<T>);
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    const Vector<T> value = hn::Set(d, left[row][at]);
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector)
      add_in_place(sums[vector][row], value, factors[vector]);
  }
}

/// Adds the run that starts at `at`, and returns the row of the right matrix that follows it. It
/// calls `meanwhile(at)` once for every `terms_at_once`.
template <class T, int rows, int vectors, class Meanwhile>
HWY_INLINE const T* add_run(const Product& product, const T* const (&left)[rows], std::int64_t at,
                            const T* right, Vector<T> (&sums)[vectors][rows],
                            const Meanwhile& meanwhile) {
  const std::int64_t end = at + product.run_length;
  const std::int64_t stride = product.right.row_stride;
  for (const std::int64_t last = end - terms_at_once; at <= last; at += terms_at_once) {
    meanwhile(at);
#pragma GCC unroll 4
    for (int term = 0; term < terms_at_once; ++term, right += stride)
      add_term(left, at + term, right, sums);
  }
  for (; at < end; ++at, right += stride) add_term(left, at, right, sums);
  return right;
}

/// Memory that a tile fetches as it goes: a line at `next`, which then moves on by `step` bytes.
struct Ahead {
  const std::byte* next;
  std::int64_t step;
};
/// So many are fetched for every `terms_at_once`. Four tiles can thus fetch a whole panel.
constexpr int lines_at_once = static_cast<int>((panel_vectors * lanes<std::uint8_t> + 63) / 64);

/// Adds all runs, and meanwhile fetches the tile's output, the next tile's rows and what is
/// `ahead`.
template <class T, int rows, int vectors>
HWY_INLINE void add_runs_and_fetch(const Product& product, std::int64_t top, Ahead ahead,
                                   const T* const (&left)[rows], Vector<T> (&sums)[vectors][rows]) {
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    const T* const output = row_of<T>(product.output, top + row);
#pragma GCC unroll 4
    for (int vector = 0; vector < vectors; ++vector)
      __builtin_prefetch(output + vector * lanes<T>, 1, 2);
  }

  // The terms take turns at fetching the rows of the next tile.
  constexpr int rows_at_once = rows > 4 ? 2 : 1;
  constexpr int turns = 4;
  const T* next_left[turns][rows_at_once];
  const std::int64_t next_top = product.following_rows ? top + rows : top;
  const std::int64_t last_row = product.extent.rows + product.following_rows.value_or(0) - 1;
#pragma GCC unroll 8
  for (int slot = 0; slot < turns * rows_at_once; ++slot) {
    const std::int64_t row = std::min(next_top + slot % rows, last_row);
    next_left[slot % turns][slot / turns] = elements<T>(product.left) + product.row_offsets[row];
  }

  const T* right = elements<T>(product.right.data);
  for (const std::int64_t run : product.run_offsets) {
    right = add_run(product, left, run, right, sums, [&](std::int64_t at) BENCHC_SIMD_LAMBDA {
#pragma GCC unroll 4
      for (int line = 0; line < lines_at_once; ++line, ahead.next += ahead.step)
        __builtin_prefetch(ahead.next, 0, 2);
#pragma GCC unroll 2
      for (const T* const row : next_left[static_cast<std::size_t>(at) / terms_at_once % turns])
        __builtin_prefetch(row + at, 0, 2);
    });
  }
}

template <class T, int rows, int vectors>
HWY_NOINLINE void multiply_tile(const Product& product, std::int64_t top, Ahead ahead) {
  const T* left[rows];
  Vector<T> sums[vectors][rows];
  start_tile(product, top, left, sums);
  if (product.is_shallow()) {
    add_run(product, left, product.run_offsets[0], elements<T>(product.right.data), sums,
            [](std::int64_t) {});
  } else {
    add_runs_and_fetch(product, top, ahead, left, sums);
  }
  constexpr std::int64_t column = (vectors - 1) * lanes<T>;
  if (const std::int64_t left_over = product.extent.columns - column; left_over == lanes<T>) {
    finish_sums<T>(product, top, Lanes<T, true>{column, lanes<T>}, sums);
  } else {
    finish_sums<T>(product, top, Lanes<T, false>{column, left_over}, sums);
  }
}

/// Calls `body(height, top)` for each tile, with its height as a constant. Low tiles wait on their
/// own sums, so the rows are shared evenly among as few tiles as there can be.
template <int height, class Body>
HWY_INLINE void for_each_tile(std::int64_t top, std::int64_t rows, std::int64_t tiles,
                              const Body& body) {
  for (; rows - top > tiles * (height - 1); top += height, --tiles)
    body(std::integral_constant<int, height>(), top);
  if constexpr (height > 1) {
    if (top < rows) for_each_tile<height - 1>(top, rows, tiles, body);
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
  const std::int64_t tiles = divide_up(product.extent.rows, tile_height(vectors));
  const std::int64_t fetches =
      std::ssize(product.run_offsets) * (product.run_length / terms_at_once) * lines_at_once;
  const std::int64_t step = std::min<std::int64_t>(
      std::ssize(product.upcoming) / std::max<std::int64_t>(tiles * fetches, 1), 64);
  Ahead ahead{step > 0 ? product.upcoming.data() : product.right.data, step};
  for_each_tile<tile_height(vectors)>(0, product.extent.rows, tiles,
                                      [&](auto height, std::int64_t top) BENCHC_SIMD_LAMBDA {
                                        multiply_tile<T, height, vectors>(product, top, ahead);
                                        ahead.next += step * fetches;
                                      });
}

template <class T, int rows>
HWY_NOINLINE void multiply_rows_across(const Product& given, std::int64_t top,
                                       std::int64_t panel_bytes) {
  // No store can change a copy, so its fields are read once.
  const Product product = given;
  const std::byte* panel = product.right.data;
  for (std::int64_t column = 0; column < product.extent.columns;
       column += panel_vectors * lanes<T>, panel += panel_bytes) {
    const T* left[rows];
    Vector<T> sums[panel_vectors][rows];
    start_tile(product, top, left, sums);
    if (product.run_length >= 8) {
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        const T* const later =
            row_of<T>(product.output, top + row) + column + 2 * panel_vectors * lanes<T>;
#pragma GCC unroll 4
        for (int line = 0; line < lines_at_once; ++line)
          __builtin_prefetch(later + line * 64 / sizeof(T), 1, 2);
      }
    }
    add_run(product, left, product.run_offsets[0], reinterpret_cast<const T*>(panel), sums,
            [](std::int64_t) {});
    finish_sums<T>(product, top, Lanes<T, true>{column + (panel_vectors - 1) * lanes<T>, lanes<T>},
                   sums);
  }
}

template <class T>
void multiply_across(const Product& product, std::int64_t panel_bytes) {
  constexpr int tallest = tile_height(panel_vectors);
  for_each_tile<tallest>(0, product.extent.rows, divide_up(product.extent.rows, tallest),
                         [&](auto height, std::int64_t top) BENCHC_SIMD_LAMBDA {
                           multiply_rows_across<T, height>(product, top, panel_bytes);
                         });
}

template <class T, int rows>
HWY_NOINLINE void depthwise_rows(const Product& product, std::int64_t top) {
  const T* left[rows];
#pragma GCC unroll 8
  for (int row = 0; row < rows; ++row) {
    left[row] = elements<T>(product.left) + product.row_offsets[top + row];
  }
  for_each_vector<T>(0, product.extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    Vector<T> sums[1][rows];
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) sums[0][row] = hn::Zero(Tag<T>());
    const T* right = elements<T>(product.right.data);
    for (const std::int64_t run : product.run_offsets) {
      const Vector<T> factor = at.read(right);
      right += product.right.row_stride;
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
        sums[0][row] = hn::MulAdd(at.read(left[row] + run), factor, sums[0][row]);
      }
    }
    finish_sums<T>(product, top, at, sums);
  });
}

template <class T>
void multiply_depthwise(const Product& product) {
  std::int64_t top = 0;
  for (; top + tallest_tile <= product.extent.rows; top += tallest_tile) {
    depthwise_rows<T, tallest_tile>(product, top);
  }
  for (; top < product.extent.rows; ++top) depthwise_rows<T, 1>(product, top);
}

/// Elements in the 16 bytes within which a vector's lanes can be shuffled cheaply.
template <class T>
constexpr int block_lanes = 16 / sizeof(T);

template <class T>
bool takes_groups_of(std::int64_t columns) {
  const bool fills_vectors =
      columns % lanes<T> == 0 && narrow_panel_vectors * lanes<T> % columns == 0;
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
  finish_sums<T>(product, top, Lanes<T, true>{column + (vectors - 1) * lanes<T>, lanes<T>}, sums);
}

template <class T, int vectors>
void grouped_columns(const Product& product, std::int64_t column) {
  std::int64_t top = 0;
  for (; top + tallest_tile <= product.extent.rows; top += tallest_tile)
    grouped_rows<T, tallest_tile, vectors>(product, top, column);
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
    return ProductFunctions{lanes<T>,
                            panel_vectors * lanes<T>,
                            narrow_panel_vectors * lanes<T>,
                            tile_height(panel_vectors),
                            multiply_panel<T, panel_vectors>,
                            multiply_across<T>,
                            multiply_depthwise<T>,
                            multiply_groups<T>,
                            takes_groups_of<T>};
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
