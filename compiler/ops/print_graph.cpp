#include "compiler/ops/print_graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ops/op.h"

namespace benchc {
namespace {

std::string node_definition(const Node& node) {
  if (node.declaration) {
    return fmt::format("{} {} = {}", to_string(node.declaration->role), node.declaration->name,
                       to_string(Value{node.declaration->initializer}));
  }
  std::string arguments;
  const auto append = [&](const std::string& argument) {
    arguments += (arguments.empty() ? "" : ", ") + argument;
  };
  for (const NodeId input : node.inputs) append(fmt::format("%{}", input));
  for (const NamedValue& attribute : node.op->attributes()) {
    append(attribute.name + " = " + to_string(attribute.value));
  }
  return fmt::format("{}({}){}", node.op->name(), arguments,
                     node.result == 0 ? "" : fmt::format("[{}]", node.result));
}

std::string phase_text(const Node& node) {
  if (node.derivation) return ", " + node.derivation->name + (node.is_recomputed ? ", again" : "");
  return node.op && node.phase != Phase::forward ? fmt::format(", {}", to_string(node.phase)) : "";
}

std::string schedule_text(const Schedule& schedule) {
  std::string text;
  if (schedule.is_inner()) text += schedule.in_setup ? ", in set-up" : ", inner";
  if (schedule.fused_into) text += fmt::format(", fused into %{}", *schedule.fused_into);
  if (schedule.order) text += fmt::format(", order [{}]", fmt::join(*schedule.order, ", "));
  return text;
}

}  // namespace

std::string print_graph(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool placed = !node.declaration || node.declaration->placed;
    text += fmt::format("%{}: {} = {}{}  # line {}{}{}\n", id, to_string(node.type),
                        node_definition(node), placed ? " on " + to_string(node.device) : "",
                        node.location.line, phase_text(node), schedule_text(node.schedule));
  }
  for (const GraphOutput& output : graph.outputs) {
    text += fmt::format("output {} = %{}\n", output.name, output.node);
  }
  return text;
}

}  // namespace benchc
