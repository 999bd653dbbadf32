#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/lower/overwrites.h"

namespace benchc {

/// A graph with the ops that share each kernel, and the readers of each value. A kernel is known by
/// its last op, and runs where that stands. Numbers belong to none.
class FusedGraph {
 public:
  explicit FusedGraph(Graph graph);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  const Node& operator[](NodeId id) const { return graph_[id]; }
  [[nodiscard]] NodeId size() const { return graph_.size(); }
  Schedule& schedule(NodeId id) { return graph_.nodes[id].schedule; }

  /// In order, and once for each time that they read it.
  [[nodiscard]] std::span<const NodeId> readers(NodeId id) const { return readers_[id]; }
  [[nodiscard]] bool is_output(NodeId id) const { return is_output_[id]; }
  [[nodiscard]] bool lies_in_state(NodeId id) const { return overwrites_.lies_in_state(id); }
  /// The one op that reads `id`, if it reads it once and `id` is neither an output nor an update.
  [[nodiscard]] std::optional<NodeId> sole_reader(NodeId id) const;
  /// The same, but the other ops of its own kernel do not count.
  [[nodiscard]] std::optional<NodeId> sole_outside_reader(NodeId id) const;

  [[nodiscard]] NodeId kernel_of(NodeId id) const {
    return graph_[id].schedule.fused_into.value_or(id);
  }
  /// Lists a kernel's ops in order. There are none unless `kernel` is the last op of one.
  [[nodiscard]] std::span<const NodeId> ops(NodeId kernel) const { return ops_[kernel]; }
  /// The values that its ops read from other kernels, each once and in the order read.
  [[nodiscard]] std::vector<NodeId> operands(NodeId kernel) const;
  /// Those of its values that are needed outside it.
  [[nodiscard]] std::vector<NodeId> stores(NodeId kernel) const { return stores(kernel, kernel); }
  /// The same for two kernels, as if they were one.
  [[nodiscard]] std::vector<NodeId> stores(NodeId first, NodeId second) const;
  /// Whether it stores only inner values, and so runs in its reader's step.
  [[nodiscard]] bool is_inner(NodeId kernel) const;
  /// The one other kernel that reads its values, if none of them is an output or an update.
  [[nodiscard]] std::optional<NodeId> sole_reading_kernel(NodeId kernel) const;

  /// Whether no update changes its operands before `later` runs.
  [[nodiscard]] bool operands_last_until(NodeId kernel, NodeId later) const;
  /// Whether it could run as late as `later` does: its operands last, and nothing in between needs
  /// it.
  [[nodiscard]] bool can_delay(NodeId kernel, NodeId later) const;
  /// Makes it a part of `later`, to which it can be delayed.
  void fuse(NodeId kernel, NodeId later);

  [[nodiscard]] Graph finish() && { return std::move(graph_); }

 private:
  /// Whether it has to be stored, whatever reads it.
  [[nodiscard]] bool outlives_iteration(NodeId id) const;

  Graph graph_;
  Overwrites overwrites_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<bool> is_output_;
  std::vector<std::vector<NodeId>> ops_;
};

}  // namespace benchc
