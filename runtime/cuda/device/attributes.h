#pragma once

#include "runtime/backend/gpu_table.h"

namespace benchc::cuda {

/// Needs no context. Throws DeviceError if there is no such GPU.
Attributes read_attributes(int index);

DeviceInfo device_info(int index, const Attributes& gpu);

}  // namespace benchc::cuda
