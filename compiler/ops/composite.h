#pragma once

// Ops that are no more than a way to put others together.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ops/definition.h"

namespace benchc {

struct Composition {
  std::vector<NodeId> inputs;
  TensorType type;
  FlopCounts flop;
  /// The PyTorch expression, with `{0}`, `{1}` and so on for the inputs, and `{device}`.
  std::string torch;
  std::optional<IndexOperand> indices;
  /// An integer result stays within it.
  Range range;
  bool is_random = false;
  bool dequantizes = false;
  /// Without a rule, the op is differentiated through its parts.
  std::function<void(Backward& backward)> gradient;
};

using Recipe = std::function<Part(Parts& parts)>;

/// Adds an op that has the call's name and arguments. Its kernels and its reference both come from
/// the parts that `recipe` makes, so PyTorch is the independent check of the recipe itself.
NodeId compose(OpCall& call, Composition composition, Recipe recipe);

/// `flop` for each element of `type`.
inline FlopCounts flop_for_each(const TensorType& type, std::int64_t flop) {
  return {.other = checked_multiply(element_count(type.shape), flop)};
}

/// What `recipe` would count for, if its parts were written out.
FlopCounts flop_of_parts(const OpCall& call, const std::vector<NodeId>& inputs,
                         const Recipe& recipe);

/// An op as its parts. The graph's first nodes stand for the op's inputs, in their order, and are
/// declarations or numbers. A part may be composite in its turn.
struct Expansion {
  Graph graph;
  NodeId result = 0;
};

/// The node's op must have the trait `is_composite`.
Expansion expansion(const Graph& graph, const Node& node);

}  // namespace benchc
