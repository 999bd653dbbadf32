#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/report/html/charts.h"

namespace benchc::html {
namespace {

/// More could not be told apart.
constexpr std::size_t most_folded_cells = 2000;

std::string icicle_figure(IcicleChart chart, const std::vector<OutlineRow>& rows, double total,
                          const CostUnit& unit) {
  std::vector<std::string> path;
  for (const OutlineRow& row : rows) {
    path.resize(row.depth);
    path.push_back(row.label());
    chart.cells.push_back(
        {row.depth, row.work.cost / total, row.label(), std::string(row.kind),
         fmt::format("{}: {} ({})", fmt::join(path, "/"), unit.format(row.work.cost),
                     share_text(row.work.cost, total))});
    path.back() = row.name;
  }
  return to_figure(chart);
}

}  // namespace

std::string layer_figures(const ScopeTree& tree, const CostUnit& unit) {
  const double total = tree.total().cost;
  if (!tree.has_calls() || total <= 0) return "";
  const std::vector<OutlineRow> folded = tree.folded(most_folded_cells);
  std::string figures = icicle_figure(
      {.title = fmt::format("Layers by {}", unit.title),
       .note = "Each layer lies above its parts, and its width is its share. Repeats are summed."},
      folded, total, unit);
  const auto folds_calls = [](const OutlineRow& row) {
    return row.last_items.size() > 1 && row.name.ends_with(']');
  };
  if (std::ranges::none_of(folded, folds_calls)) return figures;
  return figures + icicle_figure({.title = fmt::format("Every call by {}", unit.title),
                                  .note = "Point at a call for its scope."},
                                 tree.unfolded(), total, unit);
}

}  // namespace benchc::html
