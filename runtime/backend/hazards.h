#pragma once

#include <span>
#include <vector>

#include "runtime/backend/backend.h"

namespace benchc {

/// For each launch, the earlier ones that it must wait for to give what it gives in a queue. None
/// is listed that another already waits for. The time grows with the square of their number.
std::vector<std::vector<std::size_t>> find_predecessors(std::span<Launch* const> launches);

}  // namespace benchc
