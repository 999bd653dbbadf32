// A product whose sums have one term only has to be written. A loop does that in one long run,
// where tiles would write several rows at once.

#include "compiler/plan/loop_builder.h"
#include "runtime/cpu/matrix/candidates.h"

namespace benchc::cpu {

std::unique_ptr<Launch> prepare_outer_product(const Kernel& kernel, const Operands& operands,
                                              const Context& context) {
  const Shape& shape = kernel.output().shape;
  const bool has_long_rows = shape[1] > 1 && shape[2] >= 64 && kernel.inputs[1].strides[2] == 1;
  // A loop would make a second pass for the epilogue, which tiles apply in registers.
  if (kernel.inputs[0].shape[2] > 1 || !has_long_rows || has_epilogue(kernel)) return nullptr;
  LoopBuilder loop(kernel.output().shape);
  const Slot left = loop.load(kernel.inputs[0]);
  const Slot product = loop.apply("mul", left, loop.load(kernel.inputs[1]));
  std::unique_ptr<Launch> launch =
      prepare_loop(std::move(loop).finish(product, kernel.output()),
                   {{operands.inputs[0], operands.inputs[1]}, operands.outputs}, context);
  launch->info = simd_matrix_info("outer product", kernel.inputs[0].dtype);
  return launch;
}

}  // namespace benchc::cpu
