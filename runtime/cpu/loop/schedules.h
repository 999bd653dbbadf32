#pragma once

// The ways to run a loop kernel, among which `prepare_loop` chooses.

#include "runtime/cpu/kernels.h"

namespace benchc::cpu {

/// It takes a loop that does not reduce.
Prepare prepare_elementwise;
/// Null unless such a loop only pads short rows with a constant.
Prepare prepare_padding;
/// Null unless such a loop looks up the same places in many small planes.
Prepare prepare_by_planes;
/// It takes any loop that reduces.
Prepare prepare_rows;
/// Null unless the loop's one reduction pools dense images.
Prepare prepare_pooling;
/// Null unless the loop looks up and reduces a few terms.
Prepare prepare_unrolled;
/// Null unless the order of the results would cut the input into short runs.
Prepare prepare_in_input_order;
/// Null unless the input has a short kept dimension inside a short reduced one.
Prepare prepare_on_regrouped_input;
/// Null unless what only the last pass reads would cut the rows into short pieces.
Prepare prepare_statistics_first;

}  // namespace benchc::cpu
