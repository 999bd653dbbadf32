#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "runtime/analysis/peaks.h"

namespace benchc::cli {

inline Option peak_option(std::vector<std::string>& texts) {
  return {"--peak", "KEY=RATE", "Set a peak: bf16=989TFLOPS, bandwidth=3.35TB/s", &texts};
}

inline PeakOverrides parse_peaks(const std::vector<std::string>& texts) {
  PeakOverrides peaks;
  for (const std::string& text : texts) {
    if (add_peak_override(peaks, text)) continue;
    throw UsageError(
        "--peak needs a dtype or 'bandwidth' and a rate, as in bf16=989TFLOPS or "
        "bandwidth=3.35TB/s, found '" +
        text + "'");
  }
  return peaks;
}

}  // namespace benchc::cli
