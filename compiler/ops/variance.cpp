#include <utility>

#include "compiler/ops/reduced_dims.h"

namespace benchc {
namespace {

/// `var`, and `var_mean`, whose second result is the mean.
struct VarianceOp final : Op {
  explicit VarianceOp(ReducedDims over) : reduced(std::move(over)) {}

  ReducedDims reduced;
  double correction = 1;
  bool gives_mean = false;

  [[nodiscard]] double divisor() const { return static_cast<double>(reduced.count()) - correction; }

  [[nodiscard]] std::string_view name() const override { return gives_mean ? "var_mean" : "var"; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", make_integer_list(reduced.dims())}, {"correction", {correction}}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    return flop_per_element(graph[node.inputs[0]], 4);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const auto gather = [&] { return variance_and_mean(reference, position); };
    return reference.row_statistics(position, gather).at(reference.result());
  }

  [[nodiscard]] RowStatistics variance_and_mean(Reference& reference, std::int64_t position) const {
    const Arithmetic arithmetic = reference.arithmetic();
    Sum sum = reference.new_sum();
    reduced.for_each_run(position, [&](InputRun run, std::int64_t length) {
      reference.add_inputs(sum, run, length);
    });
    const Estimate mean = arithmetic.multiply(
        sum.in_blocks(), arithmetic.constant(1 / static_cast<double>(reduced.count())));
    Sum squares = reference.new_sum();
    reduced.for_each_run(position, [&](InputRun run, std::int64_t length) {
      reference.for_each_input(run, length, [&](Estimate x) {
        const Estimate distance = arithmetic.subtract(x, mean);
        squares.add_product(distance, distance);
      });
    });
    return {arithmetic.multiply(squares.in_blocks(), arithmetic.constant(1 / divisor())), mean};
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("torch.{}({}, {}, correction={}, keepdim={})", name(), call.inputs[0],
                       to_string(reduced.dims()), correction,
                       exporter::python_bool(reduced.are_kept()));
  }

  bool differentiate(Backward& backward) const override {
    const Part x = backward.input(0);
    const Shape kept = reduced.kept_shape();
    if (const std::optional<Part> g = backward.gradient_of(0))
      backward.give(
          0, (x - x.op("mean", reduced.dims(), true)) * (g->reshaped(kept) * (2 / divisor())));
    if (const std::optional<Part> g = gives_mean ? backward.gradient_of(1) : std::nullopt) {
      const Part share = g->reshaped(kept) * (1 / static_cast<double>(reduced.count()));
      backward.give(0, share.converted(x.dtype()).expanded(x.shape()));
    }
    return true;
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const auto sum = [&](Part terms) {
      return terms.op("sum", reduced.dims(), reduced.are_kept());
    };
    const Part mean = parts.input(0).op("mean", reduced.dims(), true);
    const Part distance = parts.input(0) - mean;
    std::vector results{sum(distance * distance) * (1 / divisor())};
    // This sum has one term. It gives the mean its shape, and leaves the inner one unrounded.
    if (gives_mean) results.push_back(sum(mean));
    return results;
  }
};

NodeId build_variance(OpCall& call) {
  const NodeId x = call.tensor("x");
  VarianceOp op(ReducedDims(call, call.type(x)));
  op.correction = call.number("correction", 0);
  op.gives_mean = call.op_name() == "var_mean";
  if (op.divisor() <= 0) {
    call.refuse("a correction of {} needs more than the {} element{} that each result has",
                op.correction, op.reduced.count(), op.reduced.count() == 1 ? "" : "s");
  }
  const TensorType type{call.type(x).dtype, op.reduced.result_shape()};
  const NodeId variance = call.emit(op, {x}, type);
  if (op.gives_mean) call.add_result(type);
  return variance;
}

}  // namespace

std::vector<OpDefinition> variance_ops() {
  const std::vector<OpParameter> parameters{{"x", {}, {"input"}},
                                            {"dim", Value{}},
                                            {"correction", Value{1.0}},
                                            {"keepdim", Value{false}}};
  return {{"var", parameters, build_variance}, {"var_mean", parameters, build_variance}};
}

}  // namespace benchc
