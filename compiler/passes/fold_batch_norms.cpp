#include <map>
#include <set>

#include "compiler/lower/fused_graph.h"
#include "compiler/ops/op.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/graph_rewrite.h"

namespace benchc {
namespace {

/// The ops of `(product + bias) * scale + shift`, which is what a frozen batch norm decomposes to.
/// Each has the one before as its first input.
struct Fold {
  NodeId product = 0;
  std::optional<NodeId> biased;
  NodeId scaled = 0;
  NodeId shifted = 0;
};

std::optional<Fold> find_fold(const FusedGraph& graph, NodeId product, Mode mode) {
  const Node& node = graph[product];
  if (!is_kind(node, OpTraits::Kind::product) || node.runs_once) return std::nullopt;
  const auto dims = node.op->channel_dims(graph.graph(), node);
  if (!dims || dims->result != 1 || graph[node.inputs[1]].type.dtype != node.type.dtype)
    return std::nullopt;

  const auto is_frozen_input = [&](NodeId op) {
    return is_frozen(graph.graph(), graph[op].inputs[1], mode);
  };
  const auto next = [&](NodeId id, std::string_view function) -> std::optional<NodeId> {
    const std::optional<NodeId> reader = graph.sole_reader(id);
    if (!reader || !applies(graph[*reader], function)) return std::nullopt;
    return graph[graph[*reader].inputs[1]].schedule.in_setup ? reader : std::nullopt;
  };
  // A product is an inner value when it has a bias of its own.
  const auto biased = node.schedule.is_inner() ? graph.sole_reader(product) : std::nullopt;
  if (biased && !applies(graph[*biased], "add")) return std::nullopt;
  if (!is_frozen_input(product) || (biased && !is_frozen_input(*biased))) return std::nullopt;
  const std::optional<NodeId> scaled = next(biased.value_or(product), "mul");
  const std::optional<NodeId> shifted = scaled ? next(*scaled, "add") : std::nullopt;
  if (!shifted || !graph.operands_last_until(product, *shifted)) return std::nullopt;
  return Fold{product, biased, *scaled, *shifted};
}

NodeId add_folded_product(GraphRewrite& rewrite, const Graph& old, const Fold& fold, Mode mode) {
  Node product = rewrite.translated(fold.product);
  product.schedule = old[fold.shifted].schedule;
  const DType dtype = product.type.dtype;
  const std::size_t dim = product.op->channel_dims(old, old[fold.product]).value().weights;
  Parts parts(rewrite.graph(), std::move(product), mode);
  const auto second_input = [&](NodeId op) {
    return Part(parts, rewrite.renamed(old[op].inputs[1]));
  };

  parts.set_in_setup(true);
  const Part scale = second_input(fold.scaled);
  const Part unscaled = parts.input(1);
  const Part weights =
      (unscaled * scale.along(dim, unscaled.type().shape.size())).op("cast", dtype);
  Part bias = second_input(fold.shifted);
  if (fold.biased) bias = second_input(*fold.biased) * scale + bias;
  bias = bias.op("cast", dtype);
  parts.set_in_setup(false);
  return parts.finish(parts.repeat_with({parts.input(0), weights}) + bias, old[fold.shifted]);
}

}  // namespace

Graph fold_batch_norms(Graph graph, Mode mode) {
  const FusedGraph old(std::move(graph));
  GraphRewrite rewrite(old.graph());
  std::map<NodeId, Fold> folds_by_end;
  std::set<NodeId> replaced;
  for (NodeId id = 0; id < old.size(); ++id) {
    if (const std::optional<Fold> fold = find_fold(old, id, mode)) {
      folds_by_end[fold->shifted] = *fold;
      replaced.insert({id, fold->biased.value_or(id), fold->scaled});
    }
    if (const auto fold = folds_by_end.find(id); fold != folds_by_end.end()) {
      rewrite.replace(id, add_folded_product(rewrite, old.graph(), fold->second, mode));
    } else if (!replaced.contains(id)) {
      rewrite.keep(id);
    }
  }
  return std::move(rewrite).finish();
}

}  // namespace benchc
