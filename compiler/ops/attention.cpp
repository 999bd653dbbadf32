#include "compiler/ops/attention.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "compiler/ops/softmax.h"

namespace benchc {
namespace {

/// The log of the sum of the exponentials, or 0 if there are none.
Estimate log_of_weights(const Arithmetic& arithmetic, std::span<const Estimate> scores) {
  if (scores.empty()) return {};
  Estimate largest = scores.front();
  for (const Estimate score : scores) largest = larger(largest, score);
  double total = 0;
  double error = 0;
  for (const Estimate score : scores) total += std::exp(score.value - largest.value);
  for (const Estimate score : scores) {
    error += std::exp(score.value - largest.value) / total * std::expm1(score.error);
  }
  // A kernel may add the weights one after another, and take its exponentials to base 2.
  const double roundings = static_cast<double>(scores.size()) + 32 + 8 * std::abs(largest.value);
  return {largest.value + std::log(total), error + roundings * arithmetic.roundoff()};
}

struct SeenKeys {
  std::vector<std::int64_t> keys;
  std::vector<Estimate> scores;
};

/// One query's results, from that column on.
void mix_values(Reference& reference, const SeenKeys& seen, std::int64_t column,
                std::span<Estimate> results) {
  std::ranges::fill(results, Estimate{});
  if (seen.keys.empty()) return;
  const SoftmaxRow softmax(reference,
                           [&](const auto& visit) { std::ranges::for_each(seen.scores, visit); });
  std::vector<Sum> sums(results.size(), Sum(reference.dtype()));
  std::vector<double> magnitudes(results.size());
  for (std::size_t at = 0; at < seen.keys.size(); ++at) {
    const Estimate weight = softmax(seen.scores[at]);
    reference.inputs({2, seen.keys[at] * reference.shape()[3] + column}, results);
    for (std::size_t each = 0; each < results.size(); ++each) {
      sums[each].add_product(weight, results[each]);
      magnitudes[each] += std::abs(results[each].value);
    }
  }
  // Probabilities may be stored in the dtype, small ones as subnormals, before they are summed.
  const double roundoff = unit_roundoff(reference.dtype());
  for (std::size_t each = 0; each < results.size(); ++each) {
    Estimate& result = results[each] = sums[each].as_product();
    result.error += sums[each].rounded_factor_error() + roundoff * std::abs(result.value) +
                    roundoff * smallest_normal(reference.dtype()) * magnitudes[each];
  }
}

/// The inputs end with a mask that broadcasts to the scores, if there is one. For its gradient it
/// has a second result, which is the log of each query's sum of weights.
struct AttentionOp final : AttentionBase {
  [[nodiscard]] std::string_view name() const override { return "attention"; }
  /// A kernel may skip what a mask hides.
  [[nodiscard]] bool has_shortcuts(const Node& node) const override {
    return node.inputs.size() > 3;
  }

  /// The keys that a query sees, and their scores. It is absent if one of those has no bound.
  [[nodiscard]] std::optional<SeenKeys> keys_seen(Reference& reference, std::int64_t query) const {
    const std::vector<Estimate> row = head_row(reference, 0, query);
    SeenKeys seen;
    for (std::int64_t key = 0; key < reference.input_shape(2)[2]; ++key) {
      const std::optional<Estimate> found = score(reference, query, row, key);
      if (!found) continue;
      if (found->error == unbounded) return std::nullopt;
      seen.scores.push_back(*found);
      seen.keys.push_back(first_key_of(reference, query) + key);
    }
    return seen;
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    Estimate value;
    evaluate_run(reference, position, 1, {&value, 1});
    return value;
  }

