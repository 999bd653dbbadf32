#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/report/sections.h"
#include "runtime/result/entry.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

/// Below this many FLOP per byte, bandwidth says more than the rate does.
constexpr std::int64_t bandwidth_intensity = 8;

template <class Test>
bool any_case(const BenchGroup& group, Test test) {
  return std::ranges::any_of(group.entries, [&](Entry entry) { return test(*entry.result); });
}

/// What every case that has a description has; empty if they differ.
template <class Describe>
std::string shared_fact(const BenchGroup& group, Describe describe) {
  std::vector<std::string> facts;
  for (const Entry& entry : group.entries) facts.emplace_back(describe(*entry.result));
  return varies(facts) ? "" : std::ranges::max(facts);
}

template <class Describe>
std::string shared_measured_fact(const BenchGroup& group, Describe describe) {
  return shared_fact(group, [&](const CaseResult& result) {
    return result.measurement ? std::string(describe(result, *result.measurement)) : std::string();
  });
}

std::string uncertainty_cell(const Measurement& measurement) {
  const TimeSummary& seconds = measurement.seconds;
  if (measurement.samples.size() == 1 || seconds.median <= 0) return "n/a";
  return format_reach(seconds.ci_low, seconds.median, seconds.ci_high);
}

/// The settings that change what a figure means, where they are not the default for every case.
std::vector<std::string> shared_protocol(const BenchGroup& group) {
  struct Phrase {
    std::string_view key;
    std::string_view value;
    const char* text;
  };
  static constexpr Phrase phrases[] = {{"graph", "true", "graph replay"},
                                       {"autotune", "true", "autotuned"},
                                       {"sync", "each", "waiting for each iteration"},
                                       {"cache", "cold", "cold cache"},
                                       {"inputs", "fresh", "fresh inputs"}};
  std::vector<std::string> facts;
  for (const Phrase& phrase : phrases) {
    const auto describe = [&](const CaseResult& result) {
      return setting_text(result, phrase.key);
    };
    if (shared_fact(group, describe) == phrase.value) facts.emplace_back(phrase.text);
  }
  return facts;
}

std::string describe_iterations(const CaseResult& /*result*/, const Measurement& measurement) {
  const std::string iterations = format_count(measurement.iterations, "iteration");
  const std::int64_t rounds = std::ssize(measurement.rounds);
  return rounds > 1 ? iterations + " in " + format_count(rounds, "round") : iterations;
}

Paragraph shared_facts(const BenchGroup& group) {
  std::vector<std::string> facts = shared_placement(group);
  for (std::string& fact : shared_protocol(group)) facts.push_back(std::move(fact));
  facts.push_back(shared_measured_fact(group, [](const CaseResult& result, const Measurement&) {
    return format_si(static_cast<double>(result.flop.total()), "FLOP") + " per iteration";
  }));
  facts.push_back(shared_measured_fact(group, describe_iterations));
  if (any_case(group, [](const CaseResult& result) { return result.measurement.has_value(); })) {
    const bool unverified = any_case(group, [](const CaseResult& result) {
      return result.measurement && !result.measurement->verified;
    });
    facts.emplace_back(unverified ? "not verified" : "verified");
  }
  return {join_text(facts, ", ")};
}

bool bandwidth_matters(const CaseResult& result) {
  const std::optional<Measurement>& timed = result.measurement;
  if (!timed) return false;
  const bool nearer_its_peak = timed->of_peak_flops && timed->of_peak_bandwidth &&
                               timed->of_peak_bandwidth->fraction > timed->of_peak_flops->fraction;
  return nearer_its_peak || result.flop.total() / bandwidth_intensity < result.bytes ||
         numeric_setting(result, "min_bandwidth");
}

bool outruns_memory(const CaseResult& result) {
  const std::optional<Measurement>& timed = result.measurement;
  return timed && timed->of_peak_bandwidth && timed->of_peak_bandwidth->fraction > 1 &&
         setting_text(result, "cache") != "cold";
}

void add_rate_columns(Table& table, const BenchGroup& group) {
  table.add(measured_column(group, "rate", [](const Measurement& measurement) {
    return format_si(measurement.flops, "FLOPS");
  }));
  if (any_case(group, bandwidth_matters)) {
    table.add(measured_column(group, "bandwidth", [](const Measurement& measurement) {
      return format_si(measurement.bytes_per_second, "B/s");
    }));
  }
  // The default of one item says nothing new, unless a baseline invites comparison.
  const std::string unit =
      shared_fact(group, [](const CaseResult& result) { return setting_text(result, "unit"); });
  if (!unit.empty() || any_case(group, [](const CaseResult& result) {
        return result.counts_items || numeric_setting(result, "items").value_or(1) != 1 ||
               !setting_text(result, "baseline").empty();
      })) {
    table.add(measured_column(group, (unit.empty() ? "items" : unit) + "/s",
                              [](const Measurement& measurement) {
                                return format_si(measurement.items_per_second, "");
                              }));
  }
  table.add(measured_column(group, "speedup", [](const Measurement& measurement) {
    return measurement.speedup ? format_ratio(*measurement.speedup) : "";
  }));
}

void add_minor_column(Table& table, Column column) {
  column.is_minor = true;
  table.add(std::move(column));
}

