#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/report/comparison_formats.h"
#include "runtime/report/html/charts.h"
#include "runtime/result/units.h"

namespace benchc::html {
namespace {

/// With more lines than fit into this many charts, all points share one.
constexpr std::size_t most_panels = 6;
/// Values that span a larger factor than this go on a logarithmic axis.
constexpr double widest_linear_span = 12;
constexpr const char* interval_note = "Whiskers show the 95% interval of the median.";

struct RatedCase {
  std::size_t row = 0;
  Estimate rate;
  std::string text;
};

struct Rates {
  std::string axis_label;
  std::string unit;
  std::vector<RatedCase> cases;
};

/// In FLOPS, or in bytes per second for a benchmark that only moves data.
Rates collect_rates(const BenchGroup& group) {
  const bool computes = std::ranges::any_of(
      group.entries, [](Entry entry) { return entry.result->flop.total() > 0; });
  Rates rates{computes ? "rate (FLOPS)" : "bandwidth (B/s)", computes ? "FLOPS" : "B/s"};
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const std::optional<Measurement>& measurement = group.entries[row].result->measurement;
    if (!measurement) continue;
    const TimeSummary& seconds = measurement->seconds;
    const double rate = computes ? measurement->flops : measurement->bytes_per_second;
    const auto rate_at = [&](double time) {
      return time > 0 ? rate * seconds.median / time : rate;
    };
    rates.cases.push_back({row,
                           {rate, rate_at(seconds.ci_high), rate_at(seconds.ci_low)},
                           format_si(rate, rates.unit)});
  }
  return rates;
}

ChartPoint rate_point(const BenchGroup& group, const RatedCase& rated, double x) {
  return {x, rated.rate, group.full_label(rated.row) + ": " + rated.text};
}

std::optional<double> numeric_param(const BenchGroup& group, std::size_t row, const Column& key) {
  const Value* value = find_value(group.entries[row].result->params, key.title);
  return value != nullptr ? as_number(*value) : std::nullopt;
}

/// The numeric param with the most values, apart from `taken`, or null.
const Column* find_swept_number(const BenchGroup& group, const Rates& rates,
                                const Column* taken = nullptr) {
  const Column* swept = nullptr;
  std::size_t most_values = 1;
  for (const Column& key : group.keys) {
    std::set<std::optional<double>> values;
    for (const RatedCase& rated : rates.cases) values.insert(numeric_param(group, rated.row, key));
    if (&key == taken || values.contains(std::nullopt) || values.size() <= most_values) continue;
    swept = &key;
    most_values = values.size();
  }
  return swept;
}

/// A line for each combination of the other keys.
std::vector<ChartSeries> sweep_lines(const BenchGroup& group, const Rates& rates,
                                     const Column& swept) {
  std::vector<ChartSeries> lines;
  std::map<std::string, std::size_t> positions;
  for (const RatedCase& rated : rates.cases) {
    const std::string name = group.row_label(rated.row, swept.title);
    const auto [found, is_new] = positions.try_emplace(name, lines.size());
    if (is_new) lines.push_back({name, SeriesStyle::joined_points});
    const double x = numeric_param(group, rated.row, swept).value_or(0);
    lines[found->second].points.push_back(rate_point(group, rated, x));
  }
  for (ChartSeries& line : lines) std::ranges::stable_sort(line.points, {}, &ChartPoint::x);
  return lines;
}

/// Logarithmic for sizes that grow by factors rather than by steps.
Spacing sweep_spacing(const std::vector<ChartSeries>& lines) {
  std::set<double> distinct;
  for (const ChartSeries& line : lines) {
    for (const ChartPoint& point : line.points) distinct.insert(point.x);
  }
  const std::vector<double> xs(distinct.begin(), distinct.end());
  const bool grows_by_factors = xs.front() > 0 && xs.back() > widest_linear_span * xs.front() &&
                                xs[(xs.size() - 1) / 2] < xs.back() / 3;
  return grows_by_factors ? Spacing::logarithmic : Spacing::linear;
}

std::string sweep_figures(const Rates& rates, const Column& swept, std::vector<ChartSeries> lines) {
  XyChart chart{.title = "Rate against " + swept.title,
                .x = {swept.title, sweep_spacing(lines)},
                .y = {rates.axis_label},
                .note = interval_note,
                .ticks_at_points = true};
  ChartSeries all;
  for (const ChartSeries& line : lines) {
    all.points.insert(all.points.end(), line.points.begin(), line.points.end());
  }
  if (lines.size() > most_panels * max_series || 2 * lines.size() > all.points.size()) {
    chart.series = {std::move(all)};
    return to_figure(chart);
  }
  // Panels share their range, so that they can be compared by eye.
  for (const ChartPoint& point : all.points)
    chart.least_top = std::max(chart.least_top, point.y.value);
  const std::size_t panels = (lines.size() + max_series - 1) / max_series;
  std::string figures;
  for (std::size_t panel = 0; panel < panels; ++panel) {
    chart.series.assign(
        lines.begin() + static_cast<std::ptrdiff_t>(lines.size() * panel / panels),
        lines.begin() + static_cast<std::ptrdiff_t>(lines.size() * (panel + 1) / panels));
    if (panels > 1)
      chart.title = fmt::format("Rate against {} ({} of {})", swept.title, panel + 1, panels);
    figures += to_figure(chart);
  }
  return figures;
}

/// A map for each combination of the other keys, or one of the best over them if there are many.
/// There is none unless the cases fill most of a grid.
std::string heat_maps(const BenchGroup& group, const Rates& rates, const Column& x,
                      const Column& y) {
  constexpr std::size_t fewest_bands = 3;
  constexpr std::size_t most_bands = 100;
  std::map<std::string, std::map<std::pair<double, double>, HeatCell>> panels;
  std::map<std::pair<double, double>, HeatCell> best;
  std::set<double> xs;
  std::set<double> ys;
  HeatMap chart{.x_label = x.title,
                .y_label = y.title,
                .low = rates.cases.front().rate.value,
                .unit = rates.unit};
  for (const RatedCase& rated : rates.cases) {
    const HeatCell cell{*numeric_param(group, rated.row, x), *numeric_param(group, rated.row, y),
                        rated.rate.value, group.row_label(rated.row) + ": " + rated.text};
    std::vector<std::string> others;
    for (const Column& key : group.short_keys) {
      if (key.title != x.title && key.title != y.title)
        others.push_back(key.title + '=' + key.cells[rated.row]);
    }
    const std::pair place(*xs.insert(cell.x).first, *ys.insert(cell.y).first);
    panels[join_text(others, " ")][place] = cell;
    if (cell.value >= best[place].value) best[place] = cell;
    chart.low = std::min(chart.low, cell.value);
    chart.high = std::max(chart.high, cell.value);
  }
  if (std::min(xs.size(), ys.size()) < fewest_bands || xs.size() > most_bands ||
      3 * best.size() < 2 * xs.size() * ys.size())
    return "";
  if (panels.size() > most_panels) panels = {{"the best of each", std::move(best)}};
  std::string figures;
  for (const auto& [name, cells] : panels) {
    chart.title = join_text({fmt::format("Rate by {} and {}", x.title, y.title), name}, ": ");
    chart.cells.clear();
    for (const auto& [place, cell] : cells) chart.cells.push_back(cell);
    figures += to_figure(chart);
  }
  return figures;
}

std::string rate_bars(const BenchGroup& group, const Rates& rates) {
  BarChart chart{.title = "Rate", .axis_label = rates.axis_label, .note = interval_note};
  for (const RatedCase& rated : rates.cases) {
    const bool failed = group.entries[rated.row].result->status == Status::failed;
    chart.bars.push_back({group.keys.empty() ? group.name : group.row_label(rated.row), rated.rate,
                          rated.text, failed ? Tone::bad : Tone::plain});
  }
  return to_figure(chart);
}

std::string ranked_rates(const BenchGroup& group, Rates rates) {
  std::ranges::stable_sort(rates.cases, std::ranges::greater{},
                           [](const RatedCase& rated) { return rated.rate.value; });
  XyChart chart{.title = "Rate of every case",
                .x = {"cases, fastest first"},
                .y = {rates.axis_label},
                .series = {ChartSeries{}},
                .note = interval_note};
  ChartSeries failed{"failed"};
  double place = 0;
  for (const RatedCase& rated : rates.cases) {
    const bool is_failed = group.entries[rated.row].result->status == Status::failed;
    (is_failed ? failed : chart.series[0]).points.push_back(rate_point(group, rated, ++place));
  }
  if (!failed.points.empty()) chart.series.push_back(std::move(failed));
  return to_figure(chart);
}

}  // namespace

