#pragma once

#include <map>
#include <vector>

#include "compiler/plan/loop_stages.h"
#include "runtime/backend/backend.h"
#include "runtime/cpu/loop/lookup.h"

namespace benchc::cpu {

/// Something that moves by a fixed step along each dimension of a loop: the place in a tensor, or
/// a subscript of a lookup.
struct Track {
  Strides strides;
  /// It belongs to a value that is the same along each row.
  bool per_row = false;

  // These describe a tensor that is loaded or stored. Other tracks have no address and no bytes.
  Address first = nullptr;
  DType dtype = DType::f32;
  std::int64_t element_bytes = 0;
  std::int64_t distinct_bytes = 0;
  /// An input and an output are the same elements.
  bool in_place = false;

  // A schedule chooses these.
  /// Its strides within a tile.
  Plane layout;
  /// An output that is stored past the caches.
  bool streams = false;
  bool same_in_every_tile = false;

  /// Whether it is contiguous down the columns of a tile, and not along its rows.
  [[nodiscard]] bool is_transposed() const {
    return layout.row_stride == 1 && layout.column_stride > 1;
  }
};

/// The tracks of a loop kernel: its outputs, then its inputs, and then those of its lookups.
struct Tracks {
  Tracks(const Kernel& kernel, const Operands& operands);

  [[nodiscard]] PlaneId of_input(std::uint32_t input) const { return outputs + input; }
  [[nodiscard]] std::vector<Strides> strides() const;
  /// It counts all tensors that are loaded or stored.
  [[nodiscard]] std::int64_t bytes() const;

  /// Decides which outputs of an elementwise loop stream, once they have layouts. They are written
  /// in runs of `columns`.
  void choose_streams(std::int64_t columns, std::int64_t cache_bytes);

  std::vector<Track> all;
  PlaneId outputs = 0;
  /// The values of their bounds are positions among the instruction's operands.
  std::map<Slot, TileLookup> lookups;
};

}  // namespace benchc::cpu
