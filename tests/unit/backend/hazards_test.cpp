#include "runtime/backend/hazards.h"

#include <gtest/gtest.h>

namespace benchc {
namespace {

using Waits = std::vector<std::vector<std::size_t>>;

struct IdleLaunch final : Launch {
  void enqueue() override {}
};

Waits waits_of(const std::vector<std::vector<MemoryUse>>& uses) {
  std::vector<IdleLaunch> launches(uses.size());
  std::vector<Launch*> pointers;
  for (std::size_t at = 0; at < uses.size(); ++at) {
    launches[at].uses = uses[at];
    pointers.push_back(&launches[at]);
  }
  return find_predecessors(pointers);
}

TEST(Hazards, ReadersRunSideBySideBetweenTwoWriters) {
  const MemoryUse writes{0, 8, true};
  const MemoryUse reads{4, 12, false};
  EXPECT_EQ(waits_of({{writes}, {reads}, {reads}, {writes}}), (Waits{{}, {0}, {0}, {2, 1}}));
}

TEST(Hazards, NeighboursInMemoryDoNotWait) {
  EXPECT_EQ(waits_of({{{0, 8, true}}, {{8, 16, true}}, {{7, 8, true}}}), (Waits{{}, {}, {0}}));
}

TEST(Hazards, ALaunchOfUnknownUsesRunsAlone) {
  EXPECT_EQ(waits_of({{{0, 8, true}}, {{8, 16, true}}, {}, {{16, 24, true}}}),
            (Waits{{}, {}, {1, 0}, {2}}));
}

}  // namespace
}  // namespace benchc
