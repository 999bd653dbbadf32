#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/report/sections.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

/// With the heading, the totals and the outputs, this makes about 60.
constexpr std::size_t model_lines = 38;
/// A screen has room for this many ops, or for these few beside their layers.
constexpr std::size_t most_plain_ops = 36;
constexpr std::size_t most_layered_ops = 16;
constexpr std::size_t most_outputs_on_screen = 8;
constexpr std::size_t widest_type = 26;
constexpr std::array memory_part_names{
    std::pair{"weights", "  weights"}, std::pair{"gradients", "  gradients"},
    std::pair{"optimizer_state", "  optimiser state"}, std::pair{"activations", "  activations"}};

/// A case that only updates its state has no outputs, so they do not tell.
bool has_counts(const CaseResult& result) { return result.status == Status::ok; }

std::string si_count(std::int64_t count, std::string_view unit) {
  return format_si(static_cast<double>(count), unit);
}

std::string count_unless_zero(std::int64_t count) { return count != 0 ? format_count(count) : ""; }

std::string intensity_text(const CaseResult& result) {
  if (result.bytes == 0) return "";
  return format_si(static_cast<double>(result.flop.total()) / static_cast<double>(result.bytes),
                   "");
}

Table ops_table(const CaseResult& result, std::string caption) {
  const std::vector<OpSummary>& ops = result.ops;
  Table table{.caption = std::move(caption)};
  table.add("line", ColumnKind::key, ops, [](const auto& op) { return std::to_string(op.line); });
  table.add("op", ColumnKind::key, ops, [](const auto& op) { return op.name; });
  table.add("scope", ColumnKind::text, ops, [](const auto& op) { return op.scope; });
  table.add("result", ColumnKind::text, ops, [](const auto& op) { return to_string(op.type); });
  table.add("FLOP", ColumnKind::number, ops,
            [](const auto& op) { return format_count(op.flop.total()); });
  table.add("multiply-adds", ColumnKind::number, ops,
            [](const auto& op) { return count_unless_zero(op.flop.matrix / 2); });
  table.add("parameters", ColumnKind::number, ops,
            [](const auto& op) { return count_unless_zero(op.parameters); });
  return table;
}

Table largest_ops_table(const CaseResult& result) {
  std::vector<const OpSummary*> ops;
  for (const OpSummary& op : result.ops) ops.push_back(&op);
  Table table{.caption = fmt::format("The {} largest of {} (--all-steps lists them all)",
                                     costliest_listed, format_count(std::ssize(ops), "op"))};
  std::ranges::stable_sort(ops, std::ranges::greater{},
                           [](const OpSummary* op) { return op->flop.total(); });
  ops.resize(costliest_listed);
  const auto add = [&](const char* title, ColumnKind kind, std::size_t cut_to, auto make_cell) {
    table.add(title, kind, ops, make_cell, cut_to);
  };
  add("line", ColumnKind::key, 0, [](auto* op) { return std::to_string(op->line); });
  add("op", ColumnKind::key, 16, [](auto* op) { return op->name; });
  add("result", ColumnKind::text, widest_type, [](auto* op) { return to_string(op->type); });
  add("FLOP", ColumnKind::number, 0, [](auto* op) { return si_count(op->flop.total(), ""); });
  add("scope", ColumnKind::text, 76, [](auto* op) { return op->scope; });
  return table;
}

/// Empty unless all that are folded into the row give the same.
std::string common_result(const CaseResult& result, const OutlineRow& row) {
  if (row.last_items.empty()) return "";
  const TensorType& type = result.ops[row.last_items.front()].type;
  const auto is_same = [&](std::size_t op) { return result.ops[op].type == type; };
  return std::ranges::all_of(row.last_items, is_same) ? to_string(type) : "";
}

Document layers_and_ops(const CaseResult& result, const std::string& caption, Detail detail) {
  if (result.ops.empty()) return {};
  const ScopeTree tree = scope_tree_of_ops(result);
  const auto add_columns = [&](Table& table, const std::vector<OutlineRow>& rows) {
    table.add("parameters", ColumnKind::number, rows, [](const OutlineRow& row) {
      return row.work.parameters != 0 ? format_si(row.work.parameters, "") : "";
    });
    table.add(
        "result", ColumnKind::text, rows,
        [&](const OutlineRow& row) { return common_result(result, row); }, widest_type);
  };
  const LayerTables layers{tree, flop_cost, caption, add_columns};
  const bool are_few = result.ops.size() <= (tree.has_calls() ? most_layered_ops : most_plain_ops);
  if (detail == Detail::screen && !are_few) {
    Table largest = largest_ops_table(result);
    Document document = layer_tables(layers, detail, model_lines - terminal_lines(largest));
    document.emplace_back(std::move(largest));
    return document;
  }
  if (are_few || !tree.has_calls()) return {ops_table(result, caption)};
  Document document = layer_tables(layers, detail, model_lines);
  document.emplace_back(ops_table(result, ""));
  return document;
}

