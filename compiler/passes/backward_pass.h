#pragma once

#include <span>
#include <vector>

#include "compiler/ir/graph.h"

namespace benchc {

/// Appends the ops that compute the gradients of one call of `grad`, and returns those gradients.
/// Some of the ops may be needed for nothing. Throws dsl::Diagnostic at an op that has no gradient.
std::vector<NodeId> append_backward_pass(Graph& graph, const Node& call);

}  // namespace benchc
