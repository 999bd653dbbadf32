#pragma once

// A case with a user's kernel runs in a process of its own, so that a crash or a hang ends nothing
// else. That process is this program with the same arguments, which finds the case by its number.

#include <optional>
#include <vector>

#include "runtime/session/run_cases.h"

namespace benchc::cli {

/// `run` has the scripts, which the other process must not read again.
CaseOutcome execute_isolated(const Case& bench_case, const RunOptions& options,
                             const RunResult& run);

struct CaseOrder {
  std::size_t number = 0;
  std::optional<SearchTiming> search_timing;
  std::vector<dsl::Source> sources;
};

/// It is absent unless this process was started to run one case.
std::optional<CaseOrder> take_case_order();
/// Runs the case, and hands its outcome back.
void fulfil(const CaseOrder& order, const CaseSet& cases, RunOptions options);

}  // namespace benchc::cli
