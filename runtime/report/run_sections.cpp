// The sections that cover whole runs rather than one benchmark.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/report/sections.h"
#include "runtime/result/fleet.h"
#include "runtime/result/job_gaps.h"
#include "runtime/result/machine_facts.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

std::string share_cell(const std::optional<double>& share) {
  return share ? format_percent(*share) : "";
}

Paragraph standing_remark(const DeviceStanding& standing) {
  if (standing.failed_cases > 0)
    return {"failed " + format_count(standing.failed_cases, "case"), Tone::bad};
  return standing.has_peers ? Paragraph{"ok", Tone::good}
                            : Paragraph{"ok, but alone of its kind", Tone::warning};
}

}  // namespace

Document hardware_section(Runs runs) {
  FactList models;
  std::set<std::string> hosts;
  for (const RunResult& run : runs) {
    hosts.insert(run.machine.host);
    for (const DeviceInfo& info : run.machine.devices) {
      models.add(describe_hardware(info), to_string(info.device));
    }
  }
  Document document;
  if (runs.size() > 1) {
    document.emplace_back(Paragraph{format_count(std::ssize(runs), "result") + " from " +
                                    format_count(std::ssize(hosts), "host")});
  } else if (runs[0].machine.rank) {
    document.emplace_back(Paragraph{host_label(runs[0].machine)});
  }
  for (const std::string& model : models.names()) {
    document.emplace_back(Paragraph{models.describe(model, ", ") + ": " + model});
  }
  if (const std::optional<SearchSummary>& search = runs[0].search; search && runs.size() == 1) {
    document.emplace_back(Paragraph{fmt::format(
        "search: tried {} of {}{}, then measured the best {} afresh", format_count(search->tried),
        format_count(search->cases, "case"),
        search->failed > 0 ? fmt::format(" ({} could not run)", format_count(search->failed)) : "",
        runs[0].cases.size())});
  }
  return document;
}

Document machine_section(Runs runs) {
  FactList facts = machine_facts(runs);
  for (const RunResult& run : runs) facts.add("started", run.started);
  if (facts.names().empty()) return {};
  Table table;
  table.add("item", ColumnKind::key, facts.names(), [](const std::string& name) { return name; });
  table.add("value", ColumnKind::text, facts.names(),
            [&](const std::string& name) { return facts.describe(name, "; "); });
  return {Heading{"Machine"}, std::move(table)};
}

Document ranking_section(Runs runs) {
  if (std::ranges::count(runs, Command::run, &RunResult::command) == 0) return {};
  const std::vector<DeviceStanding> standings = rank_devices(runs);
  // A CPU beside a GPU makes no ranking.
  if (std::ranges::none_of(standings, [](const DeviceStanding& standing) {
        return standing.has_peers || standing.machine->rank;
      })) {
    return {};
  }
  Table table;
  const auto add = [&](const char* title, ColumnKind kind, auto make_cell) {
    table.add(title, kind, standings, make_cell);
  };
  add("host", ColumnKind::key, [](auto& standing) { return standing.machine->host; });
  add("rank", ColumnKind::key, [](auto& standing) {
    return standing.machine->rank ? std::to_string(*standing.machine->rank) : "";
  });
  add("device", ColumnKind::key, [](auto& standing) { return standing.devices; });
  add("mean", ColumnKind::number, [](auto& standing) { return share_cell(standing.mean_share); });
  add("worst case", ColumnKind::number,
      [](auto& standing) { return share_cell(standing.lowest_share); });
  add("model", ColumnKind::text, [](auto& standing) { return standing.models; });
  for (const DeviceStanding& standing : standings)
    table.remarks.push_back(standing_remark(standing));
  return {Heading{"Devices, fastest first", "rate beside the fastest of the same model"},
          std::move(table)};
}

Document warnings_section(const std::vector<BenchGroup>& groups) {
  Table table{.columns = {{"case", ColumnKind::key}, {"kind", ColumnKind::key}, {"message"}}};
  for (const BenchGroup& group : groups) {
    for (std::size_t row = 0; row < group.entries.size(); ++row) {
      for (const Warning& warning : group.entries[row].result->warnings) {
        table.columns[0].cells.push_back(group.full_label(row));
        table.columns[1].cells.push_back(warning.kind);
        table.columns[2].cells.push_back(warning.message);
      }
    }
  }
  if (table.rows() == 0) return {};
  return {Heading{"Warnings"}, std::move(table)};
}

Document outcome_section(Runs runs, bool saved) {
  std::map<Status, std::int64_t> counts;
  const std::vector<Entry> entries = all_entries(runs);
  for (const Entry& entry : entries) ++counts[entry.result->status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) {
    parts.push_back(fmt::format("{} {}", format_count(count), to_string(status)));
  }

  Document notes;
  if (saved) {
    for (std::string& gap : find_gaps(runs))
      notes.emplace_back(Paragraph{std::move(gap), Tone::bad});
    for (std::string& sign : find_mixed_jobs(runs)) {
      notes.emplace_back(Paragraph{std::move(sign), Tone::warning});
    }
  } else if (std::ranges::any_of(runs, &RunResult::interrupted)) {
    notes.emplace_back(Paragraph{"the run did not finish, so cases may be missing", Tone::warning});
  }
  const bool all_ok = counts.size() == 1 && counts.contains(Status::ok);
  if (all_ok && notes.empty()) return {};
  Document document{Heading{format_count(std::ssize(entries), "case"), join_text(parts, ", ")}};
  append(document, std::move(notes));
  return document;
}

}  // namespace benchc
