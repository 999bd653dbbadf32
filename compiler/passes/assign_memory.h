#pragma once

#include <vector>

#include "compiler/ir/settings.h"
#include "compiler/lower/step_builder.h"
#include "compiler/plan/plan.h"

namespace benchc {

/// Fills in `plan.arenas` and `plan.buffers`. A buffer takes the place of dead ones, or that of an
/// input which its elementwise kernel is the last to read. With `for_branches`, the places of
/// small buffers are not used again, since that would make independent kernels wait for each other.
void assign_memory(Plan& plan, const std::vector<BufferNeed>& needs, HostMemory host_memory,
                   bool for_branches);

}  // namespace benchc
