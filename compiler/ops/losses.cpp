// Logarithms of a softmax, and the losses.

#include <array>
#include <utility>

#include "compiler/ops/composite.h"
#include "compiler/ops/reduced_dims.h"

namespace benchc {
namespace {

using Dims = std::vector<std::int64_t>;

/// What is taken from each element so that its exponential cannot overflow.
Part shift_of(Part x, const Dims& dims) { return x.op("amax", dims, true); }

/// The softmax of `x`, times one factor for each row.
Part weighted_softmax(Part x, const Dims& dims, Part factor) {
  const Part power = (x - shift_of(x, dims)).op("exp");
  return power * (factor / power.op("sum", dims, true));
}

Part log_of_total(Part shifted, const Dims& dims) {
  return shifted.op("exp").op("sum", dims, true).op("log");
}

Part log_softmax(Part x, std::int64_t dim) {
  const Part shifted = x - shift_of(x, {dim});
  return shifted - log_of_total(shifted, {dim});
}

NodeId build_log_softmax(OpCall& call) {
  const NodeId x = call.tensor("x");
  const TensorType type = call.type(x);
  const auto dim = static_cast<std::int64_t>(call.dim_of(type));
  Composition composition{
      {x}, type, flop_for_each(type, 5), fmt::format("F.log_softmax({{0}}, {})", dim)};
  composition.gradient = [dim](Backward& backward) {
    const Part g = backward.gradient();
    backward.give(0, g - backward.result().op("exp") * g.op("sum", dim, true));
  };
  return compose(call, std::move(composition),
                 [dim](Parts& parts) { return log_softmax(parts.input(0), dim); });
}

NodeId build_logsumexp(OpCall& call) {
  call.require_rank("x", 1, max_rank);
  const NodeId x = call.tensor("x");
  const TensorType input = call.type(x);
  const ReducedDims reduced(call, input);
  const auto recipe = [reduced](Parts& parts) {
    const Dims& dims = reduced.dims();
    // A row of minus infinities gives minus infinity, and not NaN.
    const double lowest = -largest_finite(arithmetic_dtype(parts.input(0).dtype()));
    const Part shift = shift_of(parts.input(0), dims).op("maximum", lowest);
    const Part kept = log_of_total(parts.input(0) - shift, dims) + shift;
    return reduced.are_kept() ? kept : kept.op("sum", dims);
  };
  Composition composition{{x},
                          {input.dtype, reduced.result_shape()},
                          flop_for_each(input, 4),
                          fmt::format("{{0}}.logsumexp({}, {})", to_string(reduced.dims()),
                                      exporter::python_bool(reduced.are_kept()))};
  composition.gradient = [reduced](Backward& backward) {
    const Part g = backward.gradient().reshaped(reduced.kept_shape());
    backward.give(0, weighted_softmax(backward.input(0), reduced.dims(), g));
  };
  return compose(call, std::move(composition), recipe);
}

/// How the losses of the samples are put together.
class LossReduction {
 public:
  explicit LossReduction(const OpCall& call)
      : word_(words.at(call.choice("reduction", {words.begin(), words.end()}))) {}

  [[nodiscard]] bool averages() const { return word_ == words[0]; }
  [[nodiscard]] bool keeps_samples() const { return word_ == words[2]; }
  [[nodiscard]] Shape shape(Shape samples) const {
    return keeps_samples() ? std::move(samples) : Shape{};
  }
  [[nodiscard]] std::string keyword() const { return fmt::format(R"(reduction="{}")", word_); }

  Part operator()(Part losses) const { return keeps_samples() ? losses : losses.op(word_); }

 private:
  static constexpr std::array<std::string_view, 3> words{"mean", "sum", "none"};

