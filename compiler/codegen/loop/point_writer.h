#pragma once

// The statements of a loop's instructions, for the vector of points that a thread is at.

#include <string>
#include <vector>

#include "compiler/codegen/loop/lanes.h"
#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {

/// Starts a source that has what those statements use.
SourceWriter start_loop_source(const Kernel& kernel, std::int64_t threads);

/// A variable that counts the points of some of the loops, in row-major order.
struct Position {
  std::string variable;
  /// It has size 1 in the other loops.
  Shape axis;
};

/// The value of `affine` where the positions are.
std::string affine_expression(const Affine& affine, const std::vector<Position>& positions);

struct PointWriter {
  const Kernel& kernel;
  const LoopAccesses& accesses;
  /// They are those of the first lane.
  std::vector<Position> positions;
  Lanes lanes;
  /// For each instruction, where its value is in lane `i`. A read's lanes must be consecutive.
  std::vector<std::string> values;

  /// Each of these is one statement. A reduction is the caller's business.
  [[nodiscard]] std::string compute(Slot slot) const;
  [[nodiscard]] std::string store(std::size_t output) const;

 private:
  [[nodiscard]] std::string in_lane(const Affine& affine) const;
  [[nodiscard]] std::string read(Slot slot) const;
};

}  // namespace benchc::codegen
