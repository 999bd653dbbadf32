#include "runtime/result/job_gaps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "runtime/result/units.h"

namespace benchc {
namespace {

/// The first few, as in `a, b, c and 7 more`.
std::string list_some(std::vector<std::string> items) {
  constexpr std::size_t most = 12;
  if (items.size() <= most) return join_text(items, ", ");
  const std::size_t rest = items.size() - most;
  items.resize(most);
  return fmt::format("{} and {} more", join_text(items, ", "), rest);
}

std::string describe_missing_ranks(std::set<std::int64_t> present, std::int64_t world_size) {
  present.insert(world_size);
  std::vector<std::string> ranges;
  std::int64_t missing = 0;
  std::int64_t next = 0;
  for (const std::int64_t rank : present) {
    if (rank == next + 1) ranges.push_back(std::to_string(next));
    if (rank > next + 1) ranges.push_back(fmt::format("{}-{}", next, rank - 1));
    missing += rank - next;
    next = rank + 1;
  }
  if (missing == 0) return "";
  return fmt::format("missing {} {}: {} of {} left no result", missing == 1 ? "rank" : "ranks",
                     list_some(ranges), missing, format_count(world_size, "rank"));
}

/// Where the driver fails, `auto` is the CPU, and every case passes.
std::vector<std::string> ranks_without_gpu(Runs runs) {
  const auto ran_on_gpu = [](const CaseResult& result) {
    return result.status != Status::skipped &&
           devices_label(result).find("cuda") != std::string::npos;
  };
  std::vector<std::string> without;
  bool any_has_one = false;
  for (const RunResult& run : runs) {
    if (!run.machine.rank) continue;
    if (std::ranges::any_of(run.cases, ran_on_gpu)) {
      any_has_one = true;
    } else if (!run.interrupted) {
      without.push_back(host_label(run.machine));
    }
  }
  if (!any_has_one) without.clear();
  return without;
}

/// A node that has lost a GPU gives its ranks the others again.
std::vector<std::string> shared_gpus(Runs runs) {
  std::map<std::string, std::set<int>> users;
  for (const RunResult& run : runs) {
    for (const DeviceInfo& gpu : run.machine.devices) {
      // The instances of a partitioned GPU all have its address.
      if (!run.machine.rank || gpu.bus_id.empty() || gpu.name.find("MIG") != std::string::npos)
        continue;
      users[fmt::format("{} of {}", gpu.bus_id, run.machine.host)].insert(*run.machine.rank);
    }
  }
  std::vector<std::string> shared;
  for (const auto& [gpu, ranks] : users) {
    if (ranks.size() > 1)
      shared.push_back(fmt::format("ranks {} on {}", fmt::join(ranks, " and "), gpu));
  }
  return shared;
}

}  // namespace

std::vector<std::string> find_gaps(Runs runs) {
  std::set<std::int64_t> ranks;
  std::int64_t world_size = 0;
  std::vector<std::string> unfinished;
  for (const RunResult& run : runs) {
    if (run.interrupted) unfinished.push_back(host_label(run.machine));
    if (!run.machine.rank) continue;
    ranks.insert(*run.machine.rank);
    world_size = std::max({world_size, std::int64_t{run.machine.world_size.value_or(0)},
                           std::int64_t{*run.machine.rank} + 1});
  }
  std::vector<std::string> gaps;
  if (std::string missing = describe_missing_ranks(ranks, world_size); !missing.empty()) {
    gaps.push_back(std::move(missing));
  }
  if (!unfinished.empty()) {
    gaps.push_back(fmt::format("{} did not finish, so cases may be missing: {}",
                               format_count(std::ssize(unfinished), "run"), list_some(unfinished)));
  }
  if (const std::vector<std::string> without = ranks_without_gpu(runs); !without.empty()) {
    gaps.push_back(fmt::format("{} ran on no GPU, unlike the others: {}",
                               format_count(std::ssize(without), "rank"), list_some(without)));
  }
  if (const std::vector<std::string> shared = shared_gpus(runs); !shared.empty())
    gaps.push_back("ranks shared a GPU, so a node may have lost one: " + list_some(shared));
  return gaps;
}

std::vector<std::string> find_mixed_jobs(Runs runs) {
  std::map<int, int> reports_of_rank;
  std::set<int> world_sizes;
  for (const RunResult& run : runs) {
    if (run.machine.rank) ++reports_of_rank[*run.machine.rank];
    if (run.machine.world_size) world_sizes.insert(*run.machine.world_size);
  }
  std::vector<std::string> repeated;
  for (const auto& [rank, reports] : reports_of_rank) {
    if (reports > 1) repeated.push_back(std::to_string(rank));
  }
  std::vector<std::string> signs;
  if (!repeated.empty()) {
    signs.push_back(fmt::format(
        "more than one result for rank {}; is one left from an earlier job?", list_some(repeated)));
  }
  if (world_sizes.size() > 1) {
    signs.push_back(fmt::format("the results come from jobs of {} to {} ranks",
                                *world_sizes.begin(), *world_sizes.rbegin()));
  }
  return signs;
}

}  // namespace benchc
