#include "compiler/export/torch_model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "compiler/export/torch_training.h"
#include "compiler/ops/grad.h"
#include "compiler/ops/op.h"
#include "compiler/ops/torch_call.h"

namespace benchc::exporter {
namespace {

/// Hands out `t0`, `t1`, ... and takes each back after its last reader. Rebinding a name is what
/// lets eager PyTorch free a tensor, as it would in a model written by hand.
class Temporaries {
 public:
  explicit Temporaries(const Graph& graph) : last_reader_(graph.size()), held_(graph.size(), -1) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId input : graph[id].inputs) last_reader_[input] = id;
    }
    for (const GraphOutput& output : graph.outputs) last_reader_[output.node] = graph.size();
  }

  std::string assign(NodeId id, const std::vector<NodeId>& inputs) {
    for (const NodeId input : inputs) {
      if (last_reader_[input] == id && held_[input] >= 0) free_.insert(held_[input]);
    }
    held_[id] = free_.empty() ? count_++ : free_.extract(free_.begin()).value();
    return fmt::format("t{}", held_[id]);
  }

 private:
  std::vector<NodeId> last_reader_;
  std::vector<int> held_;
  std::set<int> free_;
  int count_ = 0;
};

/// Writes the methods `setup` and `forward`, a line for each op.
class ForwardWriter {
 public:
  explicit ForwardWriter(const Graph& graph)
      : graph_(graph), training_(graph), temporaries_(graph), names_(graph.size()) {}

  std::string text() && {
    for (NodeId id = 0; id < graph_.size(); ++id) add(id);
    std::vector<std::string> results;
    results.reserve(graph_.outputs.size());
    for (const GraphOutput& output : graph_.outputs) {
      results.push_back(unrecorded(output.node) +
                        (graph_[output.node].declaration || graph_[output.node].runs_once
                             ? ".clone()"
                             : ".contiguous()"));
    }
    return fmt::format("{}    def forward({}):\n{}        return ({}{})\n",
                       setup_.empty() ? "" : "    def setup(self):\n" + setup_ + "\n", parameters_,
                       body_, fmt::join(results, ", "), results.size() == 1 ? "," : "");
  }

 private:
  void add(NodeId id) {
    const Node& node = graph_[id];
    if (node.declaration) {
      const bool is_input = node.declaration->role == Role::tensor;
      names_[id] = (is_input ? "" : "self.") + variable_of(graph_, id);
      if (is_input) parameters_ += ", " + names_[id];
    } else if (is_number(node)) {
      names_[id] = node.op->torch({graph_, node, {}});
    } else if (const std::optional<std::size_t> optimizer = training_.optimizer_of(id)) {
      // torch.optim updates a weight where it is.
      if (traits_of(node).overwrites) names_[id] = names_[node.inputs[0]];
      if (!is_grad_call(node)) return;
      add_line(fmt::format("self.steps[{}]({}, retain={})", *optimizer, names_[node.inputs[0]],
                           python_bool(training_.retains(id))),
               node);
    } else {
      if (node.result == 0) add_op(id);
      if (training_.starts_recording(id))
        add_line(fmt::format("{0} = {0}.detach().requires_grad_()", names_[id]), node);
    }
  }

  void add_op(NodeId id) {
    const Node& node = graph_[id];
    const std::span results(&names_[id], graph_.result_count(id));
    bool records = is_grad_call(node);
    for (NodeId result = id; result < id + results.size(); ++result) {
      records = records || (training_.is_recorded(result) && !training_.starts_recording(result));
    }
    std::vector<std::string> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), [&](NodeId input) {
      return records ? names_[input] : unrecorded(input);
    });
    const std::string value = is_grad_call(node)
                                  ? fmt::format("grad({}, [{}], retain={})", inputs[0],
                                                fmt::join(std::span(inputs).subspan(1), ", "),
                                                python_bool(training_.retains(id)))
                                  : node.op->torch({graph_, node, inputs});
    for (NodeId result = id; std::string & name : results)
      name = node.runs_once ? fmt::format("s{}", result++)
                            : temporaries_.assign(result++, node.inputs);
    add_line(fmt::format("{} = {}", fmt::join(results, ", "), value), node);
    if (!node.runs_once) return;
    for (std::string& name : results) {
      setup_ += fmt::format("        self.register_buffer(\"{0}\", {0})\n", name);
      name.insert(0, "self.");
    }
  }

  void add_line(const std::string& statement, const Node& node) {
    (node.runs_once ? setup_ : body_) += fmt::format("        {}  # line {}: {}\n", statement,
                                                     node.location.line, to_string(node.type));
  }

  /// A weight that an optimiser has updated is still the tensor that autograd records.
  [[nodiscard]] std::string unrecorded(NodeId id) const {
    const bool is_recorded = training_.is_recorded(id) || training_.optimizer_of(id);
    return names_[id] + (is_recorded ? ".detach()" : "");
  }

  const Graph& graph_;
  TorchTraining training_;
  Temporaries temporaries_;
  std::vector<std::string> names_;
  std::string parameters_ = "self";
  std::string setup_;
  std::string body_;
};

}  // namespace

std::string variable_of(const Graph& graph, NodeId declaration) {
  const std::string& name = graph[declaration].declaration->name;
  // Python mangles a name that starts with two underscores.
  return fmt::format("{}{}_{}", name.starts_with('_') ? "v" : "", name, declaration);
}

std::string torch_forward(const Graph& graph) { return ForwardWriter(graph).text(); }

}  // namespace benchc::exporter
