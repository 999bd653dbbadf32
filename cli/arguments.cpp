// The only file that includes CLI11, which is slow to compile.
#include "cli/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "cli/console.h"
#include "compiler/ir/overloaded.h"
#include "dsl/spelling.h"

namespace benchc::cli {
namespace {

// CLI11's own conversions take `-1` for an unsigned number and `010` for 8.
template <class Number>
Number parse_option_number(const Option& option, const std::string& text, const char* expected) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end || !std::isfinite(static_cast<double>(number))) {
    throw UsageError(fmt::format("{} needs {}, found '{}'", option.name, expected, text));
  }
  return number;
}

void check_choice(const Option& option, const std::string& text) {
  if (option.choices.empty() || std::ranges::count(option.choices, text) != 0) return;
  throw UsageError(fmt::format("{} must be one of {}, found '{}'", option.name,
                               fmt::join(option.choices, ", "), text));
}

void store_option(const Option& option, const std::string& text) {
  check_choice(option, text);
  std::visit(Overloaded{
                 [&](bool* flag) { *flag = CLI::detail::to_flag_value(text) > 0; },
                 [&](std::optional<bool>* flag) { *flag = CLI::detail::to_flag_value(text) > 0; },
                 [&](std::string* value) { *value = text; },
                 [&](std::optional<std::string>* value) { *value = text; },
                 [&](std::vector<std::string>* values) { values->push_back(text); },
                 [&](std::uint64_t* value) {
                   *value = parse_option_number<std::uint64_t>(option, text, "a whole number");
                 },
                 [&](std::optional<double>* value) {
                   *value = parse_option_number<double>(option, text, "a number");
                 },
             },
             option.target);
}

void add_option(CLI::App& app, const Option& option) {
  const bool negatable = std::holds_alternative<std::optional<bool>*>(option.target);
  if (negatable || std::holds_alternative<bool*>(option.target)) {
    const std::string names = option.name + (negatable ? ",!--no-" + option.name.substr(2) : "");
    const auto store = [&option](std::int64_t count) {
      store_option(option, count > 0 ? "1" : "0");
    };
    app.add_flag_function(names, store, option.help)->disable_flag_override()->take_last();
    return;
  }
  const auto store = [&option](const CLI::results_t& texts) {
    for (const std::string& text : texts) store_option(option, text);
    return true;
  };
  CLI::Option* added = app.add_option(option.name, store, option.help)->required(option.required);
  added->type_name(option.choices.empty() ? option.value_name
                                          : fmt::format("{}", fmt::join(option.choices, "|")));
  if (option.name.starts_with('-')) {
    added->take_all();
  } else if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
    added->expected(1, -1)->allow_extra_args()->take_all();
  }
}

std::string examples_footer(const std::vector<std::string>& examples) {
  return fmt::format("Examples:\n  {}", fmt::join(examples, "\n  "));
}

void reject_unknown_command(const std::vector<Command>& commands, const std::string& word) {
  std::vector<std::string_view> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.name);
  if (word.starts_with('-') || std::ranges::count(names, word) != 0) return;
  const std::string hint = word.ends_with(".bench")
                               ? fmt::format("; to run it, use 'benchc run {}'", word)
                               : dsl::did_you_mean(word, names);
  throw UsageError(fmt::format("unknown command '{}'{}", word,
                               hint.empty() ? "; 'benchc --help' lists them" : hint));
}

void reject_leftovers(const Command& command, const std::vector<std::string>& leftovers) {
  std::vector<std::string_view> names;
  names.reserve(command.options.size());
  for (const Option& option : command.options) names.emplace_back(option.name);
  for (const std::string& word : leftovers) {
    if (word == "--") continue;
    const std::string hint = dsl::did_you_mean(word.substr(0, word.find('=')), names);
    throw UsageError(fmt::format(
        "{} '{}'{}", word.starts_with('-') ? "unknown option" : "unexpected argument", word,
        hint.empty() ? fmt::format("; see 'benchc {} --help'", command.name) : hint));
  }
}

}  // namespace

const Command* parse_arguments(const std::vector<Command>& commands, int argc,
                               const char* const* argv) {
  CLI::App app("Compiles .bench scripts into verified benchmarks, and runs them.", "benchc");
  app.allow_extras()->require_subcommand(0, 1);
  app.set_version_flag("--version", "benchc " BENCHC_VERSION, "Print the version and exit");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(examples_footer({"benchc run examples/chain.bench",
                              "benchc run -e 'tensor a, b: f32[2048, 2048]; c = a @ b'",
                              "benchc run --help"}));
  for (const Command& command : commands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary)->group("Commands");
    parser->footer(examples_footer(command.examples));
    for (const Option& option : command.options) add_option(*parser, option);
  }

  if (argc > 1) reject_unknown_command(commands, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    write_stdout(std::string(version.what()) + '\n');
    return nullptr;
  } catch (const CLI::CallForHelp&) {
    write_stdout(app.help());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    reject_leftovers(command, app.remaining(true));
    return &command;
  }
  throw UsageError("a command is needed, as in 'benchc run FILE'; 'benchc --help' lists them");
}

}  // namespace benchc::cli
