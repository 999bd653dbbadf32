// Padding small planes row by row takes three short writes for each row. While the result stays in
// the cache, it is quicker to fill all of it and then copy the input into its middle.

#include <algorithm>

#include "compiler/plan/views.h"
#include "runtime/cpu/loop/loop_draft.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t shortest_copied_row = 8;
constexpr std::int64_t longest_copied_bytes = 192;

/// Whether the subscript only shifts the loop's dimension `dim`.
bool is_shift(const Subscript& subscript, const Shape& shape, std::size_t dim) {
  for (std::size_t each = 0; each < shape.size(); ++each) {
    if (shape[each] > 1 && subscript.steps[each] != (each == dim ? 1 : 0)) return false;
  }
  return !subscript.value;
}

}  // namespace

std::unique_ptr<Launch> prepare_padding(const Kernel& kernel, const Operands& operands,
                                        const Context& context) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const Instruction& lookup = loop.program.instructions.front();
  const TensorRef& output = kernel.output();
  if (loop.program.instructions.size() > 1 || kernel.outputs.size() > 1 ||
      lookup.kind != Instruction::Kind::lookup || lookup.subscripts.size() != loop.shape.size() ||
      element_count(loop.shape) > context.caches.last_level_bytes / 3 / size_of(output.dtype))
    return nullptr;

  const TensorRef& input = kernel.inputs[lookup.input];
  TensorRef middle = output;
  for (std::size_t dim = 0; dim < loop.shape.size(); ++dim) {
    const std::int64_t before = -lookup.subscripts[dim].offset;
    if (!is_shift(lookup.subscripts[dim], loop.shape, dim) || before < 0 ||
        before > loop.shape[dim] - input.shape[dim])
      return nullptr;
    middle = narrowed(middle, dim, before, input.shape[dim]);
  }
  const std::size_t along = order_of(output).back();
  const std::int64_t row = input.shape[along];
  if (input.dtype != output.dtype || row == loop.shape[along] || row < shortest_copied_row ||
      row > longest_copied_bytes / size_of(input.dtype))
    return nullptr;

  LoopDraft filling{{loop.shape, loop.reduced, {.arithmetic = loop.program.arithmetic}}};
  filling.loop.program.results = {
      filling.append({.kind = Instruction::Kind::constant, .constant = lookup.constant})};
  auto fill =
      std::move(filling).finish(prepare_elementwise, kernel.outputs, operands.outputs, context);
  Address corner = operands.output() + (middle.offset - output.offset) * size_of(output.dtype);
  auto copy = prepare_loop(copy_kernel(input, middle), {{operands.inputs[lookup.input]}, {corner}},
                           context);
  return make_sequence(simd_info("fill, then copy"), Allocation(), std::move(fill),
                       std::move(copy));
}

}  // namespace benchc::cpu
