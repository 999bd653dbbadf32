#pragma once

// The code with which the members of a team go over their row.

#include <string>

#include "compiler/codegen/loop/point_writer.h"
#include "compiler/codegen/loop/schedule.h"

namespace benchc::codegen {

/// `Sum` or `Max`.
std::string_view combiner_of(const Instruction& reduction);

/// The code expects `row`, `has_row`, `member` and `split`, and the schedule's constants. The value
/// of instruction 3 is `r3` if it is the same along a row, and its terms go to `total3`.
struct PassWriter {
  const Kernel& kernel;
  const LoopAccesses& accesses;
  const TeamSchedule& schedule;
  const RowPasses& passes;

  /// The declarations that all passes share.
  [[nodiscard]] std::string opening() const;
  [[nodiscard]] std::string pass(std::size_t number) const;
  /// It writes what is done once in each row.
  [[nodiscard]] PointWriter row_writer() const;

 private:
  struct Segment;

  [[nodiscard]] Segment vectors(std::int64_t batch) const;
  [[nodiscard]] Segment edges() const;
  [[nodiscard]] std::string sweep(const RowPass& pass, const Segment& segment) const;
};

}  // namespace benchc::codegen
