#include <algorithm>
#include <array>
#include <stdexcept>

#include "compiler/ir/shape.h"
#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/block_copy.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/bf16_row-inl.h"
#include "runtime/cpu/simd/row_copy-inl.h"
#include "runtime/cpu/simd/transpose-inl.h"
#include "runtime/cpu/simd/whole-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <class Bits>
constexpr int square_side = hn::MaxLanes(hn::CappedTag<Bits, 16>());

/// It reads `kept.columns` whole vectors, and writes `kept.rows`.
template <class Bits, int side = square_side<Bits>>
HWY_INLINE void transpose_square(Extent kept, const Bits* source, std::int64_t source_stride,
                                 Bits* destination, std::int64_t destination_stride) {
  const hn::CappedTag<Bits, side> d;
  hn::Vec<decltype(d)> rows[side];
#pragma GCC unroll 16
  for (int row = 0; row < side; ++row) {
    rows[row] = row < kept.columns ? hn::LoadU(d, source + row * source_stride) : hn::Zero(d);
  }
  transpose_vectors(d, rows);
#pragma GCC unroll 16
  for (int row = 0; row < side; ++row) {
    if (row < kept.rows) hn::StoreU(rows[row], d, destination + row * destination_stride);
  }
}

template <class Bits>
HWY_NOINLINE void copy_one_by_one(Extent extent, Plane destination, Plane source) {
  if (extent.rows > extent.columns) {
    extent = {extent.columns, extent.rows};
    destination = destination.transposed();
    source = source.transposed();
  }
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    const std::byte* from = source.from(row, 0, sizeof(Bits)).data;
    std::byte* to = destination.from(row, 0, sizeof(Bits)).data;
    for (std::int64_t column = 0; column < extent.columns; ++column) {
      std::memcpy(to + column * destination.column_stride * sizeof(Bits),
                  from + column * source.column_stride * sizeof(Bits), sizeof(Bits));
    }
  }
}

/// The last square in each direction overlaps the one before it. Runs that are a large power of two
/// apart push each other out of the cache, so the side that has such runs is followed along them.
template <class Bits, int side>
HWY_NOINLINE void copy_transposing(Extent extent, Plane destination, Plane source) {
  const auto copy_square = [&](std::int64_t row, std::int64_t column) BENCHC_SIMD_LAMBDA {
    const std::int64_t top = std::min(row, extent.rows - side);
    const std::int64_t left = std::min(column, extent.columns - side);
    transpose_square<Bits, side>(
        {side, side}, elements<Bits>(source.from(top, left, sizeof(Bits)).data),
        source.column_stride, elements<Bits>(destination.from(top, left, sizeof(Bits)).data),
        destination.row_stride);
  };
  const auto collides = [](std::int64_t stride) { return stride * sizeof(Bits) % 1024 == 0; };
  if (collides(destination.row_stride) && !collides(source.column_stride)) {
    for (std::int64_t row = 0; row < extent.rows; row += side) {
      for (std::int64_t column = 0; column < extent.columns; column += side)
        copy_square(row, column);
    }
    return;
  }
  for (std::int64_t column = 0; column < extent.columns; column += side) {
    for (std::int64_t row = 0; row < extent.rows; row += side) copy_square(row, column);
  }
}

constexpr int smallest_side = 4;

/// Takes a block that is too narrow for whole vectors, in the largest squares that fit it.
template <class Bits, int side>
HWY_INLINE void copy_in_small_squares(Extent extent, const Plane& destination,
                                      const Plane& source) {
  if constexpr (side >= smallest_side) {
    if (std::min(extent.rows, extent.columns) >= side)
      return copy_transposing<Bits, side>(extent, destination, source);
    copy_in_small_squares<Bits, side / 2>(extent, destination, source);
  }
}

/// Separates `extent.rows` interleaved rows, from 2 to 4. Returns how many columns it has done.
template <class Bits>
HWY_INLINE std::int64_t deinterleave(Extent extent, const Plane& destination, const Bits* source) {
  const Tag<Bits> d;
  std::int64_t column = 0;
  for (; column + lanes<Bits> <= extent.columns; column += lanes<Bits>) {
    Vector<Bits> rows[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    const Bits* const from = source + column * extent.rows;
    if (extent.rows == 2) hn::LoadInterleaved2(d, from, rows[0], rows[1]);
    if (extent.rows == 3) hn::LoadInterleaved3(d, from, rows[0], rows[1], rows[2]);
    if (extent.rows == 4) hn::LoadInterleaved4(d, from, rows[0], rows[1], rows[2], rows[3]);
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      if (row < extent.rows) hn::StoreU(rows[row], d, row_of<Bits>(destination, row) + column);
    }
  }
  return column;
}

