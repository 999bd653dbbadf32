#include "runtime/report/html/page.h"

#include <fmt/format.h>

#include <array>

#include "runtime/report/escape.h"
#include "runtime/result/units.h"

namespace benchc::html {
namespace {

/// A longer table scrolls, so that the charts below it can be reached.
constexpr std::size_t most_unscrolled_rows = 64;

constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --page: #fff; --panel: #f6f7f9; --ink: #1c2128; --soft: #59636e;
  --rule: #d9dee4; --good: #17753a; --warning: #8a5a00; --bad: #c4222d;
  --s0: #1f6fd0; --s1: #d9620f; --s2: #12906b; --s3: #b8409c; --s4: #7a5ad1; --s5: #9a7b00;
  --s6: #0b8fb3; --s7: #6b7480 }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --panel: #1b212a; --ink: #e4e9ef;
  --soft: #9aa5b1; --rule: #333c48; --good: #56c878; --warning: #e3b341; --bad: #ff7b72;
  --s0: #5aa7ff; --s1: #ff9a4d; --s2: #3fcf9f; --s3: #ee82d3; --s4: #ad96f5; --s5: #d9c04a;
  --s6: #4fcbea; --s7: #a6afba } }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 20px 24px 48px; max-width: 1180px; background: var(--page);
  color: var(--ink); font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 0 0 4px }
h2 { font-size: 17px; margin: 22px 0 2px; padding-top: 14px; border-top: 1px solid var(--rule) }
h2 small { font-size: 14px; font-weight: 400; color: var(--soft); margin-left: 8px }
p { margin: 2px 0; color: var(--soft) }
.caption { margin: 14px 0 -4px; color: var(--ink); font-weight: 600 }
.good { color: var(--good) } .warning { color: var(--warning) } .bad { color: var(--bad) }
.long { max-height: 440px }
.scroll { overflow: auto; margin: 10px 0; border: 1px solid var(--rule);
  border-radius: 6px; width: fit-content; max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums;
  overflow-wrap: break-word }
th, td { padding: 3px 16px; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: var(--panel); color: var(--soft); font-weight: 600;
  white-space: nowrap }
tr + tr td { border-top: 1px solid var(--rule) }
tbody tr:hover { background: var(--panel) }
.number { text-align: right; white-space: nowrap }
summary { cursor: pointer; margin-top: 10px; font-weight: 600 }
pre { background: var(--panel); padding: 12px; border-radius: 6px; overflow: auto }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr));
  gap: 14px; align-items: start; margin: 14px 0 }
figure { margin: 0; padding: 10px 12px; background: var(--panel); border-radius: 6px }
figure.wide { grid-column: 1 / -1 }
figcaption { font-weight: 600 }
figure p { font-size: 12px }
svg { display: block; width: 100%; height: auto; overflow: visible; font-size: 12px }
svg text { fill: var(--soft) } svg .label { fill: var(--ink) }
.grid { stroke: var(--rule) } .rule { stroke: var(--soft) }
.mark { fill: currentColor } .crowded .mark { opacity: .55 }
.trace { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round }
.guide .trace { stroke-dasharray: 6 4 }
.whisker { fill: none; stroke: currentColor } .crowded .whisker { opacity: .3 }
.bars .whisker { stroke: var(--ink) }
.cell { opacity: .45 } .icicle .cell:hover { opacity: .7 } .icicle text { pointer-events: none }
.heat .mark { fill: var(--s0) } .heat .best { fill: none; stroke: var(--s1); stroke-width: 2 }
.legend span { margin-right: 14px; display: inline-block }
.legend i { font-style: normal; margin-right: 4px }
.s0, .bars .plain { color: var(--s0) } .s1 { color: var(--s1) } .s2 { color: var(--s2) }
.s3 { color: var(--s3) } .s4 { color: var(--s4) } .s5 { color: var(--s5) } .s6 { color: var(--s6) }
.s7 { color: var(--s7) }
@media print { .long { max-height: none } figure { break-inside: avoid } }
)";

std::string html_block(const Heading& heading) {
  const std::string detail = element("small", escape_html(heading.detail));
  return fmt::format("<h2>{} {}</h2>\n", escape_html(heading.text), detail);
}

std::string html_block(const Paragraph& paragraph) {
  return fmt::format("<p class=\"{}\">{}</p>\n", tone_class(paragraph.tone),
                     escape_html(paragraph.text));
}

std::string html_cell(std::string_view tag, const Column& column, const std::string& text) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     column.kind == ColumnKind::number ? " class=\"number\"" : "",
                     keep_indent(escape_html(text)));
}

std::string html_block(const Table& table) {
  const bool has_remarks = table.has_remarks();
  std::string head;
  for (const Column& column : table.columns) head += html_cell("th", column, column.title);
  if (has_remarks) head += "<th>note</th>";
  std::string body;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    body += "<tr>";
    for (const Column& column : table.columns) body += html_cell("td", column, column.cells[row]);
    if (has_remarks) {
      body += fmt::format("<td class=\"{}\">{}</td>", tone_class(table.remarks[row].tone),
                          escape_html(table.remarks[row].text));
    }
    body += "</tr>\n";
  }
  const bool is_long = table.rows() > most_unscrolled_rows;
  return element("p class=\"caption\"", escape_html(table.caption)) +
         element(fmt::format(R"(div class="scroll{}" tabindex="0")", is_long ? " long" : ""),
                 element("table", element("thead", element("tr", head)) + element("tbody", body))) +
         (is_long ? element("p", format_count(static_cast<std::int64_t>(table.rows()), "row") +
                                     "; the table scrolls")
                  : "");
}

}  // namespace

std::string element(std::string_view opening, std::string_view body) {
  if (body.empty()) return "";
  return fmt::format("<{}>{}</{}>\n", opening, body, opening.substr(0, opening.find(' ')));
}

std::string_view tone_class(Tone tone) {
  static constexpr std::array<std::string_view, 4> classes{"plain", "good", "warning", "bad"};
  return classes[static_cast<std::size_t>(tone)];
}

std::string to_html(const Document& document) {
  std::string html;
  for (const Block& block : document) {
    html += std::visit([](const auto& content) { return html_block(content); }, block);
  }
  return html;
}

std::string collapsible(std::string_view summary, std::string_view body, bool open) {
  return element(open ? "details open" : "details",
                 element("summary", escape_html(summary)).append(body));
}

std::string whole_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                     escape_html(title), style_sheet, body);
}

}  // namespace benchc::html
