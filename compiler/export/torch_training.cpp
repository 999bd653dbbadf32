#include "compiler/export/torch_training.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "compiler/export/torch_model.h"
#include "compiler/ops/grad.h"
#include "compiler/ops/python_literals.h"

namespace benchc::exporter {
namespace {

/// PyTorch's name for each optimiser of the library. The arguments after the loss have its names.
const std::map<std::string_view, std::string_view>& torch_optimizers() {
  static const std::map<std::string_view, std::string_view> names{{"sgd", "SGD"},
                                                                  {"adamw", "AdamW"}};
  return names;
}

/// One whose rate is a tensor is exported as the ops that it is made of.
bool is_torch_optimizer(const CallScope* scope) {
  if (scope == nullptr || scope->library_arguments.empty() ||
      !torch_optimizers().contains(scope->function))
    return false;
  return std::ranges::none_of(
      std::span(scope->library_arguments).subspan(1), [](const NamedValue& argument) {
        const auto is_number = [](const Value& value) { return as_number(value).has_value(); };
        const auto* list = argument.value.get_if<List>();
        return !(list != nullptr ? std::ranges::all_of(**list, is_number)
                                 : is_number(argument.value));
      });
}

std::string python_option(const Value& value) {
  const auto* list = value.get_if<List>();
  if (list == nullptr) return python_float(as_number(value).value());
  std::vector<std::string> items((*list)->size());
  std::ranges::transform(**list, items.begin(), python_option);
  return fmt::format("({})", fmt::join(items, ", "));
}

std::string python_optimizer(const Graph& graph, const Node& call) {
  std::vector<std::string> options;
  for (const auto& [name, value] : std::span(call.scope->library_arguments).subspan(1)) {
    options.push_back(fmt::format("{}: {}", python_string(name), python_option(value)));
  }
  std::vector<std::string> weights;
  for (NodeId weight : std::span(call.inputs).subspan(1)) {
    while (!graph[weight].declaration) weight = graph[weight].inputs[0];
    weights.push_back(python_string(variable_of(graph, weight)));
  }
  std::map<std::string, std::vector<std::string>> buffers;
  for (const NodeId id : graph.declarations) {
    if (graph[id].scope == call.scope)
      buffers[graph[id].declaration->name].push_back(python_string(variable_of(graph, id)));
  }
  std::vector<std::string> state;
  state.reserve(buffers.size());
  for (const auto& [key, names] : buffers)
    state.push_back(fmt::format("{}: [{}]", python_string(key), fmt::join(names, ", ")));
  return fmt::format(R"(Optimizer("{}", {{{}}}, [{}], {{{}}}))",
                     torch_optimizers().at(call.scope->function), fmt::join(options, ", "),
                     fmt::join(weights, ", "), fmt::join(state, ", "));
}

}  // namespace

TorchTraining::TorchTraining(const Graph& graph)
    : graph_(graph), is_recorded_(differentiated_nodes(graph)) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_grad_call(graph[id])) continue;
    last_call_ = id;
    if (is_torch_optimizer(graph[id].scope.get())) optimizer_calls_.push_back(id);
  }
}

bool TorchTraining::starts_recording(NodeId id) const {
  const Node& node = graph_[id];
  if (!is_recorded(id) || node.declaration) return false;
  return !passes_gradients(node) || traits_of(node).overwrites ||
         std::ranges::none_of(node.inputs, [&](NodeId input) { return is_recorded(input); });
}

std::optional<std::size_t> TorchTraining::optimizer_of(NodeId id) const {
  for (const CallScope* scope = graph_[id].scope.get(); scope != nullptr;
       scope = scope->caller.get()) {
    for (std::size_t number = 0; number < optimizer_calls_.size(); ++number) {
      if (graph_[optimizer_calls_[number]].scope.get() == scope) return number;
    }
  }
  return std::nullopt;
}

std::vector<std::string> TorchTraining::optimizers() const {
  std::vector<std::string> texts;
  texts.reserve(optimizer_calls_.size());
  for (const NodeId call : optimizer_calls_)
    texts.push_back(python_optimizer(graph_, graph_[call]));
  return texts;
}

}  // namespace benchc::exporter
