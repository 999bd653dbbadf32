#pragma once

#include <memory>

#include "runtime/backend/backend.h"

namespace benchc::cpu {

std::unique_ptr<Backend> open_backend(const BackendOptions& options);

/// Quick: it allocates nothing and starts no thread.
DeviceInfo describe();

/// The physical cores that the affinity mask and the cgroup quota allow; at least 1.
int usable_cores();
int usable_hardware_threads();
/// Leaves the process one of `parts` equal runs of the cores, unless it has been bound already. It
/// must come before anything else here.
void take_share_of_cores(int part, int parts);
/// It applies to a case that does not set `plan.threads`.
int default_threads();

/// FLOP per second of a register-only multiply-add loop in `f32`, `f64` or `i8`, run for about
/// `seconds`.
double measure_fma_rate(DType dtype, int threads, double seconds);

/// Bytes per second, read plus written, of the fastest of several copies of `bytes`, run for
/// about `seconds`. Throws DeviceError if there is not enough memory.
double measure_bandwidth(std::int64_t bytes, int threads, double seconds);

}  // namespace benchc::cpu
