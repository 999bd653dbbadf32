#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "cli/gate.h"
#include "runtime/result/origin.h"
#include "runtime/result/result_file.h"

namespace benchc::cli {
namespace {

struct CompareFlags {
  std::string old_path;
  std::string new_path;
  GateOptions gate;
};

std::vector<RunResult> read_timed_results(const std::string& path) {
  std::vector<RunResult> runs = read_results({path});
  if (std::ranges::count(runs, benchc::Command::check, &RunResult::command) != 0) {
    throw UsageError(fmt::format(
        "'{}' holds results of 'benchc check', which times nothing; compare those of 'benchc run'",
        path));
  }
  return runs;
}

int compare_results(const CompareFlags& flags) {
  flags.gate.check();
  const std::vector<RunResult> old_runs = read_timed_results(flags.old_path);
  const std::vector<RunResult> new_runs = read_timed_results(flags.new_path);
  InputFiles inputs;
  for (const std::string& path : {flags.old_path, flags.new_path}) inputs.add(path, "result");
  const Destinations destinations(flags.gate.output, this_machine(), inputs);
  return publish_comparison(compare_runs(old_runs, new_runs, flags.gate.fail_below), destinations);
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<CompareFlags>();
  std::vector<Option> options{
      {.name = "OLD",
       .help = "The result to compare with",
       .target = &flags->old_path,
       .required = true},
      {.name = "NEW", .help = "The result to judge", .target = &flags->new_path, .required = true}};
  for (Option& option : flags->gate.options()) options.push_back(std::move(option));
  return {.name = "compare",
          .summary = "Show how speeds changed between two saved results",
          .examples = {"benchc compare old.json new.json",
                       "benchc compare old.json new.json --fail-below 0.95 --out comment.md"},
          .options = std::move(options),
          .run = [flags] { return compare_results(*flags); }};
}

}  // namespace benchc::cli
