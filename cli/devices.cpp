#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/destinations.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/report/escape.h"
#include "runtime/result/units.h"
#include "runtime/session/driver_start.h"
#include "runtime/session/measure_peaks.h"

namespace benchc::cli {
namespace {

void print_device_line(std::string_view key, const std::string& value) {
  write_stdout(fmt::format("  {:<16}{}\n", key, printable_line(value)));
}

void print_peak_line(std::string_view key, const Peak& peak, std::string_view unit) {
  print_device_line(key, fmt::format("{} ({})", format_si(peak.rate, unit), peak.basis));
}

void print_device_facts(const DeviceInfo& device) {
  write_stdout(fmt::format("{}: {}\n", to_string(device.device), printable_line(device.name)));
  print_device_line("architecture", device.architecture);
  print_device_line(device.device.is_cpu() ? "usable cores" : "multiprocessors",
                    std::to_string(device.units));
  print_device_line("memory", format_si(static_cast<double>(device.memory_bytes), "B"));
  print_device_line("last cache", format_si(static_cast<double>(device.cache_bytes), "B"));
  if (!device.bus_id.empty()) print_device_line("bus", device.bus_id);
  if (device.device.is_cuda()) return;
  for (const auto& [library, version] : device.libraries) print_device_line(library, version);
}

/// What follows from the attributes, then what was measured.
void print_device_peaks(const DeviceInfo& device, const MeasuredPeaks& measured) {
  const std::string unknown = "unknown; 'benchc devices --measure' measures it";
  for (const DType dtype : peak_dtypes(device.device)) {
    const std::string key = fmt::format("peak {}", to_string(dtype));
    const bool stated = device.peak_flops.contains(dtype);
    if (stated) print_peak_line(key, device.peak_flops.at(dtype), "FLOPS");
    if (measured.flops.contains(dtype)) {
      print_peak_line(stated ? "" : key, measured.flops.at(dtype), "FLOPS");
    } else if (!stated && (device.device.is_cpu() || !is_quantized(dtype))) {
      print_device_line(key, measured.flops.empty() ? unknown : "unknown");
    }
  }
  const std::string key = "peak bandwidth";
  if (device.peak_bandwidth) print_peak_line(key, *device.peak_bandwidth, "B/s");
  if (measured.bandwidth) {
    print_peak_line(device.peak_bandwidth ? "" : key, *measured.bandwidth, "B/s");
  } else if (!device.peak_bandwidth) {
    print_device_line(key, unknown);
  }
  if (measured.read_bandwidth) print_peak_line("reading alone", *measured.read_bandwidth, "B/s");
}

/// Returns false, having said why, if the device could not be described or measured.
bool print_device(Device device, bool measure) {
  try {
    const DeviceInfo info = device.is_cpu() ? cpu::describe() : cuda::describe(device.index);
    print_device_facts(info);
    const MeasuredPeaks earlier = load_measured_peaks(info);
    MeasuredPeaks peaks = measure ? measure_peaks(info) : earlier;
    const bool kept_earlier = keep_higher_peaks(peaks, earlier);
    print_device_peaks(info, peaks);
    if (measure) save_measured_peaks(info, peaks);
    if (kept_earlier) {
      print_notice("note", "where an earlier measurement found a higher peak, that one is kept");
    } else if (peaks.disturbed) {
      print_notice("warning",
                   "other work competed for the cores, so these peaks are too low; measure again "
                   "when the machine is idle [busy-device]");
    }
    return true;
  } catch (const StdoutError&) {
    throw;
  } catch (const std::runtime_error& error) {
    print_notice("error", to_string(device) + ": " + error.what());
    return false;
  }
}

void print_cuda_libraries(int gpus) {
  write_stdout(gpus > 0 ? fmt::format("CUDA: {}\n", format_count(gpus, "GPU"))
                        : "CUDA: unavailable\n");
  for (const cuda::LibraryStatus& library : cuda::probe_libraries()) {
    print_device_line(library.name, library.detail);
  }
}

struct DevicesFlags {
  bool measure = false;
  std::optional<std::string> only;
};

int list_devices(const DevicesFlags& flags) {
  const int gpus = count_gpus_patiently();
  std::vector<Device> devices{Device::cpu()};
  for (int index = 0; index < gpus; ++index) devices.push_back(Device::cuda(index));
  if (flags.only) {
    const std::optional<Device> device = parse_device(*flags.only);
    if (!device) {
      throw UsageError(fmt::format("--device needs cpu or cuda:N, found '{}'", *flags.only));
    }
    devices = {device->is_auto() ? devices[gpus > 0 ? 1 : 0] : *device};
  }

  bool all_well = true;
  for (const Device device : devices) {
    all_well = print_device(device, flags.measure) && all_well;
    write_stdout("\n");
  }
  print_cuda_libraries(gpus);
  return all_well ? exit_ok : exit_failed;
}

}  // namespace

Command devices_command() {
  const auto flags = std::make_shared<DevicesFlags>();
  return {.name = "devices",
          .summary = "List devices, libraries and peak rates",
          .examples = {"benchc devices", "benchc devices --measure",
                       "benchc devices --measure --device cuda:1"},
          .options = {{"--measure", "", "Measure peak rates and bandwidth, and keep them for runs",
                       &flags->measure},
                      {"--device", "DEVICE", "Only this device", &flags->only}},
          .run = [flags] { return list_devices(*flags); }};
}

}  // namespace benchc::cli
