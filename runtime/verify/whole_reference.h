#pragma once

#include <functional>
#include <vector>

#include "runtime/backend/backend.h"
#include "runtime/verify/verify.h"

namespace benchc {

/// A tensor's elements in row-major order.
using Estimates = std::vector<Estimate>;

/// What does the reference's work.
struct HostWorkers {
  /// The CPU's back end, for products in f64.
  Backend& cpu;
  int threads = 1;
  std::function<bool()> interrupted;
};

/// Every element of each result of a step that is a user's kernel. The bounds are carried through
/// the whole body, op by op, and allow for any order of addition and for fast approximations of
/// functions. Throws `std::runtime_error` if the host has too little memory, or on a signal.
std::vector<Estimates> predict_whole(const Plan& plan, const Step& step, const PlanMemory& memory,
                                     const HostWorkers& workers);

}  // namespace benchc
