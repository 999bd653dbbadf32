#pragma once

// Judges two sides from rounds in which they ran next to each other, in random order. Whatever the
// machine does to both alike then cancels, and the rest is as likely to help one as the other.

#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/result/comparison.h"

namespace benchc {

/// The chance that a gate calls any case slower although nothing has changed.
inline constexpr double false_alarm_rate = 0.02;

/// One case's rounds, judged as they come in.
class PairedTest {
 public:
  /// A speed between `gate` and its inverse counts as the same. All the `cases` of a comparison
  /// share the chance of a false alarm.
  PairedTest(double gate, std::size_t cases)
      : gate_(gate), allowance_(false_alarm_rate / static_cast<double>(cases)) {}

  /// Both are above 0. It must not be called once the test is decided.
  void add(double old_seconds, double new_seconds);
  /// Takes the last look, if no earlier one has decided. It needs at least one round.
  void finish();

  [[nodiscard]] bool is_decided() const { return verdict_.has_value(); }
  /// These two need a decided test.
  [[nodiscard]] Verdict verdict() const { return *verdict_; }
  [[nodiscard]] const SpeedRatio& ratio() const { return ratio_; }

 private:
  void estimate(double tail, bool is_last_look);

  double gate_;
  double allowance_;
  std::vector<double> old_logs_;
  std::vector<double> log_ratios_;
  std::size_t next_look_ = 10;
  int looks_ = 0;
  SpeedRatio ratio_;
  std::optional<Verdict> verdict_;
};

}  // namespace benchc
