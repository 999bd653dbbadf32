#include "runtime/execute/workloads.h"

namespace benchc {
namespace {

/// Markers cost a few microseconds, and a host's wait for a GPU some tens.
constexpr double shortest_marked_batch_seconds = 1e-3;
constexpr double shortest_awaited_batch_seconds = 10e-3;
constexpr std::int64_t most_batched_iterations = 1 << 20;

}  // namespace

BatchLimits HostTimedWorkload::limits() const {
  const bool has_gpu = !rig_.devices.gpus().empty();
  if (rig_.time.has_untimed_work() || sync_ == Sync::each) return {};
  return {.shortest_seconds =
              has_gpu ? shortest_awaited_batch_seconds : shortest_span(*rig_.options.clock),
          .most_iterations = most_batched_iterations};
}

void HostTimedWorkload::submit(std::int64_t iterations) {
  rig_.enqueue_untimed_work();
  if (rig_.time.has_untimed_work()) rig_.devices.drain();

  Clock& clock = *rig_.options.clock;
  const double start = clock.now();
  for (std::int64_t i = 0; i < iterations; ++i) rig_.prepared.enqueue();
  rig_.devices.drain();
  seconds_ = clock.now() - start;
}

DeviceTimedWorkload::DeviceTimedWorkload(const CaseRig& rig)
    : rig_(rig), gpu_(*rig.devices.gpus().front()) {
  for (MarkerPair& pair : ring_) pair = {gpu_.make_timed_marker(), gpu_.make_timed_marker()};
  if (!rig.time.has_untimed_work()) return;
  // The first hold is slow, and must not spend the budget.
  gpu_.hold_queue();
  gpu_.release_queue();
}

BatchLimits DeviceTimedWorkload::limits() const {
  return {.shortest_seconds = shortest_marked_batch_seconds,
          .most_iterations = rig_.time.has_untimed_work() ? 1 : most_batched_iterations,
          .most_in_flight = ring_.size()};
}

void DeviceTimedWorkload::submit(std::int64_t iterations) {
  const MarkerPair& pair = ring_[submitted_++ % ring_.size()];
  rig_.enqueue_untimed_work();
  // A lone iteration would otherwise start on an idle GPU, and include the time to submit it.
  if (rig_.time.has_untimed_work()) gpu_.hold_queue();
  pair.start->place();
  for (std::int64_t i = 0; i < iterations; ++i) rig_.prepared.enqueue();
  pair.end->place();
  gpu_.release_queue();
}

double DeviceTimedWorkload::collect() {
  const MarkerPair& pair = ring_[collected_++ % ring_.size()];
  rig_.devices.wait(*pair.end);
  return pair.end->seconds_since(*pair.start);
}

}  // namespace benchc
