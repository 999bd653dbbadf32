#pragma once

#include <map>
#include <optional>

#include "runtime/result/result.h"

namespace benchc {

/// A rate above this share of its peak shows that one of the two is wrong.
inline constexpr double tolerated_peak_share = 1.1;

struct MeasuredPeaks {
  std::map<DType, Peak> flops;
  std::optional<Peak> bandwidth;
  std::optional<Peak> read_bandwidth;
  /// Other work competed for the cores, so the figures are too low. Each basis says so too.
  bool disturbed = false;
};

/// Peaks are cached for each host and device. Saving throws WriteError; a missing or damaged file
/// loads as no peaks.
void save_measured_peaks(const DeviceInfo& device, const MeasuredPeaks& peaks);
MeasuredPeaks load_measured_peaks(const DeviceInfo& device);

/// A disturbance only ever lowers a rate, so of each peak the higher one is the truer. Returns
/// whether any of `earlier` was kept.
bool keep_higher_peaks(MeasuredPeaks& peaks, const MeasuredPeaks& earlier);

void override_peaks(DeviceInfo& device, const PeakOverrides& overrides);
/// Sets a saved result against other peaks. A floor cannot be worked out again, and is dropped.
void override_peaks(RunResult& run, const PeakOverrides& overrides);

/// For each peak: the override, else what follows from the attributes, else the cached measurement.
DeviceInfo with_known_peaks(DeviceInfo device, const PeakOverrides& overrides);

/// Adds `bf16=989TFLOPS` or `bandwidth=3.35TB/s`. Returns false for anything else.
bool add_peak_override(PeakOverrides& overrides, std::string_view text);

}  // namespace benchc
