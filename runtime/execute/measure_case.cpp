#include "runtime/execute/measure_case.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "runtime/execute/host_state.h"
#include "runtime/execute/step_profiler.h"
#include "runtime/execute/workloads.h"
#include "runtime/result/units.h"
#include "runtime/timing/sampler.h"

namespace benchc {
namespace {

class CaseHooks final : public SamplerHooks {
 public:
  /// `latest` gives the placement of the latest iteration. Only a case without state has several.
  explicit CaseHooks(std::function<Placement()> latest)
      : latest_(std::move(latest)), rig_(*latest_().rig), checker_(latest_().checker) {}

  bool interrupted() override { return rig_.options.interrupted(); }
  void show(const Progress& progress) override { rig_.options.show_progress(progress); }

  /// The first GPU's; a case on several has one time series.
  Telemetry read_sensors() override {
    if (rig_.devices.gpus().empty()) return {};
    Telemetry telemetry = rig_.devices.gpus().front()->telemetry().value_or(Telemetry{});
    ++seen.sensor_readings;
    for (const std::string& reason : telemetry.throttle_reasons) ++seen.throttle_reasons[reason];
    seen.highest_clock_mhz = std::max(seen.highest_clock_mhz, telemetry.clock_mhz);
    seen.latest_clock_mhz = telemetry.clock_mhz;
    seen.other_gpu_processes =
        std::max(seen.other_gpu_processes, telemetry.other_processes.value_or(0));
    return telemetry;
  }

  void begin_round() override {
    if (rig_.memory.state().empty()) return;
    const double start = rig_.options.clock->now();
    rig_.memory.reset_state();
    filling_seconds += rig_.options.clock->now() - start;
  }

  void begin_stretch() override {
    if (checker_ != nullptr) rig_.memory.poison_outputs();
    rig_.devices.all().back()->push_range("timed iterations");
  }

  void end_stretch(const Batch& timed, bool round_goes_on) override {
    rig_.devices.all().back()->pop_range();
    if (checker_ == nullptr) return;
    const double start = rig_.options.clock->now();
    latest_().checker->check_timed_work(
        "after " + format_count(timed.iterations, "timed iteration"),
        round_goes_on || rig_.options.save_folder);
    checking_seconds += rig_.options.clock->now() - start;
  }

  Surroundings seen;
  double filling_seconds = 0;
  double checking_seconds = 0;

