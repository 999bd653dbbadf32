#include "runtime/backend/hazards.h"

#include <algorithm>

namespace benchc {
namespace {

bool must_take_turns(const Launch& first, const Launch& second) {
  if (first.uses.empty() || second.uses.empty()) return true;
  return std::ranges::any_of(first.uses, [&](const MemoryUse& one) {
    return std::ranges::any_of(second.uses, [&](const MemoryUse& other) {
      return (one.writes || other.writes) && one.begin < other.end && other.begin < one.end;
    });
  });
}

}  // namespace

std::vector<std::vector<std::size_t>> find_predecessors(std::span<Launch* const> launches) {
  std::vector<std::vector<std::size_t>> predecessors(launches.size());
  for (std::size_t later = 0; later < launches.size(); ++later) {
    std::vector<bool> is_awaited(later);
    for (std::size_t earlier = later; earlier-- > 0;) {
      if (!is_awaited[earlier]) {
        if (!must_take_turns(*launches[earlier], *launches[later])) continue;
        predecessors[later].push_back(earlier);
      }
      for (const std::size_t before : predecessors[earlier]) is_awaited[before] = true;
    }
  }
  return predecessors;
}

}  // namespace benchc
