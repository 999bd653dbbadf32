#include "compiler/target/memory_needs.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "compiler/target/target.h"

namespace benchc {
namespace {

struct Lifetime {
  std::optional<StepId> first_written;
  StepId last_used = 0;
  /// An update or the script's user reads it.
  bool is_handed_on = false;
};

std::vector<Lifetime> find_lifetimes(const Plan& plan) {
  std::vector<Lifetime> lives(plan.buffers.size());
  for (StepId id = 0; id < plan.steps.size(); ++id) {
    for (const Kernel& kernel : plan.steps[id].kernels) {
      for (const TensorRef& input : kernel.inputs) {
        lives[input.buffer].last_used = id;
        if (plan.steps[id].phase == Phase::update) lives[input.buffer].is_handed_on = true;
      }
      for (const TensorRef& output : kernel.outputs) {
        Lifetime& life = lives[output.buffer];
        life.first_written = life.first_written.value_or(id);
        life.last_used = id;
      }
    }
  }
  for (const PlanOutput& output : plan.outputs) {
    lives[output.tensor.buffer].last_used = static_cast<StepId>(plan.steps.size() - 1);
    lives[output.tensor.buffer].is_handed_on = true;
  }
  return lives;
}

/// The bytes of the gradients that are alive in the step in which most bytes are.
std::int64_t gradients_at_peak(const Plan& plan, const std::vector<Lifetime>& lives) {
  std::vector<std::int64_t> all(plan.steps.size() + 1);
  std::vector<std::int64_t> gradients = all;
  for (BufferId id = 0; id < lives.size(); ++id) {
    const auto& [first, last, is_handed_on] = lives[id];
    if (!first) continue;
    const bool is_gradient = is_handed_on && plan.steps[*first].phase == Phase::backward;
    for (std::vector<std::int64_t>* const changes : {&all, &gradients}) {
      if (changes == &gradients && !is_gradient) continue;
      (*changes)[*first] += plan.buffers[id].bytes;
      (*changes)[last + 1] -= plan.buffers[id].bytes;
    }
  }
  std::partial_sum(all.begin(), all.end(), all.begin());
  const auto peak = std::ranges::max_element(all) - all.begin();
  return std::accumulate(gradients.begin(), gradients.begin() + peak + 1, std::int64_t{0});
}

}  // namespace

std::int64_t memory_needed(const Plan& plan, Device device) {
  std::int64_t bytes = 0;
  for (const Arena& arena : plan.arenas) {
    if (arena.device == device) bytes = checked_add(bytes, arena.bytes);
  }
  // Kernels that read the same view of a weight nearly always share one copy.
  std::set<TensorRef> counted;
  for (const Step& step : plan.steps) {
    for (const Kernel& kernel : step.kernels) {
      const std::int64_t packed =
          step.device == device ? target_of(device).packed_bytes(kernel) : 0;
      if (packed > 0 && counted.insert(kernel.inputs[1]).second) bytes = checked_add(bytes, packed);
    }
  }
  return bytes;
}

MemorySplit split_memory(const Plan& plan) {
  std::vector<Lifetime> lives = find_lifetimes(plan);
  MemorySplit split;
  for (const auto& [node, tensor] : plan.declarations) {
    const Role role = plan.graph[node].declaration->role;
    const std::optional<StepId> updated = std::exchange(lives[tensor.buffer].first_written, {});
    const bool is_optimizers =
        role == Role::buffer && updated && plan.steps[*updated].phase == Phase::update;
    if (role != Role::tensor)
      (is_optimizers ? split.optimizer_state : split.weights) += plan.buffers[tensor.buffer].bytes;
  }
  split.gradients = gradients_at_peak(plan, lives);
  std::int64_t arenas = 0;
  for (const Arena& arena : plan.arenas) arenas += arena.bytes;
  split.activations = arenas - split.weights - split.optimizer_state - split.gradients;
  for (const Device device : plan.devices) split.weights += memory_needed(plan, device);
  split.weights -= arenas;
  return split;
}

}  // namespace benchc
