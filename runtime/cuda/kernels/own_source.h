#pragma once

#include <string>

#include "compiler/ir/own_kernel.h"

namespace benchc::cuda {

struct OwnModule {
  /// `cuModuleLoadData` takes it.
  std::string image;
  std::string symbol;
};

/// Compiles a `.cu` file, and reads any other. Throws DeviceError.
OwnModule build_own_module(const OwnKernel& kernel, int capability);

}  // namespace benchc::cuda
