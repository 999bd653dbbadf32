#include "runtime/cpu/loop/row_schedule.h"

#include <algorithm>
#include <bit>

#include "runtime/cpu/loop/row_tiles.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// Along anything shorter, most of each vector would be empty.
constexpr std::int64_t shortest_run = 8;

/// The track whose order the loops follow: the first of those that move in the most dimensions,
/// with inputs ahead of outputs.
std::size_t leading_track(const Shape& shape, const Tracks& tracks) {
  std::size_t best = 0;
  std::int64_t most = 0;
  for (std::size_t turn = 0; turn < tracks.all.size(); ++turn) {
    const std::size_t at = (turn + tracks.outputs) % tracks.all.size();
    std::int64_t places = 1;
    for (std::size_t dim = 0; dim < shape.size(); ++dim)
      places *= tracks.all[at].strides[dim] != 0 ? shape[dim] : 1;
    if (places <= most) continue;
    most = places;
    best = at;
  }
  return best;
}

/// Its columns are the innermost loop, unless that is short and another is much longer.
Tiling tile_part(const Shape& shape, const Tracks& tracks, std::size_t leader) {
  std::vector<Strides> strides = tracks.strides();
  std::swap(strides.front(), strides[leader]);
  LoopNest nest = make_loop_nest(shape, strides);
  std::swap(nest.strides.front(), nest.strides[leader]);

  const auto longest = std::ranges::max_element(nest.sizes) - nest.sizes.begin();
  if (nest.sizes.back() < shortest_run && nest.sizes[longest] >= 4 * shortest_run)
    make_innermost(nest, longest);
  return {nest, nest.sizes.size()};
}

/// Vectors run in the direction that is closer in memory, unless that is too short for them.
bool runs_across_rows(const RowSchedule& schedule, std::size_t leader) {
  const std::int64_t rows = schedule.groups.whole().columns;
  const std::int64_t length = schedule.pieces.whole().columns;
  const std::int64_t along = schedule.pieces.layout(leader).column_stride;
  if (along > schedule.groups.layout(leader).column_stride) {
    // A few rows are quickly taken apart only if nothing else lies between their elements.
    return rows >= (along == rows ? shortest_run : shortest_run / 2) || rows >= length;
  }
  // Turning a tile costs less than folding the lanes of a vector for every short row.
  return length < 32 && rows >= 32;
}

void lay_out_tracks(const RowSchedule& schedule, Tracks& tracks) {
  for (std::size_t at = 0; at < tracks.all.size(); ++at) {
    Track& track = tracks.all[at];
    const Plane along{nullptr, schedule.groups.layout(at).column_stride,
                      schedule.pieces.layout(at).column_stride};
    track.layout = schedule.form.across_rows ? along.transposed() : along;
    if (track.per_row) track.layout = {nullptr, 0, along.row_stride};
  }
}

/// Whether the values that `program` keeps from pass to pass would push each other out of the
/// cache.
bool keeps_too_much(const RowSchedule& schedule, const TileProgram& program,
                    const CacheSizes& caches) {
  const TileSizes sizes = schedule.sizes();
  const std::int64_t values = std::ranges::count(program.buffers, Capacity::pieces);
  const std::int64_t tile_bytes =
      sizes.tile.rows * round_up(sizes.tile.columns, 16) * size_of(program.arithmetic);
  return static_cast<double>(sizes.pieces) *
             static_cast<double>(values * tile_bytes * schedule.threads) >
         static_cast<double>(caches.last_level_bytes) / 3;
}

}  // namespace

RowSchedule::RowSchedule(const Kernel& kernel, Tracks& tracks, const Context& context)
    : RowSchedule(kernel, tracks, context,
                  leading_track(std::get<LoopKernel>(kernel.operation).shape, tracks)) {}

RowSchedule::RowSchedule(const Kernel& kernel, Tracks& tracks, const Context& context,
                         std::size_t leader)
    : groups(tile_part(std::get<LoopKernel>(kernel.operation).kept_shape(), tracks, leader)),
      pieces(tile_part(std::get<LoopKernel>(kernel.operation).reduced_shape(), tracks, leader)) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  form.across_rows = runs_across_rows(*this, leader);
  lay_out_tracks(*this, tracks);

  // The tiles depend on what the program costs, and its final form on the tiles.
  const TileProgram draft = compile_tile_program(kernel, tracks, form);
  // Moving on costs each row a little, and a tile that runs across rows much more.
  const double row_cycles =
      static_cast<double>(draft.stages.size()) *
      (form.across_rows ? 60 / static_cast<double>(groups.whole().columns) : 5);
  const double cycles =
      static_cast<double>(element_count(loop.kept_shape())) *
      (row_cycles + static_cast<double>(element_count(loop.reduced_shape())) * draft.cycles);
  threads = useful_threads(cycles, context.options.threads);
  const Extent whole{groups.whole().columns, pieces.whole().columns};
  const bool are_interleaved = groups.layout(leader).column_stride == 1 &&
                               pieces.layout(leader).column_stride == whole.rows && whole.rows > 1;
  const Extent tile = form.across_rows  ? tile_across_rows(whole, draft, threads)
                      : are_interleaved ? tile_interleaved_rows(whole, draft)
                                        : tile_along_rows(whole, draft, threads, context.caches);
  groups.set_tile_extent({1, tile.rows});
  pieces.set_tile_extent({1, tile.columns});
  if (const std::int64_t rest = groups.count() % threads;
      rest > 0 && groups.count() < 4 * threads) {
    sharers = static_cast<int>(std::min(threads / rest, pieces.count()));
    split_groups = sharers > 1 ? rest : 0;
  }
  threads = static_cast<int>(std::min<std::int64_t>(threads, groups.count() * sharers));
  if (pieces.count() > 1) {
    form.residency = Residency::costly;
    if (keeps_too_much(*this, compile_tile_program(kernel, tracks, form), context.caches))
      form.residency = Residency::nothing;
  } else if (!form.across_rows) {
    form.prefetches = tracks.bytes() > context.caches.last_level_bytes / 3;
  }

  for (Track& track : tracks.all) {
    track.same_in_every_tile = pieces.count() == 1;
    for (std::size_t dim = 0; dim < loop.shape.size(); ++dim) {
      if (!loop.reduced[dim] && track.strides[dim] != 0) track.same_in_every_tile = false;
    }
  }
}

TileSizes RowSchedule::sizes() const {
  const std::int64_t rows = groups.tile_extent().columns;
  const std::int64_t share =
      divide_up(pieces.count(), split_groups == groups.count() ? sharers : 1);
  return {largest_tile(), rows,
          static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(share))) + 2, share};
}

}  // namespace benchc::cpu
