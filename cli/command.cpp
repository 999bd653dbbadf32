#include "cli/command.h"

namespace benchc::cli {

std::vector<Command> all_commands() {
  return {run_command(),     check_command(),    estimate_command(), plan_command(),
          devices_command(), selftest_command(), report_command(),   compare_command(),
          ab_command(),      import_command(),   export_command()};
}

}  // namespace benchc::cli
