#include "runtime/timing/sampler.h"

#include <algorithm>
#include <vector>

#include "runtime/timing/batch_queue.h"
#include "runtime/timing/histogram.h"
#include "runtime/timing/statistics.h"
#include "runtime/timing/stopping.h"
#include "runtime/timing/time_series.h"

namespace benchc {
namespace {

constexpr double progress_period_seconds = 0.1;
/// Only timed work counts towards it.
constexpr double recheck_period_seconds = 5;
constexpr double shortest_burn_in_seconds = 2;

class Sampler {
 public:
  Sampler(const SamplerTask& task, Clock& clock, SamplerHooks& hooks)
      : task_(task), clock_(clock), hooks_(hooks), queue_(task.workload), started_(clock.now()) {
    if (task.settings.window && task.window_workload != nullptr) {
      window_ = *task.settings.window;
      window_queue_.emplace(*task.window_workload);
    }
  }

  std::optional<Measurement> run() {
    for (round_ = 0; round_ < task_.settings.repeat; ++round_) {
      warm_up();
      time_round();
      if (result_.stopped_by == stop_reason::signal) break;
    }
    if (timed_.iterations == 0) return std::nullopt;
    summarize();
    return std::move(result_);
  }

 private:
  void warm_up() {
    const auto stopper = make_warmup_stopper(task_.settings, task_.flop_per_iteration, queue_,
                                             round_ == 0 ? task_.warmed_seconds : 0);
    const double start = clock_.now();
    Tally tally;
    queue_.run([&] { return hooks_.interrupted() ? 0 : stopper->wanted(tally); },
               [&](const Batch& batch) {
                 tally.work += batch;
                 tally.samples.add(batch.seconds_each());
                 const double now = clock_.now();
                 tally.wall_seconds = now - start;
                 show_progress(batch, now, std::nullopt);
               });
    result_.warmup_iterations += tally.work.iterations;
    result_.setup_seconds["warmup"] += tally.wall_seconds;
  }

  void time_round() {
    const auto stopper = make_round_stopper(task_.settings, task_.flop_per_iteration, queue_);
    Tally tally;
    hooks_.begin_round();
    while (stopper->wanted(tally) > 0 && !hooks_.interrupted()) time_stretch(*stopper, tally);

    if (stopper->wanted(tally) > 0) {
      result_.stopped_by = stop_reason::signal;
    } else if (result_.stopped_by != stop_reason::timeout) {
      result_.stopped_by = stopper->reason();
    }
    if (tally.work.iterations == 0) return;
    const std::vector<double>& samples = tally.samples.kept();
    const double seconds = samples.empty() ? tally.work.seconds_each() : median_of(samples);
    result_.rounds.push_back({tally.work.iterations, seconds, task_.flop_per_iteration / seconds});
  }

  /// Times until the round is over, the outputs are due for a check, or the window begins or ends.
  void time_stretch(Stopper& stopper, Tally& tally) {
    const Batch before = timed_;
    const bool in_window = before.iterations >= window_.first && before.iterations < window_.end;
    const std::int64_t edge = before.iterations < window_.first ? window_.first
                              : in_window                       ? window_.end
                                                                : unlimited_iterations;
    const auto wanted = [&]() -> std::int64_t {
      const bool may_stop = timed_.iterations > before.iterations;
      if (may_stop && hooks_.interrupted()) return 0;
      if (timed_.seconds - before.seconds >= recheck_period_seconds) return 0;
      return std::min(stopper.wanted(tally), edge - timed_.iterations);
    };

    hooks_.begin_stretch();
    series_.note_pause();
    const double start = clock_.now() - tally.wall_seconds;
    (in_window ? *window_queue_ : queue_).run(wanted, [&](const Batch& batch) {
      record(batch, in_window, tally);
      const double now = clock_.now();
      tally.wall_seconds = now - start;
      show_progress(batch, now, stopper.fraction_done(tally));
    });
    const bool round_goes_on = stopper.wanted(tally) != 0 && !hooks_.interrupted();
    // Read while the device is still warm.
    if (!round_goes_on) close_point();
    hooks_.end_stretch(timed_, round_goes_on);
    ++checks_;
  }

