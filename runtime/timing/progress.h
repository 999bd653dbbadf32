#pragma once

#include <cstdint>
#include <optional>

namespace benchc {

struct Progress {
  bool warming_up = false;
  /// It counts from 1.
  std::int64_t round = 1;
  std::int64_t rounds = 1;
  /// It covers all rounds.
  double fraction = 0;
  /// Wall time; the most that it can take, under the automatic stopping rule.
  std::optional<double> seconds_left;
  /// Since the last report.
  double seconds_per_iteration = 0;
  double flops = 0;
};

}  // namespace benchc
