#include "runtime/execute/prepared_plan.h"

#include <fmt/format.h>

namespace benchc {

std::unique_ptr<Launch> prepare_located(const Step& step, const Kernel& kernel,
                                        const Operands& operands, const OpenDevices& devices,
                                        SetupCosts& costs, const CandidateFilter& filter) {
  devices.drain();
  devices.heartbeat().before_host_work();
  try {
    return devices[step.device].prepare(kernel, operands, costs, filter);
  } catch (const DeviceError& error) {
    if (std::holds_alternative<OwnKernel>(kernel.operation)) throw;
    throw DeviceError(error.kind(), fmt::format("{} ({} at line {})", error.what(), step.name,
                                                step.location.line));
  }
}

void run_setup_steps(const Plan& plan, const OpenDevices& devices, const CaseMemory& memory,
                     SetupCosts& costs) {
  for (const Step& step : plan.setup) {
    for (const Kernel& kernel : step.kernels) {
      const std::unique_ptr<Launch> launch =
          prepare_located(step, kernel, memory.operands(kernel), devices, costs, {});
      launch->enqueue();
      devices.drain();
    }
  }
}

PreparedPlan::PreparedPlan(const Plan& plan, const OpenDevices& devices, const CaseMemory& memory,
                           SetupCosts& costs, const KernelFilter& filter,
                           const StepCallback& before_step)
    : devices_(devices), launches_(plan.steps.size()), markers_(plan.steps.size()) {
  for (StepId id = 0; id < plan.steps.size(); ++id) {
    before_step(id);
    const Step& step = plan.steps[id];
    for (const Kernel& kernel : step.kernels) {
      launches_[id].push_back(prepare_located(step, kernel, memory.operands(kernel), devices, costs,
                                              filter(step, kernel)));
    }
    // A CPU step needs no marker: it is over before the host goes on.
    for (const StepId awaited : step.waits) {
      const Device device = plan.steps[awaited].device;
      if (device.is_cuda() && !markers_[awaited]) markers_[awaited] = devices[device].make_marker();
    }
  }
  build_stages(plan);
}

void PreparedPlan::build_stages(const Plan& plan) {
  for (StepId id = 0; id < plan.steps.size(); ++id) {
    const Step& step = plan.steps[id];
    std::vector<Marker*> waits;
    for (const StepId awaited : step.waits) {
      if (markers_[awaited]) waits.push_back(markers_[awaited].get());
    }
    const bool continues = !stages_.empty() && stages_.back().device == step.device &&
                           stages_.back().done == nullptr && waits.empty();
    if (!continues) stages_.push_back({.device = step.device, .first = id, .waits = waits});

    Stage& stage = stages_.back();
    stage.end = id + 1;
    stage.done = markers_[id].get();
    for (const auto& launch : launches_[id]) stage.launches.push_back(launch.get());
  }
}

LaunchInfo PreparedPlan::info(StepId step) const {
  LaunchInfo all;
  for (const auto& launch : launches_[step]) {
    all.implementation += (all.implementation.empty() ? "" : ", ") + launch->info.implementation;
    all.emulated = all.emulated || launch->info.emulated;
    all.slow_path = all.slow_path || launch->info.slow_path;
    all.transformed = all.transformed || launch->info.transformed;
    all.varies = all.varies || launch->info.varies;
    all.extra_launches += launch->info.extra_launches;
  }
  if (all.varies) all.implementation += " (results vary)";
  return all;
}

std::size_t PreparedPlan::gpu_launches() const {
  std::size_t count = 0;
  for (const Stage& stage : stages_) {
    if (!stage.device.is_cuda()) continue;
    for (const Launch* const launch : stage.launches) count += 1 + launch->info.extra_launches;
  }
  return count;
}

void PreparedPlan::capture(SetupCosts& costs) {
  for (Stage& stage : stages_) {
    if (!stage.device.is_cuda()) continue;
    devices_.heartbeat().before_host_work();
    const auto enqueue_all = [&] {
      for (Launch* launch : stage.launches) launch->enqueue();
    };
    stage.graph = devices_[stage.device].capture(enqueue_all, costs);
    // Trying it out runs it, which does no harm only if it is a whole iteration.
    if (stages_.size() == 1) {
      stage.graph =
          devices_[stage.device].try_branches(std::move(stage.graph), stage.launches, costs);
    }
    stage.launches = {stage.graph.get()};
  }
}

void PreparedPlan::enqueue_by_step(const StepCallback& before, const StepCallback& after) const {
  for (const Stage& stage : stages_) {
    hold_for_waits(stage);
    for (StepId step = stage.first; step < stage.end; ++step) {
      before(step);
      for (const auto& launch : launches_[step]) launch->enqueue();
      after(step);
    }
    if (stage.done) stage.done->place();
  }
}

void PreparedPlan::hold_for_waits(const Stage& stage) const {
  for (Marker* marker : stage.waits) {
    if (stage.device.is_cpu()) {
      devices_.wait(*marker);
    } else {
      devices_[stage.device].queue_wait(*marker);
    }
  }
}

}  // namespace benchc
