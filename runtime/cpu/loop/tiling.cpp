#include "runtime/cpu/loop/tiling.h"

#include <algorithm>

namespace benchc::cpu {

void make_innermost(LoopNest& nest, std::size_t loop) {
  const auto move_last = [&](auto& loops) {
    const auto moved = loops.begin() + static_cast<std::ptrdiff_t>(loop);
    std::rotate(moved, moved + 1, loops.end());
  };
  move_last(nest.sizes);
  std::ranges::for_each(nest.strides, move_last);
}

Tiling::Tiling(const LoopNest& nest, std::size_t row_loop)
    : outer_{{}, std::vector<Strides>(nest.strides.size())} {
  const std::size_t last = nest.sizes.size() - 1;
  const bool has_rows = row_loop < last;
  whole_ = {has_rows ? nest.sizes[row_loop] : 1, nest.sizes[last]};
  tile_ = whole_;
  for (const Strides& strides : nest.strides) {
    layouts_.push_back({nullptr, has_rows ? strides[row_loop] : 0, strides[last]});
  }
  for (std::size_t loop = 0; loop < last; ++loop) {
    if (loop == row_loop) continue;
    outer_.sizes.push_back(nest.sizes[loop]);
    outer_count_ *= nest.sizes[loop];
    if (loop > row_loop) inner_count_ *= nest.sizes[loop];
    for (std::size_t tensor = 0; tensor < nest.strides.size(); ++tensor) {
      outer_.strides[tensor].push_back(nest.strides[tensor][loop]);
    }
  }
}

void Tiling::set_tile_extent(Extent extent) {
  tile_ = {std::clamp<std::int64_t>(extent.rows, 1, whole_.rows),
           std::clamp<std::int64_t>(extent.columns, 1, whole_.columns)};
  counts_ = {divide_up(whole_.rows, tile_.rows), divide_up(whole_.columns, tile_.columns)};
}

}  // namespace benchc::cpu
