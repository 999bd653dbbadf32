#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {

std::unique_ptr<Launch> prepare_loop(const Kernel& kernel, const Operands& operands,
                                     const Context& context) {
  if (!std::get<LoopKernel>(kernel.operation).program.has(Instruction::Kind::reduce)) {
    if (std::unique_ptr<Launch> launch = prepare_by_planes(kernel, operands, context))
      return launch;
    return prepare_elementwise(kernel, operands, context);
  }
  for (Prepare* const prepare :
       {prepare_pooling, prepare_in_input_order, prepare_unrolled, prepare_statistics_first}) {
    if (std::unique_ptr<Launch> launch = prepare(kernel, operands, context)) return launch;
  }
  return prepare_rows(kernel, operands, context);
}

}  // namespace benchc::cpu
