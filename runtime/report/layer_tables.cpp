#include "runtime/report/layer_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/diagnostic.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

/// A table's empty line, caption and titles.
constexpr std::size_t lines_above_rows = 3;
constexpr std::size_t most_costliest_calls = 5;
constexpr std::size_t fewest_outline_rows = 2;
constexpr std::size_t most_outline_rows_on_page = 200;
constexpr std::size_t widest_outline_label = 41;
/// No script gives a longer one.
constexpr std::size_t longest_exact_scope = 256;

/// The table with the most rows that fits into `lines`, or else the one with the fewest.
Table fit_rows(std::size_t lines, std::size_t fewest_rows,
               const std::function<Table(std::size_t rows)>& make_table) {
  for (std::size_t rows = lines - std::min(lines, lines_above_rows); rows > fewest_rows; --rows) {
    Table table = make_table(rows);
    if (terminal_lines(table) <= lines) return table;
  }
  return make_table(fewest_rows);
}

Table outline_table(const LayerTables& layers, const std::vector<OutlineRow>& rows, bool cuts) {
  Table table{.caption = layers.caption};
  table.add(
      layers.tree.has_calls() ? "layer" : "op", ColumnKind::key, rows,
      [](const OutlineRow& row) { return std::string(2 * row.depth, ' ') + row.label(); },
      cuts ? widest_outline_label : 0);
  table.add(layers.unit.title, ColumnKind::number, rows,
            [&](const OutlineRow& row) { return layers.unit.format(row.work.cost); });
  table.add("share", ColumnKind::number, rows, [&](const OutlineRow& row) {
    return share_text(row.work.cost, layers.tree.total().cost);
  });
  layers.add_columns(table, rows);
  return table;
}

Table costliest_calls_table(const LayerTables& layers, std::size_t most) {
  const std::vector<CostliestCall> calls = layers.tree.costliest_calls(most);
  Table table{.caption = fmt::format("{} layers, one for each function", layers.unit.superlative)};
  const auto add = [&](const char* title, ColumnKind kind, auto make_cell) {
    table.add(title, kind, calls, make_cell);
  };
  add(layers.unit.title, ColumnKind::number,
      [&](auto& call) { return layers.unit.format(call.cost); });
  add("share", ColumnKind::number,
      [&](auto& call) { return share_text(call.cost, layers.tree.total().cost); });
  add("calls", ColumnKind::number,
      [](auto& call) { return format_count(static_cast<std::int64_t>(call.calls)); });
  add("median", ColumnKind::number,
      [&](auto& call) { return call.calls > 1 ? layers.unit.format(call.median_cost) : ""; });
  add("scope", ColumnKind::text,
      [](auto& call) { return dsl::abbreviate(call.scope, longest_exact_scope); });
  return table;
}

}  // namespace

const CostUnit time_cost{"time", "Slowest", format_seconds};
const CostUnit flop_cost{"FLOP", "Largest", [](double flop) { return format_si(flop, ""); }};

Document layer_tables(const LayerTables& layers, Detail detail, std::size_t lines) {
  const ScopeTree& tree = layers.tree;
  Document document;
  if (tree.has_calls()) {
    Table costliest = fit_rows(lines_above_rows + most_costliest_calls, 1, [&](std::size_t rows) {
      return costliest_calls_table(layers, rows);
    });
    lines -= std::min(lines, terminal_lines(costliest));
    document.emplace_back(std::move(costliest));
  }
  Table outline;
  if (detail == Detail::screen) {
    outline = fit_rows(lines, fewest_outline_rows, [&](std::size_t rows) {
      return outline_table(layers, tree.folded(rows), true);
    });
  } else {
    outline = outline_table(
        layers, detail == Detail::all ? tree.unfolded() : tree.folded(most_outline_rows_on_page),
        false);
  }
  document.emplace(document.begin(), std::move(outline));
  return document;
}

std::string share_text(double part, double whole) {
  return whole > 0 ? format_percent(part / whole) : "";
}

}  // namespace benchc
