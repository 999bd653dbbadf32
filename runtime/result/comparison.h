#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result/entry.h"
#include "runtime/result/speed_ratio.h"

namespace benchc {

enum class Verdict : std::uint8_t {
  faster,
  slower,
  no_evidence,
  /// These two take the place of `no_evidence` when the sides ran by turns.
  same,
  inconclusive,
  now_fails,
  now_skipped,
  /// It failed or was skipped on the old side only.
  now_runs,
  /// It was skipped, or failed on both sides before it could be timed.
  not_timed,
  missing,
  added,
};

/// `no evidence`, `now fails`.
std::string_view to_string(Verdict verdict);

/// One case on the old side, the new side or both. The entries point into the compared runs.
struct CaseChange {
  std::optional<Entry> before;
  std::optional<Entry> after;
  std::optional<SpeedRatio> ratio;
  Verdict verdict = Verdict::no_evidence;
  bool trips_gate = false;

  [[nodiscard]] const Entry& latest() const { return after ? *after : *before; }
};

struct Comparison {
  /// In the old side's order, then those that only the new side has.
  std::vector<CaseChange> changes;
  /// A sentence for each difference of machine, script or settings.
  std::vector<std::string> differences;
  std::optional<double> fail_below;
  /// The sides ran by turns, and their rounds were paired.
  bool is_paired = false;

  /// Why the gate is tripped; empty if it is not, or there is none.
  [[nodiscard]] std::string gate_failure() const;
};

/// With `fail_below`, a case trips the gate if it is significantly slower and its ratio is below
/// that, if it now fails, or if it ran before and is now missing or skipped.
Comparison compare_runs(Runs old_runs, Runs new_runs, std::optional<double> fail_below);

bool fails_gate(const CaseChange& change, double fail_below);

/// Finds `Comparison::differences`.
std::vector<std::string> find_differences(Runs old_runs, Runs new_runs,
                                          const std::vector<CaseChange>& changes);

}  // namespace benchc
