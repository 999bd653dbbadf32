#include <fmt/format.h>

#include "runtime/cuda/cuda_backend.h"
#include "runtime/cuda/cudnn/candidates.h"
#include "runtime/cuda/libraries/cublaslt.h"
#include "runtime/cuda/libraries/nvml.h"
#include "runtime/cuda/libraries/nvrtc.h"

namespace benchc::cuda {
namespace {

std::string version_at(const std::string& version, const std::string& path) {
  return fmt::format("{} ({})", version, path);
}

LibraryStatus probe_library(std::string name, std::string (*describe_library)()) {
  try {
    std::string detail = describe_library();
    return {std::move(name), true, std::move(detail)};
  } catch (const DeviceError& error) {
    return {std::move(name), false, error.what()};
  }
}

}  // namespace

int device_count() {
  try {
    int count = 0;
    driver().cuDeviceGetCount(&count);
    return count;
  } catch (const DeviceError&) {
    return 0;
  }
}

DeviceInfo describe(int index) { return device_info(index, read_attributes(index)); }

std::vector<LibraryStatus> probe_libraries() {
  return {
      probe_library("driver",
                    [] {
                      return version_at("CUDA " + cuda_version_text(driver().version),
                                        driver().library.path());
                    }),
      probe_library("cuBLASLt",
                    [] { return version_at(cublaslt().version, cublaslt().library.path()); }),
      probe_library("cuDNN", [] { return version_at(cudnn_version(), cudnn_path()); }),
      probe_library("NVRTC", [] { return version_at(nvrtc_version(), nvrtc_path()); }),
      probe_library("NVML", [] { return version_at(nvml_driver_version(), nvml_path()); }),
  };
}

}  // namespace benchc::cuda
