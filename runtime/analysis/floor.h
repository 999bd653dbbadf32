#pragma once

#include <functional>
#include <optional>

#include "compiler/plan/plan.h"
#include "runtime/result/result.h"

namespace benchc {

/// The dtype whose peak limits the step on a device that has it. Elementwise work never runs on
/// matrix units.
DType working_dtype(const Step& step);

/// The sum, over the steps on `device`, of the longest of three times: that of the step's FLOP at
/// the peak of `dtype_of(step)`, that of its bytes at the peak bandwidth, and that of its launches.
/// Transfers may overlap other work, and so count nothing. It is absent if a peak is missing.
std::optional<Floor> find_floor(const Plan& plan, Device device, const DeviceInfo& peaks,
                                const std::function<DType(StepId)>& dtype_of);

}  // namespace benchc
