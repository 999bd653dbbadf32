#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "dsl/errors.h"

namespace benchc::cli {

inline constexpr int exit_ok = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

/// Where an option's value goes. `bool` is a flag, `optional<bool>` a flag with a `--no-` twin, and
/// a vector a repeatable option. What is not given keeps its value.
using OptionTarget =
    std::variant<bool*, std::optional<bool>*, std::string*, std::optional<std::string>*,
                 std::vector<std::string>*, std::uint64_t*, std::optional<double>*>;

struct Option {
  /// `--seed` or `-e`; a name without a dash, such as `FILE`, is positional.
  std::string name;
  /// What help calls the value: `N`, `FILE`, `DIR`. Empty for flags and positionals.
  std::string value_name;
  std::string help;
  OptionTarget target;
  /// If not empty, the only values allowed.
  std::vector<std::string> choices;
  bool required = false;
};

/// A command as plain data, for both the parser and shell completion.
struct Command {
  std::string name;
  std::string summary;
  /// Whole command lines, for `--help`.
  std::vector<std::string> examples;
  std::vector<Option> options;
  /// Returns the exit code, and owns what `options` point to. A ScriptError or UsageError that it
  /// throws is reported with `exit_usage`, any other exception with `exit_failed`.
  std::function<int()> run;
};

Command run_command();
Command check_command();
Command estimate_command();
Command plan_command();
Command devices_command();
Command selftest_command();
Command report_command();
Command compare_command();
Command ab_command();
Command import_command();
Command export_command();

/// The commands come in the order that `--help` lists them.
std::vector<Command> all_commands();

}  // namespace benchc::cli
