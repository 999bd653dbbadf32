#include "runtime/report/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "runtime/report/bench_group.h"
#include "runtime/report/escape.h"
#include "runtime/report/format.h"

namespace benchc {
namespace {

/// Unlike `Table::add` it keeps empty columns, so that every file has the same ones.
class CsvColumns {
 public:
  explicit CsvColumns(const std::vector<Entry>& entries) : entries_(entries) {}

  std::vector<Column> columns;

  void add(const char* title, std::string (*make_cell)(const Machine&, const CaseResult&)) {
    Column& column = columns.emplace_back(Column{title});
    for (const auto& [run, result] : entries_)
      column.cells.push_back(make_cell(run->machine, *result));
  }
  void add_measured(const char* title, std::string (*make_cell)(const Measurement&)) {
    Column& column = columns.emplace_back(Column{title});
    for (const Entry& entry : entries_) {
      const std::optional<Measurement>& measurement = entry.result->measurement;
      column.cells.push_back(measurement ? make_cell(*measurement) : "");
    }
  }

 private:
  const std::vector<Entry>& entries_;
};

void add_case_columns(CsvColumns& csv) {
  csv.add("status", [](auto&, auto& result) { return std::string(to_string(result.status)); });
  csv.add("reason", [](auto&, auto& result) { return result.reason.value_or(""); });
  csv.add("plan_mode", [](auto&, auto& result) { return setting_text(result, "mode"); });
  csv.add("flop", [](auto&, auto& result) { return std::to_string(result.flop.total()); });
  csv.add("matrix_flop", [](auto&, auto& result) { return std::to_string(result.flop.matrix); });
  csv.add("bytes", [](auto&, auto& result) { return std::to_string(result.bytes); });
  csv.add("parameters", [](auto&, auto& result) { return std::to_string(result.parameters); });
}

std::string peak_fraction(const std::optional<PeakShare>& share) {
  return share ? csv_number(share->fraction) : "";
}

void add_measured_columns(CsvColumns& csv) {
  csv.add_measured("threads", [](auto& timed) { return std::to_string(timed.threads); });
  csv.add_measured("iterations", [](auto& timed) { return std::to_string(timed.iterations); });
  csv.add_measured("stopped_by", [](auto& timed) { return timed.stopped_by; });
  csv.add_measured("seconds", [](auto& timed) { return csv_number(timed.seconds.median); });
  csv.add_measured("ci_low", [](auto& timed) { return csv_number(timed.seconds.ci_low); });
  csv.add_measured("ci_high", [](auto& timed) { return csv_number(timed.seconds.ci_high); });
  csv.add_measured("flops", [](auto& timed) { return csv_number(timed.flops); });
  csv.add_measured("matrix_flops", [](auto& timed) { return csv_number(timed.matrix_flops); });
  csv.add_measured("best_round_flops",
                   [](auto& timed) { return csv_number(timed.best_round_flops); });
  csv.add_measured("bytes_per_second",
                   [](auto& timed) { return csv_number(timed.bytes_per_second); });
  csv.add_measured("items_per_second",
                   [](auto& timed) { return csv_number(timed.items_per_second); });
  csv.add_measured("speedup", [](auto& timed) { return csv_number(timed.speedup); });
  csv.add_measured("of_peak_flops", [](auto& timed) { return peak_fraction(timed.of_peak_flops); });
  csv.add_measured("of_peak_bandwidth",
                   [](auto& timed) { return peak_fraction(timed.of_peak_bandwidth); });
  csv.add_measured("verified",
                   [](auto& timed) { return std::string(timed.verified ? "true" : "false"); });
  csv.add("warnings", [](auto&, auto& result) { return join_text(warning_kinds(result), " "); });
}

std::string percentile_cell(const Measurement& timed, std::optional<double> Percentiles::*seconds) {
  return timed.percentiles ? csv_number(*timed.percentiles.*seconds) : "";
}

void add_decision_columns(CsvColumns& csv) {
  csv.add_measured("floor_seconds",
                   [](auto& timed) { return timed.floor ? csv_number(timed.floor->seconds) : ""; });
  csv.add_measured("p50", [](auto& timed) { return percentile_cell(timed, &Percentiles::p50); });
  csv.add_measured("p90", [](auto& timed) { return percentile_cell(timed, &Percentiles::p90); });
  csv.add_measured("p99", [](auto& timed) { return percentile_cell(timed, &Percentiles::p99); });
  csv.add_measured("max_seconds", [](auto& timed) { return csv_number(timed.seconds.max); });
}

/// A row for each case and card.
std::string estimates_csv(const std::vector<Entry>& cases) {
  std::vector<Entry> entries;
  std::vector<Column> columns{{"gpu"},          {"floor_seconds"}, {"bound"},
                              {"memory_bytes"}, {"fits"},          {"items_per_second"}};
  for (const Entry& entry : cases) {
    for (const GpuEstimate& each : entry.result->estimates) {
      entries.push_back(entry);
      auto column = columns.begin();
      for (const std::string& cell :
           {each.gpu, csv_number(each.floor.seconds), each.floor.bound,
            std::to_string(each.memory_bytes), each.fits ? fmt::format("{}", *each.fits) : "",
            csv_number(each.items_per_second)})
        (column++)->cells.push_back(cell);
    }
  }
  return to_csv(entries, std::move(columns));
}

/// A case without steps keeps one row, which says why.
std::string steps_csv(const std::vector<Entry>& cases) {
  std::vector<Entry> entries;
  std::vector<const StepResult*> steps;
  Column positions{"step"};
  for (const Entry& entry : cases) {
    const std::vector<StepResult>& own = entry.result->steps;
    for (std::size_t id = 0; id < std::max<std::size_t>(own.size(), 1); ++id) {
      entries.push_back(entry);
      steps.push_back(own.empty() ? nullptr : &own[id]);
      positions.cells.push_back(own.empty() ? "" : std::to_string(id));
    }
  }
  CsvColumns csv(entries);
  csv.add("status", [](auto&, auto& result) { return std::string(to_string(result.status)); });
  csv.columns.push_back(std::move(positions));
  const auto add = [&](const char* title, std::string (*make_cell)(const StepResult&)) {
    Column& column = csv.columns.emplace_back(Column{title});
    for (const StepResult* step : steps) {
      column.cells.push_back(step != nullptr ? make_cell(*step) : "");
    }
  };
  const auto add_profiled = [&](const char* title, double StepProfile::*figure) {
    Column& column = csv.columns.emplace_back(Column{title});
    for (const StepResult* step : steps) {
      const bool is_profiled = step != nullptr && step->profile;
      column.cells.push_back(is_profiled ? csv_number(*step->profile.*figure) : "");
    }
  };
  add("name", [](auto& step) { return step.name; });
  add("scope", [](auto& step) { return step.scope; });
  add("line", [](auto& step) { return std::to_string(step.line); });
  add("shape", [](auto& step) { return step.shape ? to_string(*step.shape) : ""; });
  add("device", [](auto& step) { return step.device; });
  add("implementation", [](auto& step) { return step.implementation; });
  add("flop", [](auto& step) { return std::to_string(step.flop.total()); });
  add("matrix_flop", [](auto& step) { return std::to_string(step.flop.matrix); });
  add("bytes", [](auto& step) { return std::to_string(step.bytes); });
  add_profiled("seconds", &StepProfile::seconds);
  add_profiled("share", &StepProfile::share);
  add_profiled("flops", &StepProfile::flops);
  add_profiled("bytes_per_second", &StepProfile::bytes_per_second);
  add("bound", [](auto& step) { return step.profile ? step.profile->bound : ""; });
  add("phase", [](auto& step) { return step.phase; });
  return to_csv(entries, std::move(csv.columns));
}

}  // namespace

std::string csv_number(std::optional<double> number) {
  return number && std::isfinite(*number) ? fmt::format("{}", *number) : "";
}

std::string to_csv(const std::vector<Entry>& entries, std::vector<Column> figures) {
  CsvColumns csv(entries);
  csv.add("bench", [](auto&, auto& result) { return result.bench; });
  csv.add("devices", [](auto&, auto& result) { return devices_label(result); });
  csv.add("host", [](auto& machine, auto&) { return machine.host; });
  csv.add("rank", [](auto& machine, auto&) { return csv_number(machine.rank); });
  std::vector<Column>& columns = csv.columns;
  std::ranges::move(figures, std::back_inserter(columns));
  std::vector<Column> params = value_columns(entries, &CaseResult::params);
  for (Column& param : params) {
    if (std::ranges::count(columns, param.title, &Column::title) != 0)
      param.title.insert(0, "param.");
  }
  columns.insert(columns.begin() + 1, params.begin(), params.end());

  std::string text;
  for (std::size_t line = 0; line <= entries.size(); ++line) {
    for (const Column& column : columns) {
      text += escape_csv(line == 0 ? column.title : column.cells[line - 1]);
      text += &column == &columns.back() ? '\n' : ',';
    }
  }
  return text;
}

std::string render_csv(Runs runs, const RenderOptions& options) {
  std::vector<Entry> entries = all_entries(runs);
  if (std::ranges::any_of(entries, [](Entry entry) { return !entry.result->estimates.empty(); }))
    return estimates_csv(entries);
  if (!options.order.sort.empty() || options.order.top != 0) {
    for (BenchGroup& group : group_by_bench(std::exchange(entries, {})))
      std::ranges::copy(in_order(std::move(group), options.order).entries, back_inserter(entries));
  }
  if (options.all_steps) return steps_csv(entries);
  CsvColumns csv(entries);
  add_case_columns(csv);
  add_measured_columns(csv);
  add_decision_columns(csv);
  return to_csv(entries, std::move(csv.columns));
}

}  // namespace benchc
