#pragma once

#include "compiler/ops/backward.h"
#include "compiler/plan/loop.h"

namespace benchc {

/// Adds each of `values` to the place along `dim` that `places` names, among `size` zeros. `places`
/// holds whole numbers, has the rank of `values` and broadcasts to it. One out of range is left
/// out.
Part scattered(Parts& parts, Part values, Part places, std::size_t dim, std::int64_t size);

/// The rule of a lookup with those subscripts.
void differentiate_lookup(std::span<const Subscript> subscripts, Backward& backward);

}  // namespace benchc