/// Weaves `extent.columns` columns together, from 2 to 4. Returns how many rows it has done.
template <class Bits>
HWY_INLINE std::int64_t interleave(Extent extent, Bits* destination, const Plane& source) {
  const Tag<Bits> d;
  std::int64_t row = 0;
  for (; row + lanes<Bits> <= extent.rows; row += lanes<Bits>) {
    const auto column = [&](std::int64_t number) BENCHC_SIMD_LAMBDA {
      return hn::LoadU(d, row_of<Bits>(source.transposed(), number) + row);
    };
    Bits* const to = destination + row * extent.columns;
    if (extent.columns == 2) hn::StoreInterleaved2(column(0), column(1), d, to);
    if (extent.columns == 3) hn::StoreInterleaved3(column(0), column(1), column(2), d, to);
    if (extent.columns == 4)
      hn::StoreInterleaved4(column(0), column(1), column(2), column(3), d, to);
  }
  return row;
}

/// Fewer rows than a square has, from a source in which each column is a short run. A vector that
/// is loaded there reaches into the next runs, so the last columns go one by one.
template <class Bits>
HWY_NOINLINE void copy_from_short_runs(Extent extent, Plane destination, Plane source) {
  constexpr std::int64_t side = square_side<Bits>;
  std::int64_t done = 0;
  if (extent.rows <= 4 && source.column_stride == extent.rows) {
    done = deinterleave(extent, destination, elements<Bits>(source.data));
  } else if (const auto safe = extent.columns - divide_up(side - extent.rows, source.column_stride);
             safe >= side && extent.rows > 2) {
    for (; done < safe; done = std::min(done + side, safe)) {
      const std::int64_t left = std::min(done, safe - side);
      transpose_square(
          {extent.rows, side}, elements<Bits>(source.data) + left * source.column_stride,
          source.column_stride, elements<Bits>(destination.data) + left, destination.row_stride);
    }
  }
  copy_one_by_one<Bits>({extent.rows, extent.columns - done},
                        destination.from(0, done, sizeof(Bits)),
                        source.from(0, done, sizeof(Bits)));
}

/// Fewer columns than a square has, into a destination without gaps. A vector that is stored there
/// reaches into the next rows, which are written after it.
template <class Bits>
HWY_NOINLINE void copy_to_short_runs(Extent extent, Plane destination, Plane source) {
  constexpr std::int64_t side = square_side<Bits>;
  std::int64_t done = 0;
  if (extent.columns >= 2 && extent.columns <= 4) {
    done = interleave(extent, elements<Bits>(destination.data), source);
  } else if (const auto safe = extent.rows - divide_up(side - extent.columns, extent.columns);
             safe >= side && extent.columns > 2) {
    for (; done < safe; done = std::min(done + side, safe)) {
      const std::int64_t top = std::min(done, safe - side);
      transpose_square({side, extent.columns}, elements<Bits>(source.data) + top,
                       source.column_stride, row_of<Bits>(destination, top),
                       destination.row_stride);
    }
  }
  copy_one_by_one<Bits>({extent.rows - done, extent.columns},
                        destination.from(done, 0, sizeof(Bits)),
                        source.from(done, 0, sizeof(Bits)));
}

/// The source's column stride is 1 or 0.
template <class Bits>
HWY_NOINLINE void copy_along_rows(Extent extent, Plane destination, Plane source) {
  if (source.column_stride == 0) return fill_rows<Bits>(extent, destination, source);
  copy_rows<Bits>(extent, destination, [&](std::int64_t row) { return row_of<Bits>(source, row); });
}

