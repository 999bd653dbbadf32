#pragma once

// The loop program, which is every kernel that neither multiplies matrices nor changes the device.

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/ir/elementwise_function.h"
#include "compiler/ir/shape.h"

namespace benchc {

/// A position in `LoopProgram::instructions`, which stands for that instruction's value.
using Slot = std::uint32_t;

/// Sums must be blocked or pairwise, so that their error does not grow with the count. `max` passes
/// NaN on.
enum class Reduction : std::uint8_t { sum, max };

/// Where an indexed load is along one dimension of its input: `offset`, plus each coordinate of the
/// loop times its step, plus the whole number in `value`.
struct Subscript {
  std::int64_t offset = 0;
  /// One for each dimension of the loop. None is negative.
  Strides steps;
  std::optional<Slot> value;

  friend auto operator<=>(const Subscript&, const Subscript&) = default;
};

/// One value at each point of the loop. Operands are earlier instructions.
struct Instruction {
  enum class Kind : std::uint8_t {
    load,      ///< the element of `input` at this point
    lookup,    ///< the element of `input` at `subscripts`, or `constant` if one is out of range
    constant,  ///< `constant`
    apply,     ///< `function` of the operands
    select,    ///< the second operand where the first is above zero, and elsewhere the third
    round,     ///< the operand rounded to the float `dtype`, as a cast between other ops
    reduce,    ///< `reduction` of the operand over all of the reduced dimensions
  };

  Kind kind = Kind::load;
  /// Those of a lookup are the values in its subscripts.
  std::vector<Slot> operands;
  const ElementwiseFunction* function = nullptr;
  /// A position in `Kernel::inputs`.
  std::uint32_t input = 0;
  double constant = 0;
  DType dtype = DType::f32;
  Reduction reduction = Reduction::sum;
  /// One for each dimension of the input.
  std::vector<Subscript> subscripts;

  [[nodiscard]] bool reads_input() const { return kind == Kind::load || kind == Kind::lookup; }

  friend auto operator<=>(const Instruction&, const Instruction&) = default;
};

/// Every instruction leads to a result.
struct LoopProgram {
  std::vector<Instruction> instructions;
  /// What each output stores.
  std::vector<Slot> results;
  /// `f32` or `f64`, for the whole program. Integers and bools are loaded into it, and it is wide
  /// enough to hold them exactly. What is stored in an integer dtype is a whole number, and in
  /// `bool` 0 or 1. One that does not fit, or NaN, stores an unspecified value.
  DType arithmetic = DType::f32;

  [[nodiscard]] bool has(Instruction::Kind kind) const;

  friend auto operator<=>(const LoopProgram&, const LoopProgram&) = default;
};

/// Removes the instructions that no result needs, and numbers the inputs that are left from 0, in
/// their old order. Returns their old numbers.
std::vector<std::uint32_t> remove_unused(LoopProgram& program);

/// Runs a program at every point of `shape`. A *row* is the points that differ only in the reduced
/// dimensions, wherever those lie in memory. A reduction has one value for its whole row, and later
/// reductions may use it, as a softmax's sum uses its maximum.
///
/// An input that is loaded has the loop's shape, and any strides and dtype. One that is looked up
/// has its own shape, and is never loaded. An output has the loop's shape, or else `kept_shape` and
/// a result that is the same along each row. It has any dtype and order, and may have gaps. An
/// output may be the very same elements as a loaded input that is not broadcast, so at each point
/// all loads must come before any store.
struct LoopKernel {
  Shape shape;
  /// For each dimension. Only a program that reduces has any, and none of them has size 1.
  std::vector<bool> reduced;
  LoopProgram program;

  /// `shape` with size 1 in the reduced dimensions, and with size 1 in the others.
  [[nodiscard]] Shape kept_shape() const;
  [[nodiscard]] Shape reduced_shape() const;

  friend auto operator<=>(const LoopKernel&, const LoopKernel&) = default;
};

}  // namespace benchc
