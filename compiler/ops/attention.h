#pragma once

// What attention and its gradient share. The first inputs of both are the queries, the keys and the
// values, each `[batch, heads, seq, dim]`.

#include "compiler/ops/definition.h"

namespace benchc {

struct AttentionBase : Op, AttentionKernel {
  /// Where the mask is among the inputs, if there is one.
  std::size_t mask_input = 3;

  [[nodiscard]] OpTraits traits() const override { return {.prefers_row_major = true}; }
  [[nodiscard]] std::vector<NamedValue> attributes() const override;
  /// It counts the forward pass.
  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override;

  [[nodiscard]] Estimate scale_of(const Reference& reference) const;
  /// The scaled and masked score of a query, which is counted over all heads and has the elements
  /// `row`, with one of its own keys. It is absent if the query does not see the key.
  std::optional<Estimate> score(Reference& reference, std::int64_t query,
                                std::span<const Estimate> row, std::int64_t key) const;
  /// The inputs in the layouts that the kernels are promised.
  [[nodiscard]] std::vector<TensorRef> kernel_inputs(StepBuilder& builder, const Node& node) const;
};

/// Where the keys of that query start, among those of all heads.
std::int64_t first_key_of(const Reference& reference, std::int64_t query);
/// One position of one head of an input.
std::vector<Estimate> head_row(Reference& reference, std::size_t operand, std::int64_t row);
/// The product of `left` with such a row.
Estimate dot_with_row(Reference& reference, std::span<const Estimate> left, std::size_t operand,
                      std::int64_t row);
/// The order that the node's reader wants, if that keeps each head's elements together.
DimOrder order_of_heads(const Node& node);

/// The forward op has saved the log of each query's sum of weights.
void differentiate_attention(const AttentionKernel& settings, Backward& backward);

}  // namespace benchc
