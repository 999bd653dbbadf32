#include "compiler/ops/counts.h"

#include "compiler/ops/op.h"

namespace benchc {

FlopCounts count_flop(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const bool counts = node.op && node.result == 0 && !node.is_recomputed && !node.runs_once;
  return counts ? node.op->flop(graph, node) : FlopCounts{};
}

FlopCounts count_flop(const Graph& graph) {
  FlopCounts total;
  for (NodeId id = 0; id < graph.size(); ++id) total += count_flop(graph, id);
  return total;
}

std::int64_t count_parameters(const Graph& graph) {
  std::int64_t total = 0;
  const Declaration* previous = nullptr;
  for (const NodeId id : graph.declarations) {
    const Declaration* declaration = graph[id].declaration.get();
    // A plan's graph repeats a declaration for each device that holds it.
    if (declaration->role == Role::weight && declaration != previous) {
      total = checked_add(total, element_count(graph[id].type.shape));
    }
    previous = declaration;
  }
  return total;
}

}  // namespace benchc
