#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "compiler/ir/settings.h"
#include "runtime/timing/batch_queue.h"
#include "runtime/timing/sample_log.h"

namespace benchc {

/// What a warm-up or a round has finished so far.
struct Tally {
  Batch work;
  /// Seconds per iteration, one sample a batch.
  SampleLog samples;
  double wall_seconds = 0;
};

/// Decides when one warm-up or one round is over.
class Stopper {
 public:
  virtual ~Stopper() = default;

  /// Iterations that should follow those in `tally`; 0 when it is over.
  [[nodiscard]] virtual std::int64_t wanted(const Tally& tally) = 0;
  /// It runs from 0 to 1, but an automatic rule may finish sooner.
  [[nodiscard]] virtual double fraction_done(const Tally& tally) const = 0;
  /// Why it ended, as `Measurement::stopped_by` says it.
  [[nodiscard]] virtual std::string_view reason() const = 0;
};

/// Both keep references to `settings` and to `queue`, which tells them the pace.
std::unique_ptr<Stopper> make_round_stopper(const TimeSettings& settings, double flop_per_iteration,
                                            const BatchQueue& queue);
std::unique_ptr<Stopper> make_warmup_stopper(const TimeSettings& settings,
                                             double flop_per_iteration, const BatchQueue& queue,
                                             double warmed_seconds);

}  // namespace benchc
