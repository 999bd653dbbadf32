#pragma once

#include "compiler/ir/elementwise_function.h"
#include "compiler/ops/backward.h"

namespace benchc {

/// Applies the function's rule, or returns false if it has none. Where a function has a corner, the
/// gradient there is PyTorch's.
bool differentiate_function(const ElementwiseFunction& function, Backward& backward);

}  // namespace benchc
