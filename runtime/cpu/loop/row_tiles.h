#pragma once

// How large the tiles of a loop that reduces are. `whole` is the number of rows and their length,
// and each result is the rows of a group and the length of a piece.

#include "runtime/cpu/loop/tile_program.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {

Extent tile_along_rows(Extent whole, const TileProgram& program, int threads,
                       const CacheSizes& caches);
Extent tile_across_rows(Extent whole, const TileProgram& program, int threads);
/// A few rows whose elements take turns in memory are separated quickly only if a tile has them
/// all.
Extent tile_interleaved_rows(Extent whole, const TileProgram& program);

}  // namespace benchc::cpu
