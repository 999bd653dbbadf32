// Results that lie in another order than the input cut its rows into short runs, and every term or
// step pays for that. Here they are found in the input's order, and then turned once.

#include <algorithm>

#include "compiler/plan/loop_nest.h"
#include "compiler/plan/views.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

/// Whether the loop loses more on runs of this length than a second pass over its results costs.
bool is_too_short(std::int64_t run, const Kernel& kernel) {
  const LoopProgram& program = std::get<LoopKernel>(kernel.operation).program;
  if (program.has(Instruction::Kind::reduce)) return run <= 64;
  // Tiles run along the results. In 16 bits, the part of a vector that ends each run is slow.
  const std::int64_t length = kernel.output().shape[order_of(kernel.output()).back()];
  return program.has(Instruction::Kind::apply) && is_narrow(kernel.output().dtype) &&
         std::max(run, length) < 32 && length % 8 != 0;
}

/// How many neighbouring rows a tile can take from `leader`, if the results have these strides.
std::int64_t run_of_rows(const Kernel& kernel, const TensorRef& leader, const Strides& results) {
  std::vector<Strides> strides{leader.strides, results};
  for (const TensorRef& input : kernel.inputs) strides.push_back(input.strides);
  const LoopNest nest = make_loop_nest(kernel.output().shape, strides);
  return nest.strides.front().back() == 1 ? nest.sizes.back() : 0;
}

}  // namespace

std::unique_ptr<Launch> prepare_in_input_order(const Kernel& kernel, const Operands& operands,
                                               const Context& context) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const TensorRef& output = kernel.output();
  if (kernel.outputs.size() > 1 || output.shape != loop.kept_shape() || kernel.inputs.empty() ||
      output.shape.empty() || loop.program.has(Instruction::Kind::lookup))
    return nullptr;
  const TensorRef& leader = *std::ranges::max_element(kernel.inputs, {}, distinct_elements);
  TensorRef results = output;
  results.strides = strides_in_order(output.shape, order_of(leader));
  const std::int64_t run = run_of_rows(kernel, leader, output.strides);
  if (run == 0 || !is_too_short(run, kernel) ||
      run_of_rows(kernel, leader, results.strides) < 2 * run)
    return nullptr;

  Allocation memory = context.scratch.reserve(extent(results) * size_of(results.dtype));
  auto compute = prepare_loop({loop, kernel.inputs, {results}}, {operands.inputs, {memory.get()}},
                              context.inner());
  auto turn = prepare_loop(copy_kernel(results, output), {{memory.get()}, operands.outputs},
                           context.inner());
  const char* const name =
      loop.program.has(Instruction::Kind::reduce) ? "reduction" : "elementwise";
  return make_sequence(simd_info(std::string(name) + " in its input's order"), std::move(memory),
                       std::move(compute), std::move(turn));
}

}  // namespace benchc::cpu
