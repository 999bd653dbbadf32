#include "compiler/ops/normalisation.h"

namespace benchc {
namespace {

/// Over dimension 1. The inputs are `x`, the running mean and variance if they are read or updated,
/// then the weight and the bias if present. The results are the normalised tensor, the new running
/// statistics if they are updated, and the batch's mean and reciprocal deviation if they are saved.
struct BatchNormOp final : Op {
  bool training = false;
  bool weight = false;
  bool bias = false;
  double epsilon = 0;
  /// How far the running statistics move towards the batch's.
  std::optional<double> momentum;
  bool saves = false;

  [[nodiscard]] bool has_statistics() const { return !training || momentum; }
  [[nodiscard]] std::size_t weight_input() const { return has_statistics() ? 3 : 1; }
  [[nodiscard]] std::size_t bias_input() const { return weight_input() + (weight ? 1 : 0); }
  [[nodiscard]] std::uint32_t first_saved() const { return momentum ? 3 : 1; }

  [[nodiscard]] std::optional<std::size_t> updated_input(std::uint32_t result) const override {
    return result > 0 && result < first_saved() ? std::optional<std::size_t>(result) : std::nullopt;
  }

  [[nodiscard]] std::string_view name() const override { return "batch_norm"; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    std::vector<NamedValue> all{{"training", {training}}, {"eps", {epsilon}}};
    if (momentum) all.push_back({"momentum", {*momentum}});
    return all;
  }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, training ? 5 : 2);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& shape = reference.input_shape(0);
    const std::int64_t plane = row_major_strides(shape)[1];
    const std::int64_t channel = reference.result() == 0 ? position / plane % shape[1] : position;
    const Moments moments =
        training ? moments_of(reference, true, channel * plane, plane, shape[0], shape[1] * plane)
                 : Moments{reference.input(1, channel), reference.input(2, channel)};
    if (reference.result() > 0) return statistic(reference, moments, channel);
    return normalise(reference, reference.input(0, position), moments, epsilon,
                     weight ? reference.input(weight_input(), channel) : Estimate{1, 0},
                     bias ? reference.input(bias_input(), channel) : Estimate{},
                     reference.leeway().folded_weights ? &reference.folded_product() : nullptr);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    const std::string updates =
        momentum ? fmt::format(", momentum={}", exporter::python_float(*momentum)) : "";
    const std::string statistics =
        has_statistics() ? fmt::format("{}, {}", call.inputs[1], call.inputs[2]) : "None, None";
    return fmt::format("F.batch_norm({}, {}, {}, {}{}{}, eps={}){}", call.inputs[0], statistics,
                       call.input_if(weight, weight_input()), call.input_if(bias, bias_input()),
                       training ? ", training=True" : "", updates, exporter::python_float(epsilon),
                       momentum ? ", " + statistics : "");
  }

  [[nodiscard]] std::optional<SavingForm> saving_form(const Graph& /*graph*/,
                                                      const Node& node) const override {
    if (!training) return std::nullopt;
    auto op = std::make_shared<BatchNormOp>(*this);
    op->saves = true;
    Shape kept(node.type.shape.size(), 1);
    kept[1] = node.type.shape[1];
    return SavingForm{op, std::vector(2, TensorType{arithmetic_dtype(node.type.dtype), kept})};
  }

  bool differentiate(Backward& backward) const override {
    if (!training) return false;
    const Part x = backward.input(0);
    const Part g = backward.gradient();
    const Part spread = backward.result(first_saved() + 1);
    const Part distance = x - backward.result(first_saved());
    const std::vector<std::int64_t> dims = dims_except(1, x.shape().size());
    const Part total = g.op("sum", dims, true);
    const Part along = (g * distance).op("sum", dims, true) * spread;
    const double share = 1 / batch_count(x.shape());
    const Part scale = weight ? spread * per_channel(backward.parts(), weight_input()) : spread;
    backward.give(0, (g - total * share - distance * (along * spread * share)) * scale);
    if (weight) backward.give(weight_input(), along.reshaped({x.shape()[1]}));
    if (bias) backward.give(bias_input(), total.reshaped({x.shape()[1]}));
    return true;
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    return training ? with_batch_statistics(parts) : std::vector{with_given_statistics(parts)};
  }

  static double batch_count(const Shape& shape) {
    const std::int64_t count = element_count(shape) / shape[1];
    return static_cast<double>(count);
  }

 private:
  /// What the batch's mean or variance weighs in the running one. The latter is unbiased.
  [[nodiscard]] double batch_weight(std::uint32_t result, const Shape& shape) const {
    return *momentum * (result == 1 ? 1 : batch_count(shape) / (batch_count(shape) - 1));
  }

