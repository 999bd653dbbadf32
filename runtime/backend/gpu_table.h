#pragma once

// What NVIDIA's datasheets say, for a GPU that is present and for one that is only named.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/backend/device_info.h"

namespace benchc::cuda {

/// What the driver says about a GPU. A figure that it does not give is 0.
struct Attributes {
  std::string name;
  /// 90 for compute capability 9.0.
  int capability = 0;
  int multiprocessors = 0;
  int clock_khz = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;
  std::string bus_id;
};

/// Dense rates with f32 accumulation. A rate that the attributes do not settle is left out.
std::map<DType, Peak> dense_peaks(const Attributes& gpu);
std::optional<Peak> bandwidth_peak(const Attributes& gpu);

/// Common cards, under the names that `benchc estimate` takes.
std::vector<DeviceInfo> known_cards();

}  // namespace benchc::cuda
