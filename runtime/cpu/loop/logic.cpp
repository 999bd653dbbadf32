#include "runtime/cpu/loop/logic.h"

#include <algorithm>

#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

bool is_logic(const Kernel& kernel) {
  using enum Instruction::Kind;
  const auto holds_bools = [](const TensorRef& tensor) { return tensor.dtype == DType::boolean; };
  const auto gives_bool = [](const Instruction& each) {
    if (each.kind == constant) return each.constant == 0 || each.constant == 1;
    if (each.kind == apply) return logic_function(each.function) != nullptr;
    return each.kind == load || each.kind == select;
  };
  return std::ranges::all_of(kernel.inputs, holds_bools) &&
         std::ranges::all_of(kernel.outputs, holds_bools) &&
         std::ranges::all_of(std::get<LoopKernel>(kernel.operation).program.instructions,
                             gives_bool);
}

}  // namespace benchc::cpu
