#pragma once

// The ways to run a matmul or a convolution, and the choice between them.

#include <vector>

#include "runtime/cpu/kernels.h"

namespace benchc::cpu {

/// Each gives null for a kernel that it cannot run.
Prepare prepare_simd_matmul;
Prepare prepare_tiny_matmul;
Prepare prepare_outer_product;
Prepare prepare_simd_vector_product;
Prepare prepare_direct_conv;
Prepare prepare_planar_conv;

/// Has the tuner choose among them.
std::unique_ptr<Launch> choose_candidate(const std::vector<Prepare*>& candidates,
                                         const Kernel& kernel, const Operands& operands,
                                         const Context& context);

/// The kernel must be a matmul or a convolution.
bool has_epilogue(const Kernel& kernel);

/// Whether the CPU has instructions for this 16-bit dtype, which only oneDNN uses.
bool has_narrow_instructions(DType dtype);

/// The start of the epilogue that our own products apply to their sums in registers.
LibraryEpilogue register_part(const Kernel& kernel);

/// The operands of `rest`, which continues from what lies at `stored`.
Operands operands_of(const EpilogueRest& rest, Address stored, const Operands& operands);

/// Has `prepare_product` compute the product and `part` of its epilogue, and follows it with a loop
/// for the rest. Null if that gives null. A bare product is kept in the arithmetic dtype, so that
/// nothing is rounded twice.
std::unique_ptr<Launch> prepare_then_epilogue(Prepare* prepare_product, const Kernel& kernel,
                                              const Operands& operands, const Context& context,
                                              const LibraryEpilogue& part = {});

/// Whether a convolution has groups so narrow that the direct kernel takes several side by side.
bool has_thin_groups(const Kernel& kernel);

}  // namespace benchc::cpu
