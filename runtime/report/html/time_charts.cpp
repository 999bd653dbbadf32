// Where the time went within an iteration, and what happened over a long run.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/report/html/charts.h"
#include "runtime/result/units.h"

namespace benchc::html {
namespace {

constexpr std::size_t most_step_bars = 14;

struct BurnInRun {
  std::string name;
  const BurnIn* burn_in = nullptr;

  [[nodiscard]] double sustained_share() const {
    return burn_in->burst_flops > 0 ? burn_in->sustained_flops / burn_in->burst_flops : 1;
  }
};

std::string time_series_figure(const std::vector<BurnInRun>& runs, std::string title,
                               std::string axis_label, std::string note,
                               std::optional<double> (*value_of)(const SeriesPoint&)) {
  XyChart chart{.title = std::move(title),
                .x = {"time since timing began (s)"},
                .y = {std::move(axis_label)},
                .note = std::move(note)};
  for (const BurnInRun& run : runs) {
    ChartSeries& line = chart.series.emplace_back(ChartSeries{run.name, SeriesStyle::line});
    for (const SeriesPoint& point : run.burn_in->series) {
      if (const auto value = value_of(point)) line.points.push_back({point.at_seconds, {*value}});
    }
    if (line.points.size() == 1) line.style = SeriesStyle::points;
  }
  return to_figure(chart);
}

}  // namespace

std::string step_label(const StepResult& step) {
  return (step.scope.empty() ? fmt::format("line {}", step.line) : step.scope) + ": " + step.name;
}

std::string steps_figure(const CaseResult& result) {
  BarChart chart{.title = "Time by step", .axis_label = "share of an iteration (%)"};
  std::vector<const StepResult*> steps;
  for (const StepResult& step : result.steps) {
    // Transfers alone are not a profile.
    if (!step.profile) return "";
    steps.push_back(&step);
  }
  std::ranges::stable_sort(steps, std::ranges::greater{},
                           [](const StepResult* step) { return step->profile->seconds; });
  StepProfile rest;
  for (const StepResult* step : steps) {
    if (chart.bars.size() < most_step_bars) {
      chart.wide = chart.wide || !step->scope.empty();
      chart.bars.push_back({step_label(*step),
                            {100 * step->profile->share},
                            format_seconds(step->profile->seconds)});
    } else {
      rest.seconds += step->profile->seconds;
      rest.share += step->profile->share;
    }
  }
  if (steps.size() > most_step_bars) {
    chart.note =
        fmt::format("Not drawn: {}, taking {} ({}).",
                    format_count(std::ssize(steps) - std::ssize(chart.bars), "shorter step"),
                    format_seconds(rest.seconds), format_percent(rest.share));
  }
  return to_figure(chart);
}

std::string burn_in_figures(const BenchGroup& group) {
  std::vector<BurnInRun> runs;
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const std::optional<Measurement>& measurement = group.entries[row].result->measurement;
    if (!measurement || !measurement->burn_in) continue;
    runs.push_back({group.row_label(row), &*measurement->burn_in});
  }
  std::string note;
  if (runs.size() > max_series) {
    note = fmt::format("The {} of {} cases whose rate sank the most.", max_series, runs.size());
    std::ranges::stable_sort(runs, {}, &BurnInRun::sustained_share);
    runs.resize(max_series);
  }
  return time_series_figure(runs, "Burn-in: rate", "rate (FLOPS)", note,
                            [](auto& point) { return std::optional(point.flops); }) +
         time_series_figure(runs, "Burn-in: clock", "clock (MHz)", note,
                            [](auto& point) { return point.telemetry.clock_mhz; }) +
         time_series_figure(runs, "Burn-in: power", "power (W)", note,
                            [](auto& point) { return point.telemetry.power_watts; }) +
         time_series_figure(runs, "Burn-in: temperature", "temperature (°C)", note,
                            [](auto& point) { return point.telemetry.temperature_celsius; });
}

}  // namespace benchc::html
