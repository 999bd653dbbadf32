#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "runtime/report/bench_group.h"
#include "runtime/report/comparison_formats.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

using Changes = std::vector<const CaseChange*>;

/// Three decimals, so that an interval that just misses 1 is seen to.
std::string precise_ratio(double ratio) {
  return ratio >= 0.01 && ratio < 1e4 ? fmt::format("{:.3f}", ratio) : fmt::format("{:.3g}", ratio);
}

std::string interval_text(const SpeedRatio& ratio) {
  if (!ratio.interval) return "n/a";
  return precise_ratio(ratio.interval->low) + " to " + precise_ratio(ratio.interval->high);
}

std::string verdict_with_reason(const CaseChange& change) {
  const CaseResult& latest = *change.latest().result;
  const std::string reason = latest.status != Status::ok ? latest.reason.value_or("") : "";
  return join_text({std::string(to_string(change.verdict)), reason}, ": ");
}

/// `old: busy-device; new: noisy, drift`.
std::string side_warnings(const CaseChange& change) {
  const auto describe = [](const char* side, const std::optional<Entry>& entry) {
    const std::string kinds = entry ? join_text(warning_kinds(*entry->result), ", ") : "";
    return kinds.empty() ? kinds : side + kinds;
  };
  return join_text({describe("old: ", change.before), describe("new: ", change.after)}, "; ");
}

Paragraph verdict_remark(const CaseChange& change) {
  Paragraph remark{verdict_with_reason(change), tone_of(change.verdict)};
  if (change.trips_gate) remark = {remark.text + " (trips the gate)", Tone::bad};
  if (change.verdict == Verdict::inconclusive) {
    const std::optional<double> least = change.ratio->smallest_visible_change();
    remark.text += least ? ": it could have seen " + format_percent(*least) : ": one round only";
  }
  if (const std::string warnings = side_warnings(change); !warnings.empty())
    remark.text += " [" + warnings + ']';
  return remark;
}

Table changes_table(const BenchGroup& group, const Changes& changes, bool is_paired) {
  Table table{.columns = group.short_keys};
  const auto add = [&](const char* title, std::string (*make_cell)(const SpeedRatio&)) {
    table.add(title, ColumnKind::number, changes, [&](const CaseChange* change) {
      return change->ratio ? make_cell(*change->ratio) : "";
    });
  };
  add("old time", [](const SpeedRatio& ratio) { return format_seconds(ratio.old_seconds); });
  add("new time", [](const SpeedRatio& ratio) { return format_seconds(ratio.new_seconds); });
  add("speed", [](const SpeedRatio& ratio) { return precise_ratio(ratio.value) + 'x'; });
  add(is_paired ? "interval" : "95% interval", interval_text);
  if (is_paired) add("rounds", [](const SpeedRatio& ratio) { return format_count(ratio.rounds); });
  for (const CaseChange* change : changes) table.remarks.push_back(verdict_remark(*change));
  return table;
}

Document matched_section(const Changes& matched, bool is_paired) {
  std::vector<Entry> entries;
  std::map<std::string_view, Changes> by_bench;
  for (const CaseChange* change : matched) {
    entries.push_back(change->latest());
    by_bench[change->latest().result->bench].push_back(change);
  }
  Document document;
  for (const BenchGroup& group : group_by_bench(entries)) {
    document.emplace_back(Heading{group.name, group.fixed_params});
    document.emplace_back(changes_table(group, by_bench[group.name], is_paired));
  }
  return document;
}

Document unmatched_section(const Changes& unmatched) {
  if (unmatched.empty()) return {};
  Table table;
  table.add("only in", ColumnKind::key, unmatched,
            [](const CaseChange* change) { return change->before ? "old" : "new"; });
  table.add("case", ColumnKind::text, unmatched,
            [](const CaseChange* change) { return entry_label(change->latest()); });
  for (const CaseChange* change : unmatched) table.remarks.push_back(verdict_remark(*change));
  return {Heading{"Unmatched cases"}, std::move(table)};
}

