#include "compiler/ops/pool.h"

#include <algorithm>
#include <limits>

#include "compiler/ops/composite.h"
#include "compiler/plan/pooling.h"

namespace benchc {
namespace {

bool pools_as_planes(const Target& target, const TensorRef& x, const Shape& result) {
  const std::int64_t shortest =
      is_narrow(x.dtype) ? target.shortest_narrow_pooled_row : target.shortest_pooled_row;
  return is_row_major(x) && x.shape[3] >= shortest && result[3] >= target.fewest_windows_in_row;
}

FlopCounts pooling_flop(const PoolSettings& settings, const TensorType& result) {
  return flop_for_each(result, element_count(settings.window.size));
}

std::string pooling_keywords(const PoolSettings& settings) {
  const SlidingWindow& window = settings.window;
  return window_keyword("kernel_size", window.size, 0) +
         window_keyword("stride", window.stride, 0) + window_keyword("padding", window.padding, 0) +
         (window.rounds_up ? ", ceil_mode=True" : "") +
         (settings.counts_padding ? "" : ", count_include_pad=False");
}

/// Pools over one or two dimensions.
struct PoolOp final : Op, PoolSettings {
  explicit PoolOp(PoolSettings settings) : PoolSettings(std::move(settings)) {}

  /// An average that divides each window by its full size, as the kernel does.
  bool is_uncorrected = false;

  [[nodiscard]] std::string_view name() const override {
    if (window.dims() == 1) return average ? "avg_pool1d" : "max_pool1d";
    return average ? "avg_pool2d" : "max_pool2d";
  }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    std::vector<NamedValue> all{{"kernel", make_integer_list(window.size)},
                                {"stride", make_integer_list(window.stride)},
                                {"padding", make_integer_list(window.padding)}};
    if (window.rounds_up) all.push_back({"ceil_mode", {true}});
    if (!counts_padding) all.push_back({"count_include_pad", {false}});
    return all;
  }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return pooling_flop(*this, node.type);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const PoolSettings flat{window.on_images(), average, counts_padding};
    const Shape images = as_images(reference.input_shape(0));
    const Index output = unravel(position, as_images(reference.shape()));
    Sum sum(arithmetic_dtype(reference.dtype()));
    Estimate largest{-std::numeric_limits<double>::infinity(), 0};
    for_each_tap(flat.window, images, output, output[1], [&](std::int64_t, std::int64_t input) {
      const Estimate x = reference.input(0, input);
      sum.add(x);
      largest = larger(largest, x);
    });
    if (!average) return largest;
    const Arithmetic arithmetic = reference.arithmetic();
    const auto taps = static_cast<double>(element_count(window.size));
    Estimate mean = arithmetic.multiply(sum.as_product(), arithmetic.constant(1 / taps));
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double factor = static_cast<double>(flat.window.size[axis]) /
                            flat.divisor(axis, images[2 + axis], output[2 + axis]);
      if (factor != 1) mean = arithmetic.multiply(mean, arithmetic.constant(factor));
    }
    return mean;
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("F.{}({}{})", name(), call.inputs[0], pooling_keywords(*this));
  }

  bool differentiate(Backward& backward) const override {
    differentiate_pooling(*this, backward);
    return true;
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& graph, const Node& node,
                                                    std::size_t /*operand*/) const override {
    return image_order_for(target_of(node.device).image_order(graph[node.inputs[0]].type.dtype),
                           node.type.shape.size());
  }

  /// Windows that divide by less than their full size are corrected afterwards.
  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const Shape input = parts.input(0).shape();
    const Shape shape = parts.whole().type.shape;
    const DType dtype = arithmetic_dtype(parts.whole().type.dtype);
    std::optional<Part> mean;
    for (std::size_t axis = 0; average && !is_uncorrected && axis < window.dims(); ++axis) {
      const auto factor = [settings = PoolSettings(*this), axis,
                           size = input[2 + axis]](std::int64_t at) {
        return static_cast<double>(settings.window.size[axis]) / settings.divisor(axis, size, at);
      };
      if (factor(0) == 1 && factor(shape[2 + axis] - 1) == 1) continue;
      if (!mean) {
        auto uncorrected = std::make_shared<PoolOp>(*this);
        uncorrected->is_uncorrected = true;
        mean = parts.add(uncorrected, {parts.input(0)}, {dtype, shape});
      }
      mean =
          *mean * parts.table({dtype, axis_shape(shape[2 + axis], 2 + axis, shape.size())}, factor);
    }
    return mean ? std::vector{*mean} : std::vector<Part>{};
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const std::size_t rank = node.type.shape.size();
    const TensorRef stored = as_images(builder.stored(node.inputs[0]));
    const bool planar =
        builder.target().image_order(stored.dtype) == row_major_order(4)
            ? order_of(stored) != channels_last_order()
            : pools_as_planes(builder.target(), stored, as_images(node.type.shape)) &&
                  node.schedule.order != image_order_for(channels_last_order(), rank) &&
                  (node.schedule.order || node.schedule.is_inner());
    const DimOrder order =
        image_order_for(planar ? row_major_order(4) : channels_last_order(), rank);
    const TensorRef x = builder.dense_node(node.inputs[0], order);
    TensorRef result = builder.allocate(node.type, order);
    const SlidingWindow flat = window.on_images();
    builder.run(
        pooling_kernel({average, as_pair(flat.size), as_pair(flat.stride), as_pair(flat.padding)},
                       as_images(x), as_images(result)));
    return result;
  }
};

