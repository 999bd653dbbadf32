#include <fmt/format.h>

#include <array>
#include <memory>
#include <random>

#include "cli/ab_side.h"
#include "cli/command.h"
#include "cli/gate.h"
#include "cli/progress_bar.h"
#include "cli/run_signals.h"
#include "compiler/elaborate/setting_list.h"
#include "runtime/host/topology.h"
#include "runtime/result/origin.h"
#include "runtime/result/paired_rounds.h"

namespace benchc::cli {
namespace {

constexpr double default_seconds_per_case = 20;

struct AbFlags {
  std::string old_line;
  std::string new_line;
  std::optional<std::string> budget;
  GateOptions gate;
};

/// Runs the two sides by turns.
class Alternation {
 public:
  explicit Alternation(const AbFlags& flags)
      : sides_{AbSide("OLD", flags.old_line), AbSide("NEW", flags.new_line)},
        rounds_(flags.gate.fail_below) {}

  [[nodiscard]] PairedRounds& rounds() { return rounds_; }
  /// Tells why a later round gave no result. The rounds before it still count.
  [[nodiscard]] const std::optional<std::string>& failure() const { return failure_; }

  /// Any word of either command may name a file that it reads.
  [[nodiscard]] InputFiles inputs() const {
    InputFiles files;
    for (const AbSide& side : sides_) {
      for (const std::string& word : side.words()) files.add(word, "file");
    }
    return files;
  }

  /// Only this round verifies.
  void run_first_round() {
    std::array<RunResult, 2> results;
    for (const std::size_t side : draw_order()) results[side] = sides_[side].run({});
    all_cases_ = results[0].cases;
    rounds_.add(std::move(results[0]), std::move(results[1]));
  }

  /// It leaves out cases that have a verdict, for as long as doing so proves to work.
  void run_next_round() {
    std::vector<std::string> more;
    if (may_narrow_) more = narrowing_flags(rounds_.open_cases(), all_cases_);
    const bool narrows = !more.empty();
    more.emplace_back("--no-verify");
    std::array<RunResult, 2> results;
    for (const std::size_t side : draw_order()) {
      AbSide::Attempt outcome = sides_[side].attempt(more);
      if (was_asked_to_stop()) return;
      if (outcome.was_refused && narrows) {
        may_narrow_ = false;
        return;
      }
      if (!outcome.result) {
        failure_ = outcome.failure;
        return;
      }
      results[side] = std::move(*outcome.result);
    }
    const bool has_grown = results[0].cases.size() > all_cases_.size();
    const bool is_whole = rounds_.add(std::move(results[0]), std::move(results[1]));
    may_narrow_ = may_narrow_ && is_whole && !has_grown;
  }

 private:
  std::array<std::size_t, 2> draw_order() {
    const std::size_t first = coin_() % 2;
    return {first, 1 - first};
  }

  std::array<AbSide, 2> sides_;
  PairedRounds rounds_;
  std::vector<CaseResult> all_cases_;
  std::optional<std::string> failure_;
  bool may_narrow_ = true;
  std::random_device coin_;
};

int run_by_turns(const AbFlags& flags) {
  flags.gate.check();
  const double given_budget = flags.budget ? parse_duration("--budget", *flags.budget) : 0;
  Alternation alternation(flags);
  const Destinations destinations(flags.gate.output, this_machine(), alternation.inputs());
  const UnboundThread unbound;
  catch_stop_signals();
  SteadyClock clock;
  alternation.run_first_round();
  // Its sides may have stopped at different cases.
  if (was_asked_to_stop()) return exit_failed;

  PairedRounds& rounds = alternation.rounds();
  const std::size_t cases = rounds.case_count();
  const double budget =
      flags.budget ? given_budget : default_seconds_per_case * static_cast<double>(cases);
  ProgressBar bar(cases, flags.gate.output.quiet);
  for (double round_seconds = 0; clock.now() + round_seconds < budget && !was_asked_to_stop();) {
    const std::vector<const CaseResult*> open = rounds.open_cases();
    if (open.empty() || alternation.failure()) break;
    const double start = clock.now();
    bar.start_case(cases - open.size(), fmt::format("{} for at most {:.0f} s",
                                                    case_label(*open.front()), budget - start));
    alternation.run_next_round();
    round_seconds = clock.now() - start;
  }
  bar.erase();
  if (alternation.failure()) print_notice("error", *alternation.failure());
  const int exit_code = publish_comparison(rounds.finish(), destinations);
  return alternation.failure() ? exit_failed : exit_code;
}

}  // namespace

Command ab_command() {
  const auto flags = std::make_shared<AbFlags>();
  std::vector<Option> options{
      {.name = "OLD",
       .help = "The 'benchc run' command to compare with, as one argument",
       .target = &flags->old_line,
       .required = true},
      {.name = "NEW", .help = "The one to judge", .target = &flags->new_line, .required = true},
      {"--budget", "TIME", "The most time to spend; 20s for each case by default", &flags->budget}};
  for (Option& option : flags->gate.options()) options.push_back(std::move(option));
  return {.name = "ab",
          .summary = "Run two commands by turns until it is clear which is faster",
          .examples = {"benchc ab 'benchc run old.bench' 'benchc run new.bench' --fail-below 0.95",
                       "benchc ab 'benchc run a.bench --mode eager' 'benchc run a.bench'"},
          .options = std::move(options),
          .run = [flags] { return run_by_turns(*flags); }};
}

}  // namespace benchc::cli
