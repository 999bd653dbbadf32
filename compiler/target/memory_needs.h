#pragma once

#include "compiler/plan/plan.h"

namespace benchc {

/// The arenas on `device`, plus the packed copies of weights that its back end may keep.
std::int64_t memory_needed(const Plan& plan, Device device);

/// What the memory of a training step holds when most is alive, over all devices. The four add up
/// to `memory_needed`.
struct MemorySplit {
  /// With the buffers that are no optimiser's, and with packed copies.
  std::int64_t weights = 0;
  std::int64_t gradients = 0;
  std::int64_t optimizer_state = 0;
  /// With the inputs, and the gaps between tensors.
  std::int64_t activations = 0;
};

MemorySplit split_memory(const Plan& plan);

}  // namespace benchc
