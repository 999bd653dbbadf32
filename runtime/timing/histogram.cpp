#include "runtime/timing/histogram.h"

#include <algorithm>
#include <cmath>

namespace benchc {
namespace {

constexpr double bin_growth = 1.005;
constexpr double first_bin_seconds = 1e-9;

double bin_start(double bin) { return first_bin_seconds * std::pow(bin_growth, bin); }

}  // namespace

void TimeHistogram::add(double seconds) {
  ++bins_[static_cast<int>(std::log(std::max(seconds / first_bin_seconds, 1.0)) /
                           std::log(bin_growth))];
  ++count_;
  min_ = std::min(min_, seconds);
  max_ = std::max(max_, seconds);
}

std::optional<double> TimeHistogram::percentile(std::int64_t percent) const {
  const std::int64_t slower = count_ * (100 - percent) / 100;
  if (slower == 0) return std::nullopt;
  auto bin = bins_.rbegin();
  for (std::int64_t passed = bin->second; passed <= slower; passed += bin->second) ++bin;
  return std::clamp(bin_start(bin->first + 0.5), min_, max_);
}

Percentiles TimeHistogram::percentiles() const {
  return {percentile(50), percentile(90), percentile(99), max_};
}

TimeDistribution TimeHistogram::distribution() const {
  constexpr int most_bins = 200;
  const int first = bins_.begin()->first;
  const int span = bins_.rbegin()->first - first;
  const int joined = span / most_bins + 1;
  TimeDistribution distribution{bin_start(first), std::pow(bin_growth, joined),
                                std::vector<std::int64_t>(span / joined + 1)};
  for (const auto& [bin, count] : bins_) distribution.iterations[(bin - first) / joined] += count;
  return distribution;
}

}  // namespace benchc
