#pragma once

// Where a loop reads and writes, in terms of the fewest nested loops.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/plan/kernel.h"

namespace benchc::codegen {

/// `start`, plus each coordinate times its step.
struct Affine {
  std::int64_t start = 0;
  Strides steps;
};

/// A subscript of a lookup that is not known to be in range.
struct RangeCheck {
  Affine index;
  std::optional<Slot> value;
  /// Of the input, in this dimension.
  std::int64_t size = 1;
  std::int64_t stride = 0;
};

/// A load, a lookup or a store.
struct Access {
  std::string pointer;
  TensorRef tensor;
  /// It counts elements from the pointer, and leaves out the values in `checks`.
  Affine offset;
  std::vector<RangeCheck> checks;
};

struct LoopAccesses {
  /// The kernel is a loop. One that does not reduce is taken as a single row.
  explicit LoopAccesses(const Kernel& kernel);

  /// The kept loops come first, and then the reduced ones. Each of these has size 1 in the loops
  /// of the other.
  Shape rows;
  Shape columns;
  std::map<Slot, Access> reads;
  std::vector<Access> writes;
  /// The access that matters most. Both kinds of loop follow its order in memory.
  Access lead;
};

const LoopProgram& loop_program(const Kernel& kernel);

/// Whether the output has an element for each point, rather than for each row.
bool has_every_point(const Kernel& kernel, std::size_t output);

/// The innermost loop of `axis`, which is `rows` or `columns`.
std::size_t innermost_loop(const Shape& axis);

}  // namespace benchc::codegen
