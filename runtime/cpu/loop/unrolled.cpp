// A reduction over a few terms, such as the taps of a window, has tiles of only those few rows.
// Moving on and finding the places of a lookup then take longer than fetching them. Written out, it
// is an elementwise loop with tiles of the usual size.

#include "compiler/plan/loop_stages.h"
#include "runtime/cpu/loop/loop_draft.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t most_unrolled_terms = 9;
constexpr std::int64_t most_unrolled_plain_terms = 3;
constexpr std::int64_t most_unrolled_instructions = 96;

/// Whether the terms of each row lie apart in every input, so that each is a run of its own.
bool has_terms_apart(const Kernel& kernel) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  return std::ranges::all_of(kernel.inputs, [&](const TensorRef& input) {
    for (std::size_t dim = 0; dim < loop.shape.size(); ++dim) {
      if (loop.reduced[dim] && loop.shape[dim] > 1 && input.strides[dim] > 0 &&
          input.strides[dim] < 8)
        return false;
    }
    return true;
  });
}

class Unroller {
 public:
  Unroller(const Kernel& kernel, const Operands& operands)
      : kernel_(kernel),
        operands_(operands),
        loop_(std::get<LoopKernel>(kernel.operation)),
        stages_(kernel),
        row_(loop_.reduced_shape()),
        unrolled_{{loop_.kept_shape(),
                   std::vector<bool>(loop_.shape.size()),
                   {.arithmetic = loop_.program.arithmetic}}} {}

  std::unique_ptr<Launch> prepare(const Context& context) && {
    const std::vector<Instruction>& instructions = loop_.program.instructions;
    for (Slot slot = 0; slot < instructions.size(); ++slot) {
      const Instruction& instruction = instructions[slot];
      std::vector<Slot> values;
      if (instruction.kind == Instruction::Kind::reduce) {
        values = {combine(instruction)};
      } else {
        for (std::int64_t term = 0; term < (stages_.per_row[slot] ? 1 : element_count(row_));
             ++term) {
          values.push_back(append_at_term(instruction, term));
        }
      }
      values_.push_back(std::move(values));
    }
    for (const Slot result : loop_.program.results)
      unrolled_.loop.program.results.push_back(value_of(result, 0));
    return std::move(unrolled_).finish(prepare_loop, kernel_.outputs, operands_.outputs, context);
  }

 private:
  [[nodiscard]] Slot value_of(Slot slot, std::int64_t term) const {
    return values_[slot][values_[slot].size() == 1 ? 0 : term];
  }

  Slot combine(const Instruction& reduction) {
    const ElementwiseFunction& function =
        elementwise_function(reduction.reduction == Reduction::sum ? "add" : "maximum");
    Slot total = value_of(reduction.operands[0], 0);
    for (std::int64_t term = 1; term < element_count(row_); ++term) {
      total = unrolled_.append(
          {Instruction::Kind::apply, {total, value_of(reduction.operands[0], term)}, &function});
    }
    return total;
  }

  Slot append_at_term(Instruction instruction, std::int64_t term) {
    for (Slot& operand : instruction.operands) operand = value_of(operand, term);
    if (!instruction.reads_input()) return unrolled_.append(std::move(instruction));
    const Index index = unravel(term, row_);
    // Takes the reduced dimensions out of `steps`, and gives how far they move.
    const auto settle = [&](Strides& steps) {
      std::int64_t moved = 0;
      for (std::size_t dim = 0; dim < row_.size(); ++dim) {
        if (loop_.reduced[dim]) moved += index[dim] * std::exchange(steps[dim], 0);
      }
      return moved;
    };
    TensorRef input = kernel_.inputs[instruction.input];
    Address address = operands_.inputs[instruction.input];
    for (Subscript& subscript : instruction.subscripts) {
      subscript.offset += settle(subscript.steps);
      if (subscript.value) subscript.value = value_of(*subscript.value, term);
    }
    if (instruction.kind == Instruction::Kind::load) {
      const std::int64_t moved = settle(input.strides);
      input.shape = unrolled_.loop.shape;
      input.offset += moved;
      address += moved * size_of(input.dtype);
    }
    return unrolled_.append(std::move(instruction), std::move(input), address);
  }

  const Kernel& kernel_;
  const Operands& operands_;
  const LoopKernel& loop_;
  LoopStages stages_;
  Shape row_;
  LoopDraft unrolled_;
  /// For each instruction, its value at each term of a row, or its one value for the whole row.
  std::vector<std::vector<Slot>> values_;
};

}  // namespace

std::unique_ptr<Launch> prepare_unrolled(const Kernel& kernel, const Operands& operands,
                                         const Context& context) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  const std::int64_t terms = element_count(loop.reduced_shape());
  const bool stores_points = std::ranges::any_of(
      kernel.outputs, [&](const TensorRef& output) { return output.shape == loop.shape; });
  const bool has_lookup = loop.program.has(Instruction::Kind::lookup);
  if (stores_points || (!has_lookup && !has_terms_apart(kernel)) ||
      terms > (has_lookup ? most_unrolled_terms : most_unrolled_plain_terms) ||
      terms * std::ssize(loop.program.instructions) > most_unrolled_instructions) {
    return nullptr;
  }
  return Unroller(kernel, operands).prepare(context);
}

}  // namespace benchc::cpu
