#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/script_options.h"
#include "runtime/result/origin.h"
#include "runtime/session/check_cases.h"

namespace benchc::cli {
namespace {

struct CheckOptions {
  ScriptOptions script;
  OutputOptions output;
};

int check_scripts(const CheckOptions& options) {
  const auto [cases, inputs] = options.script.load();
  RunResult run = begin_result(benchc::Command::check);
  Output output(options.output, run.machine, inputs);
  const std::size_t unlisted_cases = check_cases(cases, run);
  if (unlisted_cases > 0 && !options.output.quiet) {
    print_notice("warning",
                 fmt::format("the last {} cases have totals but no list of ops and steps; "
                             "choose fewer with --set or --bench",
                             unlisted_cases));
  }
  return output.finish(std::move(run));
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<CheckOptions>();
  Command command{
      .name = "check",
      .summary = "Compile scripts and print their shapes, FLOP, parameters and memory",
      .examples = {"benchc check examples/resnet18.bench",
                   "benchc check examples/decoder.bench --set seq=512,2048 --format json"},
      .options = options->script.options(),
      .run = [options] { return check_scripts(*options); }};
  for (Option& option : options->output.result_options())
    command.options.push_back(std::move(option));
  return command;
}

}  // namespace benchc::cli
