#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "compiler/ir/graph.h"
#include "runtime/report/sections.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

/// What an application would pay too, unlike filling inputs and verifying.
constexpr std::array preparation_kinds{"compile", "pack", "jit", "tune", "capture", "prepare"};

double setup_seconds_of(const Measurement& measurement, const char* kind) {
  const auto found = measurement.setup_seconds.find(kind);
  return found != measurement.setup_seconds.end() ? found->second : 0;
}

double preparation_seconds(const Measurement& measurement) {
  double seconds = 0;
  for (const char* kind : preparation_kinds) seconds += setup_seconds_of(measurement, kind);
  return seconds;
}

/// It does when variants are compared, or when it is long both to a person and beside an iteration.
bool setup_matters(const Entry& entry) {
  constexpr double noticeable_seconds = 0.1;
  const std::optional<Measurement>& measurement = entry.result->measurement;
  if (!measurement) return false;
  const double seconds = preparation_seconds(*measurement);
  return (measurement->speedup && seconds > 0) ||
         seconds > std::max(noticeable_seconds, measurement->seconds.median);
}

std::vector<Column> setup_columns(const BenchGroup& group) {
  if (std::ranges::none_of(group.entries, setup_matters)) return {};
  std::vector<Column> columns;
  columns.reserve(preparation_kinds.size() + 1);
  for (const char* kind : preparation_kinds) {
    columns.push_back(measured_column(group, kind, [&](const Measurement& measurement) {
      const double seconds = setup_seconds_of(measurement, kind);
      return seconds > 0 ? format_seconds(seconds) : "";
    }));
  }
  columns.push_back(measured_column(group, "total", [](const Measurement& measurement) {
    return format_seconds(preparation_seconds(measurement));
  }));
  return columns;
}

std::vector<Column> latency_columns(const BenchGroup& group) {
  const auto column = [&](const char* title, std::optional<double> Measurement::*seconds) {
    return measured_column(group, title, [&](const Measurement& measurement) {
      return measurement.*seconds ? format_seconds(*(measurement.*seconds)) : "";
    });
  };
  return {column("device time", &Measurement::device_seconds),
          column("latency", &Measurement::latency_seconds)};
}

std::vector<Column> percentile_columns(const BenchGroup& group) {
  const auto column = [&](const char* title, std::optional<double> Percentiles::*seconds) {
    return measured_column(group, title, [&](const Measurement& measurement) -> std::string {
      if (!measurement.percentiles) return "";
      const std::optional<double>& known = *measurement.percentiles.*seconds;
      return known ? format_seconds(*known) : "too few iterations";
    });
  };
  return {column("p50", &Percentiles::p50), column("p90", &Percentiles::p90),
          column("p99", &Percentiles::p99),
          measured_column(group, "max", [](const Measurement& measurement) {
            return measurement.percentiles ? format_seconds(measurement.percentiles->max) : "";
          })};
}

std::vector<Column> phase_columns(const BenchGroup& group) {
  std::vector<Column> columns;
  for (const Phase phase : all_phases) {
    Column time{std::string(to_string(phase)), ColumnKind::number};
    Column flop{"FLOP", ColumnKind::number};
    for (const Entry& entry : group.entries) {
      const std::vector<PhaseResult>& phases = entry.result->phases;
      const auto found = std::ranges::find(phases, time.title, &PhaseResult::name);
      const bool is_timed = found != phases.end() && found->seconds;
      time.cells.push_back(is_timed ? format_seconds(*found->seconds) : "");
      flop.cells.push_back(is_timed ? format_si(static_cast<double>(found->flop.total()), "") : "");
    }
    columns.insert(columns.end(), {std::move(time), std::move(flop)});
  }
  return columns;
}

std::string clocks_cell(const BurnIn& burn_in) {
  if (!burn_in.burst_clock_mhz || !burn_in.sustained_clock_mhz) return "";
  return fmt::format("{:.0f} to {:.0f} MHz", *burn_in.burst_clock_mhz,
                     *burn_in.sustained_clock_mhz);
}

std::string hottest_cell(const BurnIn& burn_in) {
  std::optional<double> hottest;
  for (const SeriesPoint& point : burn_in.series) {
    hottest = std::max(hottest, point.telemetry.temperature_celsius);
  }
  return hottest ? fmt::format("{:.0f} C", *hottest) : "";
}

std::string throttle_cell(const BurnIn& burn_in) {
  std::set<std::string> reasons;
  for (const SeriesPoint& point : burn_in.series) {
    reasons.insert(point.telemetry.throttle_reasons.begin(),
                   point.telemetry.throttle_reasons.end());
  }
  return join_text({reasons.begin(), reasons.end()}, ", ");
}

std::vector<Column> burn_in_columns(const BenchGroup& group) {
  const auto column = [&](const char* title, std::string (*make_cell)(const BurnIn&)) {
    return measured_column(group, title, [&](const Measurement& measurement) {
      return measurement.burn_in ? make_cell(*measurement.burn_in) : "";
    });
  };
  return {
      column("burst", [](const BurnIn& burn) { return format_si(burn.burst_flops, "FLOPS"); }),
      column("sustained",
             [](const BurnIn& burn) { return format_si(burn.sustained_flops, "FLOPS"); }),
      column("clock", clocks_cell),
      column("efficiency",
             [](const BurnIn& burn) {
               return burn.flop_per_joule ? format_si(*burn.flop_per_joule, "FLOP/J") : "";
             }),
      column("hottest", hottest_cell),
      column("rechecks", [](const BurnIn& burn) { return format_count(burn.rechecks); }),
      column("throttled by", throttle_cell),
  };
}

/// Adds a table of the cases that have any of these figures, if there are such cases.
void add_detail_table(Document& document, const BenchGroup& group, std::string caption,
                      const std::vector<Column>& figures) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const auto has_cell = [&](const Column& column) { return !column.cells[row].empty(); };
    if (std::ranges::any_of(figures, has_cell)) rows.push_back(row);
  }
  if (rows.empty()) return;
  Table table{.caption = std::move(caption)};
  for (const std::vector<Column>* columns : {&group.short_keys, &figures}) {
    for (const Column& column : *columns) {
      table.add(column.title, column.kind, rows,
                [&](std::size_t row) { return column.cells[row]; });
    }
  }
  document.emplace_back(std::move(table));
}

}  // namespace

Document detail_section(const BenchGroup& group) {
  Document document;
  add_detail_table(document, group, "Time of single iterations", percentile_columns(group));
  add_detail_table(document, group, "Time and FLOP of each phase", phase_columns(group));
  add_detail_table(document, group, "Time on the device, and latency as a waiting host sees it",
                   latency_columns(group));
  add_detail_table(document, group, "Set-up cost, not included in the time", setup_columns(group));
  add_detail_table(document, group, "Burn-in", burn_in_columns(group));
  return document;
}

}  // namespace benchc