  /// The elements of one query share its weights.
  void evaluate_run(Reference& reference, std::int64_t first, std::int64_t step,
                    std::span<Estimate> values) const override {
    const std::int64_t width = reference.shape()[3];
    while (!values.empty()) {
      const std::span same_query =
          values.first(step == 1 ? std::min(std::ssize(values), width - first % width) : 1);
      const std::optional<SeenKeys> seen = keys_seen(reference, first / width);
      if (!seen) {
        std::ranges::fill(same_query, Estimate{0, unbounded});
      } else if (reference.result() == 1) {
        same_query.front() = log_of_weights(reference.arithmetic(), seen->scores);
      } else {
        mix_values(reference, *seen, first % width, same_query);
      }
      first += std::ssize(same_query) * step;
      values = values.subspan(same_query.size());
    }
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    const Shape& q = call.input_shape(0);
    const Shape& k = call.input_shape(1);
    const std::string qkv = fmt::format("{}", fmt::join(std::span(call.inputs).first(3), ", "));
    const bool has_mask = call.inputs.size() > 3;
    std::string keywords = has_mask ? ", attn_mask=" + call.inputs[3] : "";
    if (causal && q[2] == k[2] && !window && !has_mask) {
      keywords = ", is_causal=True";
    } else if (causal && (q[2] > 1 || window)) {
      // PyTorch's `is_causal` aligns the first query with the first key instead.
      const auto type_of = [&](std::size_t index) {
        return to_string(call.graph[call.node.inputs[index]].type);
      };
      std::string kind = fmt::format("{} {} {} on {}", type_of(0), type_of(1), type_of(2),
                                     to_string(call.node.device));
      std::string more;
      if (window || has_mask) {
        kind += more = fmt::format(", window={}", window.value_or(k[2]));
      }
      std::string mask =
          fmt::format("self.causal_mask({}, {}{})", exporter::python_string(kind), qkv, more);
      if (has_mask) mask = fmt::format("both_masks({}, {})", mask, call.inputs[3]);
      keywords = ", attn_mask=" + mask;
    }
    if (scale) keywords += ", scale=" + exporter::python_float(*scale);
    return fmt::format("F.scaled_dot_product_attention({}{}{})", qkv, keywords,
                       q[1] == k[1] ? "" : ", enable_gqa=True");
  }

  [[nodiscard]] std::optional<SavingForm> saving_form(const Graph& /*graph*/,
                                                      const Node& node) const override {
    const Shape& shape = node.type.shape;
    return SavingForm{node.op,
                      {{arithmetic_dtype(node.type.dtype), {shape[0], shape[1], shape[2], 1}}}};
  }

  bool differentiate(Backward& backward) const override {
    differentiate_attention(*this, backward);
    return true;
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    Kernel kernel{AttentionKernel(*this), kernel_inputs(builder, node)};
    kernel.outputs = {builder.allocate(node.type, order_of_heads(node))};
    if (builder.graph().result_count(id) > 1)
      builder.store(id + 1,
                    kernel.outputs.emplace_back(builder.allocate(builder.node(id + 1).type)));
    return builder.run(std::move(kernel));
  }
};

NodeId build_attention(OpCall& call) {
  call.require_rank("q", 2, 4);
  const std::size_t rank = call.type(call.tensor("q")).shape.size();
  std::vector<NodeId> inputs;
  for (const std::string_view parameter : {"q", "k", "v"}) {
    call.require_rank(parameter, rank, rank);
    inputs.push_back(with_rank(call, call.tensor(parameter), 4));
  }
  call.require_one_dtype(inputs);
  const Shape q = call.type(inputs[0]).shape;
  const Shape k = call.type(inputs[1]).shape;
  const Shape v = call.type(inputs[2]).shape;
  const auto require = [&](bool holds, std::string_view rule) {
    if (holds) return;
    call.refuse("{}; found q {}, k {} and v {} as [batch, heads, seq, dim]", rule, to_string(q),
                to_string(k), to_string(v));
  };
  AttentionOp op;
  op.causal = call.boolean("causal");
  if (call.has("scale")) op.scale = call.number("scale", std::numeric_limits<float>::min());
  if (call.has("window")) {
    if (!op.causal) call.refuse("'window' needs causal = true");
    if (call.integer("window", 1) < k[2]) op.window = call.integer("window");
  }
  require(q[0] == k[0] && k[0] == v[0], "the batch sizes must be equal");
  require(k[1] == v[1] && k[2] == v[2], "k and v must have the same heads and length");
  require(q[1] % k[1] == 0, "the heads of k must divide those of q");
  require(q[3] == k[3], "q and k must have the same last size");
  require(!op.causal || q[2] <= k[2], "a causal mask needs at least as many keys as queries");

  const TensorType type{call.type(inputs[0]).dtype, {q[0], q[1], q[2], v[3]}};
  if (call.has("mask")) {
    const TensorType mask = call.type(call.any_tensor("mask"));
    const Shape scores{q[0], q[1], q[2], k[2]};
    if (broadcast_shapes(mask.shape, scores) != scores ||
        (mask.dtype != DType::boolean && mask.dtype != type.dtype)) {
      call.refuse("the mask must be bool or {}, and broadcast to the scores {}; found {}",
                  to_string(type.dtype), to_string(scores), to_string(mask));
    }
    inputs.push_back(with_rank(call, call.any_tensor("mask"), 4));
  }
  return with_rank(call, call.emit(op, inputs, type), rank);
}

}  // namespace

std::vector<OpDefinition> attention_ops() {
  return {{"attention",
           {{"q", {}, {"query"}},
            {"k", {}, {"key"}},
            {"v", {}, {"value"}},
            {"causal", Value{false}, {"is_causal"}},
            {"mask", Value{}, {"attn_mask"}},
            {"scale", Value{}},
            {"window", Value{}}},
           build_attention}};
}

}  // namespace benchc
