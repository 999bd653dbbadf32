#include "runtime/session/run_plan.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "compiler/target/memory_needs.h"
#include "runtime/analysis/case_evidence.h"
#include "runtime/analysis/peaks.h"
#include "runtime/execute/kernel_prober.h"
#include "runtime/execute/measure_case.h"
#include "runtime/host/limits.h"
#include "runtime/result/entry.h"

namespace benchc {
namespace {

/// Splits set-up into kinds, so that each second is counted once.
class SetupLedger {
 public:
  explicit SetupLedger(Clock& clock) : clock_(clock), phase_start_(clock.now()) {}

  /// The time since the last call goes to `kind`, except what back ends have itemised in `costs`.
  void charge(const std::string& kind) {
    const double now = clock_.now();
    const double itemised = costs.pack + costs.jit + costs.tune + costs.capture;
    seconds[kind] += std::max(0.0, now - phase_start_ - itemised);
    seconds["pack"] += costs.pack;
    seconds["jit"] += costs.jit;
    seconds["tune"] += costs.tune;
    seconds["capture"] += costs.capture;
    costs = {};
    phase_start_ = now;
  }

  SetupCosts costs;
  std::map<std::string, double> seconds;

 private:
  Clock& clock_;
  double phase_start_;
};

/// Lets queued work finish before an exception frees what it uses.
class DrainOnExit {
 public:
  explicit DrainOnExit(const OpenDevices& devices) : devices_(devices) {}
  DrainOnExit(const DrainOnExit&) = delete;
  DrainOnExit& operator=(const DrainOnExit&) = delete;

  ~DrainOnExit() {
    try {
      devices_.drain();
    } catch (const DeviceError&) {
      // A device that has failed runs nothing more, and the first error is the one to report.
    }
    devices_.heartbeat().before_host_work();
  }

 private:
  const OpenDevices& devices_;
};

void record_threads_in_force(int threads, CaseResult& result) {
  if (find_value(result.settings, "threads") != nullptr) return;
  result.settings.push_back({"threads", {std::int64_t{threads}}});
}

std::vector<DeviceInfo> describe_open_devices(const OpenDevices& devices,
                                              const RunOptions& options) {
  std::vector<DeviceInfo> infos;
  for (const Backend* backend : devices.all()) {
    infos.push_back(with_known_peaks(backend->info(), options.peaks));
  }
  return infos;
}

void explain_measurement(const CaseRig& rig, CaseEvidence evidence, MeasuredCase measured,
                         CaseOutcome& outcome) {
  CaseResult& result = outcome.result;
  Measurement& measurement = result.measurement.emplace(std::move(measured.measurement));
  evidence.surroundings = std::move(measured.surroundings);
  add_rates(evidence, measurement);
  const std::vector<StepProfile> profiles =
      profile_steps(evidence, measurement.threads, measured.step_seconds);
  for (StepId id = 0; id < profiles.size(); ++id) {
    if (wants_profile(rig) || is_transfer(rig.plan.steps[id])) {
      result.steps[id].profile = profiles[id];
    }
    if (result.phases.empty()) continue;
    std::optional<double>& seconds =
        result.phases[static_cast<std::size_t>(rig.plan.steps[id].phase)].seconds;
    seconds = seconds.value_or(0) + profiles[id].share * measurement.seconds.median;
  }
  result.warnings = find_warnings(evidence, measurement);
  if (const std::optional<std::string> excess = find_impossible_speed(evidence, measurement)) {
    result.measurement.reset();
    throw std::runtime_error(*excess);
  }
  outcome.trace = std::move(measured.trace);
}

/// One case, from its open devices to its result.
class PlanRun {
 public:
  PlanRun(const Plan& plan, const Settings& settings, const RunOptions& options, int threads,
          const OpenDevices& devices, SetupLedger& ledger, CaseOutcome& outcome)
      : plan_(plan),
        settings_(settings),
        options_(options),
        threads_(threads),
        devices_(devices),
        ledger_(ledger),
        outcome_(outcome),
        memory_(plan, devices, options.seed) {
    if (settings.time.cache == Cache::cold)
      std::ranges::for_each(devices.all(), &Backend::evict_caches);
    allocate_other_memory();
    ledger.charge("allocate");
    if (options.verify) prober_.emplace(plan, devices, memory_, options, settings.plan.autotune);
  }

  /// Returns false, with nothing timed, if a candidate was wrong and the next should have its turn.
  bool attempt() {
    if (prober_) {
      prober_->probe_all(ledger_.costs);
      ledger_.charge("verify");
    }
    PreparedPlan prepared = set_up(memory_);
    std::optional<PreparedPlan> moved;
    if (other_memory_) moved.emplace(set_up(*other_memory_));
    const DrainOnExit drain_on_exit(devices_);
    CaseEvidence evidence = describe(prepared);
    std::deque<CaseRig> rigs;
    std::deque<CaseChecker> checkers;
    std::vector<Placement> placements;
    const auto add_placement = [&](CaseMemory& memory, PreparedPlan& launches) {
      rigs.push_back({plan_, settings_.time, options_, devices_, memory, launches,
                      prober_ ? prober_->running_seconds() : 0});
      if (prober_)
        checkers.emplace_back(rigs.back(), prober_->report(launches, evidence.values),
                              evidence.values, threads_);
      return start(
          placements.emplace_back(Placement{&rigs.back(), prober_ ? &checkers.back() : nullptr}));
    };
    if (!add_placement(memory_, prepared) || (moved && !add_placement(*other_memory_, *moved)))
      return false;

    devices_.heartbeat().before_unlimited_wait();
    options_.ready_to_time();
    devices_.heartbeat().before_host_work();
    MeasuredCase measured = measure_case(placements, threads_);
    for (const auto& [kind, seconds] : ledger_.seconds) {
      measured.measurement.setup_seconds[kind] += seconds;
    }
    evidence.gpu_launches = prepared.gpu_launches();
    const CaseRig& rig = rigs.front();
    explain_measurement(rig, std::move(evidence), std::move(measured), outcome_);
    if (options_.save_folder && moved) rig.run_iteration();
    if (options_.save_folder) memory_.save(*options_.save_folder, [&] { rig.run_iteration(); });
    return true;
  }

