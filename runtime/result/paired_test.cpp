#include "runtime/result/paired_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/result/rank_interval.h"
#include "runtime/result/student_t.h"

namespace benchc {
namespace {

/// The pairwise means take memory in proportion to the square of this.
constexpr std::size_t most_rounds = 2000;

/// The largest sum of signed ranks that chance stays at or below with a probability of at most
/// `tail`. It is negative if even the most one-sided outcome is likelier than that.
std::int64_t critical_rank_sum(std::size_t rounds, double tail) {
  constexpr std::size_t most_counted_exactly = 50;
  if (rounds > most_counted_exactly) {
    constexpr std::size_t as_normal = 1'000'000;
    const auto n = static_cast<double>(rounds);
    const double deviation = std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
    return static_cast<std::int64_t>(n * (n + 1) / 4 - student_t(as_normal, tail) * deviation -
                                     0.5);
  }
  std::vector<double> chances(rounds * (rounds + 1) / 2 + 1);
  chances[0] = 1;
  for (std::size_t rank = 1; rank <= rounds; ++rank) {
    for (std::size_t sum = chances.size(); sum-- > 0;)
      chances[sum] = (chances[sum] + (sum >= rank ? chances[sum - rank] : 0)) / 2;
  }
  std::partial_sum(chances.begin(), chances.end(), chances.begin());
  return std::ranges::upper_bound(chances, tail) - chances.begin() - 1;
}

std::vector<double> sorted_pairwise_means(const std::vector<double>& values) {
  std::vector<double> means;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) means.push_back((values[i] + values[j]) / 2);
  }
  std::ranges::sort(means);
  return means;
}

RatioInterval student_interval(const std::vector<double>& logs, double tail) {
  const auto count = static_cast<double>(logs.size());
  const double mean = std::reduce(logs.begin(), logs.end()) / count;
  double squares = 0;
  for (const double value : logs) squares += (value - mean) * (value - mean);
  constexpr double widest_reach = 20;
  const double reach = std::min(
      student_t(logs.size() - 1, tail) * std::sqrt(squares / (count - 1) / count), widest_reach);
  return {std::exp(mean - reach), std::exp(mean + reach)};
}

}  // namespace

/// This is the estimate of Hodges and Lehmann, with the interval of Wilcoxon's signed ranks.
void PairedTest::estimate(double tail, bool is_last_look) {
  const std::vector<double> means = sorted_pairwise_means(log_ratios_);
  std::ranges::sort(old_logs_);
  ratio_ = {.old_seconds = std::exp(rank_interval(old_logs_).median),
            .value = std::exp(rank_interval(means).median),
            .rounds = std::ssize(log_ratios_)};
  ratio_.new_seconds = ratio_.old_seconds / ratio_.value;
  if (const std::int64_t dropped = critical_rank_sum(log_ratios_.size(), tail); dropped >= 0) {
    ratio_.interval = {std::exp(means[dropped]), std::exp(means[means.size() - 1 - dropped])};
  } else if (is_last_look && log_ratios_.size() > 1) {
    ratio_.interval = student_interval(log_ratios_, tail);
  }
}

void PairedTest::add(double old_seconds, double new_seconds) {
  old_logs_.push_back(std::log(old_seconds));
  log_ratios_.push_back(std::log(old_seconds / new_seconds));
  if (log_ratios_.size() == most_rounds) return finish();
  if (log_ratios_.size() < next_look_) return;
  next_look_ += next_look_ * 2 / 5;
  ++looks_;
  // However many looks there are, their shares add up to less than half of the allowance.
  estimate(allowance_ / 2 / (looks_ * (looks_ + 1)), false);
  if (!ratio_.interval) return;
  const auto [low, high] = *ratio_.interval;
  if (low > gate_ && high < 1 / gate_) {
    verdict_ = Verdict::same;
  } else if (ratio_.value < gate_ && high < std::sqrt(gate_)) {
    verdict_ = Verdict::slower;
  } else if (ratio_.value > 1 / gate_ && low > 1 / std::sqrt(gate_)) {
    verdict_ = Verdict::faster;
  }
}

void PairedTest::finish() {
  if (verdict_) return;
  estimate(allowance_ / 2, true);
  verdict_ = Verdict::inconclusive;
  if (!ratio_.interval) return;
  const auto [low, high] = *ratio_.interval;
  if (low > gate_ && high < 1 / gate_) {
    verdict_ = Verdict::same;
  } else if (high < 1) {
    verdict_ = Verdict::slower;
  } else if (low > 1) {
    verdict_ = Verdict::faster;
  }
}

}  // namespace benchc
