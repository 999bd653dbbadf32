#pragma once

// The body of a function with a kernel, which says what that kernel must compute.

#include <vector>

#include "compiler/ir/graph.h"

namespace benchc::elaborate {

/// Marks the nodes from `first` on as the body of a kernel, which sees nothing but `arguments` and
/// gives nothing but `results`. Returns `OwnKernel::has_floor`, or throws ScriptMistake.
bool mark_specification(Graph& graph, NodeId first, const std::vector<NodeId>& arguments,
                        const std::vector<NodeId>& results);

/// The graph in which every function runs as its body.
Graph without_kernel_calls(const Graph& graph);

}  // namespace benchc::elaborate
