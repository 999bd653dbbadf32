#include "compiler/ops/kernel_call.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/graph_rewrite.h"

namespace benchc {

Graph use_own_kernels(Graph graph, Mode /*mode*/) {
  bool has_calls = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& node = graph.nodes[id];
    node.schedule = {id - node.result, node.result};
    if (!is_kernel_call(node)) continue;
    node.inputs.resize(argument_count(node));
    has_calls = true;
  }
  if (!has_calls) return graph;
  GraphRewrite rewrite(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].is_specification) rewrite.keep(id);
  }
  return std::move(rewrite).finish();
}

}  // namespace benchc
