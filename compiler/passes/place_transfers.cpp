#include <algorithm>
#include <map>

#include "compiler/ops/movement.h"
#include "compiler/passes/graph_passes.h"

namespace benchc {
namespace {

/// For each declaration without `on`, the devices that read it.
std::map<NodeId, std::vector<Device>> find_homes(const Graph& graph) {
  std::map<NodeId, std::vector<Device>> homes;
  for (const Node& node : graph.nodes) {
    for (const NodeId input : node.inputs) {
      if (!graph[input].declaration || graph[input].declaration->placed) continue;
      std::vector<Device>& devices = homes[input];
      if (std::ranges::find(devices, node.device) == devices.end()) devices.push_back(node.device);
    }
  }
  // One that nothing reads must not bring in a device of its own.
  const auto first_op = std::ranges::find(graph.nodes, nullptr, &Node::declaration);
  for (const NodeId id : graph.declarations) {
    const bool stays = graph[id].declaration->placed || first_op == graph.nodes.end();
    homes.try_emplace(id, 1, stays ? graph[id].device : first_op->device);
  }
  return homes;
}

}  // namespace

Graph place_transfers(Graph graph, Mode /*mode*/) {
  const auto homes = find_homes(graph);
  const auto transfer = move_op();
  Graph placed;
  placed.nodes.reserve(graph.size());
  std::vector<NodeId> renamed(graph.size());
  std::map<std::pair<NodeId, Device>, NodeId> copies;

  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = std::move(graph.nodes[id]);
    if (node.declaration) {
      renamed[id] = placed.size();
      for (const Device device : homes.at(id)) {
        node.device = device;
        copies[{id, device}] = placed.add(node);
      }
      continue;
    }
    const bool is_transfer = is_kind(node, OpTraits::Kind::move);
    for (NodeId& input : node.inputs) {
      const std::pair key{input, node.device};
      input = renamed[input];
      if (placed[input].device == node.device || is_kind(node, OpTraits::Kind::gradient)) continue;
      const auto copy = copies.find(key);
      if (is_transfer && (copy == copies.end() || !placed[copy->second].declaration)) {
        // A written `to` always copies, and later readers on its device use that copy.
        copies.try_emplace(key, placed.size());
      } else if (copy != copies.end()) {
        input = copy->second;
      } else {
        input = copies[key] = placed.add({.op = transfer,
                                          .inputs = {input},
                                          .type = placed[input].type,
                                          .device = node.device,
                                          .location = node.location,
                                          .scope = node.scope,
                                          .phase = node.phase});
      }
    }
    renamed[id] = placed.add(std::move(node));
  }
  for (const GraphOutput& output : graph.outputs) {
    placed.outputs.push_back({output.name, renamed[output.node]});
  }
  return placed;
}

}  // namespace benchc
