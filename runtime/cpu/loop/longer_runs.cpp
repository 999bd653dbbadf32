// A tile has two dimensions, and is small where the loop's rows come in short runs. These schedules
// lengthen the runs by giving one tensor another order, at the cost of a copy.

#include <algorithm>

#include "compiler/plan/loop_nest.h"
#include "compiler/plan/views.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

bool can_be_reordered(const Kernel& kernel) {
  return kernel.outputs.size() == 1 && !kernel.inputs.empty() && !kernel.output().shape.empty() &&
         !std::get<LoopKernel>(kernel.operation).program.has(Instruction::Kind::lookup);
}

/// A larger copy would go through memory, and add much to what a case needs.
bool fits_in_scratch(const TensorRef& tensor) {
  return element_count(tensor.shape) <= (16 << 20) / size_of(tensor.dtype);
}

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
  const LoopNest nest =
      make_loop_nest(std::get<LoopKernel>(kernel.operation).kept_shape(), strides);
  return nest.strides.front().back() == 1 ? nest.sizes.back() : 0;
}

std::size_t leading_input(const Kernel& kernel) {
  return std::ranges::max_element(kernel.inputs, {}, distinct_elements) - kernel.inputs.begin();
}

/// The input's own order, but with the reduced dimensions moved out past enough kept ones.
DimOrder order_for_long_runs(const LoopKernel& loop, const TensorRef& input) {
  constexpr std::int64_t long_run = 512;
  DimOrder order = order_of(input);
  auto first = order.end();
  for (std::int64_t run = 1; first != order.begin() && run < long_run;) {
    --first;
    if (!loop.reduced[*first]) run *= loop.shape[*first];
  }
  std::stable_partition(first, order.end(), [&](std::size_t dim) { return loop.reduced[dim]; });
  return order;
}

}  // namespace

std::unique_ptr<Launch> prepare_on_regrouped_input(const Kernel& kernel, const Operands& operands,
                                                   const Context& context) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  if (!can_be_reordered(kernel)) return nullptr;
  const std::size_t leader = leading_input(kernel);
  const TensorRef& input = kernel.inputs[leader];
  Kernel rest = kernel;
  TensorRef& regrouped = rest.inputs[leader];
  regrouped.strides = strides_in_order(loop.shape, order_for_long_runs(loop, input));
  const Strides results = strides_in_order(loop.kept_shape(), order_of(input));
  const std::int64_t run = run_of_rows(kernel, input, results);
  // One pass over small tiles of floats costs little more than the copy would.
  const bool has_one_cheap_pass =
      !is_narrow(input.dtype) &&
      std::ranges::count(loop.program.instructions, Instruction::Kind::reduce,
                         &Instruction::kind) == 1;
  if (distinct_elements(input) < element_count(loop.shape) || run < 2 ||
      run >= (has_one_cheap_pass ? 16 : 32) || element_count(loop.reduced_shape()) > 64 ||
      run_of_rows(rest, regrouped, results) < 8 * run || !fits_in_scratch(regrouped))
    return nullptr;

  Allocation memory = context.scratch.reserve(extent(regrouped) * size_of(input.dtype));
  Operands rest_operands = operands;
  rest_operands.inputs[leader] = memory.get();
  auto copy = prepare_loop(copy_kernel(input, regrouped),
                           {{operands.inputs[leader]}, {memory.get()}}, context.inner());
  auto reduce = prepare_loop(rest, rest_operands, context.inner());
  return make_sequence(simd_info("reduction of a regrouped input"), std::move(memory),
                       std::move(copy), std::move(reduce));
}

std::unique_ptr<Launch> prepare_in_input_order(const Kernel& kernel, const Operands& operands,
                                               const Context& context) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const TensorRef& output = kernel.output();
  if (!can_be_reordered(kernel) || !fits_in_scratch(output)) return nullptr;
  const TensorRef& leader = kernel.inputs[leading_input(kernel)];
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
