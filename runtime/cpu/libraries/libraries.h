#pragma once

// What the back end takes from oneDNN and OpenBLAS. Their headers stay inside this folder.

#include <string>

#include "runtime/cpu/kernels.h"

namespace benchc::cpu {

/// Candidates, which give null for a kernel that they cannot run.
Prepare prepare_onednn_matmul;
Prepare prepare_onednn_sgemm;
Prepare prepare_onednn_conv;
Prepare prepare_onednn_conv_gradient;
Prepare prepare_openblas_matmul;

/// Whether the CPU multiplies `dtype` without widening it, and oneDNN can make it do so.
bool has_native_arithmetic(DType dtype);

std::string onednn_version();
/// Empty until a kernel has asked for it.
std::string openblas_version();

}  // namespace benchc::cpu
