// Many products of a few elements each. Packing one takes longer than multiplying it number by
// number.

#include <array>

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
  Address output;
  std::int64_t rows;
  std::int64_t depth;
};

template <class T, int columns>
void multiply_tiny(const TinyProducts& all, std::int64_t begin, std::int64_t end) {
  const Plane a = all.left.first;
  const Plane b = all.right.first;
  T* output = reinterpret_cast<T*>(all.output) + begin * all.rows * columns;
  for (std::int64_t batch = begin; batch < end; ++batch) {
    const T* left = reinterpret_cast<const T*>(a.data) + batch * all.left.batch_stride;
    const T* const right = reinterpret_cast<const T*>(b.data) + batch * all.right.batch_stride;
    for (std::int64_t row = 0; row < all.rows; ++row, left += a.row_stride) {
      std::array<T, columns> sums{};
      for (std::int64_t term = 0; term < all.depth; ++term) {
#pragma GCC unroll 4
        for (int column = 0; column < columns; ++column) {
          sums[column] +=
              left[term * a.column_stride] * right[term * b.row_stride + column * b.column_stride];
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
  const TinyProducts all{{kernel.inputs[0], operands.inputs[0]},
                         {kernel.inputs[1], operands.inputs[1]},
                         operands.output(),
                         shape[1],
                         kernel.inputs[0].shape[2]};
  const auto multiply = (kernel.output().dtype == DType::f64 ? tiny_functions<double>
                                                             : tiny_functions<float>)[shape[2] - 1];
  const int threads = useful_threads(static_cast<double>(element_count(shape) * all.depth),
                                     context.options.threads);
  return make_launch({.implementation = "scalar matmul"}, [=, count = shape[0]] {
    parallel_ranges(threads, count,
                    [&](std::int64_t begin, std::int64_t end, int) { multiply(all, begin, end); });
  });
}

}  // namespace

std::unique_ptr<Launch> prepare_tiny_matmul(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  const Shape& shape = kernel.output().shape;
  const bool is_tiny = shape[2] <= most_tiny_columns &&
                       shape[1] * shape[2] * kernel.inputs[0].shape[2] <= most_tiny_multiplications;
  if (!is_tiny || shape[0] < 16 || is_narrow(kernel.inputs[0].dtype)) return nullptr;
  return prepare_then_epilogue(prepare_bare_tiny_matmul, kernel, operands, context);
}

}  // namespace benchc::cpu
