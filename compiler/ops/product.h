#pragma once

// What matmul, linear and conv2d share. The third input of each, if there is one, is a bias.

#include "compiler/ops/definition.h"

namespace benchc {

/// Each output takes `depth` multiply-adds.
FlopCounts product_flop(const Node& node, std::int64_t depth);

/// The reference's value of a product whose terms are in `sum`, with its bias.
Estimate finish_product(Reference& reference, const Sum& sum, std::int64_t channel);

/// A product with a bias, as the product and an addition, which then becomes its epilogue.
std::vector<Part> split_off_bias(Parts& parts);

}  // namespace benchc
