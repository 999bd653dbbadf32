#include "runtime/session/run_case.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <new>

#include "compiler/passes/pipeline.h"
#include "runtime/backend/own_code.h"
#include "runtime/execute/case_rig.h"
#include "runtime/result/units.h"
#include "runtime/session/run_plan.h"
#include "runtime/session/summarize.h"
#include "runtime/timing/histogram.h"

namespace benchc {
namespace {

using Ending = CaseOutcome::Ending;

void end_case(CaseOutcome& outcome, Status status, const std::string& reason,
              Ending ending = Ending::normal) {
  outcome.result.status = status;
  outcome.result.reason = reason;
  outcome.ending = ending;
}

/// Turns whatever `work` throws into the outcome's status.
void contain_failure(CaseOutcome& outcome, const std::function<void()>& work) {
  try {
    work();
  } catch (const CaseInterrupted& error) {
    end_case(outcome, Status::failed, error.what(), Ending::interrupted);
  } catch (const DeviceError& error) {
    end_case(outcome,
             error.kind() == DeviceError::Kind::unsupported ? Status::skipped : Status::failed,
             error.what(),
             error.kind() == DeviceError::Kind::lost ? Ending::device_lost : Ending::normal);
  } catch (const std::bad_alloc&) {
    end_case(outcome, Status::failed, "out of memory on the host");
  } catch (const std::exception& error) {
    end_case(outcome, Status::failed, error.what());
  }
}

/// A minute, plus an iteration at rates far below those of any working device.
double default_hang_seconds(const Plan& plan) {
  double seconds = least_hang_seconds;
  for (const Step& step : plan.steps) {
    const double slowest_flops = step.device.is_cpu() ? 1e9 : 5e10;
    const double slowest_bandwidth = step.device.is_cpu() ? 1e8 : 1e9;
    seconds += static_cast<double>(step.flop.total()) / slowest_flops +
               static_cast<double>(step.bytes) / slowest_bandwidth;
  }
  return seconds;
}

void run_plan_watched(Plan plan, const Settings& settings, const RunOptions& options,
                      CaseOutcome& outcome) {
  const double limit = options.hang_seconds.value_or(default_hang_seconds(plan));
  const auto shared = std::make_shared<CaseOutcome>(outcome);
  auto work = [plan = std::move(plan), settings, options, shared](Heartbeat& heartbeat) {
    contain_failure(*shared, [&] { run_plan(plan, settings, options, heartbeat, *shared); });
  };
  if (run_watched(std::move(work), limit)) {
    outcome = std::move(*shared);
    return;
  }
  end_case(outcome, Status::failed,
           fmt::format("the {} is hung: it finished nothing in {} (see --hang-timeout)",
                       settings.time.strict ? "kernel" : "device", format_seconds(limit)),
           Ending::device_lost);
}

void enforce_expectations(const ExpectSettings& expect, CaseOutcome& outcome) {
  const Measurement& measured = *outcome.result.measurement;
  std::string unmet;
  const auto note = [&](const std::string& found, const char* relation, const std::string& bound) {
    unmet += fmt::format("{}{} is {} of {}", unmet.empty() ? "" : "; ", found, relation, bound);
  };
  if (expect.min_rate && measured.flops < *expect.min_rate) {
    note(format_si(measured.flops, "FLOPS"), "below the expect.min_rate",
         format_si(*expect.min_rate, "FLOPS"));
  }
  if (expect.min_bandwidth && measured.bytes_per_second < *expect.min_bandwidth) {
    note(format_si(measured.bytes_per_second, "B/s"), "below the expect.min_bandwidth",
         format_si(*expect.min_bandwidth, "B/s"));
  }
  if (expect.max_time && measured.seconds.median > *expect.max_time) {
    note(format_seconds(measured.seconds.median), "above the expect.max_time",
         format_seconds(*expect.max_time));
  }
  const std::optional<double> p99 = measured.percentiles.value_or(Percentiles{}).p99;
  if (expect.max_p99 && p99 && *p99 > *expect.max_p99) {
    note("the p99 of " + format_seconds(*p99), "above the expect.max_p99",
         format_seconds(*expect.max_p99));
  } else if (expect.max_p99 && !p99) {
    unmet += fmt::format("{}expect.max_p99 needs {} iterations, but only {} were timed",
                         unmet.empty() ? "" : "; ", fewest_for_p99, measured.iterations);
  }
  if (!unmet.empty()) end_case(outcome, Status::failed, unmet);
}

void plan_and_run(const Case& bench_case, const RunOptions& options, CaseOutcome& outcome) {
  const Settings& settings = bench_case.settings;
  const double start = options.clock->now();
  Plan plan = make_plan(bench_case.graph, settings.plan);
  outcome.result = summarize_case(bench_case, plan);
  const double compile_seconds = options.clock->now() - start;

  if (settings.plan.graph &&
      std::ranges::none_of(plan.steps, [](const Step& step) { return step.device.is_cuda(); })) {
    end_case(outcome, Status::skipped, "a CUDA graph needs a step on a GPU");
    return;
  }
  if (plan.steps.empty()) throw std::runtime_error("the case has no step to time");
  if (std::holds_alternative<WorkBudget>(settings.time.stop) && plan.flop.total() == 0) {
    throw std::runtime_error("time.work can never be reached: an iteration does no FLOP");
  }

  for (const Step& step : plan.steps) {
    const OwnKernel* const own = own_kernel_of(step);
    if (own != nullptr && !options.allow_code)
      throw std::runtime_error("a kernel of your own needs 'benchc run --allow-code'");
    if (own != nullptr) require_suitable_file(*own, step.device);
  }

  if (settings.time.strict || std::ranges::any_of(plan.devices, &Device::is_cuda)) {
    run_plan_watched(std::move(plan), settings, options, outcome);
  } else {
    Heartbeat unwatched;
    run_plan(plan, settings, options, unwatched, outcome);
  }
  if (!outcome.result.measurement) return;
  outcome.result.measurement->setup_seconds["compile"] = compile_seconds;
  if (outcome.result.status == Status::ok) enforce_expectations(settings.expect, outcome);
}

Case with_search_timing(Case bench_case, SearchTiming timing) {
  TimeSettings& time = bench_case.settings.time;
  time.stop = Duration{timing.seconds};
  time.warmup = IterationCount{0};
  time.repeat = 1;
  time.window.reset();
  if (timing.is_final) {
    time.warmup = Duration{SearchTiming::warmup_share * timing.seconds};
  } else {
    bench_case.settings.expect = {};
  }
  return bench_case;
}

CaseOutcome execute_as_it_is(const Case& bench_case, const RunOptions& options) {
  CaseOutcome outcome{.result = summarize_case(bench_case)};
  if (!bench_case.skip_reason) {
    contain_failure(outcome, [&] { plan_and_run(bench_case, options, outcome); });
  }
  return outcome;
}

}  // namespace

CaseOutcome execute_case(const Case& bench_case, const RunOptions& options) {
  if (!options.search_timing) return execute_as_it_is(bench_case, options);
  return execute_as_it_is(with_search_timing(bench_case, *options.search_timing), options);
}

}  // namespace benchc
