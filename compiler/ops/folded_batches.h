#pragma once

#include <optional>

#include "compiler/ops/parts.h"

namespace benchc {

/// `a @ b`, with each batch dimension that only `a` has folded into its rows, and each that only
/// `b` has into its columns. It is absent unless that is cheaper than repeating the other factor.
std::optional<Part> product_of_folded_batches(Part a, Part b);

}  // namespace benchc
