#pragma once

// SIMD functions over small two-dimensional blocks, which larger kernels are put together from.
// Each is looked up once, in set-up, for the best instructions that the CPU has.

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "compiler/ir/dtype.h"
#include "compiler/ir/elementwise_function.h"

namespace benchc::cpu {

struct Extent {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
};

/// Where a block's elements lie. Strides are in elements, and 0 repeats one.
struct Plane {
  std::byte* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;

  /// The part that starts at `row` and `column`.
  [[nodiscard]] Plane from(std::int64_t row, std::int64_t column,
                           std::int64_t element_bytes) const {
    return {data + (row * row_stride + column * column_stride) * element_bytes, row_stride,
            column_stride};
  }
  [[nodiscard]] Plane transposed() const { return {data, column_stride, row_stride}; }
};

/// Asks for contiguous columns to be brought into the cache.
inline void prefetch_block(Extent extent, const Plane& block, std::int64_t element_bytes) {
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    const std::byte* const first = block.from(row, 0, element_bytes).data;
    for (std::int64_t at = 0; at < extent.columns * element_bytes; at += 64) {
      __builtin_prefetch(first + at, 0, 2);
      // GCC deletes a loop that does nothing but prefetch.
      asm volatile("");
    }
  }
}

/// What a block function can compute besides the elementwise functions. The operands are named in
/// their order: x, y, z, w, b.
enum class Compound : std::uint8_t {
  select,              ///< x > 0 ? y : z
  mul_add,             ///< x * y + z
  mul_sub,             ///< x * y - z
  sub_mul,             ///< z - x * y
  add_relu,            ///< relu(x + y)
  mul_add_relu,        ///< relu(x * y + z)
  mul_mul,             ///< x * y * z
  mul_mul_add,         ///< x * y * z + w
  div_add,             ///< x / y + z
  div_add_rsqrt,       ///< rsqrt(x / y + z)
  mul_max,             ///< maximum(x * y, z)
  max_min,             ///< minimum(maximum(x, y), z)
  relu_min,            ///< minimum(relu(x), y)
  ramp,                ///< minimum(relu(x + y), z)
  ramp_mul,            ///< minimum(relu(x + y), z) * w
  ramp_mul_mul,        ///< minimum(relu(x + y), z) * w * b
  matches,             ///< x == y, or x is NaN
  matches_mul,         ///< the same, times z
  centre_sub,          ///< x - y - z
  centre_exp,          ///< exp(x - y)
  centre_square,       ///< (x - y) * (x - y)
  centre_mul,          ///< (x - y) * z
  centre_mul_add,      ///< (x - y) * z + w
  centre_mul_mul,      ///< (x - y) * z * w
  centre_mul_mul_add,  ///< (x - y) * z * w + b
};

using Formula = std::variant<const ElementwiseFunction*, Compound>;

inline constexpr std::size_t most_block_operands = 5;
/// Each has a column stride of 1 or 0. Those beyond the arity are ignored.
using BlockOperands = std::array<const Plane*, most_block_operands>;

/// The output's columns are contiguous, and it may be an operand.
using BlockFunction = void (*)(Extent extent, const Plane& output, const BlockOperands& operands);

BlockFunction block_function(Formula formula, DType arithmetic);

/// The same, but it stores past the caches; null for a function that has no such form. The thread
/// ends with `finish_streaming`.
BlockFunction streaming_block_function(Formula formula, DType arithmetic);

/// Which of a block function's tensors are in bf16. Its arithmetic is f32 in any case.
struct Bf16Form {
  /// This set has a bit for each operand with a column stride of 0. Those are always f32.
  unsigned repeated = 0;
  /// Whether all the other operands are bf16, and whether the result is.
  bool reads = false;
  bool writes = false;
};

/// Widening and rounding in passes of their own would take longer than a cheap formula does. Null
/// for other formulas, and for unusual forms.
BlockFunction bf16_block_function(Formula formula, Bf16Form form);

/// It calculates in bytes. Null for a formula that can make something else of bools.
BlockFunction logic_function(Formula formula);

/// Copies between any strides, and converts as `store_element` does. An integer, a bool or a
/// quantised value goes only to and from its own dtype, f32 and f64.
using BlockCopy = void (*)(Extent extent, const Plane& destination, const Plane& source);
BlockCopy block_copy(DType source, DType destination);

/// Copies contiguous columns past the caches. The thread ends with `finish_streaming`.
BlockCopy streaming_copy(DType dtype);
void finish_streaming();

}  // namespace benchc::cpu
