#include "cli/ab_side.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <wordexp.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/command.h"
#include "cli/run_signals.h"
#include "dsl/diagnostic.h"
#include "runtime/files/child_process.h"
#include "runtime/result/entry.h"
#include "runtime/result/result_file.h"

namespace benchc::cli {
namespace {

std::vector<std::string> split_command_line(const std::string& name, const std::string& line) {
  wordexp_t found{};
  if (wordexp(line.c_str(), &found, WRDE_NOCMD) != 0) {
    throw UsageError(fmt::format(
        "{} is not run by a shell, so its quotes must match, and | & ; < > ( ) {{ }} and line "
        "breaks must be inside them: {}",
        name, dsl::abbreviate(line, 200)));
  }
  std::vector<std::string> words(found.we_wordv, found.we_wordv + found.we_wordc);
  wordfree(&found);
  return words;
}

}  // namespace

AbSide::AbSide(std::string name, const std::string& line)
    : name_(std::move(name)), words_(split_command_line(name_, line)) {
  if (std::ranges::count(words_, "run") == 0 || words_.front() == "run") {
    throw UsageError(
        fmt::format("{} must be a whole command, such as 'benchc run FILE', found '{}'", name_,
                    dsl::abbreviate(line, 200)));
  }
  const auto has = [&](std::string_view flag) {
    return std::ranges::any_of(
        words_, [&](const std::string& word) { return word.substr(0, word.find('=')) == flag; });
  };
  if (!has("--iterations") && !has("--duration") && !has("--work"))
    timing_.emplace_back("--duration=0.05s");
  if (!has("--warmup")) timing_.emplace_back("--warmup=0.02s");
  if (!has("--repeat")) timing_.emplace_back("--repeat=1");
}

AbSide::Attempt AbSide::attempt(const std::vector<std::string>& more) const {
  std::vector<std::string> words = words_;
  words.insert(words.end(), timing_.begin(), timing_.end());
  words.insert(words.end(), more.begin(), more.end());
  words.insert(words.end(), {"--quiet", "--format=json"});
  const MemoryFile input;
  const MemoryFile output;
  const MemoryFile messages;
  ChildEnding ending;
  try {
    ending =
        run_child({.words = std::move(words),
                   .descriptors = {input.descriptor(), output.descriptor(), messages.descriptor()},
                   .stop_asked = was_asked_to_stop});
  } catch (const std::system_error& error) {
    const bool sets_variable = words_.front().find('=') != std::string::npos;
    throw UsageError(fmt::format("{}: {}{}", name_, error.what(),
                                 sets_variable ? "; to set a variable, begin with 'env'" : ""));
  }
  const std::string text = output.content();
  if (ending.exit_code && ending.exit_code != exit_usage && !text.empty())
    return {std::move(parse_results(text, "the output of " + name_).front())};
  std::string said = dsl::abbreviate(messages.content(), 1000);
  std::ranges::replace(said, '\n', ' ');
  return {.failure = join_text({name_ + ' ' + ending.text(), said}, ": "),
          .was_refused = ending.exit_code == exit_usage};
}

RunResult AbSide::run(const std::vector<std::string>& more) {
  Attempt outcome = attempt(more);
  // A script that sweeps its own timing refuses flags for it.
  if (outcome.was_refused && !timing_.empty()) {
    timing_.clear();
    outcome = attempt(more);
  }
  if (outcome.was_refused) throw UsageError(outcome.failure);
  if (!outcome.result) throw std::runtime_error(outcome.failure);
  return std::move(*outcome.result);
}

std::vector<std::string> narrowing_flags(const std::vector<const CaseResult*>& wanted,
                                         const std::vector<CaseResult>& all) {
  struct Choices {
    std::set<std::string> benches;
    std::map<std::string, std::set<std::string>> values;

    void add(const CaseResult& result) {
      benches.insert(result.bench);
      for (const NamedValue& param : result.params)
        values[param.name].insert(display_value(param.value));
    }
  };
  Choices kept;
  for (const CaseResult* result : wanted) kept.add(*result);
  Choices offered;
  bool drops_a_bench = false;
  for (const CaseResult& result : all) {
    if (kept.benches.contains(result.bench)) offered.add(result);
    drops_a_bench = drops_a_bench || !kept.benches.contains(result.bench);
  }
  std::vector<std::string> flags;
  for (const std::string& bench : kept.benches) {
    if (drops_a_bench) flags.push_back("--bench=" + bench);
  }
  for (const auto& [name, values] : kept.values) {
    if (values != offered.values[name])
      flags.push_back(fmt::format("--set={}={}", name, fmt::join(values, ",")));
  }
  return flags;
}

}  // namespace benchc::cli
