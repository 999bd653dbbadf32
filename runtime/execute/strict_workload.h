#pragma once

#include <memory>
#include <random>
#include <vector>

#include "runtime/execute/case_checker.h"
#include "runtime/timing/workload.h"

namespace benchc {

/// A case in one place in memory.
struct Placement {
  const CaseRig* rig = nullptr;
  /// Null without verification.
  CaseChecker* checker = nullptr;
};

/// Times a case that has a user's kernel, or the body that such a kernel is compared with. Each
/// iteration has new inputs and poisoned outputs, and runs in another placement than the one
/// before. Kernels are checked after iterations that they cannot foresee. None of that is timed.
class StrictWorkload final : public Workload {
 public:
  /// Each workload times the placement at its position, one iteration at a time.
  StrictWorkload(std::vector<Placement> placements,
                 std::vector<std::unique_ptr<Workload>> workloads);

  [[nodiscard]] BatchLimits limits() const override { return {}; }
  void submit(std::int64_t iterations) override;
  double collect() override;

  /// That of the latest iteration.
  [[nodiscard]] const Placement& latest() const { return placements_[latest_]; }
  [[nodiscard]] double checking_seconds() const { return checking_seconds_; }

 private:
  [[nodiscard]] OwnKernelCheck* own_kernels() const {
    return latest().checker != nullptr ? latest().checker->own_kernels() : nullptr;
  }

  std::vector<Placement> placements_;
  std::vector<std::unique_ptr<Workload>> workloads_;
  std::size_t latest_ = 0;
  std::int64_t calls_ = 0;
  std::mt19937 random_{std::random_device()()};
  double start_;
  double checking_seconds_ = 0;
};

}  // namespace benchc