  void record(const Batch& batch, bool in_window, Tally& tally) {
    tally.work += batch;
    timed_ += batch;
    // Profiling slows an iteration a little, so the window stays out of the median.
    if (in_window) {
      window_samples_.add(batch.seconds_each());
    } else {
      tally.samples.add(batch.seconds_each());
      samples_.add(batch.seconds_each());
      if (task_.settings.sync == Sync::each) histogram_.add(batch.seconds_each());
    }
    series_.add(batch);
    if (task_.settings.has_untimed_work()) series_.note_pause();
    if (series_.point_is_full()) close_point();
  }

  void close_point() { series_.close_point(hooks_.read_sensors()); }

  /// `round_fraction` is absent in a warm-up.
  void show_progress(const Batch& batch, double now, std::optional<double> round_fraction) {
    unshown_ += batch;
    if (now - started_ < next_progress_seconds_) return;
    next_progress_seconds_ = now - started_ + progress_period_seconds;

    Progress progress{.warming_up = !round_fraction,
                      .round = round_ + 1,
                      .rounds = task_.settings.repeat,
                      .seconds_per_iteration = unshown_.seconds_each(),
                      .flops = task_.flop_per_iteration / unshown_.seconds_each()};
    progress.fraction = (static_cast<double>(round_) + round_fraction.value_or(0)) /
                        static_cast<double>(progress.rounds);
    if (progress.fraction > 0) {
      // Warm-ups come before rounds, so the first one says nothing of what is left.
      const double first_warmup = result_.setup_seconds["warmup"] / static_cast<double>(round_ + 1);
      progress.seconds_left = (now - started_ - first_warmup) * (1 / progress.fraction - 1);
    }
    unshown_ = {};
    hooks_.show(progress);
  }

  void summarize() {
    const SampleLog& log = samples_.kept().empty() ? window_samples_ : samples_;
    const MedianEstimate estimate = estimate_median(log.kept());
    result_.iterations = timed_.iterations;
    result_.samples = log.kept();
    result_.seconds = {.median = estimate.median,
                       .mean = timed_.seconds_each(),
                       .min = std::min(samples_.min(), window_samples_.min()),
                       .max = std::max(samples_.max(), window_samples_.max()),
                       .ci_low = estimate.low,
                       .ci_high = estimate.high,
                       .total = timed_.seconds};
    result_.flops = task_.flop_per_iteration / estimate.median;
    if (task_.settings.sync == Sync::each && !samples_.kept().empty()) {
      result_.percentiles = histogram_.percentiles();
      result_.distribution = histogram_.distribution();
    }

    std::vector<double> rates;
    rates.reserve(result_.rounds.size());
    for (const RoundResult& round : result_.rounds) rates.push_back(round.flops);
    result_.best_round_flops = *std::max_element(rates.begin(), rates.end());
    result_.median_round_flops = median_of(rates);

    const bool has_budget = !std::holds_alternative<Automatic>(task_.settings.stop);
    if (has_budget && timed_.seconds >= shortest_burn_in_seconds) {
      result_.burn_in = series_.summarize(task_.flop_per_iteration);
      result_.burn_in->rechecks = checks_;
    }
  }

  const SamplerTask& task_;
  Clock& clock_;
  SamplerHooks& hooks_;
  BatchQueue queue_;
  Window window_;
  std::optional<BatchQueue> window_queue_;

  double started_;
  std::int64_t round_ = 0;
  Batch timed_;
  SampleLog samples_;
  SampleLog window_samples_;
  TimeHistogram histogram_;
  TimeSeries series_;
  std::int64_t checks_ = 0;
  Batch unshown_;
  double next_progress_seconds_ = progress_period_seconds;
  Measurement result_;
};

}  // namespace

std::optional<Measurement> sample(const SamplerTask& task, Clock& clock, SamplerHooks& hooks) {
  return Sampler(task, clock, hooks).run();
}

double probe(Workload& workload, double expected_seconds) {
  constexpr double budget_seconds = 0.02;
  constexpr std::int64_t most_batches = 9;
  const std::int64_t batches = std::clamp<std::int64_t>(
      whole_iterations(budget_seconds / expected_seconds), 1, most_batches);

  BatchQueue queue(workload);
  std::vector<double> samples;
  queue.run([&] { return std::ssize(samples) < batches ? unlimited_iterations : 0; },
            [&](const Batch& batch) { samples.push_back(batch.seconds_each()); });
  return median_of(samples);
}

}  // namespace benchc
