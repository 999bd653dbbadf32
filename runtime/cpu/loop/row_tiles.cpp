#include "runtime/cpu/loop/row_tiles.h"

#include <algorithm>

#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

bool has_one_pass(const TileProgram& program) { return program.stages.size() == 2; }

std::size_t most_steps_in_a_pass(const TileProgram& program) {
  std::size_t most = 0;
  for (const TileStage& stage : program.stages) most = std::max(most, stage.pass.size());
  return most;
}

/// Such a program keeps nothing in the cache.
bool is_one_step(const TileProgram& program) {
  return has_one_pass(program) && most_steps_in_a_pass(program) == 1;
}

/// The elements of a tile whose buffers leave half of a first-level cache to the tensors.
std::int64_t cached_elements(const TileProgram& program) {
  const std::int64_t buffers =
      std::clamp<std::int64_t>(std::ranges::count(program.buffers, Capacity::tile), 1, 4);
  return (is_one_step(program) ? 32768 : 16384 / buffers) / size_of(program.arithmetic);
}

/// Short pieces let the steps of a pass share the first-level cache. A single step has nothing to
/// share, and passes of two gain more from a row that is whole, and so is widened only once.
std::int64_t piece_length(Extent whole, const TileProgram& program, int threads,
                          const CacheSizes& caches) {
  const std::size_t steps = most_steps_in_a_pass(program);
  const std::int64_t cached = cached_elements(program);
  const std::int64_t roomy = std::max(caches.core_bytes / 4 / size_of(program.arithmetic), cached);
  const bool stays_whole =
      whole.columns <= (steps <= (has_one_pass(program) ? 1U : 2U) ? roomy : 2 * cached);
  const std::int64_t sharers = std::max<std::int64_t>(threads / whole.rows, 1);
  if (stays_whole && sharers == 1) return whole.columns;
  const std::int64_t share = divide_up(whole.columns, sharers);
  return std::min(even_part(share, steps == 1 ? roomy : cached, 64), whole.columns);
}

}  // namespace

Extent tile_along_rows(Extent whole, const TileProgram& program, int threads,
                       const CacheSizes& caches) {
  const std::int64_t piece = piece_length(whole, program, threads, caches);
  const std::int64_t group = std::clamp<std::int64_t>(
      cached_elements(program) / round_up(piece, 16), 1, divide_up(whole.rows, threads));
  return {even_part(whole.rows, group), piece};
}

Extent tile_interleaved_rows(Extent whole, const TileProgram& program) {
  const std::int64_t piece = std::max<std::int64_t>(cached_elements(program) / whole.rows, 64);
  return {whole.rows, std::min(even_part(whole.columns, piece, 64), whole.columns)};
}

Extent tile_across_rows(Extent whole, const TileProgram& program, int threads) {
  if (is_one_step(program)) {
    // Short columns cannot be shared, so the rows must go round.
    const bool is_shallow = whole.columns < most_folded_rows * threads;
    const std::int64_t group =
        is_shallow ? std::clamp<std::int64_t>(divide_up(whole.rows, threads), 512, 4096) : 4096;
    return {even_part(whole.rows, group, 16), even_part(whole.columns, most_folded_rows)};
  }
  const std::int64_t cached = cached_elements(program);
  if (whole.columns <= most_folded_rows) {
    const std::int64_t group = std::clamp<std::int64_t>(cached / whole.columns, 64, 512);
    return {even_part(whole.rows, group, 16), whole.columns};
  }
  // Memory is fast only in long runs.
  const std::int64_t group = even_part(whole.rows, 1024, 16);
  const std::int64_t piece = std::clamp<std::int64_t>(cached / group / 8 * 8, 8, most_folded_rows);
  return {group, even_part(whole.columns, piece)};
}

}  // namespace benchc::cpu
