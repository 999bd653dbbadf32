#pragma once

#include "runtime/cpu/kernels.h"

namespace benchc::cpu {

/// Null where Winograd's algorithm does not apply or, without `autotune`, is not expected to win.
Prepare prepare_winograd;
Prepare prepare_winograd_image_gradient;

}  // namespace benchc::cpu
