#include <algorithm>

#include "compiler/ops/grad.h"
#include "compiler/passes/backward_pass.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/graph_rewrite.h"
#include "dsl/diagnostic.h"

namespace benchc {
namespace {

/// Several times what the largest forward pass needs.
constexpr NodeId max_differentiated_nodes = 2'000'000;

/// Extends the marks to what the marked nodes are computed from, but not past an update.
void mark_sources(const Graph& graph, std::vector<bool>& marked) {
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!marked[id]) continue;
    for (const NodeId input : graph[id].inputs) {
      if (!traits_of(graph[input]).overwrites) marked[input] = true;
    }
  }
}

/// After the first `grad`, what leads to an update but to no loss is the update. Anything else that
/// follows from a gradient, such as its norm, belongs to the backward pass.
void assign_phases(Graph& graph) {
  std::vector<bool> leads_to_loss(graph.size());
  std::vector<bool> leads_to_update(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_grad_call(graph[id])) leads_to_loss[graph[id].inputs[0]] = true;
    leads_to_update[id] = traits_of(graph[id]).overwrites;
  }
  mark_sources(graph, leads_to_loss);
  mark_sources(graph, leads_to_update);
  const auto is_backward = [&](NodeId id) { return graph[id].phase == Phase::backward; };
  for (auto id = static_cast<NodeId>(std::ranges::find_if(graph.nodes, is_grad_call) -
                                     graph.nodes.begin());
       id < graph.size(); ++id) {
    Node& node = graph.nodes[id];
    if (is_kind(node, OpTraits::Kind::gradient)) {
      node.phase = Phase::backward;
    } else if (!leads_to_loss[id]) {
      if (std::ranges::any_of(node.inputs, is_backward)) node.phase = Phase::backward;
      if (leads_to_update[id]) node.phase = Phase::update;
    }
  }
}

/// Copies an op of the script, in the form that keeps what its gradient needs if `saves`.
void keep_op(GraphRewrite& rewrite, const Graph& old, NodeId first, bool saves) {
  const std::optional<SavingForm> form =
      saves && old[first].op ? old[first].op->saving_form(old, old[first]) : std::nullopt;
  Graph& graph = rewrite.graph();
  for (std::uint32_t result = 0; result < old.result_count(first); ++result) {
    rewrite.keep(first + result);
    if (form) graph.nodes.back().op = form->op;
  }
  if (!form) return;
  for (const TensorType& type : form->saved) {
    Node saved = graph.nodes.back();
    saved.type = type;
    ++saved.result;
    graph.add(std::move(saved));
  }
}

/// A rule computes what it might need, and parts are computed again whether needed or not.
Graph without_unneeded(const Graph& graph) {
  std::vector<bool> is_needed(graph.size());
  for (const GraphOutput& output : graph.outputs) is_needed[output.node] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    if (!node.derivation) is_needed[id] = true;
    if (!is_needed[id]) continue;
    is_needed[id - node.result] = true;
    for (const NodeId input : node.inputs) is_needed[input] = true;
  }
  GraphRewrite rewrite(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_needed[id - graph[id].result]) rewrite.keep(id);
  }
  return std::move(rewrite).finish();
}

}  // namespace

Graph differentiate(Graph graph, Mode /*mode*/) {
  if (std::ranges::none_of(graph.nodes, is_grad_call)) return graph;
  assign_phases(graph);
  const std::vector<bool> is_differentiated = differentiated_nodes(graph);
  GraphRewrite rewrite(graph);
  std::vector<NodeId> gradients;
  for (NodeId id = 0; id < graph.size(); id += graph.result_count(id)) {
    if (is_grad_call(graph[id])) {
      gradients = append_backward_pass(rewrite.graph(), rewrite.translated(id));
      if (rewrite.graph().size() > max_differentiated_nodes) {
        throw dsl::Diagnostic(graph[id].location,
                              "the gradients of this case are past the limit of 2 million ops");
      }
    } else if (is_kind(graph[id], OpTraits::Kind::gradient)) {
      rewrite.replace(id, gradients[differentiated_input(graph[id]) - 1]);
    } else {
      keep_op(rewrite, graph, id, is_differentiated[id]);
    }
  }
  return without_unneeded(std::move(rewrite).finish());
}

}  // namespace benchc
