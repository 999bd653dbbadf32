#include "runtime/timing/stopping.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "compiler/ir/overloaded.h"
#include "runtime/result/words.h"
#include "runtime/timing/histogram.h"
#include "runtime/timing/statistics.h"

namespace benchc {
namespace {

class AfterCount final : public Stopper {
 public:
  AfterCount(std::int64_t count, std::string_view reason) : count_(count), reason_(reason) {}

  std::int64_t wanted(const Tally& tally) override { return count_ - tally.work.iterations; }
  [[nodiscard]] double fraction_done(const Tally& tally) const override {
    return static_cast<double>(tally.work.iterations) / static_cast<double>(count_);
  }
  [[nodiscard]] std::string_view reason() const override { return reason_; }

 private:
  std::int64_t count_;
  std::string_view reason_;
};

class AfterDuration final : public Stopper {
 public:
  AfterDuration(double seconds, const TimeSettings& settings, const BatchQueue& queue)
      : seconds_(seconds),
        most_wall_seconds_(most_wall_seconds(seconds, settings)),
        queue_(queue) {}

  std::int64_t wanted(const Tally& tally) override {
    const std::int64_t left = queue_.iterations_in(seconds_ - tally.work.seconds);
    timed_out_ = left > 0 && tally.wall_seconds >= most_wall_seconds_;
    return timed_out_ ? 0 : left;
  }
  [[nodiscard]] double fraction_done(const Tally& tally) const override {
    return std::min(
        1.0, std::max(tally.work.seconds / seconds_, tally.wall_seconds / most_wall_seconds_));
  }
  [[nodiscard]] std::string_view reason() const override {
    return timed_out_ ? stop_reason::timeout : stop_reason::duration;
  }

 private:
  /// Evicting or refilling before a tiny iteration can take thousands of times as long as it does.
  static double most_wall_seconds(double seconds, const TimeSettings& settings) {
    constexpr double most_wall_per_timed = 10;
    if (!settings.has_untimed_work()) return std::numeric_limits<double>::infinity();
    return std::max(settings.timeout_seconds, most_wall_per_timed * seconds);
  }

  double seconds_;
  double most_wall_seconds_;
  const BatchQueue& queue_;
  bool timed_out_ = false;
};

/// Spaces out looks at the statistics: each costs time, and each is a chance to stop on a fluke.
class LookSchedule {
 public:
  bool is_due(double wall_seconds, double earliest_seconds) {
    constexpr double growth = 1.25;
    if (wall_seconds < std::max(earliest_seconds, next_seconds_)) return false;
    next_seconds_ = wall_seconds * growth;
    return true;
  }

 private:
  double next_seconds_ = 0;
};

class WhenMedianIsKnown final : public Stopper {
 public:
  explicit WhenMedianIsKnown(const TimeSettings& settings) : settings_(settings) {}

  std::int64_t wanted(const Tally& tally) override {
    known_ = known_ || is_known(tally);
    const bool timed_out =
        tally.work.iterations > 0 && tally.wall_seconds >= settings_.timeout_seconds;
    return known_ || timed_out ? 0 : unlimited_iterations;
  }
  [[nodiscard]] double fraction_done(const Tally& tally) const override {
    return std::min(1.0, tally.wall_seconds / settings_.timeout_seconds);
  }
  [[nodiscard]] std::string_view reason() const override {
    return known_ ? stop_reason::noise : stop_reason::timeout;
  }

 private:
  bool is_known(const Tally& tally) {
    constexpr std::size_t fewest_samples = 10;
    constexpr double first_look_seconds = 0.2;
    if (tally.samples.kept().size() < fewest_samples) return false;
    if (settings_.sync == Sync::each && tally.work.iterations < fewest_for_p99) return false;
    if (settings_.window && tally.work.iterations < settings_.window->end) return false;
    const double earliest = std::min(first_look_seconds, settings_.timeout_seconds / 2);
    if (!looks_.is_due(tally.wall_seconds, earliest)) return false;
    // Stopping at the first narrow interval would select the ones that are too narrow.
    constexpr int narrow_looks_needed = 3;
    const bool narrow =
        estimate_median(tally.samples.kept()).relative_half_width() <= settings_.noise;
    narrow_looks_ = narrow ? narrow_looks_ + 1 : 0;
    return narrow_looks_ >= narrow_looks_needed;
  }

