#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>

#include "runtime/result/result.h"

namespace benchc {

/// With fewer iterations, the 99th percentile would only be the maximum.
inline constexpr std::int64_t fewest_for_p99 = 100;

/// Counts times in bins 0.5% wide, so a few thousand bins hold a run of any length.
class TimeHistogram {
 public:
  void add(double seconds);

  /// Both need at least one time.
  [[nodiscard]] Percentiles percentiles() const;
  /// It joins neighbouring bins until there are at most 200.
  [[nodiscard]] TimeDistribution distribution() const;

 private:
  [[nodiscard]] std::optional<double> percentile(std::int64_t percent) const;

  std::map<int, std::int64_t> bins_;
  std::int64_t count_ = 0;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = 0;
};

}  // namespace benchc
