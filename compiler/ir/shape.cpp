#include "compiler/ir/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/script_mistake.h"

namespace benchc {
namespace {

[[noreturn]] void refuse_size_overflow() {
  throw ScriptMistake("a size or count overflows the limit of 64 bits");
}

}  // namespace

std::int64_t checked_add(std::int64_t left, std::int64_t right) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) refuse_size_overflow();
  return sum;
}

std::int64_t checked_multiply(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) refuse_size_overflow();
  return product;
}

std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count = checked_multiply(count, size);
  return count;
}

std::int64_t byte_count(const TensorType& type) {
  // Eight elements always fill whole bytes.
  const std::int64_t count = element_count(type.shape);
  const std::int64_t bits = info_of(type.dtype).bits;
  return checked_add(checked_multiply(count / 8, bits), divide_up(count % 8 * bits, 8));
}

Strides row_major_strides(const Shape& shape) {
  Strides strides(shape.size(), 1);
  for (std::size_t dim = shape.size(); dim > 1; --dim) {
    strides[dim - 2] = strides[dim - 1] * shape[dim - 1];
  }
  return strides;
}

std::optional<Shape> broadcast_shapes(const Shape& left, const Shape& right) {
  if (left.size() < right.size()) return broadcast_shapes(right, left);
  Shape result = left;
  const std::size_t lead = left.size() - right.size();
  for (std::size_t dim = 0; dim < right.size(); ++dim) {
    std::int64_t& size = result[lead + dim];
    if (size == 1) {
      size = right[dim];
    } else if (right[dim] != 1 && right[dim] != size) {
      return std::nullopt;
    }
  }
  return result;
}

Index unravel(std::int64_t position, const Shape& shape) {
  Index index(shape.size());
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    index[dim] = position % shape[dim];
    position /= shape[dim];
  }
  return index;
}

std::int64_t ravel(const Index& index, const Shape& shape) {
  std::int64_t position = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim)
    position = position * shape[dim] + index[dim];
  return position;
}

std::int64_t broadcast_position(std::int64_t position, const Shape& shape, const Shape& operand) {
  const std::size_t lead = shape.size() - operand.size();
  std::int64_t result = 0;
  std::int64_t stride = 1;
  for (std::size_t dim = operand.size(); dim-- > 0;) {
    if (operand[dim] > 1) result += position % operand[dim] * stride;
    position /= shape[lead + dim];
    stride *= operand[dim];
  }
  return result;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(const TensorType& type) {
  return std::string(to_string(type.dtype)) + to_string(type.shape);
}

}  // namespace benchc
