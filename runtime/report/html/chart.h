#pragma once

// Charts as inline SVG. All strings are text, and are escaped here.

#include <optional>
#include <string>
#include <vector>

#include "runtime/report/document.h"
#include "runtime/report/html/scale.h"

namespace benchc::html {

/// More series would have colours that cannot be told apart.
inline constexpr std::size_t max_series = 8;

struct ChartAxis {
  std::string label;
  Spacing spacing = Spacing::linear_from_zero;
};

/// A value with its interval, which is not drawn if it is empty.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct ChartPoint {
  double x = 0;
  Estimate y;
  /// Shown under the pointer.
  std::string tip;
};

enum class SeriesStyle : std::uint8_t { points, joined_points, line, dashed_line };

struct ChartSeries {
  /// For the legend, which leaves out a series that has none.
  std::string name;
  SeriesStyle style = SeriesStyle::points;
  std::vector<ChartPoint> points;
};

struct XyChart {
  std::string title;
  ChartAxis x;
  ChartAxis y;
  std::vector<ChartSeries> series;
  std::string note;
  /// Label the points' own x values if there is room, as suits sizes such as 1024.
  bool ticks_at_points = false;
  /// The vertical axis reaches at least this.
  double least_top = 0;
};

struct ChartBar {
  std::string label;
  Estimate length;
  /// Shown at its end.
  std::string text;
  Tone tone = Tone::plain;
};

struct BarChart {
  std::string title;
  std::string axis_label;
  std::vector<ChartBar> bars;
  /// Where to draw a line across the bars.
  std::optional<double> reference;
  std::string note;
  /// It takes the page's whole width, for long labels.
  bool wide = false;
};

struct IcicleCell {
  std::size_t depth = 0;
  /// It is a share of the whole width.
  double share = 0;
  std::string label;
  /// Cells of one kind share a colour.
  std::string kind;
  std::string tip;
};

struct IcicleChart {
  std::string title;
  /// Each is followed by its parts, which are drawn below it.
  std::vector<IcicleCell> cells;
  std::string note;
};

struct HeatCell {
  double x = 0;
  double y = 0;
  double value = 0;
  std::string tip;
};

/// Each value of an axis gets a column or a row of the same size.
struct HeatMap {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<HeatCell> cells;
  /// The values that get the faintest and the deepest colour, and their unit.
  double low = 0;
  double high = 0;
  std::string unit;
};

/// A `<figure>`, or nothing if there is nothing to draw.
std::string to_figure(const XyChart& chart);
std::string to_figure(const BarChart& chart);
std::string to_figure(const IcicleChart& chart);
std::string to_figure(const HeatMap& chart);

}  // namespace benchc::html
