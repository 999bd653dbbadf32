#pragma once

// How the points of a loop are shared among threads. A team of threads takes each row, or each
// split of a long row, and its members take turns at the row's vectors.

#include <vector>

#include "compiler/codegen/loop/lanes.h"
#include "compiler/codegen/loop/passes.h"

namespace benchc::codegen {

struct TeamSchedule {
  /// Whether neighbouring threads, and the lanes of a vector, take neighbouring columns. Otherwise
  /// they take neighbouring rows.
  bool along_rows = true;
  Lanes lanes;
  std::int64_t threads = 1;
  std::int64_t team = 1;
  /// The blocks that share a row. If there are several, each pass is a launch.
  std::int64_t splits = 1;
  /// The vectors that a thread takes in each pass.
  std::int64_t steps = 1;
  /// For each pass, how many steps have their loads in flight together.
  std::vector<std::int64_t> batches;
  RowPasses::Reuse reuse = RowPasses::Reuse::recompute;

  /// The rows of one team, and the columns of one vector.
  [[nodiscard]] std::int64_t team_rows() const { return along_rows ? 1 : lanes.count; }
  [[nodiscard]] std::int64_t vector_columns() const { return along_rows ? lanes.count : 1; }
  /// Held values need constant positions, and so does a small window to be cheap. Other passes
  /// stay loops, or the compiler would keep every address from one pass to the next.
  [[nodiscard]] bool is_unrolled() const { return reuse == RowPasses::Reuse::hold || team == 1; }
  /// The points that a thread takes one by one, since they are in no vector.
  [[nodiscard]] std::int64_t edge_steps() const;
  /// The blocks that it takes to give each of `rows` a team.
  [[nodiscard]] std::int64_t row_blocks(std::int64_t rows) const;
};

TeamSchedule choose_schedule(const Kernel& kernel, const LoopAccesses& accesses);

/// The launch only combines the results of this many splits.
TeamSchedule closing_schedule(const LoopAccesses& accesses, std::int64_t splits);

}  // namespace benchc::codegen