Document differences_section(const Comparison& comparison) {
  if (comparison.differences.empty()) return {};
  Document document{Heading{"Differences"}};
  for (const std::string& note : comparison.differences) document.emplace_back(Paragraph{note});
  return document;
}

/// A gate that passes says little about a case whose interval reaches below it.
Paragraph gate_outcome(const Comparison& comparison) {
  const double gate = *comparison.fail_below;
  const std::string opening = fmt::format("gate at {}: ", gate);
  if (const std::string failure = comparison.gate_failure(); !failure.empty())
    return {opening + failure, Tone::bad};
  const auto is_unclear = [&](const CaseChange& change) {
    return change.ratio && (!change.ratio->interval || change.ratio->interval->low < gate) &&
           change.ratio->smallest_visible_change().value_or(1) > 1 - gate;
  };
  const std::int64_t unclear = std::ranges::count_if(comparison.changes, is_unclear);
  if (unclear == 0 || gate == 1) return {opening + "passed", Tone::good};
  return {fmt::format("{}passed, but in {} it could not have seen a slowdown of {}; {}", opening,
                      format_count(unclear, "case"), format_percent(1 - gate),
                      comparison.is_paired ? "raise --budget" : "use 'benchc ab'"),
          Tone::warning};
}

Document verdicts_section(const Comparison& comparison) {
  std::map<Verdict, std::int64_t> counts;
  std::int64_t without_interval = 0;
  for (const CaseChange& change : comparison.changes) {
    ++counts[change.verdict];
    if (change.ratio && !change.ratio->interval) ++without_interval;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) {
    parts.push_back(fmt::format("{} {}", format_count(count), to_string(verdict)));
  }
  Document document{
      Heading{format_count(std::ssize(comparison.changes), "case"), join_text(parts, ", ")}};
  const auto is_single_run = [](const CaseChange& change) {
    return change.ratio && change.ratio->rounds == 1;
  };
  if (!comparison.is_paired && without_interval > 0) {
    document.emplace_back(Paragraph{
        format_count(without_interval, "case") +
            " had a single sample, which is never evidence of a change; run more iterations",
        Tone::warning});
  }
  if (!comparison.is_paired && std::ranges::any_of(comparison.changes, is_single_run)) {
    document.emplace_back(Paragraph{
        "one run on each side cannot show drift between processes; 'benchc ab' allows for it"});
  }
  if (comparison.fail_below) document.emplace_back(gate_outcome(comparison));
  return document;
}

}  // namespace

Tone tone_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::faster:
    case Verdict::now_runs:
      return Tone::good;
    case Verdict::slower:
    case Verdict::inconclusive:
    case Verdict::now_skipped:
    case Verdict::missing:
      return Tone::warning;
    case Verdict::now_fails:
      return Tone::bad;
    default:
      return Tone::plain;
  }
}

std::string explain_change(const CaseChange& change) {
  if (!change.ratio || change.verdict == Verdict::now_fails) return verdict_with_reason(change);
  return fmt::format("{}: {}x ({})", to_string(change.verdict), precise_ratio(change.ratio->value),
                     interval_text(*change.ratio));
}

Document comparison_document(const Comparison& comparison) {
  Changes matched;
  Changes unmatched;
  for (const CaseChange& change : comparison.changes) {
    (change.before && change.after ? matched : unmatched).push_back(&change);
  }
  Document document = matched_section(matched, comparison.is_paired);
  append(document, unmatched_section(unmatched));
  append(document, differences_section(comparison));
  append(document, verdicts_section(comparison));
  return document;
}

std::string render_comparison_table(const Comparison& comparison, const RenderOptions& options) {
  return to_terminal_text(comparison_document(comparison), options.color);
}

std::string render_comparison_markdown(const Comparison& comparison,
                                       const RenderOptions& /*options*/) {
  return to_markdown(comparison_document(comparison));
}

}  // namespace benchc