/// Takes every other column, of at least two. Nothing may follow the last, so the last vector
/// starts in the gap before its first.
template <class Bits>
HWY_NOINLINE void copy_alternate(Extent extent, Plane destination, Plane source) {
  with_widest_vector<Bits>(extent.columns - 1, [&](auto d) BENCHC_SIMD_LAMBDA {
    constexpr std::int64_t width = hn::MaxLanes(decltype(d)());
    const std::int64_t last = extent.columns - width;
    for (std::int64_t row = 0; row < extent.rows; ++row) {
      const Bits* const from = row_of<Bits>(source, row);
      Bits* const to = row_of<Bits>(destination, row);
      hn::Vec<decltype(d)> even;
      hn::Vec<decltype(d)> odd;
      for (std::int64_t column = 0; column < last; column += width) {
        hn::LoadInterleaved2(d, from + 2 * column, even, odd);
        hn::StoreU(even, d, to + column);
      }
      hn::LoadInterleaved2(d, from + 2 * last - 1, even, odd);
      hn::StoreU(odd, d, to + last);
    }
  });
}

/// Rows that follow each other without gaps on both sides count as one, as do those of one value.
HWY_INLINE Extent joined_rows(Extent extent, const Plane& destination, const Plane& source) {
  const auto is_dense = [&](const Plane& plane) {
    return plane.column_stride <= 1 && plane.row_stride == extent.columns * plane.column_stride;
  };
  return is_dense(destination) && is_dense(source) ? Extent{1, extent.rows * extent.columns}
                                                   : extent;
}

template <class Bits>
HWY_NOINLINE void copy_bits(Extent extent, const Plane& destination, const Plane& source) {
  Plane to = destination;
  Plane from = source;
  if (to.column_stride != 1 && to.row_stride == 1 && extent.rows > 1) {
    extent = {extent.columns, extent.rows};
    to = to.transposed();
    from = from.transposed();
  }
  constexpr std::int64_t side = square_side<Bits>;
  const bool transposes = to.column_stride == 1 && from.row_stride == 1;
  if (to.column_stride == 1 && from.column_stride <= 1) {
    copy_along_rows<Bits>(joined_rows(extent, to, from), to, from);
  } else if (transposes && std::min(extent.rows, extent.columns) >= side) {
    copy_transposing<Bits, side>(extent, to, from);
  } else if (transposes && extent.columns >= side) {
    copy_from_short_runs<Bits>(extent, to, from);
  } else if (transposes && extent.rows >= side && to.row_stride == extent.columns) {
    copy_to_short_runs<Bits>(extent, to, from);
  } else if (transposes && std::min(extent.rows, extent.columns) >= smallest_side &&
             side > smallest_side) {
    copy_in_small_squares<Bits, side / 2>(extent, to, from);
  } else if (to.column_stride == 1 && from.column_stride == 2 && extent.columns > 1) {
    copy_alternate<Bits>(extent, to, from);
  } else {
    copy_one_by_one<Bits>(extent, to, from);
  }
}

template <class Stored>
constexpr bool is_whole_or_quantized = std::is_integral_v<Stored> || is_quantized_byte<Stored>;

template <class From, class To>
HWY_NOINLINE void convert_rows(Extent extent, Plane destination, Plane source) {
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    const From* from = elements<From>(source.data) + row * source.row_stride;
    To* to = elements<To>(destination.data) + row * destination.row_stride;
    if constexpr (is_whole_or_quantized<From> || is_whole_or_quantized<To>) {
      convert_whole_row(from, extent.columns, to);
    } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, BF16>) {
      write_bf16_row(to, extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA { return at.read(from); });
    } else {
      using T = std::common_type_t<Arithmetic<From>, Arithmetic<To>>;
      const auto convert = [&](auto at) BENCHC_SIMD_LAMBDA { at.write(at.read(from), to); };
      std::int64_t done = 0;
      for (; is_avx && done + 4 * lanes<T> <= extent.columns; done += 4 * lanes<T>) {
#pragma GCC unroll 4
        for (int part = 0; part < 4; ++part)
          convert(Lanes<T, true>{done + part * lanes<T>, lanes<T>});
      }
      for_each_vector<T>(done, extent.columns, convert);
    }
  }
}

template <class Stored>
using BitsOf = hwy::UnsignedFromSize<sizeof(Stored)>;

