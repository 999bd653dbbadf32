#pragma once

#include "compiler/ops/backward.h"
#include "compiler/ops/elementwise_function.h"

namespace benchc {

/// The rule of each function of `elementwise_functions()` that gives floats. Where a function has a
/// corner, the gradient there is PyTorch's.
void differentiate_function(const ElementwiseFunction& function, Backward& backward);

}  // namespace benchc
