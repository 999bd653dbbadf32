#pragma once

#include <optional>
#include <vector>

#include "runtime/result/result.h"

namespace benchc {

struct RatioInterval {
  double low = 0;
  double high = 0;
};

/// How many times faster the new side is than the old.
struct SpeedRatio {
  double old_seconds = 0;
  double new_seconds = 0;
  double value = 0;
  /// It is at 95%, or at the stricter level of a paired test. It is absent when a side has a single
  /// sample, and nothing shows how much it varies.
  std::optional<RatioInterval> interval;
  /// The runs of the side that has more.
  std::int64_t rounds = 1;

  /// The least slowdown, as a fraction, that would have put the whole interval below 1.
  [[nodiscard]] std::optional<double> smallest_visible_change() const {
    return interval ? std::optional(1 - value / interval->high) : std::nullopt;
  }
};

/// Each side is one or more runs of a case, with medians above 0. With repeated runs the interval
/// also covers how much runs differ from one another, which no single run can show.
SpeedRatio estimate_speed_ratio(const std::vector<const Measurement*>& old_runs,
                                const std::vector<const Measurement*>& new_runs);

}  // namespace benchc
