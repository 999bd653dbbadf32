#include "runtime/result/paired_test.h"

#include <gtest/gtest.h>

#include <iostream>

#include "tests/unit/timing/noise.h"

namespace benchc {
namespace {

/// This many rounds of a small case fit into the default budget.
constexpr int rounds_in_budget = 90;

/// Each process takes the next value of the series, so the noise is that between processes.
PairedTest simulate(const NoiseModel& model, unsigned seed, double speed, std::size_t cases = 1,
                    int rounds = rounds_in_budget) {
  Noise noise(model, seed);
  std::mt19937 coin(~seed);
  PairedTest test(0.95, cases);
  for (int round = 0; round < rounds && !test.is_decided(); ++round) {
    // The first of a pair is at a steady disadvantage, which the random order must cancel.
    std::array times{1.03 * noise.next(), noise.next()};
    if (coin() % 2 == 0) std::swap(times[0], times[1]);
    test.add(times[0], times[1] / speed);
  }
  test.finish();
  return test;
}

bool trips(const PairedTest& test) {
  return test.verdict() == Verdict::slower && test.ratio().value < 0.95;
}

TEST(PairedTest, SeldomCriesWolfAndCatchesATenthSlower) {
  constexpr unsigned gates = 400;
  for (const NoiseModel& model : noise_models) {
    unsigned called_slower = 0;
    unsigned false_alarms = 0;
    unsigned caught = 0;
    for (unsigned seed = 0; seed < gates; ++seed) {
      const PairedTest unchanged = simulate(model, seed, 1);
      called_slower += unchanged.verdict() == Verdict::slower ? 1 : 0;
      false_alarms += trips(unchanged) ? 1 : 0;
      caught += trips(simulate(model, seed, 1 / 1.1)) ? 1 : 0;
    }
    std::cout << model.name << ": " << false_alarms << " false alarms, " << caught << " caught\n";
    EXPECT_LE(called_slower, gates * false_alarm_rate) << model.name;
    EXPECT_GE(caught, gates * 0.9) << model.name;
  }
}

TEST(PairedTest, AllowsForManyCasesOnAVeryNoisyMachine) {
  constexpr unsigned gates = 150;
  constexpr unsigned cases = 20;
  unsigned false_alarms = 0;
  for (unsigned gate = 0; gate < gates; ++gate) {
    bool tripped = false;
    for (unsigned each = 0; each < cases; ++each)
      tripped = tripped || trips(simulate({"wild", 0.3}, gate * cases + each, 1, cases, 30));
    false_alarms += tripped ? 1 : 0;
  }
  EXPECT_LE(false_alarms, gates * false_alarm_rate);
}

TEST(PairedTest, StopsEarlyWhenItIsClear) {
  const NoiseModel quiet{"quiet", 0.005};
  for (const auto& [speed, verdict] : {std::pair{1.0, Verdict::same},
                                       {0.99, Verdict::same},
                                       {0.8, Verdict::slower},
                                       {1.2, Verdict::faster}}) {
    const PairedTest test = simulate(quiet, 3, speed);
    EXPECT_EQ(test.verdict(), verdict) << speed;
    EXPECT_LE(test.ratio().rounds, 20);
    EXPECT_NEAR(test.ratio().value / speed, 1, 0.03);
  }
}

TEST(PairedTest, SaysWhatItCouldHaveSeen) {
  const PairedTest few = simulate({"wild", 0.3}, 1, 1, 1, 12);
  EXPECT_EQ(few.verdict(), Verdict::inconclusive);
  EXPECT_GT(few.ratio().smallest_visible_change().value(), 0.1);
  EXPECT_FALSE(simulate({"quiet", 0.005}, 1, 0.5, 1, 1).ratio().interval);
  EXPECT_EQ(simulate({"quiet", 0.005}, 1, 0.5, 1, 4).verdict(), Verdict::slower);
}

TEST(PairedTest, UsesTheTabulatedCriticalValue) {
  // For 9 pairs and a tail of 1% the tables give 3, so three of the pairwise means go at each end.
  PairedTest test(0.95, 1);
  for (int round = 0; round < 9; ++round) test.add(std::exp(std::pow(3, round) * 1e-4), 1);
  test.finish();
  EXPECT_NEAR(std::log(test.ratio().interval.value().low), (1 + 9) / 2.0 * 1e-4, 1e-12);
}

}  // namespace
}  // namespace benchc
