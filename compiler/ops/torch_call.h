#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/ops/python_literals.h"

namespace benchc {

/// A node that is being exported, with a name or a number for each of its inputs.
struct TorchCall {
  const Graph& graph;
  const Node& node;
  const std::vector<std::string>& inputs;

  [[nodiscard]] const Shape& input_shape(std::size_t index) const {
    return graph[node.inputs[index]].type.shape;
  }
  [[nodiscard]] std::string all_inputs() const {
    return fmt::format("{}", fmt::join(inputs, ", "));
  }
  [[nodiscard]] std::string input_if(bool present, std::size_t index) const {
    return present ? inputs[index] : "None";
  }
};

}  // namespace benchc
