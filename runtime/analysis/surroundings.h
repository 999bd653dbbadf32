#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace benchc {

/// Threads that wait for a core for more of the time than this share it with other work.
inline constexpr double busy_core_wait_share = 0.15;

/// What was seen of the machine while the case was timed.
struct Surroundings {
  std::int64_t sensor_readings = 0;
  /// Each reason, and how many readings gave it.
  std::map<std::string, std::int64_t> throttle_reasons;
  std::optional<double> highest_clock_mhz;
  std::optional<double> latest_clock_mhz;
  int other_gpu_processes = 0;
  /// The share of the time for which a CPU thread was ready to run, but had no core.
  double core_wait_share = 0;
};

}  // namespace benchc
