// How long single iterations took, and the least that they could take.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "runtime/report/html/charts.h"
#include "runtime/result/units.h"

namespace benchc::html {
namespace {

struct LatencyRun {
  std::string name;
  const Measurement* timed = nullptr;

  [[nodiscard]] double tail_length() const {
    const Percentiles& known = *timed->percentiles;
    return known.p99.value_or(known.max) / std::max(known.p50.value_or(known.max), 1e-12);
  }
};

/// A step for each bin, in milliseconds. `height` gets its share of the iterations, and that of
/// all from it on.
ChartSeries staircase(const LatencyRun& run, double (*height)(double own, double slower)) {
  const TimeDistribution& bins = *run.timed->distribution;
  const double total = std::accumulate(bins.iterations.begin(), bins.iterations.end(), 0.0);
  ChartSeries line{run.name, SeriesStyle::line};
  double start = 1e3 * bins.first_seconds;
  double left = total;
  for (const std::int64_t count : bins.iterations) {
    if (left <= 0) break;
    const double y = 100 * height(static_cast<double>(count) / total, left / total);
    line.points.push_back({start, {y}});
    start *= bins.growth;
    line.points.push_back({start, {y}});
    left -= static_cast<double>(count);
  }
  return line;
}

}  // namespace

std::string latency_figures(const BenchGroup& group) {
  std::vector<LatencyRun> runs;
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const std::optional<Measurement>& timed = group.entries[row].result->measurement;
    if (timed && timed->percentiles && timed->distribution)
      runs.push_back({group.row_label(row), &*timed});
  }
  XyChart spread{.title = "Time of single iterations",
                 .x = {"time (ms)", Spacing::logarithmic},
                 .y = {"iterations (%)"}};
  if (runs.size() > max_series) {
    spread.note =
        fmt::format("The {} of {} cases with the longest tails.", max_series, runs.size());
    std::ranges::stable_sort(runs, std::ranges::greater{}, &LatencyRun::tail_length);
    runs.resize(max_series);
  }
  XyChart tail{.title = "Iterations that took longer",
               .x = spread.x,
               .y = {"iterations (%)", Spacing::logarithmic},
               .note = "A line crosses 10% at its p90, and 1% at its p99."};
  for (const LatencyRun& run : runs) {
    spread.series.push_back(staircase(run, [](double own, double) { return own; }));
    tail.series.push_back(staircase(run, [](double, double slower) { return slower; }));
  }
  return to_figure(spread) + to_figure(tail);
}

std::string estimate_figure(const BenchGroup& group) {
  BarChart chart{.title = "The most that each card could do",
                 .axis_label = "items/s at most",
                 .note = "These are bounds, not measurements. A red case does not fit."};
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const std::vector<GpuEstimate>& estimates = group.entries[row].result->estimates;
    if (row > 0 && chart.bars.size() + estimates.size() > max_bars) {
      chart.title += fmt::format(": the first {} of {} cases", row, group.entries.size());
      break;
    }
    for (const GpuEstimate& each : estimates) {
      chart.bars.push_back({join_text({each.gpu, group.row_label(row)}, " "),
                            {each.items_per_second},
                            format_si(each.items_per_second, ""),
                            each.fits == false ? Tone::bad : Tone::plain});
    }
  }
  return to_figure(chart);
}

}  // namespace benchc::html
