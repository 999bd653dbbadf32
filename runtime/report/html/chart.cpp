#include "runtime/report/html/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "dsl/unicode.h"
#include "runtime/report/escape.h"
#include "runtime/report/html/page.h"
#include "runtime/result/units.h"

namespace benchc::html {
namespace {

constexpr double chart_width = 540;
constexpr double wide_chart_width = 1108;
constexpr double character_width = 7.2;
/// Below the plot, for the ticks and the axis's label.
constexpr double axis_height = 44;
constexpr double plot_top = 12;
constexpr std::size_t most_uncrowded_points = 120;

/// Series differ in shape as well as in colour.
struct Marker {
  const char* glyph;
  /// A path from the centre.
  const char* outline;
};
constexpr std::array markers{Marker{"●", "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0"},
                             Marker{"■", "m-3 -3h6v6h-6z"}, Marker{"▲", "m0 -4.5l4 7.5h-8z"},
                             Marker{"◆", "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z"}};

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view attributes = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor,
                     attributes, escape_html(text));
}

std::string svg_path(std::string_view kind, const std::string& outline, std::string_view tip = "") {
  return fmt::format(R"(<path class="{}" d="{}">{}</path>)", kind, outline,
                     element("title", escape_html(tip)));
}

std::string horizontal_axis(const Scale& scale, std::string_view label, double bottom) {
  std::string svg;
  for (const double tick : scale.ticks()) {
    const double x = scale.position(tick);
    svg += svg_path("grid", fmt::format("M{:.1f} {}V{}", x, plot_top, bottom));
    svg += svg_text(x, bottom + 16, "middle", tick_label(tick));
  }
  const double left = scale.position(scale.low());
  const double right = scale.position(scale.high());
  return svg + svg_path("rule", fmt::format("M{:.1f} {}H{:.1f}", left, bottom, right)) +
         svg_text((left + right) / 2, bottom + 36, "middle", label, R"( class="label")");
}

std::string vertical_axis(const Scale& scale, std::string_view label, double left, double right) {
  std::string svg;
  for (const double tick : scale.ticks()) {
    const double y = scale.position(tick);
    svg += svg_path("grid", fmt::format("M{} {:.1f}H{}", left, y, right));
    svg += svg_text(left - 6, y + 4, "end", tick_label(tick));
  }
  const double middle = (scale.position(scale.low()) + scale.position(scale.high())) / 2;
  return svg +
         svg_text(-middle, 12, "middle", label, R"x( class="label" transform="rotate(-90)")x");
}

std::string axis_title(const ChartAxis& axis) {
  return axis.label + (axis.spacing == Spacing::logarithmic ? ", log scale" : "");
}

std::string wrap_figure(std::string_view title, double width, double height, const std::string& svg,
                        const std::string& legend, std::string_view note) {
  const std::string opening = fmt::format(R"(svg viewBox="0 0 {} {}" role="img" aria-label="{}")",
                                          width, height, escape_html(title));
  return element(width > chart_width ? "figure class=\"wide\"" : "figure",
                 element("figcaption", escape_html(title)) + element(opening, svg) +
                     element("p class=\"legend\"", legend) + element("p", escape_html(note)));
}

bool has_markers(const ChartSeries& series) {
  return series.style == SeriesStyle::points || series.style == SeriesStyle::joined_points;
}

std::string draw_series(const ChartSeries& series, const Marker& marker, const Scale& x_scale,
                        const Scale& y_scale) {
  std::string trace;
  std::string marks;
  for (const ChartPoint& point : series.points) {
    if (!x_scale.can_place(point.x) || !y_scale.can_place(point.y.value)) continue;
    const double x = x_scale.position(point.x);
    const double y = y_scale.position(point.y.value);
    trace += fmt::format("{}{:.1f} {:.1f}", trace.empty() ? 'M' : 'L', x, y);
    if (!has_markers(series)) continue;
    if (point.y.high > point.y.low) {
      marks += svg_path("whisker",
                        fmt::format("M{:.1f} {:.1f}h8m-4 0V{:.1f}{}", x - 4,
                                    y_scale.position(point.y.low), y_scale.position(point.y.high),
                                    point.y.high <= y_scale.high() ? "m-4 0h8" : ""));
    }
    marks += svg_path("mark", fmt::format("M{:.1f} {:.1f}{}", x, y, marker.outline), point.tip);
  }
  if (series.style == SeriesStyle::points || trace.empty()) return marks;
  return svg_path("trace", trace, series.name) + marks;
}

/// One wide interval must not flatten everything else, so an axis stops short of it, and its
/// whisker has no end mark.
double visible_end(const Estimate& estimate) {
  return std::clamp(estimate.high, estimate.value, std::max(estimate.value, 1.5 * estimate.value));
}

std::string shorten(const std::string& text, std::size_t most_characters) {
  std::size_t characters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (dsl::starts_character(text[i]) && ++characters > most_characters) {
      return text.substr(0, i) + "…";
    }
  }
  return text;
}

