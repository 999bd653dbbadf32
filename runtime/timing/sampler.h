#pragma once

#include <cstdint>
#include <optional>

#include "compiler/ir/settings.h"
#include "runtime/result/result.h"
#include "runtime/timing/clock.h"
#include "runtime/timing/progress.h"
#include "runtime/timing/workload.h"

namespace benchc {

/// What the sampler asks of, and tells, its caller. No call is timed.
class SamplerHooks {
 public:
  virtual ~SamplerHooks() = default;

  virtual bool interrupted() { return false; }
  virtual Telemetry read_sensors() { return {}; }
  /// It is called at most ten times a second.
  virtual void show(const Progress& /*progress*/) {}

  /// Between a round's warm-up and its first timed iteration, with nothing in flight.
  virtual void begin_round() {}
  /// These two surround every stretch of timed work, with nothing in flight: a round, or part of a
  /// long one. A stretch has at least one iteration.
  virtual void begin_stretch() {}
  virtual void end_stretch(const Batch& /*timed_so_far*/, bool /*round_goes_on*/) {}
};

struct SamplerTask {
  Workload& workload;
  /// Runs the iterations of `settings.window`, if there is one.
  Workload* window_workload = nullptr;
  const TimeSettings& settings;
  /// Positive under a work budget.
  double flop_per_iteration = 0;
  /// How long its kernels have already run on other values, which the first warm-up can spare.
  double warmed_seconds = 0;
};

/// Warms up and times every round. It fills in what follows from the times alone: the counts,
/// `stopped_by`, `seconds`, `samples`, `flops`, the rounds, `burn_in` and the warm-up's cost.
/// Absent if it was interrupted before any timed iteration.
std::optional<Measurement> sample(const SamplerTask& task, Clock& clock, SamplerHooks& hooks);

/// The median seconds per iteration over a few batches, fewer if `expected_seconds` is long: a
/// second figure beside the headline, at little cost.
double probe(Workload& workload, double expected_seconds);

}  // namespace benchc
