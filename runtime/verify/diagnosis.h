#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "compiler/ir/shape.h"
#include "compiler/ops/estimate.h"

namespace benchc {

/// Compares every element of a row-major tensor. If any is wrong, it says how many are, which is
/// the worst, and what they have in common.
std::optional<std::string> diagnose(const TensorType& type, const std::byte* found,
                                    std::span<const Estimate> expected);

/// Whether the bounds are so wide that most elements could be anything, or zero.
bool says_too_little(std::span<const Estimate> expected);

}  // namespace benchc
