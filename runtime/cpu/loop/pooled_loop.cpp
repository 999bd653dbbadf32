#include "runtime/cpu/loop/pooled_loop.h"

#include <algorithm>

#include "compiler/plan/loop_stages.h"

namespace benchc::cpu {
namespace {

/// The position of the only reduction, if it folds a lookup and all else is computed for each row.
std::optional<Slot> window_reduction(const Kernel& kernel) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const std::vector<Instruction>& all = loop.program.instructions;
  const auto reduces = [](const Instruction& instruction) {
    return instruction.kind == Instruction::Kind::reduce;
  };
  const auto is_kept = [&](const TensorRef& output) { return output.shape != loop.shape; };
  if (std::ranges::count_if(all, reduces) != 1 || !std::ranges::all_of(kernel.outputs, is_kept))
    return std::nullopt;
  const auto reduction = std::ranges::find_if(all, reduces);
  const std::vector<bool> per_row = LoopStages(kernel).per_row;
  const Slot tap = reduction->operands[0];
  if (all[tap].kind != Instruction::Kind::lookup || per_row[tap] ||
      std::ranges::count(per_row, false) != 1)
    return std::nullopt;
  return static_cast<Slot>(reduction - all.begin());
}

/// Steps along a dimension of size 1 mean nothing.
Instruction without_idle_steps(Instruction tap, const Shape& shape) {
  for (Subscript& subscript : tap.subscripts) {
    for (std::size_t dim = 0; dim < shape.size(); ++dim)
      subscript.steps[dim] *= shape[dim] > 1 ? 1 : 0;
  }
  tap.input = 0;
  return tap;
}

/// The pooling that takes exactly these taps, and whose windows all meet the images.
std::optional<Pooling> pooling_of(const LoopKernel& loop, const Instruction& tap,
                                  Reduction reduction, const TensorRef& images) {
  if (loop.shape.size() != 6 || images.shape.size() != 4) return std::nullopt;
  Pooling pooling{.average = reduction == Reduction::sum};
  Shape shape = images.shape;
  for (const std::size_t axis : {0, 1}) {
    const Subscript& subscript = tap.subscripts[2 + axis];
    const std::int64_t window = pooling.window[axis] = loop.shape[4 + axis];
    const std::int64_t stride = pooling.stride[axis] =
        std::max<std::int64_t>(subscript.steps[2 + axis], 1);
    const std::int64_t padding = pooling.padding[axis] = -subscript.offset;
    shape[2 + axis] = loop.shape[2 + axis];
    const std::int64_t last_start = (shape[2 + axis] - 1) * stride - padding;
    if (padding < 0 || padding >= window || last_start >= images.shape[2 + axis])
      return std::nullopt;
  }
  const Kernel plain = pooling_kernel(pooling, images, row_major_ref(0, {images.dtype, shape}));
  const auto& wanted = std::get<LoopKernel>(plain.operation);
  const bool matches = wanted.shape == loop.shape && wanted.reduced == loop.reduced &&
                       without_idle_steps(wanted.program.instructions.front(), loop.shape) ==
                           without_idle_steps(tap, loop.shape);
  return matches ? std::optional(pooling) : std::nullopt;
}

/// Lets the pooling divide its sums, if nothing else is done with them. Returns the quotient's
/// slot.
Slot take_divisor(const LoopProgram& program, Slot sum, PooledLoop& pooled) {
  const std::vector<Instruction>& all = program.instructions;
  const auto reads_sum = [&](const Instruction& reader) {
    return std::ranges::count(reader.operands, sum) > 0;
  };
  if (std::ranges::count_if(all, reads_sum) != 1 || std::ranges::count(program.results, sum) > 0)
    return sum;
  const auto reader = std::ranges::find_if(all, reads_sum);
  if (reader->function != &elementwise_function("div") ||
      all[reader->operands[1]].kind != Instruction::Kind::constant)
    return sum;
  // It multiplies by the reciprocal, which must be as accurate as the divisor.
  const double divisor = all[reader->operands[1]].constant;
  if (!(divisor >= 1 && divisor <= 1e18)) return sum;
  pooled.divisor = divisor;
  return static_cast<Slot>(reader - all.begin());
}

/// Gives `pooled` the loop that continues from the value at `end`.
void add_rest(const Kernel& kernel, Slot end, PooledLoop& pooled) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  LoopProgram program = loop.program;
  program.instructions[end] = {.input = static_cast<std::uint32_t>(kernel.inputs.size())};
  pooled.rest_inputs = remove_unused(program);
  Kernel rest{.outputs = kernel.outputs};
  for (const std::uint32_t input : pooled.rest_inputs) {
    rest.inputs.push_back(input < kernel.inputs.size() ? kernel.inputs[input] : pooled.pooled);
  }
  for (const Instruction& instruction : program.instructions) {
    if (instruction.kind != Instruction::Kind::load) continue;
    rest.inputs[instruction.input].shape = loop.kept_shape();
    rest.inputs[instruction.input].strides.resize(loop.shape.size());
  }
  rest.operation =
      LoopKernel{loop.kept_shape(), std::vector<bool>(loop.shape.size()), std::move(program)};
  pooled.rest = std::move(rest);
}

}  // namespace

std::optional<PooledLoop> find_pooling(const Kernel& kernel) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const std::optional<Slot> slot = window_reduction(kernel);
  if (!slot) return std::nullopt;
  const Instruction& reduction = loop.program.instructions[*slot];
  const Instruction& tap = loop.program.instructions[reduction.operands[0]];
  const TensorRef& images = kernel.inputs[tap.input];
  const std::optional<Pooling> pooling = pooling_of(loop, tap, reduction.reduction, images);
  if (!pooling || !is_float(images.dtype) ||
      arithmetic_dtype(images.dtype) != loop.program.arithmetic)
    return std::nullopt;

  const bool planar = !is_channels_last(images);
  if (planar && !is_row_major(images)) return std::nullopt;
  const Shape shape(loop.shape.begin(), loop.shape.begin() + 4);
  PooledLoop pooled{
      .pooling = *pooling,
      .input = tap.input,
      .images = images,
      .planar = planar,
      .pooled = {.dtype = loop.program.arithmetic,
                 .shape = shape,
                 .strides = planar ? row_major_strides(shape) : channels_last_strides(shape)}};
  const Slot end = pooling->average ? take_divisor(loop.program, *slot, pooled) : *slot;

  TensorRef output = kernel.output();
  output.shape.resize(4);
  output.strides.resize(4);
  if (loop.program.results == std::vector{end} &&
      (output.dtype == images.dtype || output.dtype == loop.program.arithmetic) &&
      has_strides(output, pooled.pooled.strides)) {
    pooled.pooled = output;
  } else {
    add_rest(kernel, end, pooled);
  }
  return pooled;
}

}  // namespace benchc::cpu
