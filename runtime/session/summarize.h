#pragma once

#include <vector>

#include "compiler/ir/case.h"
#include "compiler/plan/plan.h"
#include "runtime/result/result.h"

namespace benchc {

/// What is known of a case that has no plan: its identity and settings. It is `skipped` if the
/// script says so, and otherwise has its counts and outputs too.
CaseResult summarize_case(const Case& bench_case);

/// The same, with the plan's devices, bytes, memory and steps (in the order of `plan.steps`).
CaseResult summarize_case(const Case& bench_case, const Plan& plan);

/// Finds `CaseResult::ops`.
std::vector<OpSummary> summarize_ops(const Graph& graph);

}  // namespace benchc
