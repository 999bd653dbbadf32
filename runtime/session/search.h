#pragma once

// Finds the best of many cases by trying few of them.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/result/result.h"
#include "runtime/timing/clock.h"

namespace benchc {

inline constexpr std::size_t search_finalists = 10;

struct SearchTask {
  /// They are what `CaseSet::coordinates` gives.
  const std::vector<std::vector<std::uint32_t>>& coordinates;
  /// When the clock reads this, the finalists must be known.
  double deadline = 0;
  std::uint64_t seed = 0;
  /// The rate of a case, timed for about so many seconds. It is absent if the case cannot run.
  std::function<std::optional<double>(std::size_t number, double seconds)> try_case;
  std::function<bool()> interrupted = [] { return false; };
};

struct SearchOutcome {
  /// The most promising comes first. If no case gave a rate, these are the first that were tried.
  std::vector<std::size_t> finalists;
  SearchSummary summary;
};

/// Tries random cases and variants of the best so far, then tries the leaders again and for longer.
/// The rates that it saw are not returned, since the highest of many owes something to luck.
SearchOutcome find_finalists(const SearchTask& task, Clock& clock);

}  // namespace benchc