std::string rate_figures(const BenchGroup& group) {
  const Rates rates = collect_rates(group);
  const bool few = rates.cases.size() <= max_bars;
  if (const Column* swept = find_swept_number(group, rates)) {
    std::vector<ChartSeries> lines = sweep_lines(group, rates, *swept);
    // Names that move together, such as (m, n, k), make no lines.
    if (!few || 2 * lines.size() <= rates.cases.size()) {
      const Column* const second = find_swept_number(group, rates, swept);
      return (second != nullptr ? heat_maps(group, rates, *swept, *second) : "") +
             sweep_figures(rates, *swept, std::move(lines));
    }
  }
  return few ? rate_bars(group, rates) : ranked_rates(group, rates);
}

std::string comparison_figure(const Comparison& comparison) {
  BarChart chart{.title = "Speed of the new side",
                 .axis_label = "old time / new time",
                 .reference = 1,
                 .note = "Whiskers show the interval of the ratio."};
  std::vector<Entry> entries;
  std::map<const CaseResult*, const CaseChange*> changes;
  for (const CaseChange& change : comparison.changes) {
    if (!change.ratio) continue;
    entries.push_back(change.latest());
    changes[change.latest().result] = &change;
  }
  for (const BenchGroup& group : group_by_bench(entries)) {
    for (std::size_t row = 0; row < group.entries.size(); ++row) {
      const CaseChange& change = *changes[group.entries[row].result];
      const RatioInterval interval = change.ratio->interval.value_or(RatioInterval{});
      chart.bars.push_back({group.full_label(row),
                            {change.ratio->value, interval.low, interval.high},
                            format_ratio(change.ratio->value),
                            change.trips_gate ? Tone::bad : tone_of(change.verdict)});
    }
  }
  if (chart.bars.size() > max_bars) {
    std::ranges::stable_sort(chart.bars, {}, [](const ChartBar& bar) { return bar.length.value; });
    chart.bars.resize(max_bars);
    chart.title += ": the " + std::to_string(max_bars) + " lowest";
  }
  return to_figure(chart);
}

}  // namespace benchc::html
