#pragma once

#include <memory>

#include "runtime/backend/backend.h"

namespace benchc::cpu {

std::unique_ptr<Backend> open_backend(const BackendOptions& options);

/// Quick: it allocates nothing and starts no thread.
DeviceInfo describe();

/// FLOP per second of a register-only multiply-add loop in `f32`, `f64` or `i8`, run for about
/// `seconds`.
double measure_fma_rate(DType dtype, int threads, double seconds);

/// Bytes per second, read plus written, of the fastest of several copies of `bytes`, run for
/// about `seconds`. Throws DeviceError if there is not enough memory.
double measure_bandwidth(std::int64_t bytes, int threads, double seconds);

}  // namespace benchc::cpu
