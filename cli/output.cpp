#include "cli/output.h"

#include <fmt/format.h>

#include <cstdio>
#include <sstream>

#include <algorithm>

#include "dsl/unicode.h"
#include "runtime/result/fleet.h"
#include "runtime/result/job_gaps.h"

namespace benchc::cli {
namespace {

void print_failure(const Entry& entry) {
  std::istringstream lines(entry.result->reason.value_or("failed"));
  std::string line;
  std::getline(lines, line);
  print_notice("error", entry_label(entry) + ": " + line);
  // A compiler's messages keep their lines.
  while (std::getline(lines, line))
    std::fputs(("  " + dsl::printable(line) + '\n').c_str(), stderr);
}

void print_warning(const Entry& entry, const Warning& warning) {
  print_notice("warning",
               fmt::format("{}: {} [{}]", entry_label(entry), warning.message, warning.kind));
}

/// A fleet can have thousands.
void print_first_warnings(Runs runs) {
  constexpr std::size_t most = 10;
  std::size_t count = 0;
  for (const Entry& entry : all_entries(runs)) {
    for (const Warning& warning : entry.result->warnings) {
      if (++count <= most) print_warning(entry, warning);
    }
  }
  if (count > most) {
    print_notice("warning",
                 fmt::format("and {} more; --format markdown or html lists them", count - most));
  }
}

}  // namespace

Output::Output(const OutputOptions& options, const Machine& machine, const InputFiles& inputs)
    : destinations_(options, machine, inputs),
      quiet_(options.quiet),
      all_steps_(options.all_steps),
      order_(options.order) {}

void Output::case_finished(const RunResult& run) {
  const Entry entry{&run, &run.cases.back()};
  for (const Warning& warning : entry.result->warnings) {
    if (!quiet_) print_warning(entry, warning);
  }
  if (entry.result->status == Status::failed) print_failure(entry);

  save_budget_.spend_on([&] {
    destinations_.save_draft([&](const Format& format, bool, const TextSink& sink) {
      format.write({&run, 1}, {.all_steps = all_steps_, .order = order_}, sink);
    });
  });
}

int Output::finish(RunResult run) {
  std::vector<RunResult> runs;
  runs.push_back(std::move(run));
  for (const Entry& entry : apply_max_spread(runs)) print_failure(entry);
  return publish(runs, false);
}

int Output::finish_saved(std::vector<RunResult> runs) {
  apply_max_spread(runs);
  const int exit_code = publish(runs, true);
  if (!quiet_) {
    print_first_warnings(runs);
    for (const std::string& sign : find_mixed_jobs(runs)) print_notice("warning", sign);
  }
  const std::vector<Entry> entries = all_entries(runs);
  for (const Entry& entry : entries) {
    if (entry.result->status == Status::failed) print_failure(entry);
  }
  // What one interrupted run finished is good, but a fleet is accepted only as a whole.
  const bool is_fleet =
      std::ranges::any_of(runs, [](const RunResult& run) { return run.machine.rank.has_value(); });
  const std::vector<std::string> gaps = find_gaps(runs);
  for (const std::string& gap : gaps) {
    if (is_fleet || !quiet_) print_notice(is_fleet ? "error" : "warning", gap);
  }
  return is_fleet && !gaps.empty() ? exit_failed : exit_code;
}

int Output::publish(Runs runs, bool saved) {
  const bool all_saved =
      destinations_.publish([&](const Format& format, bool color, const TextSink& sink) {
        format.write(
            runs, {.color = color, .saved = saved, .all_steps = all_steps_, .order = order_}, sink);
      });
  const std::vector<Entry> entries = all_entries(runs);
  const auto any_is = [&](Status status) {
    return std::ranges::any_of(entries,
                               [&](Entry entry) { return entry.result->status == status; });
  };
  if (any_is(Status::failed)) return exit_failed;
  if (!any_is(Status::ok)) {
    print_notice("error", entries.empty() ? "no case ran" : "no case ran: all were skipped");
    return exit_failed;
  }
  return all_saved ? exit_ok : exit_failed;
}

}  // namespace benchc::cli
