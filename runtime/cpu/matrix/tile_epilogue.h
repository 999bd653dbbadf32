#pragma once

#include <optional>
#include <vector>

#include "runtime/cpu/loop/tile_machine.h"

namespace benchc::cpu {

/// Finishes a block of a product while it is in the cache: it applies what follows the
/// `register_part` of the epilogue, and rounds to the output. The output counts as a dense matrix
/// with a column for each channel.
class TileEpilogue {
 public:
  /// The sums lie in the output if they have its dtype. No block has more than `columns`.
  TileEpilogue(const Kernel& kernel, const Operands& operands, std::int64_t columns, int threads,
               const Context& context);

  /// The block starts at `row` and `column` of the output.
  void run(Extent extent, const Plane& sums, std::int64_t row, std::int64_t column,
           int thread) const;

 private:
  /// Absent if nothing is left to do.
  std::optional<TileMachine> machine_;
  /// Each track has one, and its column stride is 1.
  std::vector<std::int64_t> row_strides_;
  std::int64_t sum_bytes_;
  std::int64_t tile_rows_ = 1;
};

}  // namespace benchc::cpu
