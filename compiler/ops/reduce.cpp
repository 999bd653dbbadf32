#include <algorithm>
#include <limits>
#include <utility>

#include "compiler/ops/range.h"
#include "compiler/ops/reduced_dims.h"

namespace benchc {
namespace {

/// `sum`, `mean`, `amax` or `amin`.
struct ReduceOp final : Op {
  enum class Kind : std::uint8_t { sum, mean, max, min };

  ReduceOp(Kind of_kind, ReducedDims over) : kind(of_kind), reduced(std::move(over)) {}

  Kind kind;
  ReducedDims reduced;

  [[nodiscard]] bool is_extreme() const { return kind == Kind::max || kind == Kind::min; }

  [[nodiscard]] std::string_view name() const override {
    if (kind == Kind::max) return "amax";
    if (kind == Kind::min) return "amin";
    return kind == Kind::sum ? "sum" : "mean";
  }

  [[nodiscard]] OpTraits traits() const override {
    OpTraits traits{.kind = OpTraits::Kind::reduction};
    for (const std::int64_t dim : reduced.dims()) traits.reduced_dims.set(dim);
    return traits;
  }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", make_integer_list(reduced.dims())}};
  }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    return {.other = element_count(graph[node.inputs[0]].type.shape)};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const auto gather = [&] { return RowStatistics{reduce(reference, position)}; };
    return reference.row_statistics(position, gather).front();
  }

  [[nodiscard]] Estimate reduce(Reference& reference, std::int64_t position) const {
    Sum sum = reference.new_sum();
    const double sign = kind == Kind::min ? -1 : 1;
    Estimate largest{-std::numeric_limits<double>::infinity(), 0};
    reduced.for_each_run(position, [&](InputRun run, std::int64_t length) {
      if (is_extreme()) {
        reference.for_each_input(run, length, [&](Estimate x) {
          largest = larger(largest, {sign * x.value, x.error});
        });
      } else {
        reference.add_inputs(sum, run, length);
      }
    });
    if (is_extreme()) return {sign * largest.value, largest.error};
    if (kind == Kind::sum) return sum.in_blocks();
    const Arithmetic arithmetic = reference.arithmetic();
    return arithmetic.multiply(sum.in_blocks(),
                               arithmetic.constant(1 / static_cast<double>(reduced.count())));
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    // To PyTorch, no dimensions means all of them.
    if (reduced.dims().empty()) return call.inputs[0] + ".clone()";
    return fmt::format("{}.{}({}{})", call.inputs[0], name(), to_string(reduced.dims()),
                       reduced.are_kept() ? ", keepdim=True" : "");
  }

  bool differentiate(Backward& backward) const override {
    const Part x = backward.input(0);
    Part g = backward.gradient().reshaped(reduced.kept_shape());
    if (kind == Kind::mean) g = g * (1 / static_cast<double>(reduced.count()));
    if (is_extreme() && reduced.count() > 1) {
      // Equal extremes share the gradient.
      const Part is_one = x.op("eq", backward.result().reshaped(reduced.kept_shape()));
      const Part count =
          is_one.converted(arithmetic_dtype(x.dtype())).op("sum", reduced.dims(), true);
      g = is_one.op("where", g / count, 0.0);
    }
    backward.give(0, g.converted(x.dtype()).expanded(x.shape()));
    return true;
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    const Range terms = range_of(graph[node.inputs[0]]);
    if (is_extreme()) return terms;
    // Partial sums count too, which may be of fewer terms.
    const auto count = static_cast<double>(reduced.count());
    return {std::min(terms.low * count, 0.0), std::max(terms.high * count, 0.0)};
  }

  [[nodiscard]] Slot compute(LoopBuilder& loop, std::span<const Slot> inputs, const Graph& graph,
                             const Node& node) const override {
    // The loop's rows may be another op's.
    const Shape& input = graph[node.inputs[0]].type.shape;
    if (element_count(input) == element_count(node.type.shape)) return inputs[0];
    if (kind == Kind::mean) return loop.mean(inputs[0]);
    if (kind == Kind::min) {
      return loop.apply("neg", loop.reduce(Reduction::max, loop.apply("neg", inputs[0])));
    }
    return loop.reduce(kind == Kind::sum ? Reduction::sum : Reduction::max, inputs[0]);
  }
};

template <ReduceOp::Kind kind>
NodeId build_reduce(OpCall& call) {
  const NodeId x = kind == ReduceOp::Kind::mean ? call.tensor("x") : call.any_tensor("x");
  TensorType input = call.type(x);
  if (kind == ReduceOp::Kind::sum && !is_float(input.dtype)) input.dtype = DType::i64;
  const ReducedDims reduced(call, input);
  return call.emit(ReduceOp(kind, reduced), {x}, {input.dtype, reduced.result_shape()});
}

}  // namespace

std::vector<OpDefinition> reduce_ops() {
  const std::vector<OpParameter> parameters{
      {"x", {}, {"input"}}, {"dim", Value{}}, {"keepdim", Value{false}}};
  return {
      {"sum", parameters, build_reduce<ReduceOp::Kind::sum>},
      {"mean", parameters, build_reduce<ReduceOp::Kind::mean>},
      {"amax", parameters, build_reduce<ReduceOp::Kind::max>},
      {"amin", parameters, build_reduce<ReduceOp::Kind::min>},
  };
}

}  // namespace benchc
