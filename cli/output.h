#pragma once

#include <vector>

#include "cli/destinations.h"
#include "runtime/timing/save_budget.h"

namespace benchc::cli {

/// Where a command's results go: standard output and the `--out` files.
class Output {
 public:
  /// Throws UsageError for the files that `Destinations` refuses.
  Output(const OutputOptions& options, const Machine& machine, const InputFiles& inputs);

  [[nodiscard]] bool saves_to(const std::string& path) const {
    return destinations_.saves_to(path);
  }

  /// Call it when `run` has gained a case: prints the case's warnings, and its reason if it failed,
  /// and saves the files.
  void case_finished(const RunResult& run);

  /// Applies `expect.max_spread`, saves the files and prints the results. Returns the exit code: 1
  /// if a case failed, none is ok or a file could not be written, else 0.
  int finish(RunResult run);

  /// The same for saved results, where a missing or unfinished rank is a failure too.
  int finish_saved(std::vector<RunResult> runs);

 private:
  int publish(Runs runs, bool saved);

  Destinations destinations_;
  bool quiet_ = false;
  bool all_steps_ = false;
  RowOrder order_;
  SteadyClock clock_;
  SaveBudget save_budget_{clock_};
};

}  // namespace benchc::cli
