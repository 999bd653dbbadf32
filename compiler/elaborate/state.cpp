#include "compiler/elaborate/state.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "compiler/ir/script_mistake.h"
#include "compiler/ops/op.h"
#include "compiler/ops/update.h"
#include "dsl/diagnostic.h"

namespace benchc::elaborate {
namespace {

/// A reshape may be a copy, and writing a copy would change nothing. An element that is repeated
/// would be written several times.
bool is_strided_view(const Node& node) {
  return is_kind(node, OpTraits::Kind::view) && !traits_of(node).reshapes &&
         !traits_of(node).repeats;
}

void make_state(Node& node) {
  if (node.declaration->role == Role::tensor) {
    throw ScriptMistake(
        fmt::format("an iteration never changes its inputs; declare '{}' as a weight or a buffer",
                    dsl::abbreviate(node.declaration->name)));
  }
  node.is_state = true;
}

}  // namespace

NodeId State::current(Graph& graph, NodeId node) {
  if (const auto version = declaration_of_.find(node); version != declaration_of_.end()) {
    return latest_.at(version->second);
  }
  const auto known = targets_.find(node);
  if (known == targets_.end()) return node;
  Target& target = known->second;
  if (target.version != current(graph, target.version)) target = renew(graph, target.view);
  return target.view;
}

State::Target State::renew(Graph& graph, NodeId view) {
  std::vector<NodeId> views;
  NodeId version = view;
  for (; !is_version(graph, version); version = graph[version].inputs[0]) views.push_back(version);
  const NodeId latest = latest_.at(declaration_of_.at(version));
  NodeId renewed = latest;
  std::for_each(views.rbegin(), views.rend(), [&](NodeId old) {
    // A view on another device would look at a copy.
    graph.nodes[old].device = graph[latest].device;
    Node node = graph[old];
    node.inputs = {renewed};
    renewed = version == latest ? old : graph.add(std::move(node));
  });
  return {renewed, latest};
}

void State::update(Graph& graph, NodeId target, const Value& value, Device device,
                   Location location) {
  NodeId viewed = target;
  for (; !is_version(graph, viewed); viewed = graph[viewed].inputs[0]) {
    if (is_strided_view(graph[viewed])) continue;
    throw ScriptMistake(fmt::format(
        "only a weight, a buffer or a slice of one can be updated, not the result of {}",
        graph[viewed].op->name()));
  }
  if (!declaration_of_.contains(viewed)) {
    make_state(graph.nodes[viewed]);
    graph.give_home(viewed, device);
    declaration_of_[viewed] = latest_[viewed] = viewed;
  }
  const NodeId declaration = declaration_of_.at(viewed);
  const Target place = targets_[target] = renew(graph, target);
  const Device home = graph[declaration].device;
  apply_op(graph, update_definition(), {{TensorValue{place.view}}, value}, home, location);
  NodeId version = graph.size() - 1;
  if (place.view != place.version) {
    version = graph.add({.op = updated_op(),
                         .inputs = {place.version, version},
                         .type = graph[declaration].type,
                         .device = home,
                         .location = location});
  }
  declaration_of_[version] = declaration;
  latest_[declaration] = version;
}

}  // namespace benchc::elaborate