  const TimeSettings& settings_;
  LookSchedule looks_;
  int narrow_looks_ = 0;
  bool known_ = false;
};

std::int64_t iterations_for(const WorkBudget& budget, double flop_per_iteration) {
  return std::max<std::int64_t>(1, whole_iterations(budget.flop / flop_per_iteration));
}

constexpr double longest_warmup_seconds = 1.5;

class WhenPaceIsSteady final : public Stopper {
 public:
  WhenPaceIsSteady(const TimeSettings& settings, double flop_per_iteration, const BatchQueue& queue,
                   double warmed_seconds)
      : settings_(settings),
        flop_per_iteration_(flop_per_iteration),
        queue_(queue),
        longest_seconds_(longest_warmup_seconds - warmed_seconds) {}

  std::int64_t wanted(const Tally& tally) override {
    if (tally.work.iterations == 0) return longest_seconds_ > 0 ? 1 : 0;
    steady_ = steady_ || is_steady(tally);
    return steady_ || tally.wall_seconds >= cap_seconds() ? 0 : unlimited_iterations;
  }
  [[nodiscard]] double fraction_done(const Tally& tally) const override {
    return std::min(1.0, tally.wall_seconds / cap_seconds());
  }
  [[nodiscard]] std::string_view reason() const override {
    return steady_ ? stop_reason::noise : stop_reason::timeout;
  }

 private:
  /// In proportion to the round, so that a quick look stays quick.
  [[nodiscard]] double cap_seconds() const {
    const auto lasting = [&](std::int64_t iterations) {
      return static_cast<double>(iterations) * queue_.latest_seconds();
    };
    const double round_seconds = std::visit(
        Overloaded{
            [&](Automatic) { return settings_.timeout_seconds; },
            [&](IterationCount rule) { return lasting(rule.count); },
            [&](Duration rule) { return rule.seconds; },
            [&](WorkBudget rule) { return lasting(iterations_for(rule, flop_per_iteration_)); }},
        settings_.stop);
    return std::min(std::max(4 * round_seconds, 0.005), longest_seconds_);
  }

  /// Compares the last third of the samples with the third before, so the longer the warm-up has
  /// lasted, the slower the drift that it can see.
  bool is_steady(const Tally& tally) {
    constexpr std::size_t fewest_samples = 6;
    constexpr double shortest_warmup_seconds = 0.1;
    constexpr double tolerated_change = 0.005;
    const std::span<const double> samples = tally.samples.kept();
    if (samples.size() < fewest_samples) return false;
    if (!looks_.is_due(tally.wall_seconds, shortest_warmup_seconds)) return false;
    const std::size_t third = samples.size() / 3;
    const double before = median_of(samples.last(2 * third).first(third));
    return std::abs(median_of(samples.last(third)) - before) <= tolerated_change * before;
  }

  const TimeSettings& settings_;
  double flop_per_iteration_;
  const BatchQueue& queue_;
  double longest_seconds_;
  LookSchedule looks_;
  bool steady_ = false;
};

}  // namespace

std::unique_ptr<Stopper> make_round_stopper(const TimeSettings& settings, double flop_per_iteration,
                                            const BatchQueue& queue) {
  if (const auto* rule = std::get_if<IterationCount>(&settings.stop)) {
    return std::make_unique<AfterCount>(rule->count, stop_reason::iterations);
  }
  if (const auto* rule = std::get_if<WorkBudget>(&settings.stop)) {
    return std::make_unique<AfterCount>(iterations_for(*rule, flop_per_iteration),
                                        stop_reason::work);
  }
  if (const auto* rule = std::get_if<Duration>(&settings.stop)) {
    return std::make_unique<AfterDuration>(rule->seconds, settings, queue);
  }
  return std::make_unique<WhenMedianIsKnown>(settings);
}

std::unique_ptr<Stopper> make_warmup_stopper(const TimeSettings& settings,
                                             double flop_per_iteration, const BatchQueue& queue,
                                             double warmed_seconds) {
  if (const auto* rule = std::get_if<IterationCount>(&settings.warmup)) {
    return std::make_unique<AfterCount>(rule->count, stop_reason::iterations);
  }
  if (const auto* rule = std::get_if<Duration>(&settings.warmup)) {
    return std::make_unique<AfterDuration>(rule->seconds, settings, queue);
  }
  return std::make_unique<WhenPaceIsSteady>(settings, flop_per_iteration, queue, warmed_seconds);
}

}  // namespace benchc
