#include "runtime/result/fleet.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/result/units.h"

namespace benchc {
namespace {

bool has_time(const CaseResult& result) {
  return result.measurement && result.measurement->seconds.median > 0;
}

double time_of(const Entry& entry) { return entry.result->measurement->seconds.median; }

std::string place_of(const Entry& entry) {
  return join_text({host_label(entry.run->machine), devices_label(*entry.result)}, " ");
}

/// Equal for the same work on any device.
std::string work_key(const Entry& entry) {
  const CaseResult& result = *entry.result;
  // A sweep over `gpus()` names the device. Only its place among the case's is part of the work.
  std::vector<NamedValue> params = result.params;
  for (NamedValue& param : params) {
    const auto device = std::ranges::find(result.devices, display_value(param.value));
    if (device == result.devices.end()) continue;
    param.value = {fmt::format("device {}", device - result.devices.begin())};
  }
  // A rank that has lost cores must still be held to the standard of the others.
  const std::string_view ignored = entry.run->machine.rank ? "threads" : "";
  return result.bench + '\n' + values_key(params) + '\n' + settings_key(result, ignored);
}

/// Equal for devices of one model, in cases that use them in the same way.
std::string kind_key(const Entry& entry) {
  std::string key = fmt::format("{}\n{}", device_models(entry), entry.result->flop.total());
  for (const std::string& device : entry.result->devices) key += device.substr(0, device.find(':'));
  return key;
}

/// For each entry, the fastest of its kind on the same work; null if the entry was not timed.
std::vector<const Entry*> fastest_peers(const std::vector<Entry>& entries) {
  std::map<std::string, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!has_time(*entries[i].result)) continue;
    groups[work_key(entries[i]) + '\n' + kind_key(entries[i])].push_back(i);
  }
  std::vector<const Entry*> fastest(entries.size());
  for (const auto& [key, members] : groups) {
    // A device that gave a wrong result sets no standard.
    const std::size_t best = std::ranges::min(members, {}, [&](std::size_t i) {
      return std::pair(entries[i].result->status != Status::ok, time_of(entries[i]));
    });
    for (const std::size_t i : members) fastest[i] = &entries[best];
  }
  return fastest;
}

bool any_work_on_several_devices(const std::vector<Entry>& entries) {
  std::map<std::string, std::string> first_places;
  return std::ranges::any_of(entries, [&](const Entry& entry) {
    if (entry.result->status == Status::skipped) return false;
    const std::string place = place_of(entry);
    return first_places.try_emplace(work_key(entry), place).first->second != place;
  });
}

}  // namespace

std::vector<Entry> apply_max_spread(std::vector<RunResult>& runs) {
  const std::vector<Entry> entries = all_entries(runs);
  const std::vector<const Entry*> fastest = fastest_peers(entries);
  std::vector<Entry> failed;
  std::size_t position = 0;
  for (RunResult& run : runs) {
    for (CaseResult& result : run.cases) {
      const Entry& entry = entries[position];
      const Entry* best = fastest[position++];
      const std::optional<double> limit = numeric_setting(result, "max_spread");
      if (!limit || best == nullptr || result.status != Status::ok) continue;
      if (place_of(*best) == place_of(entry)) continue;  // Repeats are no spread between devices.
      const double spread = 1 - time_of(*best) / time_of(entry);
      if (spread <= *limit) continue;
      result.status = Status::failed;
      result.reason = fmt::format("{} below the fastest of its kind ({}); expect.max_spread is {}",
                                  format_percent(spread), place_of(*best), format_percent(*limit));
      failed.push_back(entry);
    }
  }
  return failed;
}

std::vector<DeviceStanding> rank_devices(Runs runs) {
  const std::vector<Entry> entries = all_entries(runs);
  if (!any_work_on_several_devices(entries)) return {};
  const std::vector<const Entry*> fastest = fastest_peers(entries);

  std::map<const Entry*, int> group_sizes;
  for (const Entry* best : fastest) ++group_sizes[best];
  std::map<std::string, std::size_t> positions;
  std::vector<DeviceStanding> standings;
  std::vector<std::vector<double>> shares;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (entry.result->status == Status::skipped) continue;
    const auto [found, is_new] = positions.try_emplace(place_of(entry), standings.size());
    if (is_new) {
      standings.push_back(
          {&entry.run->machine, devices_label(*entry.result), device_models(entry)});
      shares.emplace_back();
    }
    if (entry.result->status == Status::failed) ++standings[found->second].failed_cases;
    if (fastest[i] == nullptr) continue;
    shares[found->second].push_back(time_of(*fastest[i]) / time_of(entry));
    standings[found->second].has_peers |= group_sizes[fastest[i]] > 1;
  }
  for (std::size_t i = 0; i < standings.size(); ++i) {
    if (shares[i].empty()) continue;
    double log_sum = 0;
    for (const double share : shares[i]) log_sum += std::log(std::clamp(share, 1e-9, 1e9));
    standings[i].mean_share = std::exp(log_sum / static_cast<double>(shares[i].size()));
    standings[i].lowest_share = std::ranges::min(shares[i]);
  }
  std::ranges::stable_sort(standings, [](const DeviceStanding& left, const DeviceStanding& right) {
    if (left.mean_share.has_value() != right.mean_share.has_value()) return !right.mean_share;
    if (left.models != right.models) return left.models < right.models;
    return left.mean_share > right.mean_share;
  });
  return standings;
}

}  // namespace benchc
