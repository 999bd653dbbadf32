// A transposed convolution with stride `s` is an ordinary one with `s` times the output channels,
// whose results are then interleaved. Each of those *phases* has the taps of the filter that reach
// it.

#include <algorithm>

#include "compiler/ops/composite.h"
#include "compiler/ops/convolution.h"

namespace benchc {
namespace {

/// The ordinary convolution along one dimension.
struct PhasedAxis {
  PhasedAxis(const SlidingWindow& window, std::size_t axis, std::int64_t from, std::int64_t to)
      : phases(window.stride[axis]),
        size(window.size[axis]),
        spacing(window.dilation[axis]),
        dilation(phases == 1 ? spacing : 1),
        taps(phases == 1 ? size : divide_up(window.span(axis), phases)),
        reach((taps - 1) * dilation) {
    const std::int64_t cropped = window.padding[axis];
    padding = std::max(
        {reach - cropped / phases, (to - 1 + cropped) / phases - (from - 1), std::int64_t{0}});
    length = from + 2 * padding - reach;
    start = cropped - (reach - padding) * phases;
  }

  /// The tap of the transposed filter that stands at that place of the phases' taps, or else -1.
  [[nodiscard]] std::int64_t source_tap(std::int64_t place) const {
    const std::int64_t offset = (reach - place % taps * dilation) * phases + place / taps;
    return offset % spacing == 0 && offset / spacing < size ? offset / spacing : -1;
  }

