#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/ir/settings.h"
#include "compiler/ir/value.h"

namespace benchc {

/// One benchmark with one value for each swept name: what the elaborator hands on.
struct Case {
  /// The script's name as messages show it.
  std::string file;
  std::string bench;
  /// Every `param` and swept name, in the order written.
  std::vector<NamedValue> params;
  Settings settings;
  /// Set by `skip`, in which case the graph is incomplete.
  std::optional<std::string> skip_reason;
  /// The `params` of the case that this one's speedup is over, when `report.baseline` is set.
  std::optional<std::vector<NamedValue>> baseline_params;
  Graph graph;
  /// Its place among all the cases of a command.
  std::size_t number = 0;
};

}  // namespace benchc
