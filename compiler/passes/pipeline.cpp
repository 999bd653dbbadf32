#include "compiler/passes/pipeline.h"

#include <array>
#include <set>
#include <span>

#include "compiler/ops/counts.h"
#include "compiler/passes/assign_memory.h"
#include "compiler/passes/graph_passes.h"
#include "compiler/passes/lower_to_steps.h"
#include "compiler/passes/order_devices.h"

namespace benchc {
namespace {

struct GraphPass {
  std::string_view name;
  Graph (*run)(Graph graph, Mode mode);
};

constexpr auto graph_passes = std::to_array<GraphPass>({
    // This is first, so that the backward pass gets all that the forward one does.
    {"differentiate", differentiate},
    // This is early, so that no later pass can join ops across two devices.
    {"place_transfers", place_transfers},
    // Only now is it known which `to` is a view.
    {"keep_old_values", keep_old_values},
    {"use_own_kernels", use_own_kernels},
    // It needs the dequantizations whole.
    {"keep_factors_narrow", keep_factors_narrow},
    {"decompose", decompose},
    // Folding comes before epilogues, which can then follow the batch norm.
    {"fold_batch_norms", fold_batch_norms},
    // What a library applies for nothing is taken before a loop can have it.
    {"attach_epilogues", attach_epilogues},
    {"fuse_loops", fuse_loops},
    // Anything else is cheapest in a loop that has to run anyway.
    {"extend_epilogues", extend_epilogues},
    {"choose_layouts", choose_layouts},
});

/// These first passes add only what the script implies. The others decide how it runs.
constexpr std::size_t written_passes = 3;

}  // namespace

std::vector<std::string> graph_pass_names() {
  std::vector<std::string> names;
  names.reserve(graph_passes.size());
  for (const GraphPass& pass : graph_passes) names.emplace_back(pass.name);
  return names;
}

Graph graph_after(std::string_view pass, Graph graph, Mode mode) {
  for (const auto& [name, run] : graph_passes) {
    graph = run(std::move(graph), mode);
    if (name == pass) break;
  }
  return graph;
}

Graph graph_as_written(Graph graph, Mode mode) {
  return graph_after(graph_passes[written_passes - 1].name, std::move(graph), mode);
}

Graph graph_with_grad_calls(Graph graph, Mode mode) {
  for (const GraphPass& pass : std::span(graph_passes).first(written_passes).subspan(1)) {
    graph = pass.run(std::move(graph), mode);
  }
  return graph;
}

Plan make_plan(const Graph& graph, const PlanSettings& settings) {
  Plan plan;
  plan.graph = graph_as_written(graph, settings.mode);
  plan.flop = count_flop(plan.graph);
  Graph scheduled = plan.graph;
  for (const GraphPass& pass : std::span(graph_passes).subspan(written_passes)) {
    scheduled = pass.run(std::move(scheduled), settings.mode);
  }

  const std::vector<BufferNeed> needs = lower_to_steps(plan, std::move(scheduled), settings.mode);
  assign_memory(plan, needs, settings.host_memory, settings.graph && settings.autotune);
  order_devices(plan);

  std::set<Device> devices;
  for (const Arena& arena : plan.arenas) devices.insert(arena.device);
  plan.devices.assign(devices.begin(), devices.end());
  return plan;
}

}  // namespace benchc
