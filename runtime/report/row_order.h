#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/report/bench_group.h"

namespace benchc {

/// How the cases of each benchmark are listed. JSON always holds them all, as they ran.
struct RowOrder {
  /// One of `sort_keys()`, or empty for the order in which they ran.
  std::string sort;
  /// Unless it is 0, only this many of the best are listed, by rate if `sort` is empty.
  std::uint64_t top = 0;
};

std::vector<std::string> sort_keys();

/// Failed cases come last, and are never cut.
BenchGroup in_order(BenchGroup group, const RowOrder& order);

}  // namespace benchc
