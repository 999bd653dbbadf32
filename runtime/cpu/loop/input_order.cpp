// Results that lie in another order than the input cut its rows into short runs, and every term of
// the reduction pays for that. Here they are found in the input's order, and then turned once.

#include <algorithm>

#include "compiler/plan/loop_nest.h"
#include "compiler/plan/views.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

/// Vectors and tiles are well filled by any longer run.
constexpr std::int64_t longest_short_run = 64;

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
      loop.program.has(Instruction::Kind::lookup))
    return nullptr;
  const TensorRef& leader = *std::ranges::max_element(kernel.inputs, {}, distinct_elements);
  TensorRef results = output;
  results.strides = strides_in_order(output.shape, order_of(leader));
  const std::int64_t run = run_of_rows(kernel, leader, output.strides);
  if (run == 0 || run > longest_short_run || run_of_rows(kernel, leader, results.strides) < 2 * run)
    return nullptr;

  Allocation memory = context.scratch.reserve(extent(results) * size_of(results.dtype));
  auto reduce = prepare_loop({loop, kernel.inputs, {results}}, {operands.inputs, {memory.get()}},
                             context.inner());
  auto turn = prepare_loop(copy_kernel(results, output), {{memory.get()}, operands.outputs},
                           context.inner());
  return make_sequence(simd_info("reduction in its input's order"), std::move(memory),
                       std::move(reduce), std::move(turn));
}

}  // namespace benchc::cpu
