#include "runtime/session/summarize.h"

#include <algorithm>

#include <set>
#include <utility>

#include "compiler/elaborate/setting_list.h"
#include "compiler/ir/scope_text.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/op.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/target/memory_needs.h"

namespace benchc {
namespace {

std::vector<NamedValue> settings_in_force(const Settings& settings) {
  std::vector<NamedValue> in_force;
  for (NamedValue& setting : list_settings(settings)) {
    if (setting.value.is_none()) continue;
    if (const auto* quantity = setting.value.get_if<Quantity>()) {
      setting.value = Value{quantity->amount};
    }
    in_force.push_back(std::move(setting));
  }
  return in_force;
}

std::vector<std::string> devices_of_ops(const Case& bench_case) {
  std::set<Device> devices;
  for (const Node& node : bench_case.graph.nodes) {
    if (node.op != nullptr && !is_number(node)) devices.insert(node.device);
  }
  if (devices.empty()) devices.insert(bench_case.settings.plan.device);
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const Device device : devices) names.push_back(to_string(device));
  return names;
}

Shape main_result_shape(const Graph& graph, const Step& step) {
  const auto elements = [&](const Binding& result) {
    return element_count(graph[result.node].type.shape);
  };
  return graph[std::ranges::max_element(step.results, {}, elements)->node].type.shape;
}

void add_training_figures(const Plan& plan, CaseResult& result) {
  for (const Phase phase : all_phases) result.phases.push_back({std::string(to_string(phase))});
  for (NodeId id = 0; id < plan.graph.size(); ++id) {
    result.phases[static_cast<std::size_t>(plan.graph[id].phase)].flop +=
        count_flop(plan.graph, id);
  }
  const MemorySplit split = split_memory(plan);
  result.memory_parts = {{"weights", split.weights},
                         {"gradients", split.gradients},
                         {"optimizer_state", split.optimizer_state},
                         {"activations", split.activations}};
}

}  // namespace

CaseResult summarize_case(const Case& bench_case) {
  CaseResult result{.script = bench_case.file,
                    .bench = bench_case.bench,
                    .params = bench_case.params,
                    .devices = devices_of_ops(bench_case),
                    .counts_items = bench_case.settings.report.items_given,
                    .settings = settings_in_force(bench_case.settings)};
  if (bench_case.skip_reason) {
    result.status = Status::skipped;
    result.reason = bench_case.skip_reason;
    return result;
  }
  const Graph& graph = bench_case.graph;
  result.flop = count_flop(differentiate(graph, bench_case.settings.plan.mode));
  result.parameters = count_parameters(graph);
  for (const GraphOutput& output : graph.outputs) {
    result.outputs.push_back({output.name, graph[output.node].type});
  }
  return result;
}

CaseResult summarize_case(const Case& bench_case, const Plan& plan) {
  CaseResult result = summarize_case(bench_case);
  result.folded_flop = plan.folded_flop;
  result.bytes = plan.bytes;
  result.devices.clear();
  for (const Device device : plan.devices) {
    result.devices.push_back(to_string(device));
    result.memory_bytes[to_string(device)] = memory_needed(plan, device);
  }
  for (const Step& step : plan.steps) {
    result.steps.push_back({.name = step.name,
                            .device = to_string(step.device),
                            .line = static_cast<int>(step.location.line),
                            .scope = step.scope,
                            .phase = std::string(to_string(step.phase)),
                            .shape = main_result_shape(plan.graph, step),
                            .flop = step.flop,
                            .bytes = step.bytes});
  }
  if (trains(plan)) add_training_figures(plan, result);
  return result;
}

std::vector<OpSummary> summarize_ops(const Graph& graph) {
  std::vector<OpSummary> ops;
  std::vector<bool> counted(graph.size());
  std::shared_ptr<const Derivation> previous;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == nullptr || is_number(node)) continue;
    OpSummary op{.name = node.derivation ? node.derivation->name : std::string(node.op->name()),
                 .line = static_cast<int>(node.location.line),
                 .scope = scope_text(node),
                 .type = node.type,
                 .flop = count_flop(graph, id)};
    for (const NodeId input : node.inputs) {
      const auto& declaration = graph[input].declaration;
      if (declaration == nullptr || declaration->role != Role::weight || counted[input]) continue;
      counted[input] = true;
      op.parameters = checked_add(op.parameters, element_count(graph[input].type.shape));
    }
    // The gradient of one op is one op.
    if (node.derivation && node.derivation == std::exchange(previous, node.derivation)) {
      op.flop += ops.back().flop;
      ops.pop_back();
    }
    ops.push_back(std::move(op));
  }
  return ops;
}

}  // namespace benchc
