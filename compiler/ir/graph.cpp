#include "compiler/ir/graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/script_mistake.h"

namespace benchc {

std::uint32_t Graph::result_count(NodeId id) const {
  std::uint32_t count = 1;
  while (id + count < size() && nodes[id + count].result == count) ++count;
  return count;
}

NodeId Graph::add(Node node) {
  const Shape& shape = node.type.shape;
  if (shape.size() > max_rank) {
    throw ScriptMistake(fmt::format("rank {} is past the limit of {}", shape.size(), max_rank));
  }
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 1; })) {
    throw ScriptMistake(fmt::format("every size must be at least 1, found {}", to_string(shape)));
  }
  byte_count(node.type);  // Throws here, where the line is known, so later phases need no check.
  if (node.declaration) declarations.push_back(size());
  nodes.push_back(std::move(node));
  return size() - 1;
}

NodeId Graph::declare(Declaration declaration, TensorType type, Device device, Location location) {
  declaration.ordinal = static_cast<std::uint32_t>(declarations.size());
  return add({.declaration = std::make_shared<const Declaration>(std::move(declaration)),
              .type = std::move(type),
              .device = device,
              .location = location});
}

void Graph::give_home(NodeId declaration, Device device) {
  Node& node = nodes[declaration];
  if (node.declaration->placed) return;
  Declaration placed = *node.declaration;
  placed.placed = true;
  node.declaration = std::make_shared<const Declaration>(std::move(placed));
  node.device = device;
}

std::string_view to_string(Phase phase) {
  if (phase == Phase::forward) return "forward";
  return phase == Phase::backward ? "backward" : "update";
}

std::string_view to_string(Role role) {
  if (role == Role::tensor) return "tensor";
  return role == Role::weight ? "weight" : "buffer";
}

}  // namespace benchc
