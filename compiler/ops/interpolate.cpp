#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/ops/composite.h"

namespace benchc {
namespace {

/// How one dimension is resized.
struct Resizing {
  std::int64_t from = 1;
  std::int64_t to = 1;
  /// How far the source moves with each place of the result.
  double step = 1;
  bool aligns_corners = false;

  /// PyTorch calculates this in f32, which decides the side that a place on a boundary takes.
  [[nodiscard]] std::int64_t nearest(std::int64_t at) const {
    if (to == from || to == 2 * from) return at / (to / from);
    const float place = static_cast<float>(at) * static_cast<float>(step);
    return std::min(static_cast<std::int64_t>(place), from - 1);
  }
  [[nodiscard]] double place(std::int64_t at) const {
    const auto centre = static_cast<double>(at);
    const double found = aligns_corners ? centre * step : (centre + 0.5) * step - 0.5;
    return std::clamp(found, 0.0, static_cast<double>(from - 1));
  }
};

Part resize_to_nearest(Parts& parts, const Shape& shape, const std::vector<Resizing>& axes) {
  std::vector<Coordinate> coordinates = Coordinate::same(2);
  for (const Resizing& axis : axes) {
    coordinates.push_back(parts.taken_from(parts.input(0), coordinates.size(), axis.to,
                                           [axis](auto at) { return axis.nearest(at); }));
  }
  return parts.lookup(parts.input(0), shape, coordinates);
}

/// One dimension after another. The last goes first, while there are the fewest rows to pick from.
Part resize_linearly(Parts& parts, const std::vector<Resizing>& axes) {
  Part x = parts.input(0);
  for (std::size_t dim = axes.size() + 1; dim >= 2; --dim) {
    const Resizing axis = axes[dim - 2];
    if (axis.to == axis.from) continue;
    Shape shape = x.shape();
    shape[dim] = axis.to;
    const auto neighbour = [&](std::int64_t further) {
      std::vector<Coordinate> coordinates = Coordinate::same(shape.size());
      coordinates[dim] = parts.taken_from(x, dim, axis.to, [=](auto at) {
        return std::min(static_cast<std::int64_t>(axis.place(at)) + further, axis.from - 1);
      });
      return parts.lookup(x, shape, coordinates);
    };
    const Part share =
        parts.table({arithmetic_dtype(x.dtype()), axis_shape(axis.to, dim, shape.size())},
                    [axis](auto at) { return std::fmod(axis.place(at), 1.0); });
    const Part first = neighbour(0);
    const Part second = neighbour(1);
    x = (second - first) * share + first;
  }
  return x.node() == parts.input(0).node() ? x.op("cast", x.dtype()) : x;
}

/// One number for each of `count` dimensions, from a list or from one for all.
std::vector<double> numbers_for(const OpCall& call, std::string_view parameter, std::size_t count) {
  const Value& given = call.value(parameter);
  const auto* list = given.get_if<List>();
  const std::vector<Value> items = list != nullptr ? **list : std::vector(count, given);
  std::vector<double> numbers;
  for (const Value& item : items) {
    const std::optional<double> number = as_number(item);
    if (number && *number > 0 && *number < 0x1p53) numbers.push_back(*number);
  }
  if (items.size() != count || numbers.size() != count) {
    call.refuse("'{}' must be a positive number, or a list of {}", parameter, count);
  }
  return numbers;
}

NodeId build_interpolate(OpCall& call) {
  call.require_rank("x", 3, 5);
  const NodeId x = call.tensor("x");
  TensorType type = call.type(x);
  const std::size_t count = type.shape.size() - 2;
  const std::string_view linear = std::array{"linear", "bilinear", "trilinear"}.at(count - 1);
  const bool is_linear = call.choice("mode", {"nearest", linear}) == 1;
  const bool aligns = call.has("align_corners") && call.boolean("align_corners");
  if (aligns && !is_linear) call.refuse(R"('align_corners' needs the mode "{}")", linear);
  const bool has_size = call.has("size");
  if (has_size == call.has("scale_factor")) call.refuse("it needs either 'size' or 'scale_factor'");
  if (has_size) static_cast<void>(call.integers("size"));
  const std::vector<double> given = numbers_for(call, has_size ? "size" : "scale_factor", count);

  std::vector<Resizing> axes;
  for (std::size_t axis = 0; axis < count; ++axis) {
    std::int64_t& size = type.shape[2 + axis];
    const auto from = static_cast<double>(size);
    const double to = std::min(has_size ? given[axis] : std::floor(from * given[axis]), 0x1p62);
    double step = has_size ? from / to : 1 / given[axis];
    if (aligns) step = to > 1 ? (from - 1) / (to - 1) : 0;
    axes.push_back({size, static_cast<std::int64_t>(to), step, aligns});
    size = axes.back().to;
  }
  const std::string torch = fmt::format(
      "F.interpolate({{0}}, {}=[{}], mode={}{})", has_size ? "size" : "scale_factor",
      fmt::join(given, ", "), to_string(call.value("mode")), aligns ? ", align_corners=True" : "");
  return compose(call, {{x}, type, flop_for_each(type, is_linear ? 2 << count : 0), torch},
                 [=](Parts& parts) {
                   return is_linear ? resize_linearly(parts, axes)
                                    : resize_to_nearest(parts, type.shape, axes);
                 });
}

}  // namespace

std::vector<OpDefinition> interpolate_ops() {
  return {{"interpolate",
           {input_parameter(),
            {"size", Value{}},
            {"scale_factor", Value{}},
            {"mode", Value{std::string("nearest")}},
            {"align_corners", Value{}}},
           build_interpolate}};
}

}  // namespace benchc
