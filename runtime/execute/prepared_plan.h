#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "compiler/plan/plan.h"
#include "runtime/execute/case_memory.h"
#include "runtime/execute/open_devices.h"

namespace benchc {

/// Which of its candidates a step's kernel may run as.
using KernelFilter = std::function<CandidateFilter(const Step&, const Kernel&)>;

/// Backend::prepare, with the step named in any error.
std::unique_ptr<Launch> prepare_located(const Step& step, const Kernel& kernel,
                                        const Operands& operands, const OpenDevices& devices,
                                        SetupCosts& costs, const CandidateFilter& filter);

/// Runs `plan.setup`, whose results the steps are then prepared against.
void run_setup_steps(const Plan& plan, const OpenDevices& devices, const CaseMemory& memory,
                     SetupCosts& costs);

/// A plan's steps as ready launches, with the waits that order them across devices.
class PreparedPlan {
 public:
  using StepCallback = std::function<void(StepId)>;

  /// Calls `before_step` ahead of preparing each step; it may throw to give up.
  PreparedPlan(const Plan& plan, const OpenDevices& devices, const CaseMemory& memory,
               SetupCosts& costs, const KernelFilter& filter, const StepCallback& before_step);

  /// It describes all the step's kernels together.
  [[nodiscard]] LaunchInfo info(StepId step) const;
  [[nodiscard]] const LaunchInfo& info(StepId step, std::size_t kernel) const {
    return launches_[step][kernel]->info;
  }
  /// The calls to GPUs that `enqueue` makes; a graph is one.
  [[nodiscard]] std::size_t gpu_launches() const;

  /// Turns each stage on a GPU into a graph. Every step must have run.
  void capture(SetupCosts& costs);

  /// One iteration. On return the CPU's steps are done, and the GPUs' are queued.
  void enqueue() const {
    for (const Stage& stage : stages_) {
      if (!stage.waits.empty()) hold_for_waits(stage);
      for (Launch* launch : stage.launches) launch->enqueue();
      if (stage.done) stage.done->place();
    }
  }

  /// The first so many of one step's kernels, with no wait for another device.
  void enqueue_step(StepId step, std::size_t kernels) const {
    for (std::size_t kernel = 0; kernel < kernels; ++kernel) launches_[step][kernel]->enqueue();
  }

  /// One iteration without graphs, with a call on either side of each step.
  void enqueue_by_step(const StepCallback& before, const StepCallback& after) const;

 private:
  /// Consecutive steps on one device. Only the first waits for a GPU, and only the last is waited
  /// for.
  struct Stage {
    Device device;
    StepId first = 0;
    StepId end = 0;
    std::vector<Marker*> waits;
    /// The steps' own, or the graph.
    std::vector<Launch*> launches;
    std::unique_ptr<Launch> graph;
    Marker* done = nullptr;
  };

  void build_stages(const Plan& plan);
  void hold_for_waits(const Stage& stage) const;

  const OpenDevices& devices_;
  /// Both by step; only a GPU's step that is waited for has a marker.
  std::vector<std::vector<std::unique_ptr<Launch>>> launches_;
  std::vector<std::unique_ptr<Marker>> markers_;
  std::vector<Stage> stages_;
};

}  // namespace benchc
