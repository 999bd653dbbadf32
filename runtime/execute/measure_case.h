#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/execute/case_checker.h"
#include "runtime/execute/case_rig.h"
#include "runtime/execute/strict_workload.h"
#include "runtime/execute/trace.h"
#include "runtime/result/result.h"

namespace benchc {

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

struct MeasuredCase {
  Measurement measurement;
  Surroundings surroundings;
  /// Mean seconds of each step; empty if nothing was profiled.
  std::vector<double> step_seconds;
  std::vector<TraceEvent> trace;
};

/// Whether the user asked for every step's time. A transfer's is always measured.
bool wants_profile(const CaseRig& rig);

/// Times a case whose first iteration has run, then takes the figures that would disturb that.
/// `checker` is null without verification. Throws CaseInterrupted if nothing was timed.
MeasuredCase measure_case(const std::vector<Placement>& placements, int threads);

}  // namespace benchc
