#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/report/comparison_formats.h"
#include "runtime/report/escape.h"
#include "runtime/report/html/charts.h"
#include "runtime/report/html/page.h"
#include "runtime/report/sections.h"

namespace benchc::html {
namespace {

/// Past this many profiles the page would be slow to open.
constexpr std::size_t most_profiles = 100;
constexpr std::size_t most_titled_benches = 4;

std::string chart_grid(const std::string& figures) {
  return element("div class=\"charts\"", figures);
}

std::string profile_figures(const CaseResult& result) {
  const std::string steps = steps_figure(result);
  return steps.empty() ? steps : layer_figures(scope_tree_of_steps(result), time_cost) + steps;
}

/// The layers are those of the case that the tables show in detail.
std::string model_html(const BenchGroup& group, Detail detail) {
  Document tables = model_section(group, detail);
  const auto first_table = std::ranges::find_if(
      tables, [](const Block& block) { return std::holds_alternative<Table>(block); });
  std::string html = to_html(Document(tables.begin(), first_table));
  const auto detailed =
      std::ranges::find_if(group.entries, [](Entry entry) { return !entry.result->ops.empty(); });
  if (detailed != group.entries.end()) {
    html += chart_grid(layer_figures(scope_tree_of_ops(*detailed->result), flop_cost));
  }
  tables.erase(tables.begin(), first_table);
  return html + to_html(tables);
}

std::string profiles_html(const BenchGroup& group, Detail detail) {
  std::string html;
  std::size_t profiles = 0;
  for (std::size_t row = 0; row < group.entries.size(); ++row) {
    const Document tables = steps_section(group, row, detail);
    if (tables.empty() || ++profiles > most_profiles) continue;
    html += collapsible("Steps of " + group.full_label(row),
                        chart_grid(profile_figures(*group.entries[row].result)) + to_html(tables),
                        profiles == 1);
  }
  if (profiles > most_profiles) {
    html += to_html({Paragraph{
        fmt::format("The JSON result has the steps of {} more cases.", profiles - most_profiles)}});
  }
  return html;
}

/// The charts keep the cases that the tables leave out.
std::string bench_html(const BenchGroup& group, Detail detail, const RowOrder& order) {
  if (has_estimates(group))
    return to_html(estimate_section(group)) + chart_grid(estimate_figure(group));
  if (is_checked_only(group)) return model_html(group, detail);
  const BenchGroup listed = in_order(group, order);
  return to_html(summary_section(listed)) +
         chart_grid(rate_figures(group) + roofline_figure(group) + latency_figures(group) +
                    burn_in_figures(group)) +
         to_html(detail_section(listed)) + profiles_html(listed, detail);
}

std::string scripts_html(Runs runs) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::string html;
  const auto add = [&](const std::string& name, const std::string& text) {
    if (seen.emplace(name, text).second)
      html += collapsible(name, element("pre", escape_html(text)), false);
  };
  for (const RunResult& run : runs) {
    for (const ScriptText& script : run.scripts) {
      add(script.name, script.text);
      for (const FileText& file : script.imports) add(file.name, file.text);
    }
  }
  return html.empty() ? html : to_html({Heading{"Scripts"}}) + html;
}

std::string page_title(const std::vector<BenchGroup>& groups) {
  if (groups.size() > most_titled_benches)
    return fmt::format("benchc: {} benchmarks", groups.size());
  std::vector<std::string> names;
  names.reserve(groups.size());
  for (const BenchGroup& group : groups) names.push_back(group.name);
  return join_text({"benchc", join_text(names, ", ")}, ": ");
}

}  // namespace
}  // namespace benchc::html

namespace benchc {

std::string render_html(Runs runs, const RenderOptions& options) {
  const std::vector<BenchGroup> groups = group_by_bench(all_entries(runs));
  Document opening = hardware_section(runs);
  append(opening, outcome_section(runs, options.saved));
  append(opening, ranking_section(runs));
  std::string body = html::to_html(opening);
  const Detail detail = options.all_steps ? Detail::all : Detail::page;
  for (const BenchGroup& group : groups) body += html::bench_html(group, detail, options.order);
  body += html::to_html(warnings_section(groups));
  body += html::to_html(machine_section(runs));
  body += html::scripts_html(runs);
  return html::whole_page(html::page_title(groups), body);
}

std::string render_comparison_html(const Comparison& comparison, const RenderOptions& /*options*/) {
  return html::whole_page("benchc: comparison",
                          html::chart_grid(html::comparison_figure(comparison)) +
                              html::to_html(comparison_document(comparison)));
}

}  // namespace benchc
