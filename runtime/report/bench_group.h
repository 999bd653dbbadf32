#pragma once

#include <string>
#include <vector>

#include "runtime/report/document.h"
#include "runtime/result/entry.h"

namespace benchc {

/// The cases of one benchmark, and what tells them apart.
struct BenchGroup {
  std::string name;
  std::vector<Entry> entries;
  /// What varies, with a cell for each entry: params, then host, rank, device and settings.
  std::vector<Column> keys;
  /// Only those that are needed to tell the entries apart, for secondary tables and labels.
  std::vector<Column> short_keys;
  /// `n=2048 dtype=f32`: the params that do not vary.
  std::string fixed_params;
  /// How many cases `--top` has left out.
  std::size_t unlisted = 0;

  /// `m=35 n=8457`: an entry's short keys. Empty for a single case.
  [[nodiscard]] std::string row_label(std::size_t row, std::string_view left_out = "") const;
  /// The same after the benchmark's name.
  [[nodiscard]] std::string full_label(std::size_t row) const;
};

/// The groups come in order of first appearance.
std::vector<BenchGroup> group_by_bench(const std::vector<Entry>& entries);

/// A column for each name that some entry has among its params, or among its settings.
std::vector<Column> value_columns(const std::vector<Entry>& entries,
                                  std::vector<NamedValue> CaseResult::*values);

/// Whether two cells that are not empty differ.
bool varies(const std::vector<std::string>& cells);

}  // namespace benchc
