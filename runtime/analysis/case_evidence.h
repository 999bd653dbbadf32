#pragma once

#include <cstddef>
#include <vector>

#include "compiler/ir/settings.h"
#include "compiler/plan/plan.h"
#include "runtime/analysis/surroundings.h"
#include "runtime/backend/backend.h"
#include "runtime/result/result.h"
#include "runtime/verify/findings.h"

namespace benchc {

/// What running a case showed besides its times: plain data, from which the result is explained.
struct CaseEvidence {
  const Plan& plan;
  const Settings& settings;
  /// In the order of `plan.devices`, with their known peaks.
  std::vector<DeviceInfo> devices;
  /// There is one for each step.
  std::vector<LaunchInfo> launches;
  std::size_t gpu_launches = 0;
  int usable_cores = 1;
  int hardware_threads = usable_cores;
  Findings values;
  Surroundings surroundings;
};

/// Fills in the rates that follow from the median, and their shares of the peaks.
void add_rates(const CaseEvidence& evidence, Measurement& measurement);

/// `step_seconds` has every step's mean time.
std::vector<StepProfile> profile_steps(const CaseEvidence& evidence, int threads,
                                       const std::vector<double>& step_seconds);

/// Says why a case with a user's kernel is faster than its device allows, if it is. `add_rates`
/// must have been called first.
std::optional<std::string> find_impossible_speed(const CaseEvidence& evidence,
                                                 const Measurement& measurement);

/// `add_rates` must have been called first.
std::vector<Warning> find_warnings(const CaseEvidence& evidence, const Measurement& measurement);

}  // namespace benchc
