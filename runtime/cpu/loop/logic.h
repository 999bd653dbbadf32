#pragma once

// Loops over nothing but bools, which need not pass through floats.

#include "compiler/plan/kernel.h"

namespace benchc::cpu {

/// Whether every tensor and every value of the loop is a bool.
bool is_logic(const Kernel& kernel);

}  // namespace benchc::cpu
