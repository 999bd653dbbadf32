#include "runtime/cuda/libraries/cublaslt.h"

#include <fmt/format.h>

namespace benchc::cuda {

template <>
void throw_failure(cublasStatus_t status, const char* call) {
  throw DeviceError(
      DeviceError::Kind::failed,
      fmt::format("{} failed: {} (status {})", call,
                  cublaslt().cublasLtGetStatusString.unchecked(status), static_cast<int>(status)));
}

}  // namespace benchc::cuda
