#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/session/run_case.h"

namespace benchc {

/// The devices that hold a case's ops or placed declarations.
std::set<Device> devices_of(const Case& bench_case);

/// Gathers cases into a run's result, and keeps what one case means for others.
class RunLog {
 public:
  explicit RunLog(RunResult run) : run_(std::move(run)) {}

  /// A failure for a case that needs a GPU which an earlier case lost.
  [[nodiscard]] std::optional<CaseOutcome> refusal(const Case& bench_case) const;
  /// Appends the case, and settles the speedups that were waiting for it.
  void add(const Case& bench_case, CaseOutcome outcome);

  [[nodiscard]] RunResult& result() { return run_; }
  [[nodiscard]] std::string trace() const { return render_trace(run_.cases, traces_); }

 private:
  /// Positions in the run's cases. There are several under `device = "all"`.
  struct Family {
    std::vector<std::size_t> baselines;
    std::vector<std::size_t> followers;
  };

  void note_device(DeviceInfo device);
  void settle_speedups(const Case& bench_case);
  void set_speedup(std::size_t follower, const std::vector<std::size_t>& baselines);

  RunResult run_;
  std::vector<std::vector<TraceEvent>> traces_;
  /// The key is the baseline's identity.
  std::map<std::string, Family> families_;
  std::map<Device, std::string> lost_gpus_;
};

}  // namespace benchc
