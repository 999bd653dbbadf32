#pragma once

#include <vector>

#include "compiler/elaborate/elaborate.h"
#include "runtime/analysis/peaks.h"

namespace benchc {

/// Those whose peak is measured, if the device has them.
std::vector<DType> peak_dtypes(Device device);

/// Whether a user's kernel is to be held to the CPU's peaks, and those have not been measured yet.
bool lacks_cpu_peaks(const CaseSet& cases);

/// Takes some seconds. On a CPU: a multiply-add loop and streaming kernels on all usable cores; on
/// a GPU: large matmuls and streaming kernels. Throws `std::runtime_error` if a run fails.
MeasuredPeaks measure_peaks(const DeviceInfo& device);

}  // namespace benchc
