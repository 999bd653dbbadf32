#pragma once

#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/ir/settings.h"
#include "compiler/lower/fused_graph.h"
#include "compiler/plan/loop_builder.h"
#include "compiler/plan/plan.h"
#include "compiler/target/target.h"

namespace benchc {

/// A buffer that has no place yet.
struct BufferNeed {
  Device device;
  std::int64_t bytes = 0;
  /// Filled before timing, and changed only by updates.
  bool persistent = false;
  /// One end of a transfer. Two queues touch it, so it shares its place with nothing.
  bool transferred = false;
  /// A user's kernel touches it. It too shares its place with nothing, and has guard bands.
  bool guarded = false;
};

/// Where the values lowered so far are stored, and the kernels of the step being made.
class StepBuilder {
 public:
  StepBuilder(const FusedGraph& fused, Mode mode)
      : fused_(fused), mode_(mode), stored_(fused.size()) {}

  [[nodiscard]] const FusedGraph& fused() const { return fused_; }
  [[nodiscard]] const Graph& graph() const { return fused_.graph(); }
  [[nodiscard]] const Node& node(NodeId id) const { return fused_[id]; }
  [[nodiscard]] bool is_stored(NodeId id) const { return stored_[id].has_value(); }
  [[nodiscard]] const TensorRef& stored(NodeId id) const { return stored_[id].value(); }
  /// Whether `tensor` never changes and the mode allows working on it in set-up.
  [[nodiscard]] bool is_frozen(const TensorRef& tensor) const;

  /// New buffers are on `device` from here on. Those of a step that runs once are all frozen.
  void begin_step(Device device, bool runs_once = false) {
    device_ = device;
    runs_once_ = runs_once;
  }
  [[nodiscard]] const Target& target() const { return target_of(device_); }
  void store(NodeId id, TensorRef tensor) { stored_[id] = std::move(tensor); }

  TensorRef declare(const Node& declaration);
  TensorRef allocate(const TensorType& type, const DimOrder& order);
  TensorRef allocate(const TensorType& type);
  /// For a kernel of `run` to fill once, in set-up.
  TensorRef allocate_frozen(const TensorType& type, const DimOrder& order);
  TensorRef add_table(const TensorType& type, std::function<double(std::int64_t)> element);
  /// Allocates it when it is first asked for, in the wanted order or else in `order`.
  TensorRef result_of_join(NodeId join, const DimOrder& order);
  void guard(const TensorRef& tensor) { needs_[tensor.buffer].guarded = true; }
  void mark_transferred(const TensorRef& tensor) { needs_[tensor.buffer].transferred = true; }

  /// Adds `kernel` to the set-up if its output is frozen, and otherwise to the step. A loop that
  /// has packed tensors works on unpacked copies of them.
  TensorRef run(Kernel kernel);
  Kernel& last_kernel() { return kernels_.back(); }

  /// `tensor` itself if it has no gaps, starts at a byte and is in this order, or else a copy that
  /// is.
  TensorRef dense(const TensorRef& tensor, const DimOrder& order);
  TensorRef row_major(const TensorRef& tensor);
  /// The same for a kernel's weights, which are copied once, in set-up, if they are frozen.
  TensorRef dense_weights(const TensorRef& tensor, const DimOrder& order);
  /// `dense` for a node, keeping the copy for its other readers.
  TensorRef dense_node(NodeId id, const DimOrder& order);

  std::vector<Kernel> take_kernels() { return std::exchange(kernels_, {}); }
  std::vector<Kernel> take_setup_kernels() { return std::exchange(setup_kernels_, {}); }
  std::vector<ConstantTable> take_tables() { return std::exchange(tables_, {}); }
  [[nodiscard]] const std::vector<BufferNeed>& needs() const { return needs_; }

 private:
  /// The same view of a new buffer in the unpacked dtype, and all of that buffer.
  std::pair<TensorRef, TensorRef> unpacked_stand_in(const TensorRef& packed);

  const FusedGraph& fused_;
  Mode mode_;
  Device device_;
  bool runs_once_ = false;

  std::vector<std::optional<TensorRef>> stored_;
  std::map<std::tuple<NodeId, DimOrder, bool>, TensorRef> node_copies_;
  std::map<std::pair<TensorRef, DimOrder>, TensorRef> frozen_copies_;
  std::vector<BufferNeed> needs_;
  /// For each buffer, whether it holds weights or what follows from them alone.
  std::vector<bool> constant_;
  std::vector<ConstantTable> tables_;
  std::vector<Kernel> kernels_;
  std::vector<Kernel> setup_kernels_;
};

}  // namespace benchc
