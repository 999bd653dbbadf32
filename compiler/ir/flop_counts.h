#pragma once

#include <cstdint>

#include "compiler/ir/shape.h"

namespace benchc {

struct FlopCounts {
  std::int64_t matrix = 0;
  std::int64_t other = 0;

  [[nodiscard]] std::int64_t total() const { return matrix + other; }

  /// Throws ScriptMistake if a part or the total overflows.
  FlopCounts& operator+=(const FlopCounts& more) {
    matrix = checked_add(matrix, more.matrix);
    other = checked_add(other, more.other);
    checked_add(matrix, other);
    return *this;
  }
};

}  // namespace benchc