  std::int64_t phases;
  /// These two are the transposed filter's.
  std::int64_t size;
  std::int64_t spacing;
  std::int64_t dilation;
  std::int64_t taps;
  std::int64_t reach;
  std::int64_t padding = 0;
  /// Each phase has this length.
  std::int64_t length = 0;
  /// Where the result begins among the interleaved phases.
  std::int64_t start = 0;
};

Part phased_filters(Parts& parts, std::int64_t groups, const PhasedAxis& rows,
                    const PhasedAxis& columns) {
  const Shape w = as_images(parts.input(1).shape());
  const std::int64_t inputs = w[0] / groups;
  const auto taps_of = [&](const PhasedAxis& axis, Shape shape) {
    return Coordinate::at(parts.positions(std::move(shape), axis.size,
                                          [axis](auto at) { return axis.source_tap(at); }));
  };
  const Part weights = parts.input(1).reshaped(w);
  parts.set_in_setup(parts.is_frozen(weights));
  const Part filters = parts.lookup(
      weights, {groups, rows.phases, columns.phases, w[1], inputs, rows.taps, columns.taps},
      {{.steps = {{0, inputs}, {4, 1}}},
       Coordinate::along(3),
       taps_of(rows, {rows.phases, 1, 1, 1, rows.taps, 1}),
       taps_of(columns, {columns.phases, 1, 1, 1, columns.taps})});
  parts.set_in_setup(false);
  return filters.op("reshape", Shape{-1, inputs, rows.taps, columns.taps});
}

Part convolve_in_phases(Parts& parts, const Convolution& settings, const Shape& result) {
  const Shape x = as_images(parts.input(0).shape());
  const Shape y = as_images(result);
  const SlidingWindow window = settings.window.on_images();
  const std::int64_t groups = settings.groups;
  const PhasedAxis rows(window, 0, x[2], y[2]);
  const PhasedAxis columns(window, 1, x[3], y[3]);
  const Part filters = phased_filters(parts, groups, rows, columns);
  const Part phases = parts.input(0).reshaped(x).op("conv2d", filters, Value{}, 1,
                                                    Shape{rows.padding, columns.padding},
                                                    Shape{rows.dilation, columns.dilation}, groups);

  Shape whole{y[0], y[1], rows.length * rows.phases, columns.length * columns.phases};
  if (result.size() == 3) whole.erase(whole.begin() + 2);
  // In a network of convolutions, the result is best channels-last too.
  const bool is_channels_last = is_likely_channels_last(parts, parts.input(0));
  if (is_channels_last) whole = {whole[0], whole[2], whole[3], whole[1]};
  Part interleaved =
      phases
          .op("reshape",
              Shape{y[0], groups, rows.phases, columns.phases, -1, rows.length, columns.length})
          .op("permute", is_channels_last ? Shape{0, 5, 2, 6, 3, 1, 4} : Shape{0, 1, 4, 5, 2, 6, 3})
          .op("reshape", whole);
  if (const auto bias = parts.input_if_given(2))
    interleaved = interleaved + bias->along(is_channels_last ? 3 : 1, result.size());
  interleaved = interleaved.op("cast", phases.dtype());
  if (is_channels_last) interleaved = interleaved.op("permute", Shape{0, 3, 1, 2});
  if (result.size() == 4) interleaved = interleaved.op("narrow", 2, rows.start, y[2]);
  return interleaved.op("narrow", -1, columns.start, y[3]);
}

/// It is the gradient of an ordinary convolution, so its own is that convolution.
void differentiate_transposed(const Convolution& settings, Backward& backward) {
  const SlidingWindow& window = settings.window;
  const Part g = backward.gradient();
  const Part x = backward.input(0);
  backward.give_summed_along(2, g, 1);
  backward.give(1, filter_gradient(backward.parts(), settings, g, x));
  Part gathered = g.op(window.dims() == 1 ? "conv1d" : "conv2d", backward.input(1), Value{},
                       window.stride, window.padding, window.dilation, settings.groups);
  // An output padding of a whole stride makes room for one more window.
  for (std::size_t dim = 2; dim < x.shape().size(); ++dim) {
    if (gathered.shape()[dim] > x.shape()[dim])
      gathered = gathered.op("narrow", dim, 0, x.shape()[dim]);
  }
  backward.give(0, gathered);
}

template <std::size_t dims>
NodeId build_conv_transpose(OpCall& call) {
  std::vector inputs{batched_input(call, dims)};
  call.require_rank("w", dims + 2, dims + 2);
  inputs.push_back(call.tensor("w"));
  const TensorType x = call.type(inputs[0]);
  const TensorType w = call.type(inputs[1]);
  const Convolution settings{{{w.shape.begin() + 2, w.shape.end()},
                              window_argument(call, "stride", dims, 1),
                              window_argument(call, "padding", dims, 0),
                              window_argument(call, "dilation", dims, 1)},
                             call.integer("groups", 1)};
  if (w.shape[0] != x.shape[1] || x.shape[1] % settings.groups != 0) {
    call.refuse(
        "{} has {} channels, which must be the first size of the weight {} and a multiple of "
        "groups = {}; weights are [in, out / groups, ...]",
        to_string(x), x.shape[1], to_string(w), settings.groups);
  }
  TensorType type{x.dtype, {x.shape[0], w.shape[1] * settings.groups}};
  const bool has_bias = call.take_vector("bias", type.shape[1], inputs);
  call.require_one_dtype(inputs);

  const SlidingWindow& window = settings.window;
  const Shape extra = window_argument(call, "output_padding", dims, 0);
  for (std::size_t axis = 0; axis < dims; ++axis) {
    if (extra[axis] >= std::max(window.stride[axis], window.dilation[axis])) {
      call.refuse("'output_padding' must be less than the stride or the dilation");
    }
    const std::int64_t full =
        checked_add(checked_multiply(x.shape[2 + axis] - 1, window.stride[axis]),
                    checked_add(window.span(axis), extra[axis]));
    type.shape.push_back(full - checked_multiply(window.padding[axis], 2));
    if (type.shape.back() < 1) {
      call.refuse("a padding of {} leaves nothing of a result of {}", window.padding[axis], full);
    }
  }
  const FlopCounts flop{checked_multiply(checked_multiply(element_count(x.shape), 2),
                                         element_count(w.shape) / w.shape[0]),
                        has_bias ? element_count(type.shape) : 0};
  const std::string torch =
      fmt::format("F.{}({{0}}, {{1}}{}{}{})", call.op_name(), has_bias ? ", {2}" : "",
                  settings.keywords(), window_keyword("output_padding", extra, 0));
  Composition composition{inputs, type, flop, torch};
  composition.gradient = [=](Backward& backward) { differentiate_transposed(settings, backward); };
  return unbatched_result(call, compose(call, std::move(composition), [=](Parts& parts) {
                            return convolve_in_phases(parts, settings, type.shape);
                          }));
}

}  // namespace

std::vector<OpDefinition> conv_transpose_ops() {
  const std::vector<OpParameter> parameters{input_parameter(),
                                            {"w", {}, {"weight"}},
                                            {"bias", Value{}},
                                            {"stride", integer_value(1)},
                                            {"padding", integer_value(0)},
                                            {"output_padding", integer_value(0)},
                                            {"groups", integer_value(1)},
                                            {"dilation", integer_value(1)}};
  return {{"conv_transpose1d", parameters, build_conv_transpose<1>},
          {"conv_transpose2d", parameters, build_conv_transpose<2>}};
}

}  // namespace benchc
