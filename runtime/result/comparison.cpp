#include "runtime/result/comparison.h"

#include <algorithm>
#include <array>
#include <map>

#include "runtime/result/units.h"

namespace benchc {
namespace {

/// What may tell apart cases with the same name and params, as bits.
enum Trait : std::uint8_t {
  by_host = 1,
  by_rank = 2,
  by_devices = 4,
  by_settings = 8,
  by_twin = 16,
  by_script = 32
};

/// Cases pair up by the strictest of these under which each is the only candidate for the other.
constexpr std::array<int, 9> pairing_rules{by_host | by_rank | by_devices | by_settings,
                                           by_host | by_devices | by_settings,
                                           by_host | by_rank | by_devices,
                                           by_host | by_devices,
                                           by_rank | by_devices | by_settings,
                                           by_rank | by_devices,
                                           by_devices,
                                           by_rank,
                                           0};
/// Each rule is tried with these. A script may have moved, and its place in a run says least.
constexpr std::array<int, 3> script_rules{by_script, 0, by_twin};

/// The runs of one case in one place with the same settings.
struct Repeats {
  std::vector<Entry> entries;
  /// Two scripts of one run can hold cases that look the same; this counts the earlier ones.
  int twin = 0;
  Repeats* partner = nullptr;

  /// One failure makes them all count as failed.
  [[nodiscard]] const Entry& worst() const {
    return *std::ranges::max_element(entries, {}, [](Entry entry) { return entry.result->status; });
  }
};

std::string pairing_key(const Entry& entry, int twin, int traits) {
  const CaseResult& result = *entry.result;
  const Machine& machine = entry.run->machine;
  std::string key = result.bench + '\n' + values_key(result.params);
  if ((traits & by_host) != 0) key += '\n' + machine.host;
  if ((traits & by_rank) != 0) key += '\n' + std::to_string(machine.rank.value_or(-1));
  if ((traits & by_devices) != 0) key += '\n' + devices_label(result);
  if ((traits & by_settings) != 0) key += '\n' + settings_key(result);
  if ((traits & by_twin) != 0) key += '\n' + std::to_string(twin);
  if ((traits & by_script) != 0) key += '\n' + result.script;
  return key;
}

std::vector<Repeats> gather_repeats(Runs runs) {
  std::vector<Repeats> all;
  std::map<std::string, std::size_t> positions;
  for (const RunResult& run : runs) {
    std::map<std::string, int> twins;
    for (const CaseResult& result : run.cases) {
      const Entry entry{&run, &result};
      const int twin = twins[pairing_key(entry, 0, by_devices)]++;
      const auto [found, is_new] =
          positions.try_emplace(pairing_key(entry, twin, pairing_rules[0] | by_twin), all.size());
      if (is_new) all.push_back({.twin = twin});
      all[found->second].entries.push_back(entry);
    }
  }
  return all;
}

std::map<std::string, std::vector<Repeats*>> unpaired_by_key(std::vector<Repeats>& side,
                                                             int traits) {
  std::map<std::string, std::vector<Repeats*>> unpaired;
  for (Repeats& repeats : side) {
    if (repeats.partner != nullptr) continue;
    unpaired[pairing_key(repeats.entries[0], repeats.twin, traits)].push_back(&repeats);
  }
  return unpaired;
}

void pair_by(int traits, std::vector<Repeats>& old_side, std::vector<Repeats>& new_side) {
  auto candidates = unpaired_by_key(new_side, traits);
  for (const auto& [key, old_cases] : unpaired_by_key(old_side, traits)) {
    const std::vector<Repeats*>& new_cases = candidates[key];
    if (old_cases.size() != 1 || new_cases.size() != 1) continue;
    old_cases[0]->partner = new_cases[0];
    new_cases[0]->partner = old_cases[0];
  }
}

std::vector<const Measurement*> timed_runs(const Repeats& repeats) {
  std::vector<const Measurement*> runs;
  for (const Entry& entry : repeats.entries) {
    const std::optional<Measurement>& measurement = entry.result->measurement;
    if (measurement && measurement->seconds.median >= 1e-15) runs.push_back(&*measurement);
  }
  return runs;
}

Verdict judge_change(const CaseChange& change) {
  const auto is = [](const std::optional<Entry>& entry, Status status) {
    return entry && entry->result->status == status;
  };
  if (!change.after) return Verdict::missing;
  if (is(change.after, Status::failed) && !is(change.before, Status::failed)) {
    return Verdict::now_fails;
  }
  if (!change.before) return Verdict::added;
  // A case that misses an `expect` on both sides can still have become slower.
  const bool failed_but_timed = is(change.after, Status::failed) && change.ratio;
  if (!is(change.before, Status::ok) && !failed_but_timed) {
    return is(change.after, Status::ok) ? Verdict::now_runs : Verdict::not_timed;
  }
  if (is(change.after, Status::skipped)) return Verdict::now_skipped;
  if (!change.ratio) return Verdict::not_timed;
  const std::optional<RatioInterval>& interval = change.ratio->interval;
  if (interval && interval->low > 1) return Verdict::faster;
  return interval && interval->high < 1 ? Verdict::slower : Verdict::no_evidence;
}

CaseChange describe_change(const Repeats* before, const Repeats* after,
                           std::optional<double> fail_below) {
  CaseChange change;
  if (before != nullptr) change.before = before->worst();
  if (after != nullptr) change.after = after->worst();
  if (before != nullptr && after != nullptr) {
    const std::vector<const Measurement*> old_runs = timed_runs(*before);
    const std::vector<const Measurement*> new_runs = timed_runs(*after);
    if (!old_runs.empty() && !new_runs.empty()) {
      change.ratio = estimate_speed_ratio(old_runs, new_runs);
    }
  }
  change.verdict = judge_change(change);
  change.trips_gate = fail_below && fails_gate(change, *fail_below);
  return change;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  static constexpr std::array names{"faster",       "slower",    "no evidence", "same",
                                    "inconclusive", "now fails", "now skipped", "now runs",
                                    "not timed",    "missing",   "added"};
  return names[static_cast<std::size_t>(verdict)];
}

bool fails_gate(const CaseChange& change, double fail_below) {
  if (change.verdict == Verdict::slower) return change.ratio->value < fail_below;
  if (change.verdict == Verdict::now_fails) return true;
  if (!change.before) return false;
  const CaseResult& before = *change.before->result;
  if (change.verdict == Verdict::missing) return before.status != Status::skipped;
  const CaseResult& after = *change.after->result;
  return before.status == Status::ok && (after.status != Status::ok || !after.measurement);
}

std::string Comparison::gate_failure() const {
  const std::int64_t tripped = std::ranges::count(changes, true, &CaseChange::trips_gate);
  if (tripped > 0) return "tripped by " + format_count(tripped, "case");
  const auto has_ratio = [](const CaseChange& change) { return change.ratio.has_value(); };
  if (!fail_below || std::ranges::any_of(changes, has_ratio)) return "";
  return "tripped, because no case was timed on both sides";
}

Comparison compare_runs(Runs old_runs, Runs new_runs, std::optional<double> fail_below) {
  std::vector<Repeats> old_side = gather_repeats(old_runs);
  std::vector<Repeats> new_side = gather_repeats(new_runs);
  for (const int rule : pairing_rules) {
    for (const int script_rule : script_rules) pair_by(rule | script_rule, old_side, new_side);
  }

  Comparison comparison{.fail_below = fail_below};
  for (const Repeats& before : old_side) {
    comparison.changes.push_back(describe_change(&before, before.partner, fail_below));
  }
  for (const Repeats& after : new_side) {
    if (after.partner != nullptr) continue;
    comparison.changes.push_back(describe_change(nullptr, &after, fail_below));
  }
  comparison.differences = find_differences(old_runs, new_runs, comparison.changes);
  return comparison;
}

}  // namespace benchc
