#include "runtime/analysis/peaks.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <fstream>

#include "runtime/backend/cache_folder.h"
#include "runtime/files/output_file.h"
#include "runtime/result/units.h"

namespace benchc {
namespace {

constexpr std::string_view bandwidth_key = "bandwidth";
constexpr std::string_view read_bandwidth_key = "read_bandwidth";

/// Home folders are often shared between hosts, and a CPU's peak depends on the usable cores.
std::optional<std::string> peak_cache_path(const DeviceInfo& device) {
  const std::filesystem::path folder = cache_folder("peaks");
  if (folder.empty()) return std::nullopt;

  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  std::string name = fmt::format("{}-{:.80}-{}-{}-{}", host.data(), device.name,
                                 device.architecture, device.units, device.bus_id);
  for (char& letter : name) {
    if (letter == '/' || letter == ' ') letter = '_';
  }
  return folder / name;
}

bool is_plausible_rate(double rate) { return std::isfinite(rate) && rate > 0; }

constexpr const char* given_basis = "given by --peak";

/// A result from before `peak_dtype` tells it by the peak that it was held against.
std::optional<DType> saved_peak_dtype(const Measurement& measurement, const DeviceInfo& device) {
  if (measurement.peak_dtype || !measurement.of_peak_flops) return measurement.peak_dtype;
  const Peak& used = measurement.of_peak_flops->peak;
  for (const auto& [dtype, peak] : device.peak_flops) {
    if (peak.rate == used.rate && peak.basis == used.basis) return dtype;
  }
  return std::nullopt;
}

void override_shares(CaseResult& result, const DeviceInfo& device, const PeakOverrides& overrides) {
  Measurement& timed = *result.measurement;
  const auto set = [&](std::optional<PeakShare>& share, double rate, double peak) {
    share = {{peak, given_basis}, rate / peak};
    timed.floor.reset();
  };
  timed.peak_dtype = saved_peak_dtype(timed, device);
  if (timed.peak_dtype && overrides.flops.contains(*timed.peak_dtype))
    set(timed.of_peak_flops, timed.matrix_flops, overrides.flops.at(*timed.peak_dtype));
  if (overrides.bandwidth && (device.device.is_cuda() || timed.threads >= device.units))
    set(timed.of_peak_bandwidth, timed.bytes_per_second, *overrides.bandwidth);
  const auto is_excessive = [](const std::optional<PeakShare>& share) {
    return share && share->fraction > tolerated_peak_share;
  };
  if (is_excessive(timed.of_peak_flops) || is_excessive(timed.of_peak_bandwidth)) return;
  std::erase_if(result.warnings,
                [](const Warning& each) { return each.kind == warning_kind::above_peak; });
}

}  // namespace

void save_measured_peaks(const DeviceInfo& device, const MeasuredPeaks& peaks) {
  const std::optional<std::string> path = peak_cache_path(device);
  if (!path) throw WriteError("cannot save the peaks: neither XDG_CACHE_HOME nor HOME is set");
  std::string text;
  const auto add_line = [&](std::string_view key, const Peak& peak) {
    text += fmt::format("{} {} {}\n", key, peak.rate, peak.basis);
  };
  for (const auto& [dtype, peak] : peaks.flops) add_line(to_string(dtype), peak);
  if (peaks.bandwidth) add_line(bandwidth_key, *peaks.bandwidth);
  if (peaks.read_bandwidth) add_line(read_bandwidth_key, *peaks.read_bandwidth);
  require_writable(*path);
  replace_file(*path, text);
}

MeasuredPeaks load_measured_peaks(const DeviceInfo& device) {
  MeasuredPeaks peaks;
  std::ifstream file(peak_cache_path(device).value_or(""));
  std::string key;
  Peak peak;
  while (file >> key >> peak.rate >> std::ws && std::getline(file, peak.basis)) {
    if (!is_plausible_rate(peak.rate)) continue;
    if (const std::optional<DType> dtype = parse_dtype(key)) peaks.flops[*dtype] = peak;
    if (key == bandwidth_key) peaks.bandwidth = peak;
    if (key == read_bandwidth_key) peaks.read_bandwidth = peak;
  }
  return peaks;
}

DeviceInfo with_known_peaks(DeviceInfo device, const PeakOverrides& overrides) {
  MeasuredPeaks measured = load_measured_peaks(device);
  device.peak_flops.merge(measured.flops);
  if (!device.peak_bandwidth) {
    device.peak_bandwidth = measured.bandwidth;
    if (!overrides.bandwidth) device.peak_read_bandwidth = measured.read_bandwidth;
  }

  override_peaks(device, overrides);
  return device;
}

bool keep_higher_peaks(MeasuredPeaks& peaks, const MeasuredPeaks& earlier) {
  bool kept_any = false;
  const auto keep = [&](Peak& peak, const Peak& other) {
    if (other.rate <= peak.rate) return;
    peak = other;
    kept_any = true;
  };
  for (auto& [dtype, peak] : peaks.flops) {
    if (earlier.flops.contains(dtype)) keep(peak, earlier.flops.at(dtype));
  }
  for (const auto member : {&MeasuredPeaks::bandwidth, &MeasuredPeaks::read_bandwidth}) {
    if (peaks.*member && earlier.*member) keep(*(peaks.*member), *(earlier.*member));
  }
  return kept_any;
}

void override_peaks(DeviceInfo& device, const PeakOverrides& overrides) {
  for (const auto& [dtype, rate] : overrides.flops) device.peak_flops[dtype] = {rate, given_basis};
  if (overrides.bandwidth) device.peak_bandwidth = {*overrides.bandwidth, given_basis};
}

void override_peaks(RunResult& run, const PeakOverrides& overrides) {
  if (overrides.flops.empty() && !overrides.bandwidth) return;
  for (DeviceInfo& device : run.machine.devices) {
    for (CaseResult& result : run.cases) {
      if (result.measurement && result.devices == std::vector{to_string(device.device)})
        override_shares(result, device, overrides);
    }
    override_peaks(device, overrides);
  }
}

bool add_peak_override(PeakOverrides& overrides, std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return false;
  const std::string_view key = text.substr(0, equals);
  const std::optional<DType> dtype = parse_dtype(key);
  const auto rate = parse_si(text.substr(equals + 1), dtype ? "FLOPS" : "B/s");
  if (!rate || (!dtype && key != bandwidth_key)) return false;
  if (dtype) {
    overrides.flops[*dtype] = *rate;
  } else {
    overrides.bandwidth = rate;
  }
  return true;
}

}  // namespace benchc
