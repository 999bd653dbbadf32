#include <algorithm>
#include <vector>

#include "compiler/lower/overwrites.h"
#include "compiler/ops/op.h"
#include "compiler/ops/range.h"
#include "compiler/ops/update.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/graph_rewrite.h"

namespace benchc {
namespace {

Graph with_copies(const Graph& graph) {
  const Overwrites overwrites(graph);
  const auto reads_too_late = [&](NodeId reader, std::size_t operand) {
    const Node& node = graph[reader];
    const std::optional<NodeId> update = overwrites.next_update(node.inputs[operand]);
    // An update's target, and what `updated` starts from, are only places.
    const bool is_place = operand == 0 && (traits_of(node).overwrites || node.op == updated_op());
    return update && reader >= *update && !is_place;
  };
  // A view that is taken too late looks at the copy, and so needs none of its own.
  std::vector<bool> is_copied(graph.size());
  std::vector<bool> needs_copy(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (std::size_t operand = 0; operand < graph[id].inputs.size(); ++operand) {
      if (!reads_too_late(id, operand)) continue;
      const NodeId input = graph[id].inputs[operand];
      needs_copy[input] = !is_copied[input];
      is_copied[id] = is_view(graph, graph[id]);
    }
  }
  for (const auto& [name, id] : graph.outputs) {
    if (overwrites.lies_in_state(id)) needs_copy[id] = !is_copied[id];
  }

  GraphRewrite rewrite(graph);
  std::vector<NodeId> copies(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = rewrite.translated(id);
    for (std::size_t operand = 0; operand < node.inputs.size(); ++operand) {
      if (reads_too_late(id, operand)) node.inputs[operand] = copies[graph[id].inputs[operand]];
    }
    copies[id] = rewrite.graph().add(std::move(node));
    rewrite.replace(id, copies[id]);
    if (!needs_copy[id]) continue;
    copies[id] = rewrite.graph().add({.op = clone_op(),
                                      .inputs = {rewrite.renamed(id)},
                                      .type = graph[id].type,
                                      .device = graph[id].device,
                                      .location = graph[id].location,
                                      .scope = graph[id].scope,
                                      .phase = graph[id].phase});
  }
  for (const auto& [name, id] : graph.outputs) {
    if (overwrites.lies_in_state(id)) rewrite.replace(id, copies[id]);
  }
  return std::move(rewrite).finish();
}

}  // namespace

Graph keep_old_values(Graph graph, Mode /*mode*/) {
  if (std::ranges::any_of(graph.nodes, &Node::is_state)) graph = with_copies(graph);
  find_ranges(graph);
  return graph;
}

}  // namespace benchc
