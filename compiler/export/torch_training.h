#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/graph.h"

namespace benchc::exporter {

/// What an exported model must know to leave gradients to autograd, and updates to torch.optim.
class TorchTraining {
 public:
  /// The graph still has its calls of `grad`, and outlives this.
  explicit TorchTraining(const Graph& graph);

  [[nodiscard]] bool trains() const { return last_call_.has_value(); }
  /// Whether autograd records it, as it lies between a loss and a tensor that has a gradient.
  [[nodiscard]] bool is_recorded(NodeId id) const { return is_recorded_[id]; }
  /// Whether it is an op that autograd has to start from.
  [[nodiscard]] bool starts_recording(NodeId id) const;
  /// Whether a call of `grad` must keep what was recorded, for a later one.
  [[nodiscard]] bool retains(NodeId call) const { return call != last_call_; }

  /// The number of the optimiser that the op is a part of.
  [[nodiscard]] std::optional<std::size_t> optimizer_of(NodeId id) const;
  /// A Python expression for each.
  [[nodiscard]] std::vector<std::string> optimizers() const;

 private:
  const Graph& graph_;
  std::vector<bool> is_recorded_;
  std::optional<NodeId> last_call_;
  /// The call of `grad` that each makes.
  std::vector<NodeId> optimizer_calls_;
};

}  // namespace benchc::exporter
