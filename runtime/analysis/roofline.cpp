// Sets measured rates against the devices' peaks.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "runtime/analysis/case_evidence.h"
#include "runtime/analysis/floor.h"
#include "runtime/analysis/peak_basis.h"
#include "runtime/analysis/peaks.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

/// Where a peak is unknown, a step with more FLOP per byte than this counts as compute-bound.
constexpr double typical_flop_per_byte = 10;
/// Kernels that average less are mostly the cost of starting them.
constexpr double gpu_kernel_floor_seconds = 10e-6;
constexpr double cpu_kernel_floor_seconds = 1e-6;

/// Null if its peaks do not apply: a CPU's are those of all its usable cores.
const DeviceInfo* device_with_peaks(const CaseEvidence& evidence, Device device, int threads) {
  const auto found = std::ranges::find(evidence.devices, device, &DeviceInfo::device);
  if (found == evidence.devices.end()) return nullptr;
  return device.is_cpu() && threads < evidence.usable_cores ? nullptr : &*found;
}

DType computing_dtype(const CaseEvidence& evidence, StepId id) {
  const DType dtype = working_dtype(evidence.plan.steps[id]);
  return evidence.launches[id].emulated ? arithmetic_dtype(dtype) : dtype;
}

const Peak* find_flops_peak(const DeviceInfo* device, DType dtype) {
  if (device == nullptr) return nullptr;
  const auto found = device->peak_flops.find(dtype);
  return found == device->peak_flops.end() ? nullptr : &found->second;
}

/// The dtype of all matrix work. A quantised one needs only nine tenths of it, as attention stays
/// in floats.
std::optional<DType> main_matrix_dtype(const CaseEvidence& evidence) {
  std::map<DType, std::int64_t> flop;
  for (StepId id = 0; id < evidence.plan.steps.size(); ++id)
    flop[computing_dtype(evidence, id)] += evidence.plan.steps[id].flop.matrix;
  const std::int64_t total = evidence.plan.flop.matrix;
  for (const auto& [dtype, own] : flop) {
    if (own > 0 && own >= total - (is_quantized(dtype) ? total / 10 : 0)) return dtype;
  }
  return std::nullopt;
}

const char* limiting_resource(const CaseEvidence& evidence, int threads, StepId id,
                              const StepProfile& profile) {
  const Step& step = evidence.plan.steps[id];
  if (is_transfer(step)) return bound_by::transfer;

  const DeviceInfo* device = device_with_peaks(evidence, step.device, threads);
  const Peak* flops_peak = find_flops_peak(device, computing_dtype(evidence, id));
  const bool peaks_known = flops_peak != nullptr && device->peak_bandwidth;
  const double compute_share = peaks_known ? profile.flops / flops_peak->rate : 0;
  const double memory_share =
      peaks_known ? profile.bytes_per_second / device->peak_bandwidth->rate : 0;

  const double floor = step.device.is_cpu() ? cpu_kernel_floor_seconds : gpu_kernel_floor_seconds;
  const std::size_t launches = step.kernels.size() + evidence.launches[id].extra_launches;
  const bool is_brief = profile.seconds < floor * static_cast<double>(launches);
  if (is_brief && std::max(compute_share, memory_share) < 0.5) return bound_by::launch;
  const bool computes = peaks_known
                            ? compute_share > memory_share
                            : profile.flops > typical_flop_per_byte * profile.bytes_per_second;
  return computes ? bound_by::compute : bound_by::memory;
}

/// A link carries each byte once, though the step both reads and writes it.
std::int64_t carried_bytes(const Step& step) {
  return is_transfer(step) ? step.bytes / 2 : step.bytes;
}

bool mostly_reads(const Plan& plan) {
  constexpr std::int64_t most_written_percent = 5;
  std::int64_t written = 0;
  for (const Step& step : plan.steps) {
    for (const auto& [node, result] : step.results)
      written += byte_count({result.dtype, result.shape});
  }
  return written <= plan.bytes / 100 * most_written_percent;
}

