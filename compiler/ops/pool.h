#pragma once

#include "compiler/ops/window.h"

namespace benchc {

struct PoolSettings {
  SlidingWindow window;
  bool average = false;
  bool counts_padding = true;

  /// What an average divides by along one dimension, for the window at that place.
  [[nodiscard]] double divisor(std::size_t axis, std::int64_t size, std::int64_t at) const;
};

void differentiate_pooling(const PoolSettings& settings, Backward& backward);

}  // namespace benchc
