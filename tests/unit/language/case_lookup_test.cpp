#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/elaborate/elaborate.h"

namespace benchc {
namespace {

TEST(CaseLookup, GivesWhatTheWalkGives) {
  const char* const script = R"(
    param width = 3
    sweep n in [1, 2, 4]
    tensor x: f32[n, width]
    bench ragged { sweep k in range(n); sweep a, b in [(1, 2), (3, 4)]; y = x * (k + a + b) }
    bench spread { plan { device = "all" }; if n == 2 { skip "not this one" }; y = -x })";
  const CaseSet cases({dsl::decode_source("script", script)},
                      {.assignments = {"width=5,6"}, .gpu_count = [] { return 2; }});
  EXPECT_EQ(cases.size(), 2 * (7 * 2 + 3 * 2));
  EXPECT_TRUE(std::ranges::is_sorted(cases.coordinates()));
  const auto describe = [](const Case& each) {
    std::string text = each.bench + to_string(each.settings.plan.device) +
                       each.skip_reason.value_or("") + std::to_string(each.graph.size());
    for (const NamedValue& param : each.params) text += ' ' + to_string(param.value);
    return text;
  };
  cases.for_each([&](const Case& each) {
    EXPECT_EQ(describe(cases.at(each.number)), describe(each));
    return true;
  });
}

}  // namespace
}  // namespace benchc