/// Whoever counts in tokens or images is sizing a model, and so wants to know whether it fits.
void add_memory_column(Table& table, const BenchGroup& group) {
  Column column{"memory", ColumnKind::number};
  for (const Entry& entry : group.entries) {
    std::int64_t bytes = 0;
    for (const auto& [device, needed] : entry.result->memory_bytes) bytes += needed;
    const bool has_unit = !setting_text(*entry.result, "unit").empty();
    column.cells.push_back(has_unit ? format_si(static_cast<double>(bytes), "B") : "");
  }
  table.add(std::move(column));
}

void add_round_columns(Table& table, const BenchGroup& group) {
  table.add(measured_column(group, "best round", [](const Measurement& measurement) {
    return measurement.rounds.size() > 1 ? format_si(measurement.best_round_flops, "FLOPS") : "";
  }));
  table.add(measured_column(group, "median round", [](const Measurement& measurement) {
    return measurement.rounds.size() > 1 ? format_si(measurement.median_round_flops, "FLOPS") : "";
  }));
}

/// Adds the column, and a note that names each denominator.
void add_peak_column(Table& table, Document& notes, const BenchGroup& group, const char* title,
                     std::optional<PeakShare> Measurement::*member, std::string_view unit) {
  constexpr std::size_t most_notes = 6;
  std::set<std::string> peaks;
  table.add(measured_column(group, title, [&](const Measurement& measurement) {
    const std::optional<PeakShare>& share = measurement.*member;
    if (!share) return std::string();
    const std::string peak =
        fmt::format("{} ({})", format_si(share->peak.rate, unit), share->peak.basis);
    if (peaks.insert(peak).second && peaks.size() <= most_notes) {
      notes.emplace_back(Paragraph{fmt::format("{}: 100% is {}", title, peak)});
    }
    return format_percent(share->fraction);
  }));
  if (peaks.size() > most_notes) {
    notes.emplace_back(Paragraph{
        fmt::format("{}: the JSON result names the other {}", title, peaks.size() - most_notes)});
  }
}

}  // namespace

Paragraph case_remark(const CaseResult& result) {
  if (result.status != Status::ok) {
    std::string reason = result.reason.value_or("");
    // A compiler's messages would flood a table.
    if (std::ranges::count(reason, '\n') > 3)
      reason.replace(reason.find('\n'), reason.size(), " ...");
    return {join_text({std::string(to_string(result.status)), reason}, ": "),
            result.status == Status::failed ? Tone::bad : Tone::plain};
  }
  std::vector<std::string> kinds = warning_kinds(result);
  if (result.measurement && result.measurement->stopped_by == stop_reason::signal) {
    kinds.emplace_back("interrupted");
  }
  return {join_text(kinds, ", "), Tone::warning};
}

std::vector<std::string> shared_placement(const BenchGroup& group) {
  return {shared_fact(group, devices_label),
          shared_measured_fact(group,
                               [](const CaseResult&, const Measurement& measurement) {
                                 const int threads = measurement.threads;
                                 return threads > 0 ? format_count(threads, "thread") : "";
                               }),
          shared_fact(group, [](const CaseResult& result) {
            const std::string mode = setting_text(result, "mode");
            return mode.empty() ? mode : mode + " mode";
          })};
}

Document summary_section(const BenchGroup& group) {
  Table table{.columns = group.keys};
  table.add(measured_column(group, "time", [](const Measurement& measurement) {
    return format_seconds(measurement.seconds.median);
  }));
  table.add(measured_column(group, "95% CI", uncertainty_cell));
  add_rate_columns(table, group);
  Document notes;
  const bool trains =
      any_case(group, [](const CaseResult& result) { return !result.phases.empty(); });
  add_peak_column(table, notes, group, trains ? "MFU" : "of peak", &Measurement::of_peak_flops,
                  "FLOPS");
  if (trains && !notes.empty())
    notes.emplace_back(
        Paragraph{"MFU is model FLOPS utilisation: the rate of matrix FLOP over the peak"});
  if (any_case(group, bandwidth_matters)) {
    add_peak_column(table, notes, group, "of peak B/s", &Measurement::of_peak_bandwidth, "B/s");
    if (any_case(group, outruns_memory))
      notes.emplace_back(
          Paragraph{"data that stays in cache can pass 100%; --cache cold reads it from memory"});
  }
  if (any_case(group, has_transformed_step)) {
    notes.emplace_back(Paragraph{
        "Winograd or FFT steps multiply less than they count, so a rate can pass the peak"});
  }
  add_minor_column(table, measured_column(group, "floor", [](const Measurement& measurement) {
                     return measurement.floor ? format_seconds(measurement.floor->seconds) : "";
                   }));
  add_memory_column(table, group);
  add_round_columns(table, group);
  if (shared_measured_fact(group, describe_iterations).empty()) {
    add_minor_column(table,
                     measured_column(group, "iterations", [](const Measurement& measurement) {
                       return format_count(measurement.iterations);
                     }));
  }
  if (group.unlisted > 0) {
    notes.emplace_back(Paragraph{"--top leaves out " +
                                 format_count(static_cast<std::int64_t>(group.unlisted), "case")});
  }
  for (const Entry& entry : group.entries) {
    Paragraph remark = case_remark(*entry.result);
    if (entry.result->status == Status::ok && !entry.result->measurement) remark = {"not timed"};
    table.remarks.push_back(std::move(remark));
  }

  Document document{Heading{group.name, group.fixed_params}};
  if (Paragraph facts = shared_facts(group); !facts.text.empty()) document.emplace_back(facts);
  document.emplace_back(std::move(table));
  append(document, std::move(notes));
  return document;
}

}  // namespace benchc
