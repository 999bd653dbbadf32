#pragma once

#include <string>

#include "compiler/ir/graph.h"

namespace benchc {

/// The text of `benchc plan --emit graph`, for one case.
std::string print_graph(const Graph& graph);

}  // namespace benchc