/// Strided columns pass through buffers, so that only contiguous ones are ever converted.
template <class From, class To>
void convert_block(Extent extent, const Plane& destination, const Plane& source) {
  if (extent.columns == 1 && source.row_stride == 1 && destination.row_stride == 1) {
    convert_rows<From, To>({1, extent.rows}, destination, source);
    return;
  }
  if ((source.column_stride == 1 && destination.column_stride == 1) ||
      extent.rows * extent.columns == 1) {
    convert_rows<From, To>(joined_rows(extent, destination, source), destination, source);
    return;
  }
  if (source.column_stride == 0 && (source.row_stride == 0 || extent.rows == 1)) {
    To value;
    const Plane repeated{reinterpret_cast<std::byte*>(&value), 0, 0};
    convert_rows<From, To>({1, 1}, repeated, source);
    copy_bits<BitsOf<To>>(extent, destination, repeated);
    return;
  }
  constexpr std::int64_t capacity = 2048;
  const std::int64_t rows = std::clamp<std::int64_t>(extent.rows, 1, 32);
  const Extent most{rows, capacity / rows / 64 * 64};
  alignas(64) std::array<std::byte, capacity * sizeof(From)> gathered;
  alignas(64) std::array<std::byte, capacity * sizeof(To)> converted;
  for (std::int64_t column = 0; column < extent.columns; column += most.columns) {
    for (std::int64_t row = 0; row < extent.rows; row += most.rows) {
      const Extent part{std::min(most.rows, extent.rows - row),
                        std::min(most.columns, extent.columns - column)};
      const Plane dense{gathered.data(), most.columns};
      const Plane to = destination.from(row, column, sizeof(To));
      const Plane result = to.column_stride == 1 ? to : Plane{converted.data(), most.columns};
      copy_bits<BitsOf<From>>(part, dense, source.from(row, column, sizeof(From)));
      convert_rows<From, To>(part, result, dense);
      if (to.column_stride != 1) copy_bits<BitsOf<To>>(part, to, result);
    }
  }
}

template <class Bits>
void stream_block(Extent extent, const Plane& destination, const Plane& source) {
  const Tag<Bits> d;
  constexpr std::int64_t line = 64 / sizeof(Bits);
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    const Bits* from = elements<Bits>(source.data) + row * source.row_stride;
    Bits* to = elements<Bits>(destination.data) + row * destination.row_stride;
    const auto misalignment = reinterpret_cast<std::uintptr_t>(to) / sizeof(Bits) % line;
    std::int64_t at = std::min<std::int64_t>((line - misalignment) % line, extent.columns);
    const auto copy_plainly = [&](std::int64_t begin, std::int64_t end) {
      if (begin < end) std::memcpy(to + begin, from + begin, (end - begin) * sizeof(Bits));
    };
    copy_plainly(0, at);
    const std::int64_t end = at + (extent.columns - at) / line * line;
    for (; at < end; at += lanes<Bits>) hn::Stream(hn::LoadU(d, from + at), d, to + at);
    copy_plainly(at, extent.columns);
  }
}

template <class Visitor>
BlockCopy visit_any_storage(DType dtype, const Visitor& visitor) {
  if (dtype == DType::boolean) return visitor(std::uint8_t{});
  if (dtype == DType::i32) return visitor(std::int32_t{});
  if (dtype == DType::i64) return visitor(std::int64_t{});
  return is_quantized(dtype) ? visit_quantized(dtype, visitor) : visit_storage(dtype, visitor);
}

}  // namespace

BlockCopy select_block_copy(DType source, DType destination) {
  return visit_any_storage(source, [&]<class From>(From) {
    return visit_any_storage(destination, []<class To>(To) -> BlockCopy {
      if constexpr (std::is_same_v<From, To>) {
        return copy_bits<BitsOf<To>>;
      } else if constexpr (std::is_floating_point_v<From> || std::is_floating_point_v<To> ||
                           !(is_whole_or_quantized<From> || is_whole_or_quantized<To>)) {
        return convert_block<From, To>;
      } else {
        throw std::logic_error("this dtype is converted only to and from f32 and f64");
      }
    });
  });
}

BlockCopy select_streaming_copy(DType dtype) {
  return visit_any_storage(
      dtype, []<class Stored>(Stored) -> BlockCopy { return stream_block<BitsOf<Stored>>; });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_block_copy);
HWY_EXPORT(select_streaming_copy);

BlockCopy block_copy(DType source, DType destination) {
  return HWY_DYNAMIC_DISPATCH(select_block_copy)(source, destination);
}

BlockCopy streaming_copy(DType dtype) { return HWY_DYNAMIC_DISPATCH(select_streaming_copy)(dtype); }

void finish_streaming() { hwy::FlushStream(); }

}  // namespace benchc::cpu
#endif
