#include "runtime/execute/case_checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compiler/plan/epilogue.h"
#include "runtime/verify/scan.h"

namespace benchc {
namespace {

bool share_memory(const Plan& plan, BufferId first, BufferId second) {
  const Buffer& left = plan.buffers[first];
  const Buffer& right = plan.buffers[second];
  return left.arena == right.arena && left.offset < right.offset + right.bytes &&
         right.offset < left.offset + left.bytes;
}

bool overlaps_source(const Plan& plan, const Step& step, BufferId buffer) {
  return std::ranges::any_of(step.sources, [&](const Binding& source) {
    return share_memory(plan, source.tensor.buffer, buffer);
  });
}

/// Whether `buffer` has its memory to itself among all that the step reads from earlier steps.
bool is_apart_from_operands(const Plan& plan, const Step& step, BufferId buffer) {
  std::set<BufferId> written;
  for (const Kernel& kernel : step.kernels) {
    for (const TensorRef& input : kernel.inputs) {
      if (!written.contains(input.buffer) && share_memory(plan, input.buffer, buffer)) return false;
    }
    for (const TensorRef& output : kernel.outputs) written.insert(output.buffer);
  }
  return !overlaps_source(plan, step, buffer);
}

/// The gaps of a result belong to other tensors.
bool may_poison(const Plan& plan, const Step& step, const TensorRef& result) {
  return extent(result) == element_count(result.shape) &&
         is_apart_from_operands(plan, step, result.buffer);
}

bool keeps_sources(const Plan& plan, const Step& step) {
  return std::ranges::all_of(step.kernels, [&](const Kernel& kernel) {
    return std::ranges::none_of(kernel.outputs, [&](const TensorRef& output) {
      return overlaps_source(plan, step, output.buffer);
    });
  });
}

/// Whether the result's elements come from whole rows of terms, as in a product or a mean.
bool holds_sums(const Step& step, const TensorRef& result) {
  return std::ranges::any_of(step.kernels, [&](const Kernel& kernel) {
    if (const auto* loop = std::get_if<LoopKernel>(&kernel.operation)) {
      return loop->program.has(Instruction::Kind::reduce) &&
             element_count(result.shape) == element_count(loop->kept_shape());
    }
    return std::holds_alternative<MatmulKernel>(kernel.operation) ||
           std::holds_alternative<QuantizedMatmulKernel>(kernel.operation) ||
           std::holds_alternative<ConvKernel>(kernel.operation) ||
           std::holds_alternative<ConvGradientKernel>(kernel.operation) ||
           std::holds_alternative<AttentionGradientKernel>(kernel.operation) ||
           std::holds_alternative<ScatterKernel>(kernel.operation) ||
           std::holds_alternative<ScanKernel>(kernel.operation);
  });
}

/// The minus infinity around a max pooling's image never gets past its reduction.
bool writes_infinity(const Kernel& kernel) {
  const auto* const loop = std::get_if<LoopKernel>(&kernel.operation);
  if (loop == nullptr && !std::holds_alternative<MatmulKernel>(kernel.operation) &&
      !std::holds_alternative<ConvKernel>(kernel.operation))
    return false;
  const LoopProgram& program = loop != nullptr ? loop->program : epilogue_program(kernel);
  return std::ranges::any_of(program.instructions, [&](const Instruction& each) {
    return std::isinf(each.constant) &&
           (each.kind == Instruction::Kind::constant || !program.has(Instruction::Kind::reduce));
  });
}

bool is_minus_infinity(NonFinite element) { return element.value == -unbounded; }

/// Ask this only of a declaration that holds an infinity or NaN.
bool declares_mask(const Declaration& declaration, const TensorRef& tensor, DeviceBytes bytes) {
  if (const auto* const fill = std::get_if<ConstantFill>(&declaration.initializer)) {
    return std::isinf(fill->value) &&
           std::ranges::all_of(find_non_finite(tensor, std::move(bytes)),
                               [&](NonFinite element) { return element.value == fill->value; });
  }
  return std::holds_alternative<FileFill>(declaration.initializer) &&
         std::ranges::all_of(find_non_finite(tensor, std::move(bytes)), is_minus_infinity);
}

/// What is computed from the result of a step that varies. Later steps can make any difference of
/// its last bits, as an optimiser does that takes the sign of a gradient.
std::set<BufferId> unsteady_buffers(const CaseRig& rig) {
  std::set<BufferId> varying;
  std::set<BufferId> unsteady;
  for (StepId id = 0; id < rig.plan.steps.size(); ++id) {
    const Step& step = rig.plan.steps[id];
    const bool follows = std::ranges::any_of(step.sources, [&](const Binding& source) {
      return varying.contains(source.tensor.buffer);
    });
    if (!follows && !rig.prepared.info(id).varies && own_kernel_of(step) == nullptr) continue;
    for (const auto& [node, result] : step.results) {
      varying.insert(result.buffer);
      // A user's kernel may add in any order, and its timed results have their own check.
      if (follows || own_kernel_of(step) != nullptr) unsteady.insert(result.buffer);
    }
  }
  return unsteady;
}

std::optional<std::string> compare_surveys(const Survey& timed, const Survey& verified) {
  if (timed.has_non_finite && !verified.has_non_finite) return "it holds an infinity or NaN";
  if (timed.all_zero && !verified.all_zero) return "every element is zero";
  return std::nullopt;
}

constexpr const char* scale_the_inputs = "; scale the inputs, or use a wider dtype";

/// Why the samples say too little about a finite result, if they do.
std::optional<std::string> shortfall(const Expectation& expectation, Verdict verdict,
                                     bool probed_sums, const Survey& survey) {
  if (survey.all_zero && verdict.underflowing > 0) {
    return fmt::format("every element of its result underflows to zero in {}",
                       to_string(expectation.tensor.dtype));
  }
  // The bound of a sum of millions of terms is wide at any scale, but not that of its probe.
  if (probed_sums) verdict.widely_bounded = 0;
  // A few such samples are usual, as beside the pole of a function.
  if (2 * (verdict.without_bound + verdict.widely_bounded) <= std::ssize(expectation.elements)) {
    return std::nullopt;
  }
  return verdict.without_bound > verdict.widely_bounded
             ? "its values are so large, or its divisors so small, that rounding or an overflow "
               "could give any result"
             : "rounding alone could change its result by more than the size of its values";
}

}  // namespace

CaseChecker::CaseChecker(const CaseRig& rig, UnprobedSteps unprobed, Findings& findings,
                         int threads)
    : rig_(rig),
      contents_(rig.memory.contents()),
      effects_(effects_of(rig)),
      unprobed_(std::move(unprobed)),
      findings_(findings) {
  if (std::ranges::any_of(rig.plan.steps, own_kernel_of)) own_kernels_.emplace(rig, threads);
}

std::vector<CaseChecker::Effect> CaseChecker::effects_of(const CaseRig& rig) {
  std::vector<Effect> effects;
  for (const auto& [node, tensor] : rig.memory.state())
    effects.push_back({"state " + rig.plan.graph[node].declaration->name, tensor});
  for (const auto& [name, tensor] : rig.plan.outputs) effects.push_back({"output " + name, tensor});
  return effects;
}

double CaseChecker::run_verified_pass(bool interruptible) {
  const double running_seconds = check_every_step(interruptible);
  verified_digests_ = digest_effects();
  return running_seconds;
}

double CaseChecker::check_every_step(bool interruptible) {
  Clock& clock = *rig_.options.clock;
  double step_start = 0;
  double running_seconds = 0;
  std::vector<Expectation> expectations;
  const auto before = [&](StepId id) {
    if (interruptible && rig_.options.interrupted()) throw CaseInterrupted();
    rig_.devices.heartbeat().before_host_work();
    const Step& step = rig_.plan.steps[id];
    require_valid_indices(rig_.plan, step, contents_);
    if (own_kernel_of(step) != nullptr) {
      own_kernels_->before_call(id);
    } else {
      expectations = predict(id);
    }
    // Tuning may have left right answers behind, which a kernel that does nothing would pass with.
    for (const auto& [node, result] : step.results) {
      if (!rig_.memory.is_state(result) && may_poison(rig_.plan, step, result))
        rig_.memory.poison(result);
    }
    rig_.devices.drain();
    if (own_kernel_of(step) != nullptr) rig_.devices.heartbeat().before_device_work();
    step_start = clock.now();
  };
  const auto after = [&](StepId id) {
    rig_.devices.drain();
    running_seconds += clock.now() - step_start;
    own_kernel_of(rig_.plan.steps[id]) != nullptr ? check_own_step(id)
                                                  : check_step(id, expectations);
  };
  survey_declarations();
  rig_.prepared.enqueue_by_step(before, after);
  return running_seconds;
}

/// A library's fused relu turns NaN into zero, so a result need not show what went into it.
void CaseChecker::survey_declarations() {
  non_finite_.clear();
  masks_.clear();
  for (const auto& [node, tensor] : rig_.plan.declarations) {
    rig_.devices.heartbeat().before_host_work();
    if (!rig_.memory.survey(tensor).has_non_finite) continue;
    const bool is_mask =
        declares_mask(*rig_.plan.graph[node].declaration, tensor, rig_.memory.bytes(tensor));
    (is_mask ? masks_ : non_finite_).insert(tensor.buffer);
  }
}

std::vector<Expectation> CaseChecker::predict(StepId id) {
  const Step& step = rig_.plan.steps[id];
  const bool transformed = rig_.prepared.info(id).transformed;
  if (const auto cause = unprobed_.find(id); cause != unprobed_.end()) {
    if (auto whole = predict_every_element(rig_.plan, step, contents_, transformed))
      return std::move(*whole);
    add_note(findings_.gaps, step, cause->second + "; use smaller tensors");
  }
  return predict_step(rig_.plan, step, contents_, rig_.options.seed, transformed);
}

void CaseChecker::check_step(StepId id, const std::vector<Expectation>& expectations) {
  const Step& step = rig_.plan.steps[id];
  const auto tainted = std::ranges::find_if(step.sources, [&](const Binding& source) {
    return non_finite_.contains(source.tensor.buffer);
  });
  const bool reads_non_finite = tainted != step.sources.end();
  if (reads_non_finite) {
    if (!findings_.first_non_finite) findings_.first_non_finite = tainted->node;
    add_note(findings_.gaps, step, std::string("it reads an infinity or NaN") + scale_the_inputs);
  }
  for (std::size_t number = 0; number < step.results.size(); ++number) {
    rig_.devices.heartbeat().before_host_work();
    const Binding& result = step.results[number];
    const Expectation& expectation = expectations[number];
    const Verdict verdict = judge_step(id, expectation);
    if (!findings_.first_subnormal_on_cpu && expectation.saw_subnormal && step.device.is_cpu()) {
      findings_.first_subnormal_on_cpu = id;
    }

    const Survey survey = survey_result(result.tensor);
    const bool is_mask =
        survey.has_non_finite && !reads_non_finite && holds_only_masks(id, result, expectation);
    if (survey.has_non_finite) (is_mask ? masks_ : non_finite_).insert(result.tensor.buffer);
    if (reads_non_finite) continue;
    if (expectation.gave_up) {
      add_note(findings_.gaps, step,
               "each element is too much work to recompute; write its products one by one");
    }
    const bool probed_sums = holds_sums(step, result.tensor) && !unprobed_.contains(id);
    const std::optional<std::string> cause =
        survey.has_non_finite && !is_mask ? "its result holds an infinity or NaN"
                                          : shortfall(expectation, verdict, probed_sums, survey);
    if (cause) add_note(findings_.gaps, step, *cause + scale_the_inputs);
  }
}

void CaseChecker::check_own_step(StepId id) {
  const Step& step = rig_.plan.steps[id];
  const bool is_telling = own_kernels_->after_call(id);
  if (!is_telling)
    add_note(findings_.gaps, step,
             "rounding or an overflow could change most of its results by more than their size; "
             "scale the inputs, or give the kernel fewer ops");
  for (const auto& [node, result] : step.results) {
    if (rig_.memory.survey(result).has_non_finite)
      (is_telling ? masks_ : non_finite_).insert(result.buffer);
  }
}

/// A device surveys whole buffers, so what it says of a slice's buffer may not hold for the slice.
Survey CaseChecker::survey_result(const TensorRef& result) const {
  Survey survey = rig_.memory.survey(result);
  if (byte_count({result.dtype, result.shape}) == rig_.plan.buffers[result.buffer].bytes)
    return survey;
  const DeviceBytes bytes = rig_.memory.bytes(result);
  survey.has_non_finite = survey.has_non_finite && !find_non_finite(result, bytes).empty();
  survey.all_zero = survey.all_zero || is_all_zero(result, bytes);
  return survey;
}

Verdict CaseChecker::judge_step(StepId id, const Expectation& expectation) const {
  Verdict verdict = judge(rig_.plan, expectation, contents_.read);
  if (!verdict.mismatch) return verdict;
  throw WrongResult(rig_.plan.steps[id], rig_.prepared.info(id).implementation, *verdict.mismatch);
}

bool CaseChecker::may_pass_mask_on(const Step& step) const {
  const auto is_mask = [&](const Binding& source) { return masks_.contains(source.tensor.buffer); };
  return std::ranges::any_of(step.sources, is_mask) ||
         std::ranges::any_of(step.kernels, writes_infinity);
}

/// For a result that holds an infinity or NaN. The reference tells a mask from an overflow, and
/// both from an element that was never written, if the step has left its sources.
bool CaseChecker::holds_only_masks(StepId id, const Binding& result, const Expectation& samples) {
  const Step& step = rig_.plan.steps[id];
  const bool has_mask = may_pass_mask_on(step) && !samples.saw_overflow;
  NodeId suspect = samples.overflow_suspect;
  bool only_masks = !samples.saw_overflow;
  for (const NonFinite element : find_non_finite(result.tensor, rig_.memory.bytes(result.tensor))) {
    if (!keeps_sources(rig_.plan, step)) {
      only_masks = only_masks && has_mask && !std::isnan(element.value);
      continue;
    }
    const Expectation expected = predict_element(
        rig_.plan, step, contents_, result, element.position, rig_.prepared.info(id).transformed);
    judge_step(id, expected);
    suspect = std::min(suspect, expected.overflow_suspect);
    // Rounding may have tipped the condition that chooses the mask, which leaves it no bound.
    const bool may_be_chosen = has_mask && is_minus_infinity(element) && !expected.saw_overflow;
    only_masks =
        only_masks && (is_exact_infinity(expected.elements.front().estimate) || may_be_chosen);
  }
  if (!only_masks && !findings_.first_non_finite) findings_.first_non_finite = suspect;
  return only_masks;
}

void CaseChecker::check_timed_work(const std::string& when, bool keep_state) {
  rig_.devices.drain();
  try {
    if (own_kernels_) own_kernels_->check_latest_iteration();
    if (rig_.memory.state().empty()) return compare_with_verified_pass(when);
    explain_divergence();
    rig_.memory.with_first_state(keep_state, [&] {
      rig_.memory.poison_outputs();
      rig_.run_iteration();
      compare_with_verified_pass(when);
    });
  } catch (const WrongResult& wrong) {
    throw std::runtime_error(fmt::format("{}, {}", wrong.what(), when));
  }
}

/// State may grow until it overflows. A pass over those values finds whom to name in the warnings.
void CaseChecker::explain_divergence() {
  if (findings_.first_non_finite) return;
  const bool has_diverged = std::ranges::any_of(effects_, [&](const Effect& effect) {
    rig_.devices.heartbeat().before_host_work();
    const TensorRef& tensor = effect.tensor;
    if (!rig_.memory.survey(tensor).has_non_finite) return false;
    return !masks_.contains(tensor.buffer) ||
           !std::ranges::all_of(find_non_finite(tensor, rig_.memory.bytes(tensor)),
                                is_minus_infinity);
  });
  if (has_diverged) check_every_step(false);
}

void CaseChecker::compare_with_verified_pass(const std::string& when) {
  // Fresh inputs have had no verified pass yet.
  const std::vector<std::uint64_t> digests = digest_effects();
  if (rig_.time.inputs == Inputs::fixed && digests == verified_digests_) return;

  const std::set<BufferId> unsteady = unsteady_buffers(rig_);
  std::vector<std::vector<std::byte>> timed;
  std::vector<Survey> surveys;
  for (const auto& [name, tensor] : effects_) {
    rig_.devices.heartbeat().before_host_work();
    surveys.push_back(rig_.memory.survey(tensor));
    contents_.read(tensor.buffer, byte_offset(tensor.dtype, tensor.offset),
                   timed.emplace_back(byte_count({tensor.dtype, tensor.shape})));
  }
  rig_.memory.reset_state();
  run_verified_pass(false);
  for (std::size_t i = 0; i < timed.size(); ++i) {
    if (digests[i] == verified_digests_[i]) continue;
    const auto& [name, tensor] = effects_[i];
    const std::optional<std::string> mismatch =
        unsteady.contains(tensor.buffer)
            ? compare_surveys(surveys[i], rig_.memory.survey(tensor))
            : compare_passes(tensor, timed[i], rig_.memory.bytes(tensor));
    if (mismatch)
      throw std::runtime_error(fmt::format("wrong result in {} {}: {}", name, when, *mismatch));
  }
}

std::vector<std::uint64_t> CaseChecker::digest_effects() const {
  std::vector<std::uint64_t> digests;
  digests.reserve(effects_.size());
  for (const Effect& effect : effects_) {
    rig_.devices.heartbeat().before_host_work();
    digests.push_back(rig_.memory.survey(effect.tensor).digest);
  }
  return digests;
}

}  // namespace benchc
