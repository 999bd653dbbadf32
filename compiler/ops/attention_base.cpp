#include <limits>

#include "compiler/ops/attention.h"

namespace benchc {

std::vector<NamedValue> AttentionBase::attributes() const {
  std::vector<NamedValue> all{{"causal", {causal}}};
  if (window) all.push_back({"window", {*window}});
  if (scale) all.push_back({"scale", {*scale}});
  return all;
}

FlopCounts AttentionBase::flop(const Graph& graph, const Node& node) const {
  const Shape& q = graph[node.inputs[0]].type.shape;
  const Shape& v = graph[node.inputs[2]].type.shape;
  std::int64_t pairs = checked_multiply(q[2], v[2]);
  if (causal) pairs -= q[2] * (q[2] - 1) / 2;
  // The keys that the window hides grow by one with each query, up to the last one's.
  const std::int64_t most_hidden = v[2] - window.value_or(v[2]);
  const std::int64_t hiding = std::min(q[2], most_hidden);
  pairs -= hiding * most_hidden - hiding * (hiding - 1) / 2;
  pairs = checked_multiply(pairs, q[0] * q[1]);
  return {checked_multiply(pairs, checked_multiply(q[3] + v[3], 2)), checked_multiply(pairs, 5)};
}

Estimate AttentionBase::scale_of(const Reference& reference) const {
  const auto depth = static_cast<double>(reference.input_shape(0)[3]);
  return reference.arithmetic().constant(scale.value_or(1 / std::sqrt(depth)));
}

std::optional<Estimate> AttentionBase::score(Reference& reference, std::int64_t query,
                                             std::span<const Estimate> row,
                                             std::int64_t key) const {
  const Shape& q = reference.input_shape(0);
  const std::int64_t keys = reference.input_shape(1)[2];
  const std::int64_t end = causal ? query % q[2] + keys - q[2] + 1 : keys;
  if (key >= end || key < end - window.value_or(end)) return std::nullopt;
  std::optional<Estimate> added;
  if (reference.input_count() > mask_input) {
    const Estimate mask =
        reference.input(mask_input, broadcast_position(query * keys + key, {q[0], q[1], q[2], keys},
                                                       reference.input_shape(mask_input)));
    const bool is_bool = reference.input_dtype(mask_input) == DType::boolean;
    if (is_bool ? mask.error > 0 : mask.error == unbounded) return Estimate{0, unbounded};
    if (is_bool ? mask.value == 0 : mask.value == -std::numeric_limits<double>::infinity())
      return std::nullopt;
    added = is_bool ? Estimate{} : mask;
  }
  const Arithmetic arithmetic = reference.arithmetic();
  const Estimate scaled = arithmetic.multiply(
      dot_with_row(reference, row, 1, first_key_of(reference, query) + key), scale_of(reference));
  return added ? arithmetic.add(scaled, *added) : scaled;
}

std::vector<TensorRef> AttentionBase::kernel_inputs(StepBuilder& builder, const Node& node) const {
  std::vector<TensorRef> inputs;
  for (const NodeId input : node.inputs) {
    TensorRef tensor = builder.stored(input);
    const bool is_mask = inputs.size() == mask_input;
    if (is_mask)
      tensor = broadcast_to(
          tensor, {tensor.shape[0], tensor.shape[1], tensor.shape[2], inputs[1].shape[2]});
    if (tensor.shape[3] == 1) tensor.strides[3] = 1;
    if (tensor.strides[3] != 1) tensor = builder.row_major(tensor);
    if (is_mask) {
      const Shape& q = inputs[0].shape;
      tensor = broadcast_to(tensor, {q[0], q[1], q[2], tensor.shape[3]});
      tensor.strides[3] = 1;
    }
    inputs.push_back(tensor);
  }
  return inputs;
}

std::int64_t first_key_of(const Reference& reference, std::int64_t query) {
  const Shape& q = reference.input_shape(0);
  const Shape& k = reference.input_shape(1);
  return query / q[2] / (q[1] / k[1]) * k[2];
}

std::vector<Estimate> head_row(Reference& reference, std::size_t operand, std::int64_t row) {
  const std::int64_t length = reference.input_shape(operand)[3];
  std::vector<Estimate> elements;
  elements.reserve(length);
  reference.for_each_input({operand, row * length}, length,
                           [&](Estimate x) { elements.push_back(x); });
  return elements;
}

Estimate dot_with_row(Reference& reference, std::span<const Estimate> left, std::size_t operand,
                      std::int64_t row) {
  Sum sum(reference.input_dtype(0));
  reference.for_each_input({operand, row * std::ssize(left)}, std::ssize(left),
                           [&, x = left.begin()](Estimate y) mutable { sum.add_product(*x++, y); });
  return sum.as_product();
}

DimOrder order_of_heads(const Node& node) {
  const std::optional<DimOrder>& wanted = node.schedule.order;
  return wanted && wanted->back() == 3 ? *wanted : row_major_order(4);
}

}  // namespace benchc
