#include <algorithm>

#include "compiler/lower/fused_graph.h"
#include "compiler/ops/op.h"
#include "compiler/ops/quantized_matmul.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/graph_rewrite.h"

namespace benchc {
namespace {

bool permutes(const Node& node) { return node.op && !node.op->permutation().empty(); }

/// Adds `id` and its permutations to `absorbed`, and says whether only products read them, before
/// anything overwrites the operands of `source`.
bool feeds_only_products(const FusedGraph& graph, NodeId source, NodeId id,
                         std::vector<NodeId>& absorbed) {
  constexpr std::size_t most_absorbed = 64;
  absorbed.push_back(id);
  if (graph.is_output(id) || absorbed.size() > most_absorbed) return false;
  return std::ranges::all_of(graph.readers(id), [&](NodeId reader) {
    const Node& node = graph[reader];
    if (permutes(node)) return feeds_only_products(graph, source, reader, absorbed);
    const bool is_bias = node.inputs.size() > 2 && node.inputs[2] == id;
    return traits_of(node).takes_quantized && !is_bias && graph.operands_last_until(source, reader);
  });
}

std::vector<bool> find_absorbed(const FusedGraph& graph) {
  std::vector<bool> is_absorbed(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    std::vector<NodeId> absorbed;
    if (!traits_of(graph[id]).dequantizes || graph[id].runs_once ||
        !suits_quantized_matmul(graph.graph(), graph[id]) ||
        !feeds_only_products(graph, id, id, absorbed)) {
      continue;
    }
    for (const NodeId each : absorbed) is_absorbed[each] = true;
  }
  return is_absorbed;
}

StoredFactor stored_factor(const Graph& old, const GraphRewrite& rewrite, Parts& parts, NodeId id) {
  const Node& node = old[id];
  if (permutes(node)) {
    return stored_factor(old, rewrite, parts, node.inputs[0]).permuted(node.op->permutation());
  }
  const auto input = [&](std::size_t operand) {
    return Part(parts, rewrite.renamed(node.inputs[operand]));
  };
  StoredFactor factor{input(0), input(1)};
  if (node.inputs.size() > 2) factor.zero = input(2);
  return factor;
}

}  // namespace

Graph keep_factors_narrow(Graph graph, Mode mode) {
  const auto dequantizes = [](const Node& node) { return traits_of(node).dequantizes; };
  if (mode == Mode::eager || std::ranges::none_of(graph.nodes, dequantizes)) return graph;

  const std::vector<bool> is_absorbed = find_absorbed(FusedGraph(graph));
  GraphRewrite rewrite(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_absorbed[id]) continue;
    const std::vector<NodeId>& inputs = graph[id].inputs;
    if (std::ranges::none_of(inputs, [&](NodeId input) { return is_absorbed[input]; })) {
      rewrite.keep(id);
      continue;
    }
    Parts parts(rewrite.graph(), rewrite.translated(id), mode);
    const auto factor = [&](std::size_t side) {
      return is_absorbed[inputs[side]] ? stored_factor(graph, rewrite, parts, inputs[side])
                                       : StoredFactor{parts.input(side)};
    };
    const StoredFactor left = factor(0);
    const std::optional<ChannelDims> dims = graph[id].op->channel_dims(graph, graph[id]);
    const bool is_linear = dims && dims->weights == 0;
    rewrite.replace(id,
                    parts.finish(quantized_product(parts, left, factor(1), is_linear), graph[id]));
  }
  return std::move(rewrite).finish();
}

}  // namespace benchc
