// A weight for each channel cuts the rows of a group norm into short pieces, although only the last
// pass reads it. Here a first loop stores the statistics of whole rows, and a second applies them.

#include <algorithm>

#include "compiler/plan/loop_nest.h"
#include "compiler/plan/loop_stages.h"
#include "compiler/plan/views.h"
#include "runtime/cpu/loop/loop_draft.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

/// On longer pieces, reading the rows a second time would cost more than it saves.
constexpr std::int64_t longest_short_piece = 512;

/// How many elements of a row all of the tensors take in one run.
std::int64_t run_length(const LoopKernel& loop, const std::vector<TensorRef>& tensors) {
  std::vector<Strides> strides;
  strides.reserve(tensors.size());
  for (const TensorRef& tensor : tensors) strides.push_back(tensor.strides);
  return make_loop_nest(loop.reduced_shape(), strides).sizes.back();
}

/// The values that follow from a reduction, are the same along a row, and meet its elements in the
/// results.
std::vector<Slot> statistics_of(const Kernel& kernel) {
  const LoopProgram& program = std::get<LoopKernel>(kernel.operation).program;
  const LoopStages stages(kernel);
  std::vector<bool> is_needed(program.instructions.size());
  for (const Slot result : program.results) is_needed[result] = true;
  std::vector<Slot> statistics;
  for (auto slot = static_cast<Slot>(is_needed.size()); slot-- > 0;) {
    if (!is_needed[slot]) continue;
    if (stages.per_row[slot] && stages.stage[slot] > 0) {
      statistics.push_back(slot);
      continue;
    }
    for (const Slot operand : program.instructions[slot].operands) is_needed[operand] = true;
  }
  return statistics;
}

/// `first` is the loop that finds only the statistics.
bool gains_longer_runs(const LoopDraft& first, const Kernel& whole) {
  if (first.inputs.empty()) return false;
  const auto& loop = std::get<LoopKernel>(whole.operation);
  const std::int64_t together = run_length(loop, whole.inputs);
  return together <= longest_short_piece && run_length(loop, first.inputs) >= 2 * together;
}

}  // namespace

std::unique_ptr<Launch> prepare_statistics_first(const Kernel& kernel, const Operands& operands,
                                                 const Context& context) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const auto is_per_row = [&](const TensorRef& output) { return output.shape != loop.shape; };
  if (loop.program.has(Instruction::Kind::lookup) ||
      std::ranges::any_of(kernel.outputs, is_per_row))
    return nullptr;
  const std::vector<Slot> statistics = statistics_of(kernel);
  LoopDraft first{loop, kernel.inputs, operands.inputs};
  LoopDraft second = first;
  first.loop.program.results = statistics;
  first.drop_unused();
  if (!gains_longer_runs(first, kernel)) return nullptr;

  const TensorRef table{.dtype = loop.program.arithmetic,
                        .shape = loop.kept_shape(),
                        .strides = row_major_strides(loop.kept_shape())};
  const std::int64_t table_bytes = round_up(extent(table) * size_of(table.dtype), cache_line_bytes);
  Allocation memory = context.scratch.reserve(std::ssize(statistics) * table_bytes);
  second.loop.reduced.assign(loop.shape.size(), false);
  std::vector<Address> tables;
  for (const Slot slot : statistics) {
    tables.push_back(memory.get() + std::ssize(tables) * table_bytes);
    second.loop.program.instructions[slot] = {
        .input = second.add_input(broadcast_to(table, loop.shape), tables.back())};
  }

  auto reduce = std::move(first).finish(prepare_rows, std::vector(tables.size(), table), tables,
                                        context.inner());
  auto apply = std::move(second).finish(prepare_elementwise, kernel.outputs, operands.outputs,
                                        context.inner());
  return make_sequence(simd_info("reduction, then elementwise"), std::move(memory),
                       std::move(reduce), std::move(apply));
}

}  // namespace benchc::cpu
