#include "runtime/execute/kernel_prober.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/execute/case_rig.h"
#include "runtime/verify/tensor_reader.h"

namespace benchc {
namespace {

/// When this many are wrong, the fault is not in the choice.
constexpr std::size_t most_wrong_candidates = 8;

std::string describe_difference(const TensorRef& output,
                                const PeriodicTensor::Difference& difference) {
  const Index index = index_at(output, difference.offset);
  if (!difference.expected) return "it wrote outside its result, at " + to_string(index);
  return describe_mismatch(index, difference.found, *difference.expected);
}

std::optional<std::string> find_write_in_margins(const CaseMemory& memory, const TensorRef& output,
                                                 Address place) {
  const std::int64_t margin = memory.margin(output);
  const auto is_written = [&](Address first) {
    DeviceBytes bytes(memory.owner(output), first, margin);
    return first_unpoisoned(bytes, 0, margin).has_value();
  };
  if (is_written(place - margin)) return "it wrote outside its result, before the first element";
  if (is_written(place + extent(output) * size_of(output.dtype)))
    return "it wrote outside its result, after the last element";
  return std::nullopt;
}

/// A loop that stores twice, or that passes over a row twice, can overwrite what it still has to
/// read. And what an update gets wrong in place stays wrong in every later iteration.
std::map<std::size_t, std::size_t> risks_in_place(const Kernel& kernel, const CaseMemory& memory) {
  std::map<std::size_t, std::size_t> inputs;
  const auto* const loop = std::get_if<LoopKernel>(&kernel.operation);
  if (loop == nullptr || (kernel.outputs.size() == 1 && !memory.is_state(kernel.output()) &&
                          !loop->program.has(Instruction::Kind::reduce)))
    return inputs;
  const Operands operands = memory.operands(kernel);
  for (std::size_t output = 0; output < kernel.outputs.size(); ++output) {
    for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
      if (operands.inputs[input] == operands.outputs[output] &&
          kernel.inputs[input].shape == kernel.outputs[output].shape &&
          has_strides(kernel.inputs[input], kernel.outputs[output].strides)) {
        inputs.emplace(output, input);
      }
    }
  }
  return inputs;
}

}  // namespace

void require_repeatable(const WrongResult& wrong, bool fails_again) {
  if (fails_again) return;
  throw std::runtime_error(
      fmt::format("{}; it was right when run again, so the device is unreliable", wrong.what()));
}

/// Its buffers are none of the plan's, so that no weights packed for a probe are taken for real
/// ones.
KernelProber::Key KernelProber::key_of(const Step& step, const Kernel& kernel) const {
  Key key{step.device, kernel, risks_in_place(kernel, memory_)};
  for (const TensorRef& output : kernel.outputs) key.margins.push_back(memory_.margin(output));
  auto buffer = static_cast<BufferId>(plan_.buffers.size());
  const auto detach = [&](TensorRef& tensor) {
    tensor.buffer = buffer++;
    // A kernel may take single elements up to an aligned address, so the whole remainder counts.
    tensor.offset %= buffer_alignment / size_of(tensor.dtype);
  };
  std::ranges::for_each(key.kernel.inputs, detach);
  std::ranges::for_each(key.kernel.outputs, detach);
  return key;
}

void KernelProber::probe_all(SetupCosts& costs) {
  for (const std::vector<Step>* steps : {&plan_.setup, &plan_.steps}) {
    for (const Step& step : *steps) {
      if (options_.interrupted()) throw CaseInterrupted();
      for (const Kernel& kernel : step.kernels) {
        Choice& choice = choices_[key_of(step, kernel)];
        if (!choice.candidate && !choice.gap) choose(step, kernel, choice, costs);
      }
    }
  }
}

void KernelProber::choose(const Step& step, const Kernel& kernel, Choice& choice,
                          SetupCosts& costs) {
  devices_.heartbeat().before_host_work();
  // A user's kernel is compared in full instead.
  if (std::holds_alternative<OwnKernel>(kernel.operation)) {
    choice.candidate = 0;
    return;
  }
  const std::optional<CaseMemory::Loan> loan = memory_.lend(kernel);
  if (!loan) {
    choice.gap = "there is no memory to probe it, and it is too large to compare in full";
    return;
  }
  constexpr const char* no_probe =
      "no probe gives it a result that can be known, and it is too large to compare in full";
  const std::vector<Probe> probes = make_probes(kernel);
  if (probes.empty()) {
    choice.gap = no_probe;
    return;
  }
  Bench bench{kernel, loan->operands};
  std::unique_ptr<Launch> launch = find_right_candidate(step, bench, probes.front(), choice, costs);
  choice.candidate = launch->info.candidate;
  if (!is_telling(probes.front().expected(launch->info.transformed))) choice.gap = no_probe;

  const auto require_right = [&](const Probe& probe) {
    write_inputs(bench, probe);
    if (const auto wrong = run(step, bench, *launch, probe)) throw WrongResult(*wrong);
  };
  std::for_each(probes.begin() + 1, probes.end(), require_right);

  Key key = key_of(step, kernel);
  if (key.in_place.empty()) return;
  for (const auto& [output, input] : key.in_place) {
    bench.operands.outputs[output] = bench.operands.inputs[input];
    key.kernel.outputs[output].buffer = key.kernel.inputs[input].buffer;
  }
  launch = prepare_next(step, key.kernel, bench.operands, choice, costs);
  require_right(probes.front());
}

