#include "compiler/plan/plan.h"

#include <algorithm>
#include <set>

#include "compiler/target/target.h"

namespace benchc {

const OwnKernel* own_kernel_of(const Step& step) {
  return std::get_if<OwnKernel>(&step.kernels.back().operation);
}

bool is_transfer(const Step& step) {
  return std::ranges::any_of(step.kernels, [](const Kernel& kernel) {
    return std::holds_alternative<TransferKernel>(kernel.operation);
  });
}

bool trains(const Plan& plan) {
  return std::ranges::any_of(plan.graph.nodes,
                             [](const Node& node) { return node.phase == Phase::backward; });
}

std::int64_t memory_needed(const Plan& plan, Device device) {
  std::int64_t bytes = 0;
  for (const Arena& arena : plan.arenas) {
    if (arena.device == device) bytes = checked_add(bytes, arena.bytes);
  }
  // Kernels that read the same view of a weight nearly always share one copy.
  std::set<TensorRef> counted;
  for (const Step& step : plan.steps) {
    for (const Kernel& kernel : step.kernels) {
      const std::int64_t packed =
          step.device == device ? target_of(device).packed_bytes(kernel) : 0;
      if (packed > 0 && counted.insert(kernel.inputs[1]).second) bytes = checked_add(bytes, packed);
    }
  }
  return bytes;
}

}  // namespace benchc