/// The kinds that get a colour of their own, widest first. The last colour is for all others.
std::vector<std::string_view> coloured_kinds(const IcicleChart& chart) {
  std::map<std::string_view, double> shares;
  for (const IcicleCell& cell : chart.cells) {
    if (!cell.kind.empty()) shares[cell.kind] += cell.share;
  }
  std::vector<std::string_view> kinds;
  kinds.reserve(shares.size());
  for (const auto& [kind, share] : shares) kinds.push_back(kind);
  std::ranges::stable_sort(kinds, std::ranges::greater{},
                           [&](std::string_view kind) { return shares.at(kind); });
  kinds.resize(std::min(kinds.size(), max_series - 1));
  return kinds;
}

/// The equal bands of a heat map's axis.
class Bands {
 public:
  Bands(const std::vector<HeatCell>& cells, double HeatCell::*axis, double from, double to)
      : from_(from) {
    std::set<double> distinct;
    for (const HeatCell& cell : cells) distinct.insert(cell.*axis);
    values_.assign(distinct.begin(), distinct.end());
    size_ = (to - from) / static_cast<double>(values_.size());
  }

  [[nodiscard]] double size() const { return size_; }
  [[nodiscard]] double start(double value) const {
    return from_ +
           size_ * static_cast<double>(std::ranges::lower_bound(values_, value) - values_.begin());
  }
  /// It gives as many values as have `room` for a label.
  [[nodiscard]] std::vector<double> labelled(double room) const {
    const auto step = static_cast<std::size_t>(room / std::abs(size_)) + 1;
    std::vector<double> chosen;
    for (std::size_t i = 0; i < values_.size(); i += step) chosen.push_back(values_[i]);
    return chosen;
  }

 private:
  std::vector<double> values_;
  double from_;
  double size_ = 0;
};

double heat_opacity(double share) { return 0.06 + 0.94 * share; }

}  // namespace

std::string to_figure(const HeatMap& chart) {
  if (chart.cells.empty()) return "";
  constexpr double bottom = 300 - axis_height;
  constexpr double left = 68;
  constexpr double right = chart_width - 20;
  const Bands columns(chart.cells, &HeatCell::x, left, right);
  const Bands rows(chart.cells, &HeatCell::y, bottom, plot_top);
  const auto outline = [&](const HeatCell& cell) {
    return fmt::format("M{0:.1f} {1:.1f}h{2:.1f}v{3:.1f}H{0:.1f}z", columns.start(cell.x),
                       rows.start(cell.y), columns.size() - 1, rows.size() + 1);
  };
  std::string svg;
  const double range = chart.high - chart.low;
  for (const HeatCell& cell : chart.cells) {
    svg += fmt::format(R"(<path class="mark" opacity="{:.2f}" d="{}">{}</path>)",
                       heat_opacity(range > 0 ? (cell.value - chart.low) / range : 1),
                       outline(cell), element("title", escape_html(cell.tip)));
  }
  const HeatCell& best = *std::ranges::max_element(chart.cells, {}, &HeatCell::value);
  svg += svg_path("best", outline(best));
  for (const double x : columns.labelled(6 * character_width))
    svg += svg_text(columns.start(x) + columns.size() / 2, bottom + 16, "middle", tick_label(x));
  for (const double y : rows.labelled(16))
    svg += svg_text(left - 6, rows.start(y) + rows.size() / 2 + 4, "end", tick_label(y));
  svg += svg_text((left + right) / 2, bottom + 36, "middle", chart.x_label, R"( class="label")") +
         svg_text(-(bottom + plot_top) / 2, 12, "middle", chart.y_label,
                  R"x( class="label" transform="rotate(-90)")x");
  std::string legend;
  for (const double share : {0.0, 0.5, 1.0}) {
    legend += fmt::format(R"(<span><i class="s0" style="opacity:{:.2f}">■</i>{}</span>)",
                          heat_opacity(share), format_si(chart.low + share * range, chart.unit));
  }
  return wrap_figure(chart.title, chart_width, bottom + axis_height,
                     element("g class=\"heat\"", svg), legend,
                     "The outlined best is " + best.tip + '.');
}

