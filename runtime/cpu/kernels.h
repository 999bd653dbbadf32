#pragma once

// How the back end prepares each kind of kernel.

#include <memory>

#include "runtime/cpu/context.h"

namespace benchc::cpu {

using Prepare = std::unique_ptr<Launch>(const Kernel& kernel, const Operands& operands,
                                        const Context& context);

Prepare prepare_loop;
Prepare prepare_matmul;
Prepare prepare_quantized_matmul;
Prepare prepare_conv;
Prepare prepare_conv_gradient;
Prepare prepare_attention;
Prepare prepare_attention_gradient;
Prepare prepare_scatter;
Prepare prepare_scan;
Prepare prepare_top_k;
Prepare prepare_own_kernel;

void fill_values(Address first, DType dtype, std::int64_t count, const Initializer& initializer,
                 RandomStream stream, int threads);
Survey survey_values(Address first, DType dtype, std::int64_t count, int threads);

/// How a launch names one of the back end's own kernels, such as `SIMD pooling (avx2)`.
LaunchInfo simd_info(std::string_view kernel);
/// The same for matrix arithmetic on `dtype`, which widens the narrow ones.
LaunchInfo simd_matrix_info(std::string_view kernel, DType dtype);

}  // namespace benchc::cpu