/// First each plane, and then along the depth, with a plane's pixels as one row.
Part pool_volumes(Parts& parts, const PoolSettings& settings, const Shape& result) {
  const Shape x = parts.input(0).shape();
  const DType dtype = parts.whole().type.dtype;
  const auto pooled = [&](Part images, const SlidingWindow& window, const TensorType& type) {
    return parts.add(
        std::make_shared<PoolOp>(PoolSettings{window, settings.average, settings.counts_padding}),
        {images}, type);
  };
  const Part planes =
      pooled(parts.input(0).reshaped({x[0], x[1] * x[2], x[3], x[4]}), settings.window.part(1, 2),
             {settings.average ? arithmetic_dtype(dtype) : dtype,
              {x[0], x[1] * x[2], result[3], result[4]}});
  const SlidingWindow& all = settings.window;
  const SlidingWindow depth{{all.size[0], 1}, {all.stride[0], 1}, {all.padding[0], 0}, {1, 1}};
  const std::int64_t pixels = result[3] * result[4];
  return pooled(planes.reshaped({x[0], x[1], x[2], pixels}), depth,
                {dtype, {x[0], x[1], result[2], pixels}})
      .op("reshape", result);
}

template <bool average, std::size_t dims>
NodeId build_pool(OpCall& call) {
  const NodeId x = batched_input(call, dims);
  PoolSettings settings{.average = average,
                        .counts_padding = !average || call.boolean("count_include_pad")};
  SlidingWindow& window = settings.window;
  window.size = window_argument(call, "kernel", dims, 1);
  window.stride = call.has("stride") ? window_argument(call, "stride", dims, 1) : window.size;
  window.padding = window_argument(call, "padding", dims, 0);
  window.dilation = Shape(dims, 1);
  window.rounds_up = call.boolean("ceil_mode");
  if (!average && window_argument(call, "dilation", dims, 1) != window.dilation) {
    call.refuse("a dilation other than 1 is not supported");
  }
  for (std::size_t axis = 0; axis < dims; ++axis) {
    if (window.padding[axis] <= window.size[axis] / 2) continue;
    call.refuse("padding {} is more than half of the kernel's {}", window.padding[axis],
                window.size[axis]);
  }
  const TensorType type{call.type(x).dtype, slide_over(call, window, call.type(x))};
  if (dims < 3) return unbatched_result(call, call.emit(PoolOp(settings), {x}, type));
  const std::string torch =
      fmt::format("F.{}({{0}}{})", call.op_name(), pooling_keywords(settings));
  return unbatched_result(
      call, compose(call, {{x}, type, pooling_flop(settings, type), torch},
                    [=](Parts& parts) { return pool_volumes(parts, settings, type.shape); }));
}

}  // namespace

double PoolSettings::divisor(std::size_t axis, std::int64_t size, std::int64_t at) const {
  const std::int64_t beyond = counts_padding ? window.padding[axis] : 0;
  const std::int64_t start = at * window.stride[axis] - window.padding[axis];
  return static_cast<double>(std::min(start + window.size[axis], size + beyond) -
                             std::max(start, -beyond));
}

std::vector<OpDefinition> pool_ops() {
  std::vector<OpParameter> of_maxima{input_parameter(),
                                     {"kernel", {}, {"kernel_size"}},
                                     {"stride", Value{}},
                                     {"padding", integer_value(0)}};
  std::vector<OpParameter> of_averages = of_maxima;
  const OpParameter ceil_mode{"ceil_mode", Value{false}};
  of_maxima.insert(of_maxima.end(), {{"dilation", integer_value(1)}, ceil_mode});
  of_averages.insert(of_averages.end(), {ceil_mode, {"count_include_pad", Value{true}}});
  return {
      {"max_pool1d", of_maxima, build_pool<false, 1>},
      {"max_pool2d", of_maxima, build_pool<false, 2>},
      {"max_pool3d", of_maxima, build_pool<false, 3>},
      {"avg_pool1d", of_averages, build_pool<true, 1>},
      {"avg_pool2d", of_averages, build_pool<true, 2>},
      {"avg_pool3d", of_averages, build_pool<true, 3>},
  };
}

}  // namespace benchc
