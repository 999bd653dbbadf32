#include "runtime/cuda/libraries/driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace benchc::cuda {
namespace {

constexpr int oldest_driver_version = 12000;

std::string driver_status_text(const Driver& api, CUresult status) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  api.cuGetErrorName.unchecked(status, &name);
  api.cuGetErrorString.unchecked(status, &meaning);
  if (name == nullptr || meaning == nullptr)
    return fmt::format("error {}", static_cast<int>(status));
  return fmt::format("{} ({})", meaning, name);
}

std::string initialization_problem(const Driver& api, CUresult status) {
  switch (status) {
    case CUDA_ERROR_STUB_LIBRARY:
      return api.library.path().string() +
             " is the toolkit's stub, not a driver; take its folder off the loader path";
    case CUDA_ERROR_NO_DEVICE:
      return "the driver sees no GPU; check CUDA_VISIBLE_DEVICES, and that a container is given "
             "one";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return api.library.path().string() +
             " does not match the kernel's NVIDIA module; a driver update needs a reboot";
    default:
      return "cuInit failed: " + driver_status_text(api, status);
  }
}

bool is_dropped_by_cuda_13(int index) {
  CUdevice device = 0;
  int major = 0;
  int minor = 0;
  driver().cuDeviceGet(&device, index);
  driver().cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver().cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return 10 * major + minor < 75;
}

}  // namespace

Driver::Driver(SharedLibrary file) : library(std::move(file)) {
  if (const CUresult status = cuInit.unchecked(0); status != CUDA_SUCCESS) {
    throw DeviceError(DeviceError::Kind::failed, initialization_problem(*this, status));
  }
  if (cuDriverGetVersion.unchecked(&version) != CUDA_SUCCESS || version < oldest_driver_version) {
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("the driver supports only CUDA {}; install one for CUDA 12 or 13",
                                  cuda_version_text(version)));
  }
}

bool is_sticky(CUresult status) {
  // Named only in recent headers.
  constexpr int contained = 226;
  constexpr int tensor_memory_leak = 721;
  constexpr std::array<int, 16> sticky{CUDA_ERROR_ECC_UNCORRECTABLE,
                                       CUDA_ERROR_NVLINK_UNCORRECTABLE,
                                       contained,
                                       CUDA_ERROR_ILLEGAL_ADDRESS,
                                       CUDA_ERROR_LAUNCH_TIMEOUT,
                                       CUDA_ERROR_CONTEXT_IS_DESTROYED,
                                       CUDA_ERROR_ASSERT,
                                       CUDA_ERROR_HARDWARE_STACK_ERROR,
                                       CUDA_ERROR_ILLEGAL_INSTRUCTION,
                                       CUDA_ERROR_MISALIGNED_ADDRESS,
                                       CUDA_ERROR_INVALID_ADDRESS_SPACE,
                                       CUDA_ERROR_INVALID_PC,
                                       CUDA_ERROR_LAUNCH_FAILED,
                                       CUDA_ERROR_MPS_CLIENT_TERMINATED,
                                       CUDA_ERROR_EXTERNAL_DEVICE,
                                       tensor_memory_leak};
  return std::ranges::find(sticky, status) != sticky.end();
}

template <>
void throw_failure(CUresult status, const char* call) {
  throw DeviceError(is_sticky(status) ? DeviceError::Kind::lost : DeviceError::Kind::failed,
                    fmt::format("{} failed: {}", call, driver_status_text(driver(), status)));
}

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::vector<std::string> sonames_for_driver(const std::string& stem) {
  try {
    if (driver().version < 13000) return {stem + ".so.12"};
    int gpus = 0;
    driver().cuDeviceGetCount(&gpus);
    int older = 0;
    for (int index = 0; index < gpus; ++index) older += is_dropped_by_cuda_13(index) ? 1 : 0;
    if (older > 0 && older == gpus) return {stem + ".so.12"};
    if (older > 0) return {stem + ".so.12", stem + ".so.13"};
  } catch (const DeviceError&) {
    // Compiling and planning work without a driver, with either version.
  }
  return {stem + ".so.13", stem + ".so.12"};
}

}  // namespace benchc::cuda
