#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "runtime/execute/case_rig.h"
#include "runtime/verify/findings.h"
#include "runtime/verify/whole_reference.h"

namespace benchc {

/// The checks of a step that is a user's kernel, which is trusted with nothing. Such a step's
/// tensors keep their values until the next iteration. Every check throws WrongResult.
class OwnKernelCheck {
 public:
  OwnKernelCheck(const CaseRig& rig, int threads);

  /// These two go round a step of a verified pass. The second returns whether the bounds say
  /// enough.
  void before_call(StepId id);
  bool after_call(StepId id);

  /// Before each iteration that is not verified step by step.
  void poison_results() const;
  /// After one. It is quick, and says whether a result may not have been written.
  [[nodiscard]] bool has_suspect_results() const;
  /// Checks every element that the latest iteration's kernels gave, and that they changed nothing
  /// else.
  void check_latest_iteration();

 private:
  using Bytes = std::vector<std::byte>;

  [[nodiscard]] const Kernel& kernel_of(StepId id) const {
    return rig_.plan.steps[id].kernels.back();
  }
  [[noreturn]] void fail(StepId id, const std::string& fault) const;
  [[nodiscard]] Bytes read(const TensorRef& tensor) const;
  [[nodiscard]] std::vector<Bytes> read_results(StepId id) const;
  [[nodiscard]] std::vector<std::uint64_t> digests_of(const std::vector<TensorRef>& tensors) const;
  [[nodiscard]] std::vector<Estimates> predict(StepId id) const;
  void require_right(StepId id, const std::vector<Bytes>& found,
                     const std::vector<Estimates>& expected) const;
  void require_guards(StepId id) const;
  void require_same_inputs(StepId id, const std::vector<std::uint64_t>& digests) const;

  /// Calls the kernel on changed inputs, to see that it reads all of them in full precision, and
  /// that it does not keep answers. It leaves the right results.
  void challenge(StepId id);
  /// Whether the step reads its sources themselves, and no copy that the set-up made.
  [[nodiscard]] bool has_unmoved_sources(StepId id) const;
  /// Runs the step with its sources changed by `change`, and returns the seconds that it took.
  using Change = std::function<void(DType dtype, Bytes& elements)>;
  double call_with(StepId id, const std::vector<Bytes>& sources, const Change& change) const;
  void require_attention_to(StepId id, const std::vector<Bytes>& sources,
                            const std::vector<Bytes>& usual, const Change& change,
                            const std::string& fault) const;

  const CaseRig& rig_;
  std::unique_ptr<Backend> spare_cpu_;
  HostWorkers workers_;
  std::vector<StepId> steps_;
  /// They describe each step's inputs in the latest verified pass.
  std::map<StepId, std::vector<std::uint64_t>> input_digests_;
  /// Of the steps that have been checked in full, whether their bounds say enough.
  std::map<StepId, bool> is_telling_;
  std::vector<Estimates> expected_;
  std::set<BufferId> rightly_non_finite_;
};

}  // namespace benchc
