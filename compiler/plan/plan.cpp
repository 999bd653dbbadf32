#include "compiler/plan/plan.h"

#include <algorithm>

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

}  // namespace benchc
