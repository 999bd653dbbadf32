// Everything here works on logarithms of times, where a ratio is a difference.
#include "runtime/result/speed_ratio.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/result/rank_interval.h"
#include "runtime/result/student_t.h"

namespace benchc {
namespace {

/// With fewer, even the whole range of the samples holds the median less than 95% of the time.
constexpr std::size_t fewest_for_ranks = 6;

double log_seconds(double seconds) { return std::log(std::max(seconds, 1e-15)); }

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double squared_deviations(const std::vector<double>& values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// How far below and above its estimate the true median may lie.
struct Reach {
  double down = 0;
  double up = 0;
};

/// What the samples, of which there are at least two, would show if they were independent.
Reach reach_of_samples(const std::vector<double>& samples) {
  std::vector<double> logs(samples.size());
  std::ranges::transform(samples, logs.begin(), log_seconds);
  const auto count = static_cast<double>(logs.size());
  if (logs.size() < fewest_for_ranks) {
    const double error = std::sqrt(squared_deviations(logs) / (count - 1) / count);
    const double reach = student_t(logs.size() - 1) * error;
    return {reach, reach};
  }
  std::ranges::sort(logs);
  const MedianEstimate ranked = rank_interval(logs);
  return {ranked.median - ranked.low, ranked.high - ranked.median};
}

/// The wider of the run's own interval, which allows for correlation, and that of its samples.
Reach reach_of_run(const Measurement& run) {
  const Reach sampled = run.samples.size() > 1 ? reach_of_samples(run.samples) : Reach{};
  const double median = log_seconds(run.seconds.median);
  return {std::max(sampled.down, median - log_seconds(run.seconds.ci_low)),
          std::max(sampled.up, log_seconds(run.seconds.ci_high) - median)};
}

struct SideEstimate {
  std::vector<double> medians;
  /// Of the mean of `medians`, from the noise within the runs.
  Reach reach;
  bool single_sample = false;
};

SideEstimate estimate_side(const std::vector<const Measurement*>& runs) {
  SideEstimate side;
  const auto count = static_cast<double>(runs.size());
  for (const Measurement* run : runs) {
    const Reach reach = reach_of_run(*run);
    side.medians.push_back(log_seconds(run->seconds.median));
    side.reach.down = std::hypot(side.reach.down, reach.down / count);
    side.reach.up = std::hypot(side.reach.up, reach.up / count);
    side.single_sample |= run->samples.size() == 1 && run->seconds.ci_low == run->seconds.ci_high;
  }
  return side;
}

/// Student's two-sample interval over the runs' medians; absent without a repeated run.
std::optional<double> reach_between_runs(const SideEstimate& before, const SideEstimate& after) {
  const std::size_t freedom = before.medians.size() + after.medians.size() - 2;
  if (freedom == 0) return std::nullopt;
  const double variance = (squared_deviations(before.medians) + squared_deviations(after.medians)) /
                          static_cast<double>(freedom);
  return student_t(freedom) * std::sqrt(variance / static_cast<double>(before.medians.size()) +
                                        variance / static_cast<double>(after.medians.size()));
}

}  // namespace

SpeedRatio estimate_speed_ratio(const std::vector<const Measurement*>& old_runs,
                                const std::vector<const Measurement*>& new_runs) {
  const SideEstimate before = estimate_side(old_runs);
  const SideEstimate after = estimate_side(new_runs);
  const auto typical_seconds = [](const auto& runs, const SideEstimate& side) {
    return runs.size() == 1 ? runs[0]->seconds.median : std::exp(mean_of(side.medians));
  };
  SpeedRatio ratio{typical_seconds(old_runs, before), typical_seconds(new_runs, after)};
  ratio.value = ratio.old_seconds / ratio.new_seconds;
  ratio.rounds = std::max(std::ssize(old_runs), std::ssize(new_runs));

  const std::optional<double> between = reach_between_runs(before, after);
  if (!between && (before.single_sample || after.single_sample)) return ratio;
  const double down = std::max(between.value_or(0), std::hypot(before.reach.down, after.reach.up));
  const double up = std::max(between.value_or(0), std::hypot(before.reach.up, after.reach.down));
  ratio.interval = {ratio.value * std::exp(-down), ratio.value * std::exp(up)};
  return ratio;
}

}  // namespace benchc
