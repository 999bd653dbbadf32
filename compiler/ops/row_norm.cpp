#include "compiler/ops/normalisation.h"

namespace benchc {
namespace {

/// Over the last dimension. The inputs are `x`, then the weight and the bias if present.
struct RowNormOp final : Op {
  /// `layer_norm` subtracts the mean, and `rms_norm` does not.
  bool centred = false;
  bool weight = false;
  bool bias = false;
  double epsilon = 0;

  [[nodiscard]] std::string_view name() const override {
    return centred ? "layer_norm" : "rms_norm";
  }

  [[nodiscard]] std::vector<NamedValue> attributes() const override { return {{"eps", {epsilon}}}; }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& node) const override {
    return flop_per_element(node, centred ? 7 : 4);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const std::int64_t length = reference.shape().back();
    const std::int64_t column = position % length;
    const Moments moments = moments_of(reference, centred, position - column, length);
    return normalise(reference, reference.input(0, position), moments, epsilon,
                     weight ? reference.input(1, column) : Estimate{1, 0},
                     bias ? reference.input(weight ? 2 : 1, column) : Estimate{});
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("F.{}({}, [{}], {}{}, eps={})", name(), call.inputs[0],
                       call.node.type.shape.back(), call.input_if(weight, 1),
                       bias ? ", " + call.inputs.back() : "", exporter::python_float(epsilon));
  }

  bool differentiate(Backward& backward) const override {
    const Part x = backward.input(0);
    const Part g = backward.gradient();
    const std::size_t last = x.shape().size() - 1;
    // A row is in the cache, so its statistics cost less to compute again than to keep.
    const Part mean = x.op("mean", -1, true);
    const auto distance = [&] { return centred ? x - mean : x; };
    const Part first = distance();
    const Part scale = ((first * first).op("mean", -1, true) + epsilon).op("rsqrt");
    const Part unit = first * scale;
    const Part scaled = weight ? g * backward.input(1) : g;
    Part along = unit * (scaled * unit).op("mean", -1, true);
    if (centred) along = along + scaled.op("mean", -1, true);
    backward.give(0, (scaled - along) * scale);
    // These sum down the columns, so they are another loop, which needs only the statistics.
    if (weight) backward.give_summed_along(1, g * (distance() * scale), last);
    if (bias) backward.give_summed_along(weight ? 2 : 1, g, last);
    return true;
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    Part x = parts.input(0);
    if (centred) x = x - x.op("mean", -1, true);
    x = x * ((x * x).op("mean", -1, true) + epsilon).op("rsqrt");
    if (weight) x = x * parts.input(1);
    if (bias) x = x + parts.input(weight ? 2 : 1);
    return {x};
  }
};

NodeId build_row_norm(OpCall& call) {
  call.require_rank("x", 1, max_rank);
  std::vector inputs{call.tensor("x")};
  const TensorType type = call.type(inputs[0]);
  if (call.value("weight").get_if<List>() != nullptr) {
    call.refuse("it takes no shape, and normalises the last dimension: {}(x, weight)",
                call.op_name());
  }
  RowNormOp op;
  op.centred = call.op_name() == "layer_norm";
  op.epsilon = call.number("eps", 0);
  op.weight = call.take_vector("weight", type.shape.back(), inputs);
  op.bias = op.centred && call.take_vector("bias", type.shape.back(), inputs);
  call.require_one_dtype(inputs);
  return call.emit(op, inputs, type);
}

}  // namespace

std::vector<OpDefinition> row_norm_ops() {
  const OpParameter x{"x", {}, {"input"}};
  const OpParameter weight{"weight", Value{}};
  return {
      {"layer_norm", {x, weight, {"bias", Value{}}, {"eps", Value{1e-5}}}, build_row_norm},
      {"rms_norm", {x, weight, {"eps", Value{1e-6}}}, build_row_norm},
  };
}

}  // namespace benchc
