#pragma once

// How a loop that reduces is cut up. A tile is one *piece* of each row in a *group* of rows.

#include "runtime/cpu/loop/tile_machine.h"
#include "runtime/cpu/loop/tiling.h"

namespace benchc::cpu {

struct RowSchedule {
  /// Notes its choices in `tracks` too.
  RowSchedule(const Kernel& kernel, Tracks& tracks, const Context& context);

  /// Of a tile with this many rows of the loop, and pieces of this length.
  [[nodiscard]] Extent extent_of(std::int64_t rows, std::int64_t length) const {
    return form.across_rows ? Extent{length, rows} : Extent{rows, length};
  }
  [[nodiscard]] Extent largest_tile() const {
    return extent_of(groups.tile_extent().columns, pieces.tile_extent().columns);
  }
  [[nodiscard]] TileSizes sizes() const;

  /// Over the kept dimensions and over the reduced ones. The tiles of both have a single row.
  Tiling groups;
  Tiling pieces;
  TileForm form;
  int threads = 1;
  /// These last groups are too few for the threads, so `sharers` threads share the pieces of each.
  std::int64_t split_groups = 0;
  int sharers = 1;

 private:
  RowSchedule(const Kernel& kernel, Tracks& tracks, const Context& context, std::size_t leader);
};

}  // namespace benchc::cpu
