#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {

std::unique_ptr<Launch> prepare_loop(const Kernel& kernel, const Operands& operands,
                                     const Context& context) {
  const std::vector<Prepare*> schedules =
      std::get<LoopKernel>(kernel.operation).program.has(Instruction::Kind::reduce)
          ? std::vector{prepare_pooling,          prepare_in_input_order,
                        prepare_unrolled,         prepare_on_regrouped_input,
                        prepare_statistics_first, prepare_rows}
          : std::vector{prepare_padding, prepare_by_planes, prepare_in_input_order,
                        prepare_elementwise};
  std::unique_ptr<Launch> launch;
  for (auto schedule = schedules.begin(); !launch; ++schedule)
    launch = (*schedule)(kernel, operands, context);
  return launch;
}

}  // namespace benchc::cpu