 private:
  std::function<Placement()> latest_;
  const CaseRig& rig_;
  CaseChecker* checker_;
};

std::unique_ptr<Workload> make_headline_workload(const CaseRig& rig) {
  if (rig.uses_device_clock()) return std::make_unique<DeviceTimedWorkload>(rig);
  return std::make_unique<HostTimedWorkload>(rig, rig.time.sync);
}

/// Work after the rounds starts as they do, but a save goes on from the last round's state.
void run_after_rounds(const CaseRig& rig, const std::function<void()>& work) {
  rig.memory.with_first_state(rig.options.save_folder.has_value(), work);
}

/// The headline is one of a GPU's two figures; a short probe gives the other.
void add_gpu_figures(const CaseRig& rig, Measurement& measurement) {
  if (rig.devices.gpus().empty()) return;
  const double median = measurement.seconds.median;
  if (rig.uses_device_clock()) measurement.device_seconds = median;
  if (rig.time.sync == Sync::each) measurement.latency_seconds = median;
  if (!rig.is_on_one_gpu() || rig.options.interrupted()) return;

  run_after_rounds(rig, [&] {
    if (rig.uses_device_clock()) {
      HostTimedWorkload awaited(rig, Sync::each);
      measurement.latency_seconds = probe(awaited, median);
    } else {
      DeviceTimedWorkload queued(rig);
      measurement.device_seconds = probe(queued, median);
    }
  });
}

bool is_cpu_step(const Step& step) { return step.device.is_cpu(); }

/// Checking the outputs has emptied the caches and let the threads fall asleep.
void wake_cpu(const CaseRig& rig, double iteration_seconds) {
  constexpr double waking_seconds = 2e-3;
  const auto count = static_cast<int>(std::min(waking_seconds / iteration_seconds, 20.0));
  for (int iteration = 0; iteration < count; ++iteration) rig.run_iteration();
}

/// A CPU runs one step after another, so the profile divides the iteration, and what reading the
/// clock has added is no part of it.
void scale_to_iteration(std::vector<double>& step_seconds, double iteration_seconds) {
  const double total = std::reduce(step_seconds.begin(), step_seconds.end());
  if (total <= 0) return;
  for (double& seconds : step_seconds) seconds *= iteration_seconds / total;
}

void profile_briefly(const CaseRig& rig, StepProfiler& profiler, std::int64_t timed_iterations) {
  constexpr double budget_seconds = 0.25;
  constexpr std::int64_t most_iterations = 50;
  Clock& clock = *rig.options.clock;
  const double deadline = clock.now() + budget_seconds;
  while (!rig.options.interrupted()) {
    profiler.submit(1);
    if (profiler.iterations() >= std::min(most_iterations, timed_iterations)) return;
    if (clock.now() >= deadline) return;
  }
}

}  // namespace

bool wants_profile(const CaseRig& rig) {
  return rig.options.profile || rig.options.trace || rig.time.window;
}

MeasuredCase measure_case(const std::vector<Placement>& placements, int threads) {
  const CaseRig& rig = *placements.front().rig;
  const CaseChecker* const checker = placements.front().checker;
  std::vector<std::unique_ptr<Workload>> workloads;
  workloads.reserve(placements.size());
  for (const Placement& each : placements) workloads.push_back(make_headline_workload(*each.rig));
  Workload* workload = workloads.front().get();
  std::optional<StrictWorkload> strict;
  if (rig.time.strict) workload = &strict.emplace(placements, std::move(workloads));
  std::unique_ptr<StepProfiler> profiler;
  if (rig.time.window) profiler = std::make_unique<StepProfiler>(rig, rig.time.window->first);

  Clock& clock = *rig.options.clock;
  CaseHooks hooks([&] { return strict ? strict->latest() : placements.front(); });
  const CoreWaitMeter core_wait;
  std::optional<Measurement> sampled =
      sample({*workload, profiler.get(), rig.time, static_cast<double>(rig.plan.flop.total()),
              rig.probed_seconds},
             clock, hooks);
  if (!sampled) throw CaseInterrupted();
  hooks.seen.core_wait_share = core_wait.share(threads);

  MeasuredCase measured{std::move(*sampled), std::move(hooks.seen)};
  Measurement& measurement = measured.measurement;
  measurement.threads = threads;
  measurement.clock = rig.uses_device_clock() ? "device" : "wall";
  measurement.setup_seconds["fill"] = hooks.filling_seconds;
  if (checker != nullptr) {
    measurement.verified = checker->findings().gaps.empty();
    measurement.setup_seconds["verify"] =
        hooks.checking_seconds + (strict ? strict->checking_seconds() : 0);
  } else if (measurement.burn_in) {
    measurement.burn_in->rechecks = 0;
  }
  add_gpu_figures(rig, measurement);

  if (!wants_profile(rig) && !trains(rig.plan) && std::ranges::none_of(rig.plan.steps, is_transfer))
    return measured;
  const bool is_on_cpu = std::ranges::all_of(rig.plan.steps, is_cpu_step);
  if (!profiler || profiler->iterations() == 0) {
    profiler = std::make_unique<StepProfiler>(rig, 0);
    run_after_rounds(rig, [&] {
      if (is_on_cpu && rig.memory.state().empty()) wake_cpu(rig, measurement.seconds.median);
      profile_briefly(rig, *profiler, measurement.iterations);
    });
  }
  if (profiler->iterations() == 0) return measured;
  measurement.profiled_iterations = profiler->iterations();
  for (StepId step = 0; step < rig.plan.steps.size(); ++step) {
    measured.step_seconds.push_back(profiler->mean_seconds(step));
  }
  if (is_on_cpu && !rig.time.window)
    scale_to_iteration(measured.step_seconds, measurement.seconds.median);
  measured.trace = profiler->take_events();
  return measured;
}

}  // namespace benchc
