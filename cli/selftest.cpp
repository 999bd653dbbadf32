#include "runtime/selftest/selftest.h"

#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/hang_timeout.h"
#include "runtime/selftest/script.h"
#include "runtime/session/driver_start.h"

namespace benchc::cli {
namespace {

struct SelftestArguments {
  std::optional<std::string> device;
  ElaborateOptions cases;
  RunOptions run;
  bool show_script = false;
};

int selftest(SelftestArguments arguments) {
  if (arguments.show_script) {
    write_stdout(selftest_script());
    return exit_ok;
  }
  check_hang_timeout(arguments.run);
  arguments.cases.gpu_count = [limit = arguments.run.hang_seconds] { return count_gpus(limit); };
  if (arguments.device) arguments.cases.settings.push_back({"device", *arguments.device});
  const SelftestTally tally = run_selftest(arguments.cases, arguments.run, write_stdout);
  write_stdout(
      fmt::format("{} passed, {} skipped, {} failed\n", tally.passed, tally.skipped, tally.failed));
  return tally.failed == 0 && tally.passed > 0 ? exit_ok : exit_failed;
}

}  // namespace

Command selftest_command() {
  const auto arguments = std::make_shared<SelftestArguments>();
  return {
      .name = "selftest",
      .summary = "Check every op, dtype and mode on a device against the reference",
      .examples = {"benchc selftest --device cuda:0",
                   "benchc selftest --bench conv2d --set dtype=f16,bf16"},
      .options = {{"--device", "DEVICE", "The device to test; the first GPU, or else the CPU",
                   &arguments->device},
                  {"--bench", "NAME", "Run only this group of cases", &arguments->cases.benches},
                  {"--set", "NAME=VALUE", "Run only these values of dtype or mode",
                   &arguments->cases.assignments},
                  {"--seed", "N", "The seed of the random inputs", &arguments->run.seed},
                  hang_timeout_option(arguments->run.hang_seconds),
                  {"--script", "", "Print the cases as a script, and run nothing",
                   &arguments->show_script}},
      .run = [arguments] { return selftest(*arguments); }};
}

}  // namespace benchc::cli
