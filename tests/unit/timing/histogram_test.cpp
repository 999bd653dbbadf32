#include "runtime/timing/histogram.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "tests/unit/timing/noise.h"

namespace benchc {
namespace {

TEST(TimeHistogram, AgreesWithTheSortedTimes) {
  for (const NoiseModel& model : noise_models) {
    Noise noise(model, 1);
    TimeHistogram histogram;
    std::vector<double> times(20'000);
    for (double& time : times) histogram.add(time = 1e-4 * noise.next());
    std::ranges::sort(times);
    const Percentiles found = histogram.percentiles();
    EXPECT_NEAR(found.p50.value() / times[9'999], 1, 0.003) << model.name;
    EXPECT_NEAR(found.p90.value() / times[17'999], 1, 0.003) << model.name;
    EXPECT_NEAR(found.p99.value() / times[19'799], 1, 0.003) << model.name;
    EXPECT_EQ(found.max, times.back());
  }
}

TEST(TimeHistogram, GivesAPercentileOnlyIfAnIterationLiesBeyondIt) {
  TimeHistogram histogram;
  histogram.add(9);
  for (int count = 1; count <= fewest_for_p99; ++count) {
    const Percentiles found = histogram.percentiles();
    EXPECT_EQ(found.p50.has_value(), count >= 2);
    EXPECT_EQ(found.p90.has_value(), count >= 10);
    EXPECT_EQ(found.p99.has_value(), count >= 100);
    EXPECT_NEAR(found.p99.value_or(1), 1, 0.003);
    histogram.add(1);
  }
}

TEST(TimeHistogram, KeepsEveryIterationInFewBins) {
  TimeHistogram histogram;
  for (const double seconds : {0.0, 1e-8, 1e-3, 1e-3, 3600.0}) histogram.add(seconds);
  const TimeDistribution bins = histogram.distribution();
  EXPECT_LE(bins.iterations.size(), 200);
  EXPECT_EQ(std::reduce(bins.iterations.begin(), bins.iterations.end()), 5);
  EXPECT_EQ(bins.iterations.at(std::log(1e-3 / bins.first_seconds) / std::log(bins.growth)), 2);
}

}  // namespace
}  // namespace benchc
