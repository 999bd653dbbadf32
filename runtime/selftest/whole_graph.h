#pragma once

#include <functional>
#include <map>
#include <vector>

#include "compiler/ops/reference.h"

namespace benchc {

/// A whole tensor, in row-major order.
using Estimates = std::vector<Estimate>;

struct GraphValues {
  /// There is an entry for each node.
  std::vector<Estimates> nodes;
  /// For each declaration that is updated, the node that holds it after the iteration.
  std::map<NodeId, NodeId> last_versions;
};

/// One iteration in f64, op by op, from the declarations' values. It takes nothing from a plan.
GraphValues evaluate_whole_graph(const Graph& graph, Leeway leeway,
                                 const std::function<Estimates(const Node&)>& declared);

}  // namespace benchc
