#pragma once

#include <string>

#include "compiler/plan/plan.h"

namespace benchc {

/// The text of `benchc plan --emit plan`, for one case.
std::string print_plan(const Plan& plan);

/// Inputs are `x0`, `x1` and so on, the program's own values `t0`, `t1`, and the loop's coordinates
/// `i0`, `i1`.
std::string loop_text(const LoopKernel& loop);
/// The same, where `p` is the product and inputs are numbered as the kernel's are.
std::string epilogue_text(const LoopProgram& epilogue);

}  // namespace benchc
