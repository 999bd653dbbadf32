#include "compiler/passes/backward_pass.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/ir/script_mistake.h"
#include "compiler/ops/backward.h"
#include "compiler/ops/grad.h"
#include "dsl/diagnostic.h"

namespace benchc {
namespace {

/// Goes from the loss back to the targets, one op after another.
class BackwardPass {
 public:
  BackwardPass(Graph& graph, const Node& call)
      : graph_(graph),
        wanted_(nodes_between(graph, std::span(call.inputs).subspan(1), call.inputs[0])) {}

  std::vector<NodeId> run(const Node& call) {
    const NodeId loss = call.inputs[0];
    work_for(graph_[loss], [&](Parts& parts) {
      gradients_[loss].whole = filled(parts, graph_[loss].type, 1).node();
    });
    for (NodeId id = loss + 1; id-- > 0;) {
      if (graph_[id].result != 0 || !has_gradient(id)) continue;
      const Node node = graph_[id];
      try {
        work_for(node, [&](Parts&) { visit(id); });
      } catch (const ScriptMistake& mistake) {
        throw dsl::Diagnostic(node.location, fmt::format("{}, which the grad of line {} needs",
                                                         mistake.what(), call.location.line));
      }
    }
    std::vector<NodeId> results;
    for (const NodeId target : std::span(call.inputs).subspan(1)) {
      work_for(graph_[target], [&](Parts& parts) {
        Part gradient = gathered(parts, target).value_or(filled(parts, graph_[target].type, 0));
        const Device home = graph_[target].device;
        if (graph_[gradient.node()].device != home) gradient = gradient.op("to", home);
        results.push_back(gradient.node());
      });
    }
    return results;
  }

 private:
  /// What the readers of a tensor have given so far.
  struct Gradient {
    std::optional<NodeId> whole;
    std::vector<Contribution> pieces;
  };

  /// The nodes that `work` adds are ops of the backward pass, on the line and in the scope of
  /// `forward`.
  template <class Work>
  void work_for(const Node forward, const Work& work) {
    const NodeId first = graph_.size();
    Parts parts(graph_, forward, Mode::eager);
    work(parts);
    const auto derivation = std::make_shared<const Derivation>(
        Derivation{fmt::format("{}_backward", forward.op ? forward.op->name() : "view")});
    for (Node& node : std::span(graph_.nodes).subspan(first)) {
      node.scope = forward.scope;
      node.phase = Phase::backward;
      node.derivation = derivation;
      node.schedule = {};
    }
  }

  [[nodiscard]] bool has_gradient(NodeId op) const {
    const auto next = gradients_.lower_bound(op);
    return next != gradients_.end() && next->first < op + graph_.result_count(op);
  }

  void visit(NodeId op) {
    const Node node = graph_[op];
    std::vector<bool> wanted;
    for (const NodeId input : node.inputs) wanted.push_back(wanted_[input]);
    if (!passes_gradients(node) || std::ranges::count(wanted, true) == 0) return;
    Parts parts(graph_, node, Mode::eager);
    std::vector<std::optional<Part>> of_results;
    for (std::uint32_t result = 0; result < graph_.result_count(op); ++result) {
      of_results.push_back(gathered(parts, op + result));
    }
    Backward backward(parts, op, of_results, std::move(wanted));
    if (is_quantized(node.type.dtype)) {
      throw ScriptMistake(
          fmt::format("{} to {} has no gradient", node.op->name(), to_string(node.type.dtype)));
    }
    if (!node.op->differentiate(backward)) return visit_parts(parts, of_results);
    for (const Contribution& contribution : backward.given()) receive(parts, contribution);
  }

  void visit_parts(Parts& parts, const std::vector<std::optional<Part>>& of_results) {
    const NodeId first = graph_.size();
    const std::vector<Part> results = parts.whole().op->decompose(parts);
    if (results.empty())
      throw ScriptMistake(fmt::format("{} has no gradient", parts.whole().op->name()));
    const NodeId end = graph_.size();
    wanted_.resize(end);
    for (NodeId id = first; id < end; ++id) {
      Node& part = graph_.nodes[id];
      part.is_recomputed = true;
      wanted_[id] = passes_gradients(part) && !is_quantized(part.type.dtype) &&
                    std::ranges::any_of(part.inputs, [&](NodeId input) { return wanted_[input]; });
    }
    for (std::size_t result = 0; result < results.size(); ++result) {
      if (!of_results[result]) continue;
      const Part value = of_results[result]->converted(results[result].dtype());
      receive(parts, {results[result].node(), value.node()});
    }
    for (NodeId id = end; id-- > first;) {
      if (graph_[id].result == 0 && has_gradient(id)) visit(id);
    }
  }

  /// Gradients are added as they come, so that each can be freed, or be added in an epilogue.
  void receive(Parts& parts, const Contribution& contribution) {
    Gradient& gradient = gradients_[contribution.to];
    if (contribution.piece) return gradient.pieces.push_back(contribution);
    const Part value(parts, contribution.value);
    gradient.whole =
        gradient.whole ? parts.with_type(Part(parts, *gradient.whole) + value, value.type()).node()
                       : value.node();
  }

  std::optional<Part> gathered(Parts& parts, NodeId tensor) {
    const auto found = gradients_.find(tensor);
    if (found == gradients_.end()) return std::nullopt;
    std::map<std::size_t, std::vector<Contribution>> by_dim;
    for (const Contribution& each : std::exchange(found->second.pieces, {})) {
      by_dim[each.piece->dim].push_back(each);
    }
    for (auto& [dim, pieces] : by_dim) {
      std::ranges::stable_sort(pieces, {},
                               [](const Contribution& each) { return each.piece->start; });
      while (!pieces.empty()) receive(parts, {tensor, joined(parts, pieces).node()});
    }
    return Part(parts, found->second.whole.value());
  }

  /// Takes those of the sorted pieces that do not overlap, and fills the gaps with zeros.
  Part joined(Parts& parts, std::vector<Contribution>& pieces) {
    const TensorType type = graph_[pieces.front().to].type;
    const std::size_t dim = pieces.front().piece->dim;
    std::vector<Value> runs;
    std::int64_t end = 0;
    const auto fill_up_to = [&](std::int64_t start) {
      TensorType gap = type;
      gap.shape[dim] = start - end;
      if (start > end) runs.push_back({TensorValue{filled(parts, gap, 0).node()}});
    };
    std::vector<Contribution> overlapping;
    for (const Contribution& each : pieces) {
      if (each.piece->start < end) {
        overlapping.push_back(each);
        continue;
      }
      fill_up_to(each.piece->start);
      runs.push_back({TensorValue{each.value}});
      end = each.piece->start + graph_[each.value].type.shape[dim];
    }
    fill_up_to(type.shape[dim]);
    pieces = std::move(overlapping);
    return parts.with_type(
        parts.call("concat", {make_list(std::move(runs)), {static_cast<std::int64_t>(dim)}}), type);
  }

  Graph& graph_;
  /// For each node, whether a target's gradient needs its own.
  std::vector<bool> wanted_;
  std::map<NodeId, Gradient> gradients_;
};

}  // namespace

std::vector<NodeId> append_backward_pass(Graph& graph, const Node& call) {
  return BackwardPass(graph, call).run(call);
}

}  // namespace benchc
