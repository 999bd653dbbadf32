#include <algorithm>

#include "compiler/ops/strided.h"

namespace benchc {
namespace {

/// With the input's dimensions. One that the view leaves out, or shares with an earlier one as a
/// diagonal does, has size 1.
Part in_input_order(Parts& parts, Part gradient, const std::vector<ViewAxis>& axes) {
  const Shape shape = gradient.shape();
  std::vector<ViewAxis> inverse(shape.size());
  Shape sizes(axes.size(), 1);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::optional<std::size_t> dim = axes[axis].dim;
    if (!dim || inverse[*dim].dim) continue;
    inverse[*dim].dim = axis;
    sizes[axis] = shape[*dim];
  }
  Shape repeated;
  for (std::int64_t dim = 0; dim < std::ssize(shape); ++dim) {
    if (!inverse[dim].dim && shape[dim] > 1) repeated.push_back(dim);
  }
  const DType dtype = gradient.dtype();
  if (!repeated.empty()) gradient = gradient.op("sum", repeated, true).converted(dtype);
  return parts.add(strided_op(std::move(inverse)), {gradient}, {dtype, sizes});
}

}  // namespace

void differentiate_view(const std::vector<ViewAxis>& axes, Backward& backward) {
  Parts& parts = backward.parts();
  const Shape input = backward.input(0).shape();
  const std::size_t rank = input.size();
  Part gradient = in_input_order(parts, backward.gradient(), axes);
  const Shape seen = gradient.shape();
  const auto first_alike = [&](std::size_t axis) -> std::size_t {
    if (!axes[axis].dim) return axis;
    return std::ranges::find(axes, axes[axis].dim, &ViewAxis::dim) - axes.begin();
  };
  std::vector<std::size_t> cut;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (seen[axis] != input[axis]) cut.push_back(axis);
  }
  if (cut.empty()) return backward.give(0, gradient);
  if (cut.size() == 1 && axes[cut[0]].step == 1 && first_alike(cut[0]) == cut[0])
    return backward.give_piece(0, gradient, {cut[0], axes[cut[0]].start});

  // Each element of the input looks for its place in the view, and is zero if it has none.
  std::vector<Coordinate> coordinates = Coordinate::same(rank);
  for (const std::size_t axis : cut) {
    const auto numbered = [&](std::size_t along) {
      return parts.table({DType::i32, axis_shape(input[along], along, rank)},
                         [](std::int64_t at) { return static_cast<double>(at); });
    };
    if (first_alike(axis) != axis) {
      coordinates[axis] = Coordinate::at(numbered(axis) - numbered(first_alike(axis)));
    } else if (axes[axis].step == 1) {
      coordinates[axis].offset = -axes[axis].start;
    } else {
      coordinates[axis] = Coordinate::at(parts.positions(
          axis_shape(input[axis], axis, rank), input[axis], [view = axes[axis]](std::int64_t at) {
            const bool is_seen = at >= view.start && (at - view.start) % view.step == 0;
            return is_seen ? (at - view.start) / view.step : -1;
          }));
    }
  }
  backward.give(0, parts.lookup(gradient, input, coordinates));
}

}  // namespace benchc