  std::string_view word_;
};

NodeId build_mse_loss(OpCall& call) {
  const std::vector inputs{call.tensor("x"), call.tensor("target")};
  call.require_one_dtype(inputs);
  const TensorType type = call.type(inputs[0]);
  if (call.type(inputs[1]).shape != type.shape) {
    call.refuse("the target {} must have the shape of {}", to_string(call.type(inputs[1])),
                to_string(type));
  }
  const LossReduction reduce(call);
  return compose(call,
                 {inputs,
                  {type.dtype, reduce.shape(type.shape)},
                  flop_for_each(type, reduce.keeps_samples() ? 2 : 3),
                  fmt::format("F.mse_loss({{0}}, {{1}}, {})", reduce.keyword())},
                 [reduce](Parts& parts) {
                   const Part distance = parts.input(0) - parts.input(1);
                   return reduce(distance * distance);
                 });
}

Part loss_of_classes(Parts& parts, std::size_t dim, std::int64_t ignored, LossReduction reduce) {
  const Part x = parts.input(0);
  const Dims dims{static_cast<std::int64_t>(dim)};
  Shape kept = x.shape();
  kept[dim] = 1;
  const Part target = parts.input(1).reshaped(kept);
  std::vector<Coordinate> coordinates = Coordinate::same(kept.size());
  coordinates[dim] = Coordinate::at(target);
  const Part shift = shift_of(x, dims);
  const Part total = log_of_total(x - shift, dims);
  const Part loss = total - (parts.lookup(x, kept, coordinates) - shift);
  const Part losses = target.op("ne", ignored).op("where", loss, 0.0).op("sum", dims);
  if (!reduce.averages()) return reduce(losses);
  return losses.op("sum") / parts.input(1).op("ne", ignored).op("sum");
}

/// The softmax less the one-hot class, in one loop over the logits.
void differentiate_classes(Backward& backward, std::size_t dim, std::int64_t ignored,
                           LossReduction reduce) {
  const Part x = backward.input(0);
  Shape kept = x.shape();
  const std::int64_t classes = std::exchange(kept[dim], 1);
  Part g = backward.gradient();
  if (reduce.keeps_samples()) g = g.reshaped(kept);
  if (reduce.averages()) g = g / backward.input(1).op("ne", ignored).op("sum");
  const Part target = backward.input(1).reshaped(kept);
  const Part weight = target.op("ne", ignored).op("where", g, 0.0);
  const Part is_target =
      backward.parts()
          .positions(axis_shape(classes, dim, kept.size()), classes, std::identity())
          .op("eq", target);
  backward.give(0, weighted_softmax(x, {static_cast<std::int64_t>(dim)}, weight) -
                       is_target.op("where", weight, 0.0));
}

NodeId build_cross_entropy(OpCall& call) {
  call.require_rank("x", 1, max_rank);
  const std::vector inputs{call.tensor("x"), call.any_tensor("target")};
  const TensorType x = call.type(inputs[0]);
  const TensorType target = call.type(inputs[1]);
  const std::int64_t dim = x.shape.size() > 1 ? 1 : 0;
  Shape samples = x.shape;
  samples.erase(samples.begin() + dim);
  const bool has_classes = is_integer(target.dtype) && target.shape == samples;
  if (!has_classes && target != x) {
    call.refuse("for {}, the target must be integers {} or probabilities {}; found {}",
                to_string(x), to_string(samples), to_string(x), to_string(target));
  }
  const LossReduction reduce(call);
  const std::int64_t ignored = call.integer("ignore_index");
  Composition loss{inputs,
                   {x.dtype, reduce.shape(samples)},
                   flop_for_each(x, has_classes ? 4 : 7),
                   fmt::format("F.cross_entropy({{0}}, {{1}}{}, {})",
                               has_classes ? fmt::format(".long(), ignore_index={}", ignored) : "",
                               reduce.keyword())};
  if (has_classes) {
    loss.indices = {1, x.shape[dim], ignored};
    loss.gradient = [=](Backward& backward) {
      differentiate_classes(backward, dim, ignored, reduce);
    };
  }
  return compose(call, std::move(loss), [=](Parts& parts) {
    if (has_classes) return loss_of_classes(parts, dim, ignored, reduce);
    return reduce((log_softmax(parts.input(0), dim) * parts.input(1)).op("sum", dim).op("neg"));
  });
}

}  // namespace

std::vector<OpDefinition> loss_ops() {
  const OpParameter x = input_parameter();
  const OpParameter reduction{"reduction", Value{std::string("mean")}};
  return {
      {"log_softmax", {x, {"dim", integer_value(-1)}}, build_log_softmax},
      {"logsumexp", {x, {"dim"}, {"keepdim", Value{false}}}, build_logsumexp},
      {"mse_loss", {x, {"target"}, reduction}, build_mse_loss},
      {"cross_entropy",
       {x, {"target"}, {"ignore_index", integer_value(-100)}, reduction},
       build_cross_entropy},
  };
}

}  // namespace benchc
