#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/report/html/charts.h"
#include "runtime/result/units.h"

namespace benchc::html {
namespace {

constexpr std::size_t most_roofs = 4;

/// Either part is 0 where it is unknown.
struct Roof {
  double flops = 0;
  double bandwidth = 0;
  std::string name;
};

Roof roof_of(const Measurement& measurement) {
  Roof roof;
  std::vector<std::string> parts;
  const auto take = [&](const std::optional<PeakShare>& share, double& rate, const char* unit) {
    if (!share || share->peak.rate <= 0) return;
    rate = share->peak.rate;
    parts.push_back(fmt::format("{} ({})", format_si(rate, unit), share->peak.basis));
  };
  take(measurement.of_peak_flops, roof.flops, "FLOPS");
  take(measurement.of_peak_bandwidth, roof.bandwidth, "B/s");
  roof.name = join_text(parts, ", ");
  return roof;
}

void add_roof(std::vector<Roof>& roofs, Roof roof) {
  if (roof.name.empty() || roofs.size() == most_roofs) return;
  if (std::ranges::count(roofs, roof.name, &Roof::name) == 0) roofs.push_back(std::move(roof));
}

void add_roofline_point(ChartSeries& series, const std::string& label, std::int64_t flop,
                        std::int64_t bytes, double rate) {
  if (flop == 0 || bytes == 0 || rate <= 0) return;
  const double intensity = static_cast<double>(flop) / static_cast<double>(bytes);
  series.points.push_back({intensity,
                           {rate},
                           fmt::format("{}: {} at {} FLOP/byte", label, format_si(rate, "FLOPS"),
                                       format_si(intensity, ""))});
}

/// A few cases each get a colour. Many are coloured by dtype, which decides the roof above them.
std::string series_name(const BenchGroup& group, std::size_t row) {
  if (group.entries.size() == 1) return group.name;
  if (group.entries.size() <= max_series - 2) return group.row_label(row);
  // Indices and masks say nothing of the dtype that the work was done in.
  for (const OutputSummary& output : group.entries[row].result->outputs) {
    if (is_float(output.type.dtype)) return std::string(to_string(output.type.dtype));
  }
  return "cases";
}

/// Spans the points and every roof's knee, with some room on both sides.
void draw_roofs(XyChart& chart, const std::vector<Roof>& roofs) {
  std::vector<double> xs;
  double top = 0;
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      xs.push_back(point.x);
      top = std::max(top, point.y.value);
    }
  }
  for (const Roof& roof : roofs) {
    if (roof.flops > 0 && roof.bandwidth > 0) xs.push_back(roof.flops / roof.bandwidth);
  }
  const double left = std::ranges::min(xs) / 3;
  const double right = std::ranges::max(xs) * 2;
  for (const Roof& roof : roofs) {
    const auto point_at = [&](double x) -> ChartPoint {
      const double memory_bound = roof.bandwidth > 0 ? roof.bandwidth * x : HUGE_VAL;
      return {x, {roof.flops > 0 ? std::min(roof.flops, memory_bound) : memory_bound}};
    };
    const double knee = roof.flops > 0 && roof.bandwidth > 0 ? roof.flops / roof.bandwidth : left;
    // A slope that no known rate caps would otherwise dwarf the points.
    const double end =
        roof.flops > 0 ? right : std::clamp(2 * top / roof.bandwidth, 2 * left, right);
    chart.series.push_back({"peak " + roof.name,
                            SeriesStyle::dashed_line,
                            {point_at(left), point_at(knee), point_at(end)}});
  }
}

}  // namespace

std::string roofline_figure(const BenchGroup& group) {
  std::vector<ChartSeries> cases;
  ChartSeries steps{"steps"};
  std::vector<Roof> roofs;
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const CaseResult& result = *group.entries[row].result;
    if (!result.measurement) continue;
    const std::string name = series_name(group, row);
    auto series = std::ranges::find(cases, name, &ChartSeries::name);
    if (series == cases.end()) series = cases.insert(series, {name});
    add_roofline_point(*series, group.full_label(row), result.flop.total(), result.bytes,
                       result.measurement->flops);
    add_roof(roofs, roof_of(*result.measurement));
    if (group.entries.size() > 1 || result.steps.size() == 1) continue;
    for (const StepResult& step : result.steps) {
      if (!step.profile) continue;
      add_roofline_point(steps, step_label(step), step.flop.total(), step.bytes,
                         step.profile->flops);
    }
  }
  std::erase_if(cases, [](const ChartSeries& series) { return series.points.empty(); });
  if (cases.empty()) return "";

  XyChart chart{.title = "Roofline",
                .x = {"arithmetic intensity (FLOP/byte)", Spacing::logarithmic},
                .y = {"rate (FLOPS)", Spacing::logarithmic},
                .series = std::move(cases)};
  if (!steps.points.empty()) chart.series.push_back(std::move(steps));
  draw_roofs(chart, roofs);
  chart.note =
      roofs.empty()
          ? "No peak applies, so there is no roof. 'benchc devices --measure' measures the "
            "peaks that later runs on a whole device use."
          : "Cached data, and algorithms that do fewer FLOP than are counted, can lie above the "
            "roof.";
  return to_figure(chart);
}

}  // namespace benchc::html
