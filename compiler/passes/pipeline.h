#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/ir/settings.h"
#include "compiler/plan/plan.h"

namespace benchc {

/// Runs every pass. Throws ScriptMistake if a total overflows 64 bits.
Plan make_plan(const Graph& graph, const PlanSettings& settings);

/// The case's graph with the gradients, transfers and copies that it implies, which is
/// `Plan::graph`.
Graph graph_as_written(Graph graph, Mode mode);
/// The same with each `grad` left as it is, for a program that has an autograd of its own.
Graph graph_with_grad_calls(Graph graph, Mode mode);

/// The passes from Graph to Graph, in order.
std::vector<std::string> graph_pass_names();
/// Runs them up to and including the one of that name.
Graph graph_after(std::string_view pass, Graph graph, Mode mode);

}  // namespace benchc