  Estimate statistic(Reference& reference, const Moments& moments, std::int64_t channel) const {
    const Arithmetic arithmetic = reference.arithmetic();
    const std::uint32_t result = reference.result();
    const Estimate own = result % 2 == 1 ? moments.mean : moments.variance;
    if (result == first_saved()) return own;
    if (result > first_saved()) {
      return arithmetic.apply(elementwise_function("rsqrt"),
                              arithmetic.add(own, arithmetic.constant(epsilon)));
    }
    return arithmetic.add(
        arithmetic.multiply(own,
                            arithmetic.constant(batch_weight(result, reference.input_shape(0)))),
        arithmetic.multiply(reference.input(result, channel), arithmetic.constant(1 - *momentum)));
  }

  static Part per_channel(Parts& parts, std::size_t operand) {
    return parts.input(operand).along(1, parts.whole().type.shape.size());
  }

  Part scale_of(Parts& parts, Part widened_variance) const {
    const Part scale = widened_variance.op("rsqrt");
    return weight ? scale * per_channel(parts, weight_input()) : scale;
  }

  Part plus_bias(Parts& parts, Part x) const {
    return bias ? x + per_channel(parts, bias_input()) : x;
  }

  std::vector<Part> with_batch_statistics(Parts& parts) const {
    const Part x = parts.input(0);
    const std::vector<std::int64_t> dims = dims_except(1, x.shape().size());
    const Part mean = x.op("mean", dims, true);
    const Part centred = x - mean;
    const Part variance = (centred * centred).op("mean", dims, true);
    const Part spread = (variance + epsilon).op("rsqrt");
    const Part scale = weight ? spread * per_channel(parts, weight_input()) : spread;
    std::vector results{plus_bias(parts, centred * scale)};
    for (std::uint32_t result = 1; result < first_saved(); ++result) {
      const Part own = (result == 1 ? mean : variance).reshaped({x.shape()[1]});
      results.push_back(own * batch_weight(result, x.shape()) +
                        parts.input(result) * (1 - *momentum));
    }
    if (saves) results.insert(results.end(), {mean, spread});
    return results;
  }

  Part with_given_statistics(Parts& parts) const {
    const Part x = parts.input(0);
    bool frozen = true;
    for (std::size_t operand = 1; operand < parts.whole().inputs.size(); ++operand) {
      frozen = frozen && parts.is_frozen(parts.input(operand));
    }
    parts.set_in_setup(frozen);
    const Part mean = per_channel(parts, 1);
    const Part widened = per_channel(parts, 2) + epsilon;
    if (!frozen && !target_of(parts.whole().device).hoists_channel_values) {
      // At the shape of `x`, the scale is computed in the same loop.
      parts.with_type(widened, {widened.type().dtype, x.type().shape});
      const Part scale = scale_of(parts, widened);
      return plus_bias(parts, (x - mean) * scale);
    }
    const Part scale = scale_of(parts, widened);
    const Part shift = plus_bias(parts, mean.op("neg") * scale);
    parts.set_in_setup(false);
    return x * scale + shift;
  }
};

NodeId build_batch_norm(OpCall& call) {
  call.require_rank("x", 2, max_rank);
  std::vector inputs{call.tensor("x")};
  const TensorType type = call.type(inputs[0]);
  const std::int64_t channels = type.shape[1];
  BatchNormOp op;
  op.training = call.boolean("training");
  op.epsilon = call.number("eps", 0);
  if (op.training && call.has("momentum")) op.momentum = call.number("momentum", 0);
  for (const std::string_view statistic : {"mean", "var"}) {
    if (!call.take_vector(statistic, channels, inputs) && op.has_statistics()) {
      call.refuse("'{}' is needed {}", statistic,
                  op.training ? "with a momentum" : "unless training = true");
    }
  }
  if (op.momentum && BatchNormOp::batch_count(type.shape) == 1)
    call.refuse("a running variance needs more than one value for each channel");
  if (!op.has_statistics()) inputs.resize(1);
  op.weight = call.take_vector("weight", channels, inputs);
  op.bias = call.take_vector("bias", channels, inputs);
  // In training, 16-bit images may have vectors of f32.
  const bool is_mixed =
      op.training && is_half(type.dtype) && call.type(inputs.back()).dtype == DType::f32;
  call.require_one_dtype({inputs.begin() + (is_mixed ? 1 : 0), inputs.end()});
  const NodeId normalised = call.emit(op, inputs, type);
  for (std::uint32_t result = 1; result < op.first_saved(); ++result)
    call.add_result(call.type(inputs[result]));
  return normalised;
}

}  // namespace

std::vector<OpDefinition> batch_norm_ops() {
  return {{"batch_norm",
           {{"x", {}, {"input"}},
            {"mean", Value{}, {"running_mean"}},
            {"var", Value{}, {"running_var"}},
            {"weight", Value{}},
            {"bias", Value{}},
            {"training", Value{false}},
            {"eps", Value{1e-5}},
            {"momentum", Value{}}},
           build_batch_norm}};
}

}  // namespace benchc
