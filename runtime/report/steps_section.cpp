#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/plan/plan.h"
#include "runtime/report/sections.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

using ProfiledSteps = std::vector<const StepResult*>;

/// With the rest of a case's report, this makes about 60.
constexpr std::size_t profile_lines = 49;
/// Two parts, one below the other.
constexpr std::size_t slowest_steps_lines = 2 * costliest_listed + 6;
/// Without layers to show, a screen has room for this many.
constexpr std::size_t most_plain_steps = 20;

bool is_transfer_result(const StepResult* step) { return step->name == transfer_step_name; }

/// `over the window of iterations 50 to 69`, or `over 20 iterations`.
std::string describe_coverage(const CaseResult& result) {
  const std::int64_t iterations = result.measurement ? result.measurement->profiled_iterations : 0;
  if (iterations == 0) return "";
  std::string text = "over " + format_count(iterations, "iteration");
  const Value* window = find_value(result.settings, "window");
  const List* bounds = window != nullptr ? window->get_if<List>() : nullptr;
  // A run that ends before its window is profiled afterwards instead.
  if (bounds != nullptr && (*bounds)->size() == 2 &&
      as_number((*bounds)->front()) < static_cast<double>(result.measurement->iterations)) {
    text += fmt::format(" in the window range({}, {})", display_value((**bounds)[0]),
                        display_value((**bounds)[1]));
  }
  return text;
}

std::string shape_text(const StepResult& step) { return step.shape ? to_string(*step.shape) : ""; }

bool spans_devices(const ProfiledSteps& steps) {
  return std::ranges::any_of(
      steps, [&](const StepResult* step) { return step->device != steps[0]->device; });
}

Table steps_table(const ProfiledSteps& steps, bool only_transfers) {
  Table table;
  const auto add = [&](const char* title, ColumnKind kind, auto make_cell) {
    table.add(title, kind, steps,
              [&](const StepResult* step) { return make_cell(*step, *step->profile); });
  };
  add("line", ColumnKind::key, [](auto& step, auto&) { return std::to_string(step.line); });
  // A step that fuses many ops has a long name, which may wrap.
  const bool short_names =
      std::ranges::all_of(steps, [](const StepResult* step) { return step->name.size() <= 36; });
  add("step", short_names ? ColumnKind::key : ColumnKind::text,
      [](auto& step, auto&) { return step.name; });
  add("scope", ColumnKind::text, [](auto& step, auto&) { return step.scope; });
  add("shape", ColumnKind::text, [](auto& step, auto&) { return shape_text(step); });
  if (only_transfers || spans_devices(steps)) {
    add("device", ColumnKind::text, [](auto& step, auto&) { return step.device; });
  }
  add("time", ColumnKind::number,
      [](auto&, auto& profile) { return format_seconds(profile.seconds); });
  if (only_transfers) {
    add("size", ColumnKind::number, [](auto&, auto& profile) {
      return format_si(profile.bytes_per_second * profile.seconds, "B");
    });
  } else {
    add("share", ColumnKind::number,
        [](auto&, auto& profile) { return format_percent(profile.share); });
  }
  add("rate", ColumnKind::number, [](auto&, auto& profile) {
    return profile.flops > 0 ? format_si(profile.flops, "FLOPS") : "";
  });
  add("bandwidth", ColumnKind::number,
      [](auto&, auto& profile) { return format_si(profile.bytes_per_second, "B/s"); });
  if (!only_transfers) {
    add("bound", ColumnKind::text, [](auto&, auto& profile) { return profile.bound; });
  }
  add("implementation", ColumnKind::text, [](auto& step, auto&) { return step.implementation; });
  return table;
}

/// The rate of whichever resource is nearer its limit.
std::string limiting_rate(const StepProfile& profile) {
  return profile.flops > 0 && profile.bound != bound_by::memory
             ? format_si(profile.flops, "FLOPS")
             : format_si(profile.bytes_per_second, "B/s");
}

