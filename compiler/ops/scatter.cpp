// The way back through whatever reads by positions.

#include "compiler/ops/scatter.h"

#include <algorithm>

#include "compiler/ops/definition.h"

namespace benchc {
namespace {

struct ScatterOp final : Op {
  std::size_t dim = 0;

  [[nodiscard]] std::string_view name() const override { return "scatter_add"; }
  [[nodiscard]] OpTraits traits() const override { return {.prefers_row_major = true}; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", {static_cast<std::int64_t>(dim)}}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    return flop_per_element(graph[node.inputs[0]], 1);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& shape = reference.input_shape(0);
    Index index = unravel(position, reference.shape());
    const auto place = static_cast<double>(std::exchange(index[dim], 0));
    const std::int64_t stride = row_major_strides(shape)[dim];
    const std::int64_t first = ravel(index, shape);
    const Shape& places = reference.input_shape(1);
    const InputRun run{1, broadcast_position(first, shape, places),
                       places[dim] == 1 ? 0 : row_major_strides(places)[dim]};
    Sum sum(reference.dtype());
    reference.for_each_input(run, shape[dim], [&, at = first](Estimate named) mutable {
      if (named.value == place) sum.add(reference.input(0, at));
      at += stride;
    });
    return sum.as_product();
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const TensorRef values =
        builder.dense_node(node.inputs[0], row_major_order(node.type.shape.size()));
    const std::int64_t inner = row_major_strides(values.shape)[dim];
    const auto in_three = [&](const TensorRef& tensor) {
      const std::int64_t length = tensor.shape[dim];
      return reshaped(tensor, {element_count(tensor.shape) / length / inner, length, inner});
    };
    TensorRef places = broadcast_to(builder.stored(node.inputs[1]), values.shape);
    if (!in_three(places)) places = builder.row_major(places);
    TensorRef sums = builder.allocate(node.type);
    builder.run({ScatterKernel{}, {*in_three(values), *in_three(places)}, {*in_three(sums)}});
    return sums;
  }
};

/// Which dimensions of a lookup's result lead along each dimension of its source.
class LookupAxes {
 public:
  LookupAxes(std::span<const Subscript> subscripts, Backward& backward)
      : subscripts_(subscripts),
        shape_(backward.result().shape()),
        dims_(subscripts.size()),
        is_shift_(subscripts.size()) {
    std::vector<bool> is_taken(shape_.size());
    for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
      const Strides& steps = subscripts[axis].steps;
      for (std::int64_t dim = 0; dim < std::ssize(shape_); ++dim) {
        if (steps[dim] == 0) continue;
        dims_[axis].push_back(dim);
        is_taken[dim] = true;
      }
      is_shift_[axis] =
          !subscripts[axis].value && dims_[axis].size() == 1 && steps[dims_[axis][0]] == 1;
    }
    for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
      if (!subscripts[axis].value) continue;
      const Shape added = with_all_dims(backward.input(*subscripts[axis].value).shape());
      for (std::int64_t dim = 0; dim < std::ssize(shape_); ++dim) {
        if (added[dim] == 1 || is_taken[dim]) continue;
        dims_[axis].push_back(dim);
        is_taken[dim] = true;
      }
    }
    for (const Shape& dims : dims_) order_.insert(order_.end(), dims.begin(), dims.end());
    // The dimensions that are left have size 1.
    for (std::int64_t dim = 0; dim < std::ssize(shape_); ++dim) {
      if (!is_taken[dim]) order_.push_back(dim);
    }
  }

  /// Whether the result only moves along it by the subscript's offset.
  [[nodiscard]] bool is_shift(std::size_t axis) const { return is_shift_[axis]; }

  /// A tensor that broadcasts to the result, with one dimension for each of the source's.
  [[nodiscard]] Part arranged(Part tensor) const {
    const Shape shape = with_all_dims(tensor.shape());
    Shape sizes;
    for (const Shape& dims : dims_) {
      sizes.push_back(1);
      for (const std::int64_t dim : dims) sizes.back() *= shape[dim];
    }
    if (!std::ranges::is_sorted(order_)) tensor = tensor.reshaped(shape).op("permute", order_);
    return tensor.reshaped(sizes);
  }

  /// Where each element of the result came from along that axis.
  Part places(Backward& backward, std::size_t axis) const {
    const Subscript& subscript = subscripts_[axis];
    const auto moves = [](std::int64_t step) { return step != 0; };
    if (subscript.value && subscript.offset == 0 && std::ranges::none_of(subscript.steps, moves))
      return arranged(backward.input(*subscript.value));
    Shape own(shape_.size(), 1);
    for (const std::int64_t dim : dims_[axis]) own[dim] = shape_[dim];
    const Part fixed = backward.parts().table({DType::i64, own}, [=](std::int64_t position) {
      std::int64_t at = subscript.offset;
      for (std::size_t dim = own.size(); dim-- > 0; position /= own[dim]) {
        at += position % own[dim] * subscript.steps[dim];
      }
      return static_cast<double>(at);
    });
    return arranged(subscript.value ? fixed + backward.input(*subscript.value) : fixed);
  }

 private:
  [[nodiscard]] Shape with_all_dims(Shape shape) const {
    shape.insert(shape.begin(), shape_.size() - shape.size(), 1);
    return shape;
  }

  std::span<const Subscript> subscripts_;
  Shape shape_;
  std::vector<Shape> dims_;
  std::vector<bool> is_shift_;
  Shape order_;
};

}  // namespace

Part scattered(Parts& parts, Part values, Part places, std::size_t dim, std::int64_t size) {
  auto op = std::make_shared<ScatterOp>();
  op->dim = dim;
  Shape shape = values.shape();
  shape[dim] = size;
  return parts.add(op, {values, places.converted(DType::i64)},
                   {arithmetic_dtype(values.dtype()), shape});
}

void differentiate_lookup(std::span<const Subscript> subscripts, Backward& backward) {
  const LookupAxes axes(subscripts, backward);
  const Shape source = backward.input(0).shape();
  Part gradient = axes.arranged(backward.gradient());
  std::vector<Coordinate> shifts = Coordinate::same(source.size());
  bool is_shifted = false;
  for (std::size_t axis = 0; axis < source.size(); ++axis) {
    if (axes.is_shift(axis)) {
      shifts[axis].offset = -subscripts[axis].offset;
      is_shifted = is_shifted || shifts[axis].offset != 0 || gradient.shape()[axis] != source[axis];
    } else {
      gradient =
          scattered(backward.parts(), gradient, axes.places(backward, axis), axis, source[axis]);
    }
  }
  backward.give(0, is_shifted ? backward.parts().lookup(gradient, source, shifts) : gradient);
}

}  // namespace benchc
