#include "compiler/ops/window.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace benchc {

std::int64_t SlidingWindow::span(std::size_t axis) const {
  return checked_add(checked_multiply(size[axis] - 1, dilation[axis]), 1);
}

SlidingWindow SlidingWindow::on_images() const {
  if (dims() == 2) return *this;
  return {{1, size[0]}, {1, stride[0]}, {0, padding[0]}, {1, dilation[0]}, rounds_up};
}

SlidingWindow SlidingWindow::part(std::size_t first, std::size_t count) const {
  const auto of = [&](const Shape& all) {
    const std::span some = std::span(all).subspan(first, count);
    return Shape(some.begin(), some.end());
  };
  return {of(size), of(stride), of(padding), of(dilation), rounds_up};
}

Shape as_images(Shape shape) {
  if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
  return shape;
}

TensorRef as_images(const TensorRef& tensor) {
  if (tensor.shape.size() == 4) return tensor;
  TensorRef images = tensor;
  images.shape = as_images(tensor.shape);
  images.strides.insert(images.strides.begin() + 2, tensor.shape[2] * tensor.strides[2]);
  return images;
}

DimOrder image_order_for(DimOrder order, std::size_t rank) {
  if (rank == 3) std::erase(order, 3);
  return order;
}

Shape window_argument(const OpCall& call, std::string_view parameter, std::size_t dims,
                      std::int64_t least) {
  Shape values = call.integers(parameter);
  if (values.size() != 1 && values.size() != dims) {
    call.refuse("'{}' must be an integer{}, found {} values", parameter,
                std::array{"", " or a pair", " or a list of three"}.at(dims - 1), values.size());
  }
  const std::int64_t smallest = std::ranges::min(values);
  if (smallest < least) {
    call.refuse("'{}' must be at least {}, found {}", parameter, least, smallest);
  }
  values.resize(dims, smallest);
  return values;
}

std::string window_keyword(std::string_view name, const Shape& values, std::int64_t usual) {
  if (values != Shape(values.size(), values[0])) {
    return fmt::format(", {}=({})", name, fmt::join(values, ", "));
  }
  return values[0] == usual ? "" : fmt::format(", {}={}", name, values[0]);
}

NodeId batched_input(OpCall& call, std::size_t dims) {
  call.require_rank("x", dims + 1, dims + 2);
  return with_rank(call, call.tensor("x"), dims + 2);
}

NodeId unbatched_result(OpCall& call, NodeId result) {
  return with_rank(call, result, call.type(call.tensor("x")).shape.size());
}

Shape slide_over(const OpCall& call, const SlidingWindow& window, const TensorType& input) {
  Shape shape = input.shape;
  for (std::size_t axis = 0; axis < window.dims(); ++axis) {
    std::int64_t& size = shape[2 + axis];
    const std::int64_t stride = window.stride[axis];
    const std::int64_t padded = checked_add(size, checked_multiply(window.padding[axis], 2));
    const std::int64_t room =
        checked_add(padded - window.span(axis), window.rounds_up ? stride - 1 : 0);
    if (room < 0) {
      call.refuse("the window's {} of {} is more than the {} of {} with its padding",
                  std::array{"depth", "height", "width"}.at(3 - window.dims() + axis),
                  window.span(axis), padded, to_string(input));
    }
    const bool starts_past_end =
        window.rounds_up && room / stride * stride >= size + window.padding[axis];
    size = room / stride + (starts_past_end ? 0 : 1);
  }
  return shape;
}

}  // namespace benchc
