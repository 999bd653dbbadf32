#include "runtime/cuda/libraries/nvml.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/cuda/libraries/shared_library.h"

namespace benchc::cuda {
namespace {

// nvml.h is not part of every toolkit, so its few declarations are repeated here.
constexpr int nvml_success = 0;
constexpr int nvml_insufficient_size = 7;
constexpr int nvml_sm_clock = 1;
constexpr int nvml_die_sensor = 0;
constexpr unsigned nvml_instant_power_field = 186;
constexpr int nvml_unsigned_type = 1;

struct NvmlField {
  unsigned id = 0;
  unsigned scope = 0;
  long long timestamp = 0;
  long long latency = 0;
  int type = 0;
  int status = 0;
  /// The start of a union of eight bytes.
  alignas(8) unsigned value = 0;
};
static_assert(sizeof(NvmlField) == 40);

struct ThrottleReason {
  unsigned long long bits;
  const char* name;
};
constexpr std::array<ThrottleReason, 4> throttle_reasons{{{0x4, power_cap_reason},
                                                          {0x8, "hardware slowdown"},
                                                          {0x60, "thermal"},
                                                          {0x80, "power brake"}}};

/// A function that an older driver lacks fails like a sensor that the GPU lacks.
template <class... Parameters>
struct NvmlFunction {
  void* address;

  int operator()(Parameters... arguments) const {
    constexpr int not_found = 13;
    return address == nullptr ? not_found
                              : reinterpret_cast<int (*)(Parameters...)>(address)(arguments...);
  }
};

struct Nvml {
  static LibrarySearch search() {
    return {
        {"libnvidia-ml.so.1"}, {}, "it comes with the NVIDIA driver, and gives clocks and power"};
  }
  explicit Nvml(SharedLibrary file) : library(std::move(file)) {
    if (const int status = initialize(); status != nvml_success) {
      throw DeviceError(DeviceError::Kind::failed,
                        fmt::format("nvmlInit failed: error {}", status));
    }
  }

  SharedLibrary library;
  NvmlFunction<> initialize{library.find({"nvmlInit_v2"})};
  NvmlFunction<char*, unsigned> driver_version{library.find({"nvmlSystemGetDriverVersion"})};
  NvmlFunction<const char*, void**> device_at{library.find({"nvmlDeviceGetHandleByPciBusId_v2"})};
  NvmlFunction<void*, int, unsigned*> megahertz{library.find({"nvmlDeviceGetClockInfo"})};
  NvmlFunction<void*, int, unsigned*> celsius{library.find({"nvmlDeviceGetTemperature"})};
  NvmlFunction<void*, unsigned*> milliwatts{library.find({"nvmlDeviceGetPowerUsage"})};
  NvmlFunction<void*, int, NvmlField*> fields{library.find({"nvmlDeviceGetFieldValues"})};
  NvmlFunction<void*, unsigned long long*> millijoules{
      library.find({"nvmlDeviceGetTotalEnergyConsumption"})};
  NvmlFunction<void*, unsigned long long*> clock_events{library.find(
      {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"})};
  NvmlFunction<void*, unsigned*, void*> processes{
      library.find({"nvmlDeviceGetComputeRunningProcesses_v3"})};
};

/// After the A100 the plain reading is an average over a second, which is longer than a point of a
/// time series. Older drivers have no other.
std::optional<double> present_watts(void* device) {
  const auto& api = loaded<Nvml>();
  NvmlField instant{.id = nvml_instant_power_field};
  if (api.fields(device, 1, &instant) == nvml_success && instant.status == nvml_success &&
      instant.type == nvml_unsigned_type) {
    return instant.value / 1e3;
  }
  unsigned milliwatts = 0;
  if (api.milliwatts(device, &milliwatts) == nvml_success) return milliwatts / 1e3;
  return std::nullopt;
}

}  // namespace

std::string nvml_driver_version() {
  std::array<char, 80> version{};
  const bool known = loaded<Nvml>().driver_version(version.data(), version.size()) == nvml_success;
  return known ? version.data() : "unknown";
}

std::string nvml_path() { return loaded<Nvml>().library.path(); }

std::optional<Sensors> Sensors::open(const std::string& bus_id) {
  try {
    void* device = nullptr;
    if (loaded<Nvml>().device_at(bus_id.c_str(), &device) == nvml_success) return Sensors(device);
  } catch (const DeviceError&) {
    // A benchmark runs without sensors; `benchc devices` says why there are none.
  }
  return std::nullopt;
}

Telemetry Sensors::read() const {
  const auto& api = loaded<Nvml>();
  Telemetry telemetry;
  unsigned value = 0;
  unsigned long long wide = 0;
  if (api.megahertz(device_, nvml_sm_clock, &value) == nvml_success) telemetry.clock_mhz = value;
  telemetry.power_watts = present_watts(device_);
  if (api.celsius(device_, nvml_die_sensor, &value) == nvml_success)
    telemetry.temperature_celsius = value;
  if (api.millijoules(device_, &wide) == nvml_success) {
    telemetry.energy_joules = static_cast<double>(wide) / 1e3;
  }
  if (api.clock_events(device_, &wide) == nvml_success) {
    for (const ThrottleReason& reason : throttle_reasons) {
      if ((wide & reason.bits) != 0) telemetry.throttle_reasons.emplace_back(reason.name);
    }
  }
  // Given no room for the list, it reports how long the list is. This process is on it.
  unsigned count = 0;
  const int status = api.processes(device_, &count, nullptr);
  if (status == nvml_success || status == nvml_insufficient_size) {
    telemetry.other_processes = std::max(static_cast<int>(count) - 1, 0);
  }
  return telemetry;
}

}  // namespace benchc::cuda