std::unique_ptr<Launch> KernelProber::find_right_candidate(const Step& step, const Bench& bench,
                                                           const Probe& probe, Choice& choice,
                                                           SetupCosts& costs) {
  write_inputs(bench, probe);
  const Kernel detached = key_of(step, bench.kernel).kernel;
  while (true) {
    std::unique_ptr<Launch> launch = prepare_next(step, detached, bench.operands, choice, costs);
    const std::optional<WrongResult> wrong = run(step, bench, *launch, probe);
    if (!wrong) return launch;
    if (!options_.fall_back || !multiplies_matrices(bench.kernel)) throw WrongResult(*wrong);
    require_repeatable(*wrong, run(step, bench, *launch, probe).has_value());
    choice.passed_over.insert(launch->info.candidate);
    if (!choice.first_fault) choice.first_fault = wrong;
  }
}

void KernelProber::write_inputs(const Bench& bench, const Probe& probe) const {
  for (std::size_t input = 0; input < probe.inputs.size(); ++input) {
    probe.inputs[input].write(
        memory_.bytes(bench.kernel.inputs[input], bench.operands.inputs[input]));
  }
}

std::optional<WrongResult> KernelProber::run(const Step& step, const Bench& bench, Launch& launch,
                                             const Probe& probe) {
  const std::vector<TensorRef>& outputs = bench.kernel.outputs;
  const auto is_apart = [&](Address place) {
    return std::ranges::count(bench.operands.inputs, place) == 0;
  };
  for (std::size_t number = 0; number < outputs.size(); ++number) {
    const TensorRef& output = outputs[number];
    Address place = bench.operands.outputs[number];
    if (!is_apart(place)) continue;
    const std::int64_t margin = memory_.margin(output);
    memory_.owner(output).poison(place - margin,
                                 extent(output) * size_of(output.dtype) + 2 * margin);
  }
  devices_.drain();
  const double start = options_.clock->now();
  launch.enqueue();
  devices_.drain();
  running_seconds_ += options_.clock->now() - start;

  for (std::size_t number = 0; number < outputs.size(); ++number) {
    devices_.heartbeat().before_host_work();
    const TensorRef& output = outputs[number];
    Address place = bench.operands.outputs[number];
    const auto difference = probe.expected(launch.info.transformed)[number].compare(
        memory_.bytes(output, place),
        is_apart(place) ? PeriodicTensor::Gaps::poisoned : PeriodicTensor::Gaps::unknown);
    std::optional<std::string> fault;
    if (difference) {
      fault = describe_difference(output, *difference);
    } else if (is_apart(place)) {
      fault = find_write_in_margins(memory_, output, place);
    }
    if (!fault) continue;
    // The kernel's shape may not be the script's, so it is named.
    return WrongResult(step, launch.info.implementation,
                       fmt::format("on a probe of {}, {}",
                                   to_string(TensorType{output.dtype, output.shape}), *fault));
  }
  return std::nullopt;
}

std::unique_ptr<Launch> KernelProber::prepare_next(const Step& step, const Kernel& detached,
                                                   const Operands& operands, const Choice& choice,
                                                   SetupCosts& costs) const {
  if (choice.passed_over.size() >= most_wrong_candidates) throw WrongResult(*choice.first_fault);
  SetupCosts own;
  std::unique_ptr<Launch> launch;
  try {
    launch = prepare_located(step, detached, operands, devices_, own,
                             {.passed_over = choice.passed_over});
  } catch (const DeviceError& error) {
    if (!choice.first_fault || error.kind() != DeviceError::Kind::failed) throw;
    throw WrongResult(*choice.first_fault);
  }
  if (choice.passed_over.contains(launch->info.candidate)) throw WrongResult(*choice.first_fault);
  // The real launch reuses the compiled code and the choice, but packs its own weights.
  costs.jit += own.jit;
  costs.tune += own.tune;
  return launch;
}

CandidateFilter KernelProber::filter(const Step& step, const Kernel& kernel) const {
  const Choice& choice = choices_.at(key_of(step, kernel));
  // Untuned, the same search ends at the same candidate, and can say why earlier ones did not run.
  return {autotune_ ? choice.candidate : std::nullopt, choice.passed_over};
}

bool KernelProber::may_fall_back(const Step& step) const {
  return options_.fall_back && std::ranges::any_of(step.kernels, [&](const Kernel& kernel) {
           return multiplies_matrices(kernel) && choices_.at(key_of(step, kernel)).candidate;
         });
}

void KernelProber::pass_over(const WrongResult& wrong) {
  const Step& step = wrong.step();
  Choice& choice =
      choices_.at(key_of(step, *std::ranges::find_if(step.kernels, multiplies_matrices)));
  choice.passed_over.insert(*std::exchange(choice.candidate, std::nullopt));
  choice.gap.reset();
  if (!choice.first_fault) choice.first_fault = wrong;
}

UnprobedSteps KernelProber::report(const PreparedPlan& prepared, Findings& findings) const {
  for (const Step& step : plan_.setup) {
    for (const Kernel& kernel : step.kernels) {
      if (const auto& gap = choices_.at(key_of(step, kernel)).gap)
        add_note(findings.gaps, step, *gap);
    }
  }
  UnprobedSteps unprobed;
  for (StepId id = 0; id < plan_.steps.size(); ++id) {
    const Step& step = plan_.steps[id];
    for (std::size_t kernel = 0; kernel < step.kernels.size(); ++kernel) {
      const Choice& choice = choices_.at(key_of(step, step.kernels[kernel]));
      if (choice.first_fault) add_note(findings.faults, step, choice.first_fault->fault());
      if (choice.gap) {
        unprobed.emplace(id, *choice.gap);
      } else if (choice.candidate != prepared.info(id, kernel).candidate) {
        unprobed.emplace(id, "the implementation that was probed could not be prepared again");
      }
    }
  }
  return unprobed;
}

}  // namespace benchc
