#include "runtime/report/format.h"

#include <algorithm>
#include <array>

#include "compiler/ir/text.h"
#include "runtime/report/comparison_formats.h"
#include "runtime/report/sections.h"
#include "runtime/result/result_file.h"

namespace benchc {
namespace {

void render_json_in_pieces(Runs runs, const TextSink& sink) {
  dump_json(results_to_json(runs), sink);
}

constexpr std::array formats{
    Format{"table", ".txt", render_table, render_comparison_table},
    Format{"json", ".json", render_json, render_comparison_json, render_json_in_pieces},
    Format{"csv", ".csv", render_csv, render_comparison_csv},
    Format{"markdown", ".md", render_markdown, render_comparison_markdown},
    Format{"html", ".html", render_html, render_comparison_html},
    Format{"gbench", ".gbench", render_gbench, nullptr},
};

Document bench_sections(const std::vector<BenchGroup>& groups, const RenderOptions& options) {
  const Detail detail = options.all_steps ? Detail::all : Detail::screen;
  Document document;
  for (const BenchGroup& whole : groups) {
    const BenchGroup group = in_order(whole, options.order);
    if (has_estimates(group)) {
      append(document, estimate_section(group));
      continue;
    }
    if (is_checked_only(group)) {
      append(document, model_section(group, detail));
      continue;
    }
    append(document, summary_section(group));
    append(document, detail_section(group));
    for (std::size_t row = 0; row < group.entries.size(); ++row) {
      append(document, steps_section(group, row, detail));
    }
  }
  return document;
}

}  // namespace

std::string render_table(Runs runs, const RenderOptions& options) {
  Document document = hardware_section(runs);
  append(document, bench_sections(group_by_bench(all_entries(runs)), options));
  append(document, ranking_section(runs));
  append(document, outcome_section(runs, options.saved));
  return to_terminal_text(document, options.color);
}

std::string render_markdown(Runs runs, const RenderOptions& options) {
  const std::vector<BenchGroup> groups = group_by_bench(all_entries(runs));
  Document document = bench_sections(groups, options);
  append(document, ranking_section(runs));
  append(document, outcome_section(runs, options.saved));
  append(document, warnings_section(groups));
  append(document, machine_section(runs));
  return to_markdown(document);
}

std::string render_json(Runs runs, const RenderOptions& /*options*/) {
  return dump_json(results_to_json(runs));
}

void Format::write(Runs runs, const RenderOptions& options, const TextSink& sink) const {
  if (render_in_pieces != nullptr) {
    render_in_pieces(runs, sink);
  } else {
    sink(render(runs, options));
  }
}

std::span<const Format> all_formats() { return formats; }

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(formats, name, &Format::name);
  return found != formats.end() ? found : nullptr;
}

const Format* find_format_of_path(std::string_view path) {
  const std::string lower = to_lower_ascii(path);
  if (lower.ends_with(".gbench.json")) return find_format("gbench");
  if (lower.ends_with(".markdown")) return find_format("markdown");
  if (lower.ends_with(".htm")) return find_format("html");
  for (const Format& format : formats) {
    if (lower.ends_with(format.extension)) return &format;
  }
  return nullptr;
}

}  // namespace benchc
