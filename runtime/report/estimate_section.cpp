#include <algorithm>

#include "runtime/report/sections.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

struct EstimateRow {
  std::size_t entry = 0;
  /// It is null for a case that was skipped.
  const GpuEstimate* estimate = nullptr;
};

Paragraph estimate_remark(const GpuEstimate& estimate) {
  if (estimate.fits != false) return {estimate.note.value_or(""), Tone::warning};
  const std::string room =
      format_si(static_cast<double>(estimate.available_bytes.value_or(0)), "B");
  return {join_text({"does not fit in " + room, estimate.note.value_or("")}, "; "), Tone::bad};
}

}  // namespace

bool has_estimates(const BenchGroup& group) {
  return std::ranges::any_of(group.entries,
                             [](Entry entry) { return !entry.result->estimates.empty(); });
}

Document estimate_section(const BenchGroup& group) {
  std::vector<EstimateRow> rows;
  std::vector<std::string> units;
  Table table;
  for (std::size_t entry = 0; entry < group.entries.size(); ++entry) {
    const CaseResult& result = *group.entries[entry].result;
    units.push_back(setting_text(result, "unit"));
    for (const GpuEstimate& estimate : result.estimates) {
      rows.push_back({entry, &estimate});
      table.remarks.push_back(estimate_remark(estimate));
    }
    if (!result.estimates.empty()) continue;
    rows.push_back({entry});
    table.remarks.push_back(case_remark(result));
  }
  for (const Column& key : group.short_keys)
    table.add(key.title, key.kind, rows, [&](EstimateRow row) { return key.cells[row.entry]; });
  const auto add = [&](const std::string& title, ColumnKind kind,
                       std::string (*make_cell)(const GpuEstimate&)) {
    table.add(title, kind, rows,
              [&](EstimateRow row) { return row.estimate ? make_cell(*row.estimate) : ""; });
  };
  const std::string unit = varies(units) || units.front().empty() ? "items" : units.front();
  add("gpu", ColumnKind::key, [](auto& each) { return each.gpu; });
  add("memory", ColumnKind::number,
      [](auto& each) { return format_si(static_cast<double>(each.memory_bytes), "B"); });
  add("fits", ColumnKind::number,
      [](auto& each) -> std::string { return each.fits ? *each.fits ? "yes" : "no" : ""; });
  add("time at least", ColumnKind::number,
      [](auto& each) { return format_seconds(each.floor.seconds); });
  add(unit + "/s at most", ColumnKind::number,
      [](auto& each) { return format_si(each.items_per_second, ""); });
  add("limit", ColumnKind::number, [](auto& each) { return each.floor.bound; });
  return {
      Heading{group.name, group.fixed_params},
      Paragraph{"bounds from each card's peak rates, not measurements: expect a run to be slower"},
      std::move(table)};
}

}  // namespace benchc
