#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/device.h"
#include "compiler/ir/dtype.h"

namespace benchc {

/// A rate that the hardware cannot exceed, and where the figure comes from.
struct Peak {
  /// FLOP or bytes per second.
  double rate = 0;
  /// Such as `dense bf16, 132 SMs at 1830 MHz` or `measured FMA loop, 2 threads`.
  std::string basis;
};

/// Peaks that the user gives, which replace those of every device.
struct PeakOverrides {
  std::map<DType, double> flops;
  std::optional<double> bandwidth;
};

struct DeviceInfo {
  Device device;
  /// The model name.
  std::string name;
  /// `sm_90`, or the SIMD target in use.
  std::string architecture;
  /// Usable cores or multiprocessors.
  int units = 0;
  std::int64_t memory_bytes = 0;
  /// The last level.
  std::int64_t cache_bytes = 0;
  /// Which level that is, or 0 if it is not known.
  int cache_level = 0;
  /// The PCI bus id of a GPU.
  std::string bus_id;
  /// Dense matrix rates that follow from the attributes. What is unknown is left out.
  std::map<DType, Peak> peak_flops;
  std::optional<Peak> peak_bandwidth;
  /// Of reading alone, which is what limits decoding. It is only ever measured.
  std::optional<Peak> peak_read_bandwidth;
  /// Library or driver name to version, for those loaded so far.
  std::map<std::string, std::string> libraries;
};

/// A GPU under full load is meant to reach its power cap, so this reason is no fault.
inline constexpr const char* power_cap_reason = "power cap";

struct Telemetry {
  std::optional<double> clock_mhz;
  std::optional<double> power_watts;
  std::optional<double> temperature_celsius;
  /// A running total.
  std::optional<double> energy_joules;
  /// Why the clock is held down, such as `power cap` or `thermal`. Idling is no reason.
  std::vector<std::string> throttle_reasons;
  /// Other processes that compute on the device.
  std::optional<int> other_processes;
};

}  // namespace benchc
