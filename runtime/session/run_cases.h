#pragma once

#include <cstddef>
#include <functional>

#include "compiler/elaborate/elaborate.h"
#include "runtime/session/run_log.h"

namespace benchc {

/// The first two are called on the caller's thread, while no case is running.
struct RunObserver {
  /// Of cases that run side by side only the first is announced, and shows its progress.
  std::function<void(const Case&)> starting;
  /// The log has gained a case.
  std::function<void()> finished;
  std::function<CaseOutcome(const Case&, const RunOptions&)> execute = execute_case;
};

/// Under a launcher, leaves this process its share of the node's cores. It must come before
/// anything else that uses the CPU.
void share_cores_among_ranks();

/// Whether the case runs code that could crash or hang, and so take the other cases with it.
bool needs_own_process(const Case& bench_case);

/// A result with no case yet, which records what is needed to repeat the run.
RunResult begin_run_result(const CaseSet& cases, const RunOptions& options);

/// Runs one case after another, until all are done or a signal comes.
void run_in_sequence(const CaseSet& cases, const RunOptions& options, const RunObserver& observer,
                     RunLog& log);

/// The same in waves of cases that share no device, whose timing starts together.
void run_in_parallel(const CaseSet& cases, const RunOptions& options, const RunObserver& observer,
                     RunLog& log);

/// Runs the cases that a search finds best, and leaves them in the log with the fastest first. All
/// of that takes about `seconds`.
void run_search(const CaseSet& cases, double seconds, const RunOptions& options,
                const RunObserver& observer, RunLog& log);

}  // namespace benchc
