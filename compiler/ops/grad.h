#pragma once

// A call of `grad` is one node that reads the loss and then the tensors, and one node for each
// gradient, which reads the first. The pass `differentiate` replaces them all.

#include <span>
#include <vector>

#include "compiler/ops/op.h"

namespace benchc {

bool is_grad_call(const Node& node);
/// Tells which input of the call a gradient's node is the gradient of.
std::size_t differentiated_input(const Node& node);

/// Whether a gradient can reach the node's inputs from it, or else would have to be refused there.
bool passes_gradients(const Node& node);

/// For each node, whether it lies on a way from one of `targets` to `loss` that gradients can take.
std::vector<bool> nodes_between(const Graph& graph, std::span<const NodeId> targets, NodeId loss);
/// The same for all calls of `grad` together.
std::vector<bool> differentiated_nodes(const Graph& graph);

}  // namespace benchc