double per_second(std::int64_t amount, double seconds) {
  return seconds > 0 ? static_cast<double>(amount) / seconds : 0;
}

}  // namespace

void add_rates(const CaseEvidence& evidence, Measurement& measurement) {
  const Plan& plan = evidence.plan;
  const double seconds = measurement.seconds.median;
  measurement.matrix_flops = per_second(plan.flop.matrix, seconds);
  std::int64_t bytes = 0;
  for (const Step& step : plan.steps) bytes += carried_bytes(step);
  measurement.bytes_per_second = per_second(bytes, seconds);
  measurement.items_per_second = per_second(evidence.settings.report.items, seconds);

  if (plan.devices.size() != 1) return;
  const DeviceInfo* device = device_with_peaks(evidence, plan.devices.front(), measurement.threads);
  if (device == nullptr) return;
  DeviceInfo peaks = *device;
  if (peaks.peak_read_bandwidth && mostly_reads(plan))
    peaks.peak_bandwidth = peaks.peak_read_bandwidth;
  if (const std::optional<Peak>& peak = peaks.peak_bandwidth)
    measurement.of_peak_bandwidth = {*peak, measurement.bytes_per_second / peak->rate};
  measurement.floor = find_floor(plan, device->device, peaks,
                                 [&](StepId id) { return computing_dtype(evidence, id); });
  const std::optional<DType> dtype = measurement.peak_dtype = main_matrix_dtype(evidence);
  if (const Peak* peak = dtype ? find_flops_peak(device, *dtype) : nullptr) {
    measurement.of_peak_flops = {*peak, measurement.matrix_flops / peak->rate};
  }
}

std::optional<std::string> find_impossible_speed(const CaseEvidence& evidence,
                                                 const Measurement& measurement) {
  const auto has_floor = [&](const Step& step) {
    return own_kernel_of(step) == nullptr || own_kernel_of(step)->has_floor;
  };
  const std::vector<Step>& steps = evidence.plan.steps;
  if (std::ranges::none_of(steps, own_kernel_of) || !std::ranges::all_of(steps, has_floor) ||
      std::ranges::any_of(evidence.launches, &LaunchInfo::transformed))
    return std::nullopt;
  const auto excess = [](const std::optional<PeakShare>& share,
                         std::string_view unit) -> std::optional<std::string> {
    if (!share || share->fraction <= (is_firm(share->peak) ? tolerated_peak_share : 2))
      return std::nullopt;
    return fmt::format(
        "the kernel ran at {} of the peak of {} ({}), so it cannot have done all its work; if the "
        "peak is wrong, correct it with --peak",
        format_percent(share->fraction), format_si(share->peak.rate, unit), share->peak.basis);
  };
  const bool comes_from_memory =
      steps.size() == 1 && (evidence.settings.time.cache == Cache::cold ||
                            evidence.plan.bytes > 4 * evidence.devices.front().cache_bytes);
  const std::optional<std::string> flops = excess(measurement.of_peak_flops, "FLOPS");
  return flops || !comes_from_memory ? flops : excess(measurement.of_peak_bandwidth, "B/s");
}

std::vector<StepProfile> profile_steps(const CaseEvidence& evidence, int threads,
                                       const std::vector<double>& step_seconds) {
  const double total = std::accumulate(step_seconds.begin(), step_seconds.end(), 0.0);
  std::vector<StepProfile> profiles;
  for (StepId id = 0; id < step_seconds.size(); ++id) {
    const Step& step = evidence.plan.steps[id];
    const double seconds = step_seconds[id];
    StepProfile profile{.seconds = seconds,
                        .share = total > 0 ? seconds / total : 0,
                        .flops = per_second(step.flop.total(), seconds),
                        .bytes_per_second = per_second(carried_bytes(step), seconds)};
    profile.bound = limiting_resource(evidence, threads, id, profile);
    profiles.push_back(std::move(profile));
  }
  return profiles;
}

}  // namespace benchc
