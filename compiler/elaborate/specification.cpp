#include "compiler/elaborate/specification.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/ir/script_mistake.h"
#include "compiler/ops/composite.h"
#include "compiler/ops/grad.h"
#include "compiler/ops/kernel_call.h"
#include "compiler/passes/graph_rewrite.h"

namespace benchc::elaborate {
namespace {

bool has_shortcuts(const Graph& graph, const Node& node) {
  if (!traits_of(node).is_composite) return node.op && node.op->has_shortcuts(node);
  const Graph parts = expansion(graph, node).graph;
  return std::ranges::any_of(parts.nodes,
                             [&](const Node& part) { return has_shortcuts(parts, part); });
}

/// Whether a kernel may rightly read only a part of its operand, or multiply less than it counts.
bool can_be_cut_short(const Graph& graph, const Node& node) {
  const bool selects = is_view(graph, node) && element_count(node.type.shape) <
                                                   element_count(graph[node.inputs[0]].type.shape);
  return selects || node.op->index_operand() || has_shortcuts(graph, node);
}

}  // namespace

bool mark_specification(Graph& graph, NodeId first, const std::vector<NodeId>& arguments,
                        const std::vector<NodeId>& results) {
  const auto refuse = [](std::string_view rule) {
    throw ScriptMistake(fmt::format("a function with a kernel {}", rule));
  };
  std::set<NodeId> read(results.begin(), results.end());
  if (results.empty() || read.size() < results.size() || *read.begin() < first)
    refuse("must return tensors that it computes, each once");
  bool has_floor = true;
  for (NodeId id = graph.size(); id-- > first;) {
    Node& node = graph.nodes[id];
    if (node.declaration || traits_of(node).is_random)
      refuse("cannot declare tensors or draw random numbers; pass them as arguments");
    if (traits_of(node).overwrites || is_grad_call(node) || node.runs_once)
      refuse("cannot have 'update', 'grad' or 'setup'");
    if (!is_number(node) && node.device != graph[results[0]].device)
      refuse("must stay on one device");
    if (!read.contains(id) && node.result == 0 && !is_number(node))
      refuse(fmt::format("must use all that it computes, but nothing reads its '{}'",
                         node.op->name()));
    read.insert(id - node.result);
    for (const NodeId input : node.inputs) {
      if (input < first && std::ranges::count(arguments, input) == 0)
        refuse("can read only the tensors that are its arguments");
      read.insert(input);
    }
    node.is_specification = true;
    has_floor = has_floor && !can_be_cut_short(graph, node);
  }
  return has_floor;
}

Graph without_kernel_calls(const Graph& graph) {
  GraphRewrite rewrite(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (is_kernel_call(node)) {
      rewrite.replace(id, rewrite.renamed(node.inputs[argument_count(node) + node.result]));
      continue;
    }
    rewrite.keep(id);
    rewrite.graph().nodes.back().is_specification = false;
  }
  return std::move(rewrite).finish();
}

}  // namespace benchc::elaborate
