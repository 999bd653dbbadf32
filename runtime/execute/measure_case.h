#pragma once

#include <vector>

#include "runtime/analysis/surroundings.h"
#include "runtime/execute/case_checker.h"
#include "runtime/execute/case_rig.h"
#include "runtime/execute/strict_workload.h"
#include "runtime/execute/trace.h"
#include "runtime/result/result.h"

namespace benchc {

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
