#include "compiler/ir/script_mistake.h"
#include "compiler/ops/attention.h"

namespace benchc {
namespace {

using Input = AttentionGradientKernel::Input;

/// A sum whose left factors a kernel may round to the dtype first, small ones to subnormals.
class SumOfRounded {
 public:
  explicit SumOfRounded(DType dtype) : dtype_(dtype), sum_(dtype) {}

  void add_product(Estimate rounded, Estimate factor) {
    sum_.add_product(rounded, factor);
    factors_ += std::abs(factor.value);
  }

  /// Each of `parts` partial sums may be rounded too.
  [[nodiscard]] Estimate total(std::int64_t parts) const {
    Estimate result = sum_.as_product();
    const double roundoff = unit_roundoff(dtype_);
    result.error += sum_.rounded_factor_error() + roundoff * smallest_normal(dtype_) * factors_;
    if (parts > 1) {
      result.error +=
          roundoff * sum_.magnitude() + static_cast<double>(parts) * underflow_error(dtype_);
    }
    return result;
  }

 private:
  DType dtype_;
  Sum sum_;
  double factors_ = 0;
};

/// Its inputs and results are those of an AttentionGradientKernel.
struct AttentionGradientOp final : AttentionBase {
  [[nodiscard]] std::string_view name() const override { return "attention_gradient"; }

  /// Computing the scores again is the algorithm's own cost.
  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    FlopCounts twice = AttentionBase::flop(graph, node);
    return twice += FlopCounts(twice);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& q = reference.input_shape(Input::queries);
    const Shape& k = reference.input_shape(Input::keys);
    const std::int64_t width = reference.shape()[3];
    const std::int64_t row = position / width;
    const auto element = [&](std::size_t operand, std::int64_t at) {
      return reference.input(operand, at * width + position % width);
    };
    SumOfRounded sum(reference.dtype());
    if (reference.result() == 0) {
      const Query query = read_query(reference, row);
      for (std::int64_t key = 0; key < k[2]; ++key) {
        if (const auto factor = score_gradient(reference, query, key))
          sum.add_product(*factor, element(Input::keys, first_key_of(reference, row) + key));
      }
      return sum.total(1);
    }
    const std::int64_t key = row % k[2];
    const std::int64_t group_rows = q[1] / k[1] * q[2];
    const bool is_key = reference.result() == 1;
    for (std::int64_t at = row / k[2] * group_rows, end = at + group_rows; at < end; ++at) {
      const Query query = read_query(reference, at);
      const auto factor =
          is_key ? score_gradient(reference, query, key) : probability(reference, query, key);
      if (factor) sum.add_product(*factor, element(is_key ? Input::queries : Input::gradient, at));
    }
    return sum.total(q[1] / k[1]);
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    Kernel kernel{AttentionGradientKernel{*this}, kernel_inputs(builder, builder.node(id))};
    for (std::uint32_t result = 0; result < 3; ++result) {
      const Node& node = builder.node(id + result);
      builder.store(id + result,
                    kernel.outputs.emplace_back(builder.allocate(node.type, order_of_heads(node))));
    }
    return builder.run(std::move(kernel));
  }

 private:
  struct Query {
    std::int64_t number;
    std::vector<Estimate> row;
    std::vector<Estimate> gradient;
    /// The product of its result and that result's gradient.
    Estimate mean_gain;
  };

  static Query read_query(Reference& reference, std::int64_t number) {
    std::vector<Estimate> gradient = head_row(reference, Input::gradient, number);
    const Estimate mean_gain = dot_with_row(reference, gradient, Input::result, number);
    return {number, head_row(reference, Input::queries, number), std::move(gradient), mean_gain};
  }

  std::optional<Estimate> probability(Reference& reference, const Query& query,
                                      std::int64_t key) const {
    const std::optional<Estimate> seen = score(reference, query.number, query.row, key);
    if (!seen) return std::nullopt;
    static const ElementwiseFunction& exponential = elementwise_function("exp");
    const Arithmetic arithmetic = reference.arithmetic();
    const Estimate log_total = reference.input(Input::log_totals, query.number);
    Estimate exponent = arithmetic.subtract(*seen, log_total);
    // Both may be changed to base 2 before they are subtracted.
    exponent.error +=
        4 * arithmetic.roundoff() * (std::abs(seen->value) + std::abs(log_total.value));
    return arithmetic.apply(exponential, exponent);
  }

  std::optional<Estimate> score_gradient(Reference& reference, const Query& query,
                                         std::int64_t key) const {
    std::optional<Estimate> weight = probability(reference, query, key);
    if (!weight) return std::nullopt;
    const Arithmetic arithmetic = reference.arithmetic();
    const Estimate gain = dot_with_row(reference, query.gradient, Input::values,
                                       first_key_of(reference, query.number) + key);
    return arithmetic.multiply(
        arithmetic.multiply(*weight, arithmetic.subtract(gain, query.mean_gain)),
        scale_of(reference));
  }
};

}  // namespace

void differentiate_attention(const AttentionKernel& settings, Backward& backward) {
  if (backward.wants(3)) throw ScriptMistake("the mask of an attention has no gradient");
  Parts& parts = backward.parts();
  auto op = std::make_shared<AttentionGradientOp>();
  static_cast<AttentionKernel&>(*op) = settings;
  op->mask_input = Input::mask;
  std::vector inputs{backward.input(0), backward.input(1),   backward.input(2),
                     backward.result(), backward.gradient(), backward.result(1)};
  if (const std::optional<Part> mask = parts.input_if_given(3)) inputs.push_back(*mask);
  const std::array gradients{parts.add(op, inputs, inputs[0].type()),
                             parts.add_result(inputs[1].type()),
                             parts.add_result(inputs[2].type())};
  for (std::size_t operand = 0; operand < gradients.size(); ++operand) {
    backward.give(operand, gradients.at(operand));
  }
}

}  // namespace benchc
