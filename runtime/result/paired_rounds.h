#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "runtime/result/paired_test.h"

namespace benchc {

/// The cases of two commands that run by turns. The first round says which cases there are.
class PairedRounds {
 public:
  explicit PairedRounds(std::optional<double> fail_below) : fail_below_(fail_below) {}

  /// Returns whether the round had every case that was still open on both of its sides.
  bool add(RunResult old_run, RunResult new_run);

  [[nodiscard]] std::size_t case_count() const { return cases_.size(); }
  /// Those without a verdict, as the old side has them.
  [[nodiscard]] std::vector<const CaseResult*> open_cases() const;
  /// Judges the open cases by what there is. The result points into this object.
  Comparison finish();

 private:
  struct PairedCase {
    PairedTest test;
    /// Each has a ratio, except for a last one that ended the case.
    std::vector<CaseChange> rounds;

    [[nodiscard]] bool is_open() const { return !test.is_decided() && rounds.back().ratio; }
  };

  std::optional<double> fail_below_;
  std::deque<RunResult> runs_;
  std::vector<PairedCase> cases_;
  std::map<std::string, std::size_t> positions_;
  std::vector<std::string> differences_;
};

}  // namespace benchc