std::string to_figure(const XyChart& chart) {
  constexpr double height = 300;
  constexpr double left = 68;
  constexpr double right = chart_width - 20;
  std::vector<double> xs;
  std::vector<double> ys{chart.least_top};
  for (const ChartSeries& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      xs.push_back(point.x);
      ys.insert(ys.end(), {point.y.value, visible_end(point.y)});
    }
  }
  if (xs.empty()) return "";
  Scale x_scale(xs, chart.x.spacing, left, right);
  if (chart.ticks_at_points) x_scale.prefer_ticks(xs);
  const Scale y_scale(ys, chart.y.spacing, height - axis_height, plot_top);

  std::string svg = vertical_axis(y_scale, axis_title(chart.y), left, right) +
                    horizontal_axis(x_scale, axis_title(chart.x), height - axis_height);
  std::string legend;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const ChartSeries& series = chart.series[i];
    const Marker& marker = markers[i % markers.size()];
    const bool is_guide = series.style == SeriesStyle::dashed_line;
    const bool crowded = series.points.size() > most_uncrowded_points;
    svg += element(fmt::format(R"(g class="s{}{}{}")", i % max_series, is_guide ? " guide" : "",
                               crowded ? " crowded" : ""),
                   draw_series(series, marker, x_scale, y_scale));
    if (series.name.empty()) continue;
    const char* const line_glyph = is_guide ? "╍╍" : "━";
    legend +=
        fmt::format(R"(<span><i class="s{}">{}</i>{}</span>)", i % max_series,
                    has_markers(series) ? marker.glyph : line_glyph, escape_html(series.name));
  }
  return wrap_figure(chart.title, chart_width, height, svg, legend, chart.note);
}

std::string to_figure(const BarChart& chart) {
  if (chart.bars.empty()) return "";
  constexpr double row_height = 24;
  const double width = chart.wide ? wide_chart_width : chart_width;
  const std::size_t longest_label = chart.wide ? 80 : 30;
  constexpr double room_for_text = 104;
  std::vector<double> lengths{chart.reference.value_or(0)};
  std::size_t label_size = 0;
  for (const ChartBar& bar : chart.bars) {
    lengths.push_back(visible_end(bar.length));
    label_size = std::max(label_size, std::min(bar.label.size(), longest_label + 1));
  }
  const double left = 22 + character_width * static_cast<double>(label_size);
  const double bottom = plot_top + row_height * static_cast<double>(chart.bars.size());
  Scale scale(lengths, Spacing::linear_from_zero, left, width - room_for_text);
  scale.thin_ticks();

  std::string svg = horizontal_axis(scale, chart.axis_label, bottom);
  double y = plot_top + row_height / 2;
  for (const ChartBar& bar : chart.bars) {
    const Estimate& length = bar.length;
    svg += svg_text(left - 8, y + 4, "end", shorten(bar.label, longest_label), R"( class="label")");
    svg += svg_path(fmt::format("mark {}", tone_class(bar.tone)),
                    fmt::format("M{:.1f} {}H{:.1f}v14H{:.1f}z", left, y - 7,
                                scale.position(length.value), left),
                    bar.label + ": " + bar.text);
    if (length.high > length.low) {
      svg +=
          svg_path("whisker", fmt::format("M{:.1f} {}v8m0 -4H{:.1f}{}", scale.position(length.low),
                                          y - 4, scale.position(length.high),
                                          length.high <= scale.high() ? "m0 -4v8" : ""));
    }
    svg += svg_text(width - 2, y + 4, "end", bar.text, R"( class="label")");
    y += row_height;
  }
  if (chart.reference) {
    svg += svg_path("whisker", fmt::format("M{:.1f} {}V{}", scale.position(*chart.reference),
                                           plot_top, bottom));
  }
  return wrap_figure(chart.title, width, bottom + axis_height, element("g class=\"bars\"", svg), "",
                     chart.note);
}

std::string to_figure(const IcicleChart& chart) {
  constexpr double row_height = 24;
  constexpr double margin = 6;
  /// Leaving out what cannot be seen bounds the size of the page.
  constexpr double narrowest_cell = 0.5;
  constexpr double shortest_label = 4;
  const std::vector<std::string_view> kinds = coloured_kinds(chart);
  std::string svg;
  double bottom = 0;
  // Where the next cell starts, at each depth.
  std::vector<double> starts{0};
  for (const IcicleCell& cell : chart.cells) {
    starts.resize(cell.depth + 1);
    const double x = starts.back();
    const double width = cell.share * wide_chart_width;
    starts.back() += width;
    starts.push_back(x);
    if (width < narrowest_cell) continue;

    const double y = margin + row_height * static_cast<double>(cell.depth);
    bottom = std::max(bottom, y + row_height);
    const auto kind = std::ranges::find(kinds, cell.kind);
    const std::size_t colour =
        kind == kinds.end() ? max_series - 1 : static_cast<std::size_t>(kind - kinds.begin());
    svg += svg_path(fmt::format("mark cell s{}", colour),
                    fmt::format("M{:.1f} {}h{:.1f}v{}H{:.1f}z", x, y,
                                width - std::min(1.0, width / 4), row_height - 2, x),
                    cell.tip);
    const double characters = (width - margin) / character_width - 1;
    if (characters < shortest_label) continue;
    svg += svg_text(x + 4, y + 15, "start",
                    shorten(cell.label, static_cast<std::size_t>(characters)), R"( class="label")");
  }
  if (svg.empty()) return "";
  std::string legend;
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    legend += fmt::format(R"(<span><i class="s{} cell">■</i>{}</span>)", i, escape_html(kinds[i]));
  }
  return wrap_figure(chart.title, wide_chart_width, bottom + margin,
                     element("g class=\"icicle\"", svg), legend, chart.note);
}

}  // namespace benchc::html