Table slowest_steps_table(ProfiledSteps steps, std::string_view noun) {
  Table table{.caption = fmt::format("The {} slowest of {} (--all-steps lists them all)",
                                     costliest_listed, format_count(std::ssize(steps), noun))};
  const bool names_devices = spans_devices(steps);
  std::ranges::stable_sort(steps, std::ranges::greater{},
                           [](const StepResult* step) { return step->profile->seconds; });
  steps.resize(costliest_listed);
  const auto add = [&](const char* title, ColumnKind kind, std::size_t cut_to, auto make_cell) {
    table.add(
        title, kind, steps, [&](const StepResult* step) { return make_cell(*step); }, cut_to);
  };
  int rank = 0;
  add("#", ColumnKind::key, 0, [&](auto&) { return std::to_string(++rank); });
  add("time", ColumnKind::number, 0,
      [](auto& step) { return format_seconds(step.profile->seconds); });
  add("share", ColumnKind::number, 0,
      [](auto& step) { return format_percent(step.profile->share); });
  add("scope", ColumnKind::text, 76, [](auto& step) { return step.scope; });
  add("step", ColumnKind::text, 28, [](auto& step) { return step.name; });
  add("shape", ColumnKind::text, 24, shape_text);
  add("line", ColumnKind::number, 0, [](auto& step) { return std::to_string(step.line); });
  if (names_devices) add("device", ColumnKind::text, 10, [](auto& step) { return step.device; });
  add("rate", ColumnKind::number, 0, [](auto& step) { return limiting_rate(*step.profile); });
  add("bound", ColumnKind::text, 10, [](auto& step) { return step.profile->bound; });
  add("implementation", ColumnKind::text, 76, [](auto& step) { return step.implementation; });
  while (terminal_lines(table) > slowest_steps_lines) table.columns.pop_back();
  return table;
}

void add_layer_rates(Table& table, const std::vector<OutlineRow>& rows) {
  table.add("rate", ColumnKind::number, rows, [](const OutlineRow& row) {
    const Work& work = row.work;
    return work.flop > 0 && work.cost > 0 ? format_si(work.flop / work.cost, "FLOPS") : "";
  });
}

struct OpTime {
  std::string name;
  std::int64_t steps = 0;
  double seconds = 0;
  double share = 0;
};

/// The longest first.
std::vector<OpTime> time_by_op(const ProfiledSteps& steps) {
  std::map<std::string, OpTime> by_name;
  for (const StepResult* step : steps) {
    OpTime& op = by_name.try_emplace(step->name, OpTime{step->name}).first->second;
    ++op.steps;
    op.seconds += step->profile->seconds;
    op.share += step->profile->share;
  }
  std::vector<OpTime> ops;
  ops.reserve(by_name.size());
  for (auto& named : by_name) ops.push_back(std::move(named.second));
  std::ranges::stable_sort(ops, std::ranges::greater{}, &OpTime::seconds);
  return ops;
}

Table op_time_table(const std::vector<OpTime>& ops, std::string caption) {
  Table table{.caption = std::move(caption)};
  table.add("op", ColumnKind::key, ops, [](const OpTime& op) { return op.name; });
  table.add("steps", ColumnKind::number, ops,
            [](const OpTime& op) { return format_count(op.steps); });
  table.add("time per op", ColumnKind::number, ops, [](const OpTime& op) {
    return format_seconds(op.seconds / static_cast<double>(op.steps));
  });
  table.add("per iteration", ColumnKind::number, ops,
            [](const OpTime& op) { return format_seconds(op.seconds); });
  table.add("share", ColumnKind::number, ops,
            [](const OpTime& op) { return format_percent(op.share); });
  return table;
}

}  // namespace

Document steps_section(const BenchGroup& group, std::size_t row, Detail detail) {
  const CaseResult& result = *group.entries[row].result;
  ProfiledSteps steps;
  for (const StepResult& step : result.steps) {
    if (step.profile) steps.push_back(&step);
  }
  if (steps.empty()) return {};

  const bool only_transfers = std::ranges::all_of(steps, is_transfer_result);
  const auto caption = [&](const char* subject) {
    const std::string label = group.row_label(row);
    return join_text({subject, label.empty() ? "" : "of " + label, describe_coverage(result)}, " ");
  };
  const ScopeTree tree = scope_tree_of_steps(result);
  const bool has_layers = tree.has_calls() && !only_transfers;
  const LayerTables layers{tree, time_cost, caption(has_layers ? "Time by layer" : "Time per op"),
                           add_layer_rates};
  Document document;
  if (detail == Detail::screen &&
      steps.size() > (has_layers ? costliest_listed : most_plain_steps)) {
    Table slowest = slowest_steps_table(steps, only_transfers ? "transfer" : "step");
    if (only_transfers) {
      slowest.caption = caption("Transfers") + ". " + slowest.caption;
    } else {
      document = layer_tables(layers, detail, profile_lines - terminal_lines(slowest));
    }
    document.emplace_back(std::move(slowest));
    return document;
  }

  if (has_layers) document = layer_tables(layers, detail, profile_lines - slowest_steps_lines);
  Table table = steps_table(steps, only_transfers);
  table.caption = caption(only_transfers ? "Transfers" : "Mean time of the steps");
  document.emplace_back(std::move(table));

  const std::vector<OpTime> ops = time_by_op(steps);
  const bool has_window = find_value(result.settings, "window") != nullptr;
  if (!only_transfers && (has_window || ops.size() < steps.size())) {
    document.emplace_back(op_time_table(ops, caption("Time per op")));
  }
  return document;
}

}  // namespace benchc
