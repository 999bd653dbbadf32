#pragma once

// A loop program unrolled into the order in which a tile runs it. A value that several passes over
// a row compute appears once for each.

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/cpu/loop/tracks.h"
#include "runtime/cpu/simd/reduction.h"

namespace benchc::cpu {

/// What a pass over a row leaves for the later ones, so that they need not compute it again.
enum class Residency : std::uint8_t {
  everything,  ///< the row is a single piece, so whatever is in a buffer can stay there
  costly,      ///< the row has several pieces, which stay in a cache further out
  nothing,     ///< the row fits no cache
};

struct Operation {
  /// Null for a store.
  const Instruction* instruction = nullptr;
  /// The instruction's own position, or the output of a store.
  std::uint32_t number = 0;
  /// Earlier operations.
  std::vector<std::uint32_t> operands;
  /// Only `apply` and `select` have one.
  std::optional<Formula> formula;
  /// Only `reduce` uses it.
  Term term = Term::plain;

  int stage = 0;
  /// It runs once for each row, ahead of the stage's pass. A reduction runs in a pass.
  bool per_row = false;
  /// How often other operations name it. Only a store runs without any.
  int readers = 0;

  [[nodiscard]] bool is_store() const { return instruction == nullptr; }
  [[nodiscard]] bool is(Instruction::Kind kind) const {
    return !is_store() && instruction->kind == kind;
  }
  [[nodiscard]] bool runs_with(const Operation& other) const {
    return stage == other.stage && per_row == other.per_row;
  }
  /// A rough cost of one element.
  [[nodiscard]] double cycles() const;
};

struct Operations {
  /// The stores that overwrite inputs come after every other operation of the last pass.
  std::vector<Operation> all;
  /// The stage after the last pass has only operations for each row.
  int passes = 1;
};

/// Whether block functions can use a tensor where it lies.
bool is_direct(const Track& track, DType arithmetic);

Operations unroll_passes(const Kernel& kernel, const Tracks& tracks, Residency residency);

void count_readers(std::vector<Operation>& operations);
/// Lets operations take over the work of operands that nothing else reads.
void combine_operations(std::vector<Operation>& operations);

}  // namespace benchc::cpu