 private:
  /// A user's kernel is timed at two addresses by turns, unless state or want of memory forbids it.
  void allocate_other_memory() {
    const auto fits_again = [&](Device device) {
      return memory_needed(plan_, device) < devices_[device].available_bytes() / 2;
    };
    if (settings_.time.strict && memory_.state().empty() && !settings_.time.window &&
        std::ranges::all_of(plan_.devices, fits_again))
      other_memory_.emplace(plan_, devices_, options_.seed, std::uint32_t{1} << 31U);
  }

  PreparedPlan set_up(CaseMemory& memory) {
    memory.fill_declarations();
    ledger_.charge("fill");
    run_setup_steps(plan_, devices_, memory, ledger_.costs);
    ledger_.charge("pack");
    const auto filter = [&](const Step& step, const Kernel& kernel) {
      return prober_ ? prober_->filter(step, kernel) : CandidateFilter{};
    };
    const auto stop_on_signal = [&](StepId) {
      if (options_.interrupted()) throw CaseInterrupted();
    };
    return {plan_, devices_, memory, ledger_.costs, filter, stop_on_signal};
  }

  /// Runs the first iteration. Returns false if a candidate was wrong in it.
  bool start(const Placement& placement) {
    const CaseRig& rig = *placement.rig;
    // Preparing a kernel may run it.
    rig.memory.reset_state();
    ledger_.charge("fill");
    if (placement.checker == nullptr) {
      run_first_iteration(rig, "warmup");
    } else if (!verify_first_iteration(*placement.checker)) {
      return false;
    }
    if (settings_.plan.graph) {
      rig.prepared.capture(ledger_.costs);
      run_first_iteration(rig, "capture");
    }
    return true;
  }

  CaseEvidence describe(const PreparedPlan& prepared) {
    CaseEvidence evidence{.plan = plan_,
                          .settings = settings_,
                          .usable_cores = usable_cores(),
                          .hardware_threads = usable_hardware_threads()};
    for (StepId id = 0; id < plan_.steps.size(); ++id) {
      const LaunchInfo& info = evidence.launches.emplace_back(prepared.info(id));
      outcome_.result.steps[id].implementation = info.implementation;
      outcome_.result.steps[id].transformed = info.transformed;
      outcome_.result.steps[id].varies = info.varies;
    }
    // Libraries load on first use, so only now are their versions known.
    evidence.devices = outcome_.devices = describe_open_devices(devices_, options_);
    ledger_.charge("prepare");
    return evidence;
  }

  /// A library finishes starting up in its first call, and so does a graph, so neither is timed.
  void run_first_iteration(const CaseRig& rig, const std::string& kind) {
    rig.run_iteration();
    ledger_.charge(kind);
  }

  bool verify_first_iteration(CaseChecker& checker) {
    double running_seconds = 0;
    const auto try_pass = [&]() -> std::optional<WrongResult> {
      try {
        running_seconds = checker.run_verified_pass(true);
        return std::nullopt;
      } catch (const WrongResult& wrong) {
        if (!prober_->may_fall_back(wrong.step())) throw;
        return wrong;
      }
    };
    const std::optional<WrongResult> wrong = try_pass();
    if (wrong) {
      memory_.reset_state();
      const std::optional<WrongResult> again = try_pass();
      require_repeatable(*wrong, again && &again->step() == &wrong->step());
      prober_->pass_over(*wrong);
    }
    ledger_.charge("verify");
    ledger_.seconds["verify"] -= running_seconds;
    ledger_.seconds["warmup"] += running_seconds;
    return !wrong;
  }

  const Plan& plan_;
  const Settings& settings_;
  const RunOptions& options_;
  int threads_;
  const OpenDevices& devices_;
  SetupLedger& ledger_;
  CaseOutcome& outcome_;
  CaseMemory memory_;
  std::optional<CaseMemory> other_memory_;
  std::optional<KernelProber> prober_;
};

}  // namespace

void run_plan(const Plan& plan, const Settings& settings, const RunOptions& options,
              Heartbeat& heartbeat, CaseOutcome& outcome) {
  const int threads = settings.plan.threads.value_or(default_threads());
  record_threads_in_force(threads, outcome.result);
  SetupLedger ledger(*options.clock);
  const OpenDevices devices(plan.devices,
                            {threads, settings.plan.autotune, settings.time.cache == Cache::cold},
                            options.open_backend, heartbeat);
  outcome.devices = describe_open_devices(devices, options);
  ledger.charge("open");

  PlanRun run(plan, settings, options, threads, devices, ledger, outcome);
  // The prober gives up after a few candidates, so this ends.
  while (!run.attempt()) continue;
}

}  // namespace benchc
