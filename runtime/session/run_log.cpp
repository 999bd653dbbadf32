#include "runtime/session/run_log.h"

#include <algorithm>

#include "compiler/ops/op.h"
#include "runtime/result/entry.h"
#include "runtime/session/summarize.h"

namespace benchc {

std::set<Device> devices_of(const Case& bench_case) {
  std::set<Device> devices;
  if (bench_case.skip_reason) return devices;
  for (const Node& node : bench_case.graph.nodes) {
    if (node.declaration ? node.declaration->placed : !is_number(node)) devices.insert(node.device);
  }
  return devices;
}

std::optional<CaseOutcome> RunLog::refusal(const Case& bench_case) const {
  if (lost_gpus_.empty()) return std::nullopt;
  for (const Device device : devices_of(bench_case)) {
    const auto lost = lost_gpus_.find(device);
    if (lost == lost_gpus_.end()) continue;
    CaseResult result = summarize_case(bench_case);
    result.status = Status::failed;
    result.reason = "not run, as an earlier case lost " + to_string(device) + ": " + lost->second;
    return CaseOutcome{.result = std::move(result)};
  }
  return std::nullopt;
}

void RunLog::add(const Case& bench_case, CaseOutcome outcome) {
  if (outcome.ending == CaseOutcome::Ending::device_lost) {
    for (const Device device : devices_of(bench_case)) {
      if (device.is_cuda()) lost_gpus_.emplace(device, outcome.result.reason.value_or(""));
    }
  }
  for (DeviceInfo& device : outcome.devices) note_device(std::move(device));
  // In this order every case has a trace, even if memory runs out in between.
  traces_.push_back(std::move(outcome.trace));
  run_.cases.push_back(std::move(outcome.result));
  if (bench_case.baseline_params) settle_speedups(bench_case);
}

void RunLog::note_device(DeviceInfo device) {
  std::vector<DeviceInfo>& known = run_.machine.devices;
  const auto place = std::ranges::lower_bound(known, device.device, {}, &DeviceInfo::device);
  if (place != known.end() && place->device == device.device) {
    place->libraries.merge(device.libraries);
  } else {
    known.insert(place, std::move(device));
  }
}

void RunLog::settle_speedups(const Case& bench_case) {
  const auto identity = [&](const std::vector<NamedValue>& params) {
    return bench_case.file + '\n' + bench_case.bench + '\n' + values_key(params);
  };
  const std::string baseline = identity(*bench_case.baseline_params);
  const std::size_t index = run_.cases.size() - 1;
  Family& family = families_[baseline];
  family.followers.push_back(index);
  if (identity(bench_case.params) != baseline) {
    set_speedup(index, family.baselines);
    return;
  }
  // `--set` can put the baseline after its followers.
  family.baselines.push_back(index);
  for (const std::size_t follower : family.followers) set_speedup(follower, family.baselines);
}

void RunLog::set_speedup(std::size_t follower, const std::vector<std::size_t>& baselines) {
  CaseResult& result = run_.cases[follower];
  if (!result.measurement) return;
  result.measurement->speedup.reset();
  for (const std::size_t index : baselines) {
    const CaseResult& baseline = run_.cases[index];
    if (!baseline.measurement || (baselines.size() > 1 && baseline.devices != result.devices)) {
      continue;
    }
    result.measurement->speedup =
        baseline.measurement->seconds.median / result.measurement->seconds.median;
  }
}

}  // namespace benchc
