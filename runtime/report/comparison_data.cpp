// A comparison for programs to read.
#include <array>

#include "runtime/report/comparison_formats.h"
#include "runtime/report/csv.h"
#include "runtime/result/result_file.h"

namespace benchc {
namespace {

constexpr std::array figure_names{"old_seconds", "new_seconds", "ratio", "ci_low", "ci_high"};

/// The figures come in the order of `figure_names`.
std::array<std::optional<double>, figure_names.size()> figures_of(const CaseChange& change) {
  if (!change.ratio) return {};
  const SpeedRatio& ratio = *change.ratio;
  if (!ratio.interval) return {ratio.old_seconds, ratio.new_seconds, ratio.value};
  return {ratio.old_seconds, ratio.new_seconds, ratio.value, ratio.interval->low,
          ratio.interval->high};
}

Json texts_to_json(const std::vector<std::string>& texts) {
  JsonArray array;
  for (const std::string& text : texts) array.push_back({text});
  return {std::move(array)};
}

Json side_to_json(const std::optional<Entry>& entry) {
  if (!entry) return {};
  const Machine& machine = entry->run->machine;
  const CaseResult& result = *entry->result;
  return {JsonObject{{"host", {machine.host}},
                     {"rank", machine.rank ? Json{std::int64_t{*machine.rank}} : Json{}},
                     {"devices", texts_to_json(result.devices)},
                     {"status", {std::string(to_string(result.status))}},
                     {"reason", result.reason ? Json{*result.reason} : Json{}},
                     {"warnings", texts_to_json(warning_kinds(result))}}};
}

Json change_to_json(const CaseChange& change) {
  const CaseResult& latest = *change.latest().result;
  JsonObject object{{"bench", {latest.bench}},
                    {"params", named_values_to_json(latest.params)},
                    {"verdict", {std::string(to_string(change.verdict))}},
                    {"trips_gate", {change.trips_gate}}};
  const auto figures = figures_of(change);
  for (std::size_t i = 0; i < figures.size(); ++i) {
    object.push_back({figure_names[i], figures[i] ? Json{*figures[i]} : Json{}});
  }
  const std::optional<double> least =
      change.ratio ? change.ratio->smallest_visible_change() : std::nullopt;
  object.push_back({"smallest_visible_change", least ? Json{*least} : Json{}});
  object.push_back({"rounds", change.ratio ? Json{change.ratio->rounds} : Json{}});
  object.push_back({"old", side_to_json(change.before)});
  object.push_back({"new", side_to_json(change.after)});
  return {std::move(object)};
}

}  // namespace

std::string render_comparison_json(const Comparison& comparison, const RenderOptions& /*options*/) {
  JsonArray cases;
  for (const CaseChange& change : comparison.changes) cases.push_back(change_to_json(change));
  return dump_json(
      {JsonObject{{"comparison", {std::int64_t{1}}},
                  {"fail_below", comparison.fail_below ? Json{*comparison.fail_below} : Json{}},
                  {"tripped", {!comparison.gate_failure().empty()}},
                  {"paired", {comparison.is_paired}},
                  {"differences", texts_to_json(comparison.differences)},
                  {"cases", {std::move(cases)}}}});
}

std::string render_comparison_csv(const Comparison& comparison, const RenderOptions& /*options*/) {
  std::vector<Entry> entries;
  std::vector<Column> columns{{"verdict"}, {"trips_gate"}};
  for (const char* name : figure_names) columns.push_back({name});
  for (const CaseChange& change : comparison.changes) {
    entries.push_back(change.latest());
    auto column = columns.begin();
    (column++)->cells.emplace_back(to_string(change.verdict));
    (column++)->cells.emplace_back(change.trips_gate ? "true" : "false");
    for (const std::optional<double> figure : figures_of(change)) {
      (column++)->cells.push_back(csv_number(figure));
    }
  }
  return to_csv(entries, std::move(columns));
}

}  // namespace benchc
