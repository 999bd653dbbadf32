#include "runtime/session/measure_peaks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "compiler/elaborate/elaborate.h"
#include "runtime/analysis/peak_basis.h"
#include "runtime/analysis/surroundings.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/execute/host_state.h"
#include "runtime/result/units.h"
#include "runtime/session/run_case.h"
#include "runtime/session/run_log.h"

namespace benchc {
namespace {

/// A peak is the best of some rounds, since a disturbance only ever lowers a rate.
constexpr int peak_rounds = 3;
constexpr double peak_round_seconds = 0.1;

/// The best round's rate of FLOP and of bytes; absent if the device cannot run it by nature.
std::optional<std::pair<double, double>> best_rates(Device device, const std::string& script) {
  Case bench_case =
      compile_script(fmt::format("{}\nplan {{ device = {} }}", script, to_string(device))).front();
  bench_case.settings.plan.autotune = device.is_cuda();
  bench_case.settings.time.stop = Duration{peak_round_seconds};
  bench_case.settings.time.warmup = IterationCount{1};
  bench_case.settings.time.repeat = peak_rounds;
  const CaseResult result = run_case(bench_case, {});
  if (result.status == Status::skipped) return std::nullopt;
  if (result.status == Status::failed) {
    throw std::runtime_error(
        fmt::format("cannot measure {}: {}", to_string(device), result.reason.value_or("")));
  }
  const double seconds =
      std::ranges::min(result.measurement->rounds, {}, &RoundResult::seconds).seconds;
  return std::pair(static_cast<double>(result.flop.matrix) / seconds,
                   static_cast<double>(result.bytes) / seconds);
}

/// Memories differ in the mix of reads and writes that suits them best.
void measure_bandwidths(const DeviceInfo& device, MeasuredPeaks& peaks) {
  struct Pattern {
    const char* name;
    const char* script;
    bool only_reads = false;
  };
  constexpr std::array patterns{
      Pattern{"copy", "tensor a: f32[n]; y = -a"},
      Pattern{"triad", "tensor a, b: f32[n]; y = a + 3 * b"},
      Pattern{"read", "tensor a: f32[n]; y = sum(a)", true},
      Pattern{"read", "tensor a: f32[n // 1024, 1024]; tensor v: f32[1024]; y = a @ v", true}};
  constexpr std::int64_t least_bytes = 256 << 20;
  const std::int64_t bytes =
      std::min(std::max(4 * device.cache_bytes, least_bytes), device.memory_bytes / 8);

  Peak best;
  Peak best_read;
  if (device.device.is_cpu()) {
    best = {cpu::measure_bandwidth(bytes, device.units, peak_rounds * peak_round_seconds),
            measured_basis("copy loop, " + format_count(device.units, "thread"))};
  }
  for (const Pattern& pattern : patterns) {
    const auto rates =
        best_rates(device.device, fmt::format("n = {}; {}", bytes / 4, pattern.script));
    if (!rates) continue;
    const std::string size = format_si(static_cast<double>(bytes), "B");
    const Peak found{rates->second,
                     measured_basis(fmt::format("{} of {} arrays", pattern.name, size))};
    if (found.rate > best.rate) best = found;
    if (pattern.only_reads && found.rate > best_read.rate) best_read = found;
  }
  peaks.bandwidth = best;
  peaks.read_bandwidth = best_read;
}

Peak measure_fma_peak(DType dtype, int threads) {
  double best = 0;
  constexpr int short_rounds = 15;
  for (int round = 0; round < short_rounds; ++round) {
    best = std::max(best, cpu::measure_fma_rate(dtype, threads, peak_round_seconds / 5));
  }
  return {best, register_loop_basis(dtype, threads)};
}

std::optional<Peak> measure_matmul_peak(const DeviceInfo& device, DType dtype) {
  std::int64_t size = dtype == DType::f64 ? 4096 : 8192;
  // The result of a quantised product is wider than its factors.
  const std::int64_t element_bytes = is_quantized(dtype) ? 2 : size_of(dtype);
  while (size > 1 && 3 * size * size * element_bytes > device.memory_bytes / 64) size /= 2;
  if (device.device.is_cpu())
    size = std::min(size,
                    std::int64_t{512} * static_cast<int>(std::ceil(2 * std::cbrt(device.units))));
  const auto rates = best_rates(
      device.device, fmt::format("tensor a, b: {0}[{1}, {1}]; c = a @ b{2}", to_string(dtype), size,
                                 is_quantized(dtype) ? ".T" : ""));
  if (!rates) return std::nullopt;
  return Peak{rates->first,
              measured_basis(fmt::format("{} matmul of size {}", to_string(dtype), size))};
}

}  // namespace

std::vector<DType> peak_dtypes(Device device) {
  using enum DType;
  if (device.is_cpu()) return {f64, f32, bf16, i8};
  return {f64, f32, tf32, f16, bf16, i8, f8e4m3, f4e2m1};
}

bool lacks_cpu_peaks(const CaseSet& cases) {
  if (!cases.runs_own_kernels() || !load_measured_peaks(cpu::describe()).flops.empty())
    return false;
  bool is_needed = false;
  cases.for_each([&](const Case& each) {
    is_needed = each.settings.time.strict && devices_of(each).contains(Device::cpu());
    return !is_needed;
  });
  return is_needed;
}

MeasuredPeaks measure_peaks(const DeviceInfo& device) {
  const CoreWaitMeter core_wait;
  MeasuredPeaks peaks;
  for (const DType dtype : peak_dtypes(device.device)) {
    if (device.device.is_cuda() || dtype == DType::bf16) {
      if (const auto peak = measure_matmul_peak(device, dtype)) peaks.flops[dtype] = *peak;
    } else {
      peaks.flops[dtype] = measure_fma_peak(dtype, device.units);
    }
  }
  measure_bandwidths(device, peaks);

  peaks.disturbed = device.device.is_cpu() && core_wait.share(device.units) > busy_core_wait_share;
  if (peaks.disturbed) {
    for (auto& [dtype, peak] : peaks.flops) mark_as_disturbed(peak);
    mark_as_disturbed(*peaks.bandwidth);
    mark_as_disturbed(*peaks.read_bandwidth);
  }
  return peaks;
}

}  // namespace benchc
