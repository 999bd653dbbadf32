#include "runtime/session/search.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/unit/timing/fake_clock.h"
#include "tests/unit/timing/noise.h"

namespace benchc {
namespace {

/// Rates that rise with size to a plateau, with a ripple along each axis and some for each case.
struct Landscape {
  explicit Landscape(unsigned seed) {
    constexpr std::uint32_t side = 20;
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> ripple(0.85, 1);
    std::array<std::array<double, side>, 3> effects{};
    for (auto& axis : effects) {
      for (std::uint32_t at = 0; at < side; ++at) axis[at] = ripple(random) * (at + 2) / (at + 3);
    }
    for (std::uint32_t at = 0; at < side * side * side; ++at) {
      const auto& place = places.emplace_back(
          std::vector<std::uint32_t>{0, at / side / side, at / side % side, at % side, 0});
      rates.push_back(effects[0][place[1]] * effects[1][place[2]] * effects[2][place[3]] *
                      std::pow(ripple(random), 0.2));
    }
  }

  std::vector<std::vector<std::uint32_t>> places;
  std::vector<double> rates;
};

TEST(Search, ComesNearTheBestWithATwentiethOfTheTrials) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Landscape land(seed);
    Noise noise({"trial", 0.03}, seed);
    FakeClock clock;
    const auto try_case = [&](std::size_t number, double seconds) -> std::optional<double> {
      clock.seconds += seconds;
      if (number % 17 == 0) return std::nullopt;
      return land.rates[number] * noise.next();
    };
    const SearchOutcome found = find_finalists({land.places, 5, seed, try_case}, clock);
    ASSERT_EQ(found.finalists.size(), search_finalists);
    double best = 0;
    for (const std::size_t number : found.finalists) {
      EXPECT_NE(number % 17, 0);
      best = std::max(best, land.rates[number]);
    }
    EXPECT_GE(best, 0.97 * std::ranges::max(land.rates)) << seed;
    EXPECT_LE(found.summary.tried, 401);
    EXPECT_LE(clock.seconds, 5.05);
  }
}

TEST(Search, EndsWhenAllAreTriedAndKeepsFailuresIfThereIsNothingElse) {
  const std::vector<std::vector<std::uint32_t>> places{{0, 0, 0}, {0, 1, 0}, {1, 0}};
  FakeClock clock;
  const auto by_number = [](std::size_t number, double) { return std::optional<double>(number); };
  EXPECT_EQ(find_finalists({places, 1, 0, by_number}, clock).finalists,
            (std::vector<std::size_t>{2, 1, 0}));
  const auto never = [](std::size_t, double) { return std::optional<double>(); };
  const SearchOutcome failed = find_finalists({places, 1, 0, never}, clock);
  EXPECT_EQ(failed.finalists.size(), 3);
  EXPECT_EQ(failed.summary.failed, 3);
}

}  // namespace
}  // namespace benchc
