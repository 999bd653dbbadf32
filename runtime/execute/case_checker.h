#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "runtime/execute/case_rig.h"
#include "runtime/execute/own_kernel_check.h"
#include "runtime/verify/findings.h"
#include "runtime/verify/verify.h"

namespace benchc {

/// Holds a case to the reference, on the case's own values.
class CaseChecker {
 public:
  CaseChecker(const CaseRig& rig, UnprobedSteps unprobed, Findings& findings, int threads);

  /// Runs one iteration, checking every step, and remembers its outputs and the state that it
  /// leaves. State must have its first values. Returns the seconds that the steps themselves took.
  /// Throws WrongResult.
  double run_verified_pass(bool interruptible);
  /// Every element of the latest iteration's outputs must agree with a verified pass over the same
  /// inputs. An update overwrites those, so with state the iteration is a new one, from the first
  /// values, after which `keep_state` puts the state back. `when` completes a message, as in `after
  /// 5 s of timing`.
  void check_timed_work(const std::string& when, bool keep_state);

  [[nodiscard]] const Findings& findings() const { return findings_; }
  /// Null unless a step is a user's kernel.
  [[nodiscard]] OwnKernelCheck* own_kernels() { return own_kernels_ ? &*own_kernels_ : nullptr; }

 private:
  /// Something that an iteration leaves behind.
  struct Effect {
    /// `output y` or `state m`.
    std::string name;
    TensorRef tensor;
  };

  static std::vector<Effect> effects_of(const CaseRig& rig);
  double check_every_step(bool interruptible);
  void compare_with_verified_pass(const std::string& when);
  void explain_divergence();
  void survey_declarations();
  /// One for each result.
  std::vector<Expectation> predict(StepId id);
  void check_step(StepId id, const std::vector<Expectation>& expectations);
  void check_own_step(StepId id);
  Verdict judge_step(StepId id, const Expectation& expectation) const;
  [[nodiscard]] Survey survey_result(const TensorRef& result) const;
  [[nodiscard]] bool may_pass_mask_on(const Step& step) const;
  bool holds_only_masks(StepId id, const Binding& result, const Expectation& samples);
  [[nodiscard]] std::vector<std::uint64_t> digest_effects() const;

  const CaseRig& rig_;
  PlanMemory contents_;
  std::vector<Effect> effects_;
  UnprobedSteps unprobed_;
  Findings& findings_;
  std::optional<OwnKernelCheck> own_kernels_;
  /// The buffers in which the pass so far has found an overflow or NaN, and those that hold
  /// infinities which the script wrote.
  std::set<BufferId> non_finite_;
  std::set<BufferId> masks_;
  std::vector<std::uint64_t> verified_digests_;
};

}  // namespace benchc
