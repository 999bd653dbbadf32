#include "runtime/result/paired_rounds.h"

#include <algorithm>

namespace benchc {
namespace {

constexpr double default_gate = 0.95;

/// A large model's script and steps would fill the memory over hundreds of rounds.
RunResult without_details(RunResult run) {
  run.scripts = {};
  for (CaseResult& result : run.cases) result.steps = std::vector<StepResult>();
  return run;
}

}  // namespace

bool PairedRounds::add(RunResult old_run, RunResult new_run) {
  const bool is_first = runs_.empty();
  const auto keep = [&](RunResult run) -> Runs {
    return {&runs_.emplace_back(is_first ? std::move(run) : without_details(std::move(run))), 1};
  };
  const Runs before = keep(std::move(old_run));
  const Comparison round = compare_runs(before, keep(std::move(new_run)), fail_below_);
  if (is_first) differences_ = round.differences;

  std::size_t unseen = open_cases().size();
  std::map<std::string, int> twins;
  for (const CaseChange& change : round.changes) {
    const Entry& entry = change.before ? *change.before : *change.after;
    std::string key = entry.result->script + '\n' + entry_label(entry);
    key += '\n' + std::to_string(twins[key]++);
    if (is_first) {
      positions_[key] = cases_.size();
      cases_.push_back({PairedTest(fail_below_.value_or(default_gate), round.changes.size())});
    }
    const auto position = positions_.find(key);
    if (position == positions_.end()) continue;
    PairedCase& paired = cases_[position->second];
    if (!is_first) {
      if (!paired.is_open() || !change.before || !change.after) continue;
      --unseen;
    }
    paired.rounds.push_back(change);
    if (change.ratio) paired.test.add(change.ratio->old_seconds, change.ratio->new_seconds);
  }
  return unseen == 0;
}

std::vector<const CaseResult*> PairedRounds::open_cases() const {
  std::vector<const CaseResult*> open;
  for (const PairedCase& paired : cases_) {
    if (paired.is_open()) open.push_back(paired.rounds.front().before->result);
  }
  return open;
}

Comparison PairedRounds::finish() {
  Comparison comparison{.differences = differences_, .fail_below = fail_below_, .is_paired = true};
  for (PairedCase& paired : cases_) {
    std::vector<CaseChange>& rounds = paired.rounds;
    if (!rounds.back().ratio) {
      comparison.changes.push_back(rounds.back());
      continue;
    }
    // A short round can miss an `expect` by chance, so that is judged by the majority.
    const auto fails = [](const CaseChange& round) { return round.verdict == Verdict::now_fails; };
    const bool now_fails = 2 * std::ranges::count_if(rounds, fails) > std::ssize(rounds);
    CaseChange change = *std::ranges::find(rounds, now_fails, fails);
    paired.test.finish();
    change.ratio = paired.test.ratio();
    if (!now_fails) change.verdict = paired.test.verdict();
    change.trips_gate =
        fail_below_ &&
        (now_fails || (change.verdict == Verdict::slower && fails_gate(change, *fail_below_)));
    comparison.changes.push_back(change);
  }
  return comparison;
}

}  // namespace benchc
