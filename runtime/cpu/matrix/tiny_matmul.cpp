// Many products of a few elements each. Packing one takes longer than multiplying it number by
// number.

#include <array>
#include <bit>

#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/matrix/matrices.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t most_tiny_columns = 4;
constexpr std::int64_t most_tiny_multiplications = 128;

struct TinyProducts {
  Matrices left;
  Matrices right;
  std::int64_t rows;
  std::int64_t depth;
};

/// The bits of a bf16 are the upper half of a float's.
using Bf16Bits = std::uint16_t;

template <class Stored>
auto widened(Stored value) {
  if constexpr (std::is_same_v<Stored, Bf16Bits>) {
    return std::bit_cast<float>(std::uint32_t{value} << 16);
  } else {
    return value;
  }
}

/// Writes the results of the products from `begin` up to `end` in the arithmetic dtype.
template <class Stored, int columns>
void multiply_tiny(const TinyProducts& all, std::int64_t begin, std::int64_t end, Address results) {
  using T = decltype(widened(Stored{}));
  const Plane a = all.left.first;
  const Plane b = all.right.first;
  T* output = reinterpret_cast<T*>(results);
  for (std::int64_t batch = begin; batch < end; ++batch) {
    const auto* left = reinterpret_cast<const Stored*>(a.data) + batch * all.left.batch_stride;
    const auto* const right =
        reinterpret_cast<const Stored*>(b.data) + batch * all.right.batch_stride;
    for (std::int64_t row = 0; row < all.rows; ++row, left += a.row_stride) {
      std::array<T, columns> sums{};
      for (std::int64_t term = 0; term < all.depth; ++term) {
#pragma GCC unroll 4
        for (int column = 0; column < columns; ++column) {
          sums[column] += widened(left[term * a.column_stride]) *
                          widened(right[term * b.row_stride + column * b.column_stride]);
        }
      }
#pragma GCC unroll 4
      for (const T sum : sums) *output++ = sum;
    }
  }
}

template <class T>
constexpr std::array tiny_functions{multiply_tiny<T, 1>, multiply_tiny<T, 2>, multiply_tiny<T, 3>,
                                    multiply_tiny<T, most_tiny_columns>};

std::unique_ptr<Launch> prepare_bare_tiny_matmul(const Kernel& kernel, const Operands& operands,
                                                 const Context& context) {
  const Shape& shape = kernel.output().shape;
  const ProductTypes types = product_types(kernel);
  const TinyProducts all{{kernel.inputs[0], operands.inputs[0]},
                         {kernel.inputs[1], operands.inputs[1]},
                         shape[1],
                         kernel.inputs[0].shape[2]};
  const auto multiply = (types.operand == DType::f64    ? tiny_functions<double>
                         : types.operand == DType::bf16 ? tiny_functions<Bf16Bits>
                                                        : tiny_functions<float>)[shape[2] - 1];
  const BlockCopy round =
      is_narrow(types.result) ? block_copy(types.accumulator, types.result) : nullptr;
  const auto run = [=, output = operands.output(), each = shape[1] * shape[2],
                    bytes = size_of(types.result)](std::int64_t begin, std::int64_t end, int) {
    if (round == nullptr) return multiply(all, begin, end, output + begin * each * bytes);
    std::array<float, 8 * most_tiny_multiplications> room;
    const Plane sums{reinterpret_cast<Address>(room.data())};
    for (std::int64_t count = 0; begin < end; begin += count) {
      count = std::min(std::ssize(room) / each, end - begin);
      multiply(all, begin, begin + count, sums.data);
      round({1, count * each}, {output + begin * each * bytes}, sums);
    }
  };
  const int threads = useful_threads(static_cast<double>(element_count(shape) * all.depth),
                                     context.options.threads);
  return make_launch({.implementation = "scalar matmul"},
                     [=, count = shape[0]] { parallel_ranges(threads, count, run); });
}

}  // namespace

std::unique_ptr<Launch> prepare_tiny_matmul(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  const Shape& shape = kernel.output().shape;
  const bool is_tiny = shape[2] <= most_tiny_columns &&
                       shape[1] * shape[2] * kernel.inputs[0].shape[2] <= most_tiny_multiplications;
  if (!is_tiny || shape[0] < 16 || kernel.inputs[0].dtype == DType::f16) return nullptr;
  return prepare_then_epilogue(prepare_bare_tiny_matmul, kernel, operands, context);
}

}  // namespace benchc::cpu
