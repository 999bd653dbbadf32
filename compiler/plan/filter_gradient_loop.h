#pragma once

#include "compiler/plan/kernel.h"

namespace benchc {

/// A FilterGradientKernel as a loop with the same operands.
Kernel filter_gradient_loop(const Kernel& kernel);

}  // namespace benchc
