#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compiler/plan/loop_nest.h"
#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// Moves `loop` to the end of the nest. The other loops keep their order.
void make_innermost(LoopNest& nest, std::size_t loop);

/// Covers a loop nest with tiles: columns along its last loop, and rows along one other. They are
/// numbered in the order of the loops, so a range of them covers one part of the nest's memory.
class Tiling {
 public:
  struct Tile {
    /// Counts the steps of all other loops.
    std::int64_t outer = 0;
    std::int64_t row = 0;
    std::int64_t column = 0;
  };

  /// A `row_loop` past the last means that there is just one row.
  Tiling(const LoopNest& nest, std::size_t row_loop);

  [[nodiscard]] Extent whole() const { return whole_; }
  [[nodiscard]] Extent tile_extent() const { return tile_; }
  /// A tile is never larger than the whole.
  void set_tile_extent(Extent extent);

  [[nodiscard]] std::int64_t count() const { return outer_count_ * counts_.rows * counts_.columns; }

  [[nodiscard]] Tile tile(std::int64_t number) const {
    if (number == 0) return {};
    const std::int64_t band = number / counts_.columns;
    const std::int64_t turn = band / inner_count_;
    return {turn / counts_.rows * inner_count_ + band % inner_count_,
            turn % counts_.rows * tile_.rows, number % counts_.columns * tile_.columns};
  }
  void advance(Tile& tile) const {
    if ((tile.column += tile_.columns) < whole_.columns) return;
    tile.column = 0;
    if (++tile.outer; inner_count_ > 1 && tile.outer % inner_count_ != 0) return;
    if ((tile.row += tile_.rows) < whole_.rows) {
      tile.outer -= inner_count_;
    } else {
      tile.row = 0;
    }
  }
  [[nodiscard]] Extent extent_of(const Tile& tile) const {
    return {std::min(tile_.rows, whole_.rows - tile.row),
            std::min(tile_.columns, whole_.columns - tile.column)};
  }

  /// The strides of one of the nest's tensors, with no address.
  [[nodiscard]] const Plane& layout(std::size_t tensor) const { return layouts_[tensor]; }
  /// Where the tile starts in that tensor, in elements.
  [[nodiscard]] std::int64_t offset_of(const Tile& tile, std::size_t tensor) const {
    std::int64_t offset =
        tile.row * layouts_[tensor].row_stride + tile.column * layouts_[tensor].column_stride;
    std::int64_t rest = tile.outer;
    for (std::size_t loop = outer_.sizes.size(); rest > 0; rest /= outer_.sizes[loop]) {
      --loop;
      offset += rest % outer_.sizes[loop] * outer_.strides[tensor][loop];
    }
    return offset;
  }

 private:
  LoopNest outer_;
  std::vector<Plane> layouts_;
  std::int64_t outer_count_ = 1;
  /// It counts the steps of those other loops that lie inside the loop of the rows.
  std::int64_t inner_count_ = 1;
  Extent whole_;
  Extent tile_;
  Extent counts_;
};

}  // namespace benchc::cpu
