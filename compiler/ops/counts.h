#pragma once

#include <cstdint>

#include "compiler/ir/flop_counts.h"
#include "compiler/ir/graph.h"

namespace benchc {

FlopCounts count_flop(const Graph& graph, NodeId id);
FlopCounts count_flop(const Graph& graph);

/// The elements of every `weight`.
std::int64_t count_parameters(const Graph& graph);

}  // namespace benchc
