#pragma once

#include <memory>
#include <utility>

#include "runtime/backend/backend.h"
#include "runtime/backend/cost_timer.h"
#include "runtime/cpu/packings.h"
#include "runtime/host/memory.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {

/// What preparing a kernel draws on. A launch keeps none of it but the memory that it was given.
struct Context {
  const BackendOptions& options;
  Scratch& scratch;
  Slabs& slabs;
  Packings& packings;
  CacheEvictor& evictor;
  SetupCosts& costs;
  const CandidateFilter& filter;
  /// Loops choose from these what to keep, what to compute again and what to stream.
  CacheSizes caches = topology().caches_of(options.threads);

  /// Launches use it inside a launch that has reserved scratch memory.
  [[nodiscard]] Context inner() const {
    return {options, scratch.inner(), slabs, packings, evictor, costs, filter, caches};
  }
};

/// A launch that calls `work()`.
template <class Work>
std::unique_ptr<Launch> make_launch(LaunchInfo info, Work work) {
  class WorkLaunch final : public Launch {
   public:
    explicit WorkLaunch(Work&& held) : work_(std::move(held)) {}
    void enqueue() override { work_(); }

   private:
    Work work_;
  };
  auto launch = std::make_unique<WorkLaunch>(std::move(work));
  launch->info = std::move(info);
  return launch;
}

/// A launch that enqueues its `parts` in their order, and keeps the `memory` that they share. It
/// skips those that are null.
template <class Memory, class... Parts>
std::unique_ptr<Launch> make_sequence(LaunchInfo info, Memory memory, Parts... parts) {
  return make_launch(std::move(info), [memory = std::move(memory), ... parts = std::move(parts)] {
    ((parts ? parts->enqueue() : void()), ...);
  });
}

/// For a class with an `operator()`, which is built in place and never moves.
template <class Work, class... Arguments>
std::unique_ptr<Launch> make_launch_of(LaunchInfo info, Arguments&&... arguments) {
  return make_launch(
      std::move(info),
      [work = std::make_unique<Work>(std::forward<Arguments>(arguments)...)] { (*work)(); });
}

}  // namespace benchc::cpu
