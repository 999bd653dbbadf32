#include "runtime/cuda/device/attributes.h"

#include <fmt/format.h>

#include <array>

#include "runtime/cuda/libraries/driver.h"
#include "runtime/cuda/libraries/nvml.h"

namespace benchc::cuda {

Attributes read_attributes(int index) {
  const Driver& api = driver();
  int count = 0;
  api.cuDeviceGetCount(&count);
  if (index >= count) {
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("there is no cuda:{}: the driver sees {} GPU{}", index, count,
                                  count == 1 ? "" : "s"));
  }
  CUdevice device = 0;
  api.cuDeviceGet(&device, index);

  const auto required = [&](CUdevice_attribute attribute) {
    int value = 0;
    api.cuDeviceGetAttribute(&value, attribute, device);
    return value;
  };
  const auto if_known = [&](CUdevice_attribute attribute) {
    int value = 0;
    return api.cuDeviceGetAttribute.unchecked(&value, attribute, device) == CUDA_SUCCESS ? value
                                                                                         : 0;
  };
  std::array<char, 256> name{};
  api.cuDeviceGetName(name.data(), name.size(), device);
  std::array<char, 32> bus_id{};
  api.cuDeviceGetPCIBusId(bus_id.data(), bus_id.size(), device);
  std::size_t memory_bytes = 0;
  api.cuDeviceTotalMem(&memory_bytes, device);

  return {.name = name.data(),
          .capability = required(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                        required(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .multiprocessors = required(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .clock_khz = if_known(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .memory_clock_khz = if_known(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
          .memory_bus_bits = if_known(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
          .memory_bytes = static_cast<std::int64_t>(memory_bytes),
          .cache_bytes = required(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .bus_id = bus_id.data()};
}

DeviceInfo device_info(int index, const Attributes& gpu) {
  DeviceInfo info{.device = Device::cuda(index),
                  .name = gpu.name,
                  .architecture = fmt::format("sm_{}", gpu.capability),
                  .units = gpu.multiprocessors,
                  .memory_bytes = gpu.memory_bytes,
                  .cache_bytes = gpu.cache_bytes,
                  .cache_level = 2,
                  .bus_id = gpu.bus_id,
                  .peak_flops = dense_peaks(gpu),
                  .peak_bandwidth = bandwidth_peak(gpu),
                  .libraries = {{"CUDA", cuda_version_text(driver().version)}}};
  if (Sensors::open(gpu.bus_id)) info.libraries["driver"] = nvml_driver_version();
  return info;
}

}  // namespace benchc::cuda