Table totals_table(const CaseResult& result) {
  Table table{.columns = {{"per iteration", ColumnKind::key},
                          {"exact", ColumnKind::number},
                          {"rounded", ColumnKind::text}}};
  const auto add_row = [&](std::string name, std::string exact, std::string rounded) {
    table.columns[0].cells.push_back(std::move(name));
    table.columns[1].cells.push_back(std::move(exact));
    table.columns[2].cells.push_back(std::move(rounded));
  };
  const auto add_count = [&](std::string name, std::int64_t count, std::string_view unit) {
    add_row(std::move(name), format_count(count), si_count(count, unit));
  };
  add_row("matrix FLOP", format_count(result.flop.matrix),
          fmt::format("{} ({} multiply-adds)", si_count(result.flop.matrix, "FLOP"),
                      si_count(result.flop.matrix / 2, "")));
  add_count("other FLOP", result.flop.other, "FLOP");
  if (result.folded_flop != 0) add_count("of which folded", result.folded_flop, "FLOP");
  add_count("total FLOP", result.flop.total(), "FLOP");
  for (const PhaseResult& phase : result.phases)
    add_count("  " + phase.name, phase.flop.total(), "FLOP");
  add_count("parameters", result.parameters, "");
  if (result.bytes != 0) {
    add_count("bytes moved", result.bytes, "B");
    add_row("arithmetic intensity", "", intensity_text(result) + " FLOP/byte");
  }
  for (const auto& [device, bytes] : result.memory_bytes) {
    add_count("peak memory on " + device, bytes, "B");
  }
  for (const auto& [key, name] : memory_part_names) {
    if (const auto part = result.memory_parts.find(key); part != result.memory_parts.end())
      add_count(name, part->second, "B");
  }
  return table;
}

Table outputs_table(std::vector<OutputSummary> outputs, Detail detail) {
  Table table;
  if (detail == Detail::screen && outputs.size() > most_outputs_on_screen) {
    table.caption = "The first of " + format_count(std::ssize(outputs), "output");
    outputs.resize(most_outputs_on_screen / 2);
  }
  table.add("output", ColumnKind::key, outputs,
            [](const OutputSummary& output) { return output.name; });
  table.add("type", ColumnKind::text, outputs,
            [](const OutputSummary& output) { return to_string(output.type); });
  return table;
}

Document case_model(const CaseResult& result, const std::string& caption, Detail detail) {
  Document document = layers_and_ops(result, caption, detail);
  document.emplace_back(totals_table(result));
  if (!result.outputs.empty()) document.emplace_back(outputs_table(result.outputs, detail));
  return document;
}

Table counts_table(const BenchGroup& group) {
  Table table{.columns = group.short_keys};
  const auto add = [&](const char* title, auto make_cell) {
    table.add(title, ColumnKind::number, group.entries, [&](Entry entry) {
      return has_counts(*entry.result) ? make_cell(*entry.result) : std::string();
    });
  };
  add("FLOP", [](const CaseResult& result) { return si_count(result.flop.total(), "FLOP"); });
  add("multiply-adds",
      [](const CaseResult& result) { return si_count(result.flop.matrix / 2, ""); });
  add("parameters", [](const CaseResult& result) {
    return result.parameters != 0 ? si_count(result.parameters, "") : "";
  });
  add("bytes", [](const CaseResult& result) { return si_count(result.bytes, "B"); });
  add("FLOP/byte", intensity_text);
  add("memory", [](const CaseResult& result) {
    double bytes = 0;
    for (const auto& on_device : result.memory_bytes)
      bytes += static_cast<double>(on_device.second);
    return format_si(bytes, "B");
  });
  for (const Entry& entry : group.entries) table.remarks.push_back(case_remark(*entry.result));
  return table;
}

}  // namespace

bool is_checked_only(const BenchGroup& group) {
  return std::ranges::all_of(group.entries,
                             [](Entry entry) { return entry.run->command == Command::check; });
}

Document model_section(const BenchGroup& group, Detail detail) {
  Document document{Heading{group.name, group.fixed_params},
                    Paragraph{join_text(shared_placement(group), ", ")}};
  const bool is_sweep = group.entries.size() > 1;
  if (is_sweep) {
    document.emplace_back(counts_table(group));
  } else if (Paragraph remark = case_remark(*group.entries[0].result); !remark.text.empty()) {
    document.emplace_back(std::move(remark));
  }
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const CaseResult& result = *group.entries[row].result;
    if (!has_counts(result)) continue;
    const std::string caption = group.row_label(row) + " in detail (--set chooses another case)";
    append(document, case_model(result, is_sweep ? caption : "", detail));
    break;
  }
  return document;
}

}  // namespace benchc
