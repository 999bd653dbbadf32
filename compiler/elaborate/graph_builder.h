#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/elaborate/call_path.h"
#include "compiler/elaborate/state.h"
#include "compiler/ir/graph.h"
#include "compiler/ir/own_kernel.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/registry.h"

namespace benchc::elaborate {

/// A case's graph as it grows: its limits, and the names that its outputs will have. Names must
/// outlive it.
class GraphBuilder {
 public:
  [[nodiscard]] const TensorType& type_of(NodeId node) const { return graph_[node].type; }
  [[nodiscard]] Device device_of(NodeId node) const { return graph_[node].device; }
  /// A list of those declared so far.
  [[nodiscard]] Value weights() const;
  [[nodiscard]] std::int64_t op_count() const { return op_count_; }
  /// New nodes take their scope from it.
  CallPath& call_path() { return call_path_; }

  /// Says whether the ops from here on stand in a `setup` block, and returns whether they did.
  bool set_in_setup(bool in_setup) { return std::exchange(in_setup_, in_setup); }

  /// These three throw ScriptMistake.
  NodeId declare(Declaration declaration, TensorType type, Device device, Location location);
  /// Several results come as a list.
  Value apply(const OpDefinition& op, const std::vector<Value>& arguments, Device device,
              Location location);
  void update(NodeId target, const Value& value, Device device, Location location);

  /// Returns the arguments as the updates so far have left them, and where the body will start.
  std::pair<std::vector<NodeId>, NodeId> begin_kernel(const std::vector<Value>& arguments);
  /// Returns what stands for the body's result from here on. Throws ScriptMistake.
  Value end_kernel(const std::pair<std::vector<NodeId>, NodeId>& begun, const std::string& function,
                   OwnKernel kernel, const Value& result, Location location);
  [[nodiscard]] bool calls_kernels() const { return calls_kernels_; }

  /// Records that a tensor was bound to `name`. One in a list takes the name only if it has none.
  void name(const Value& value, std::string_view name);
  /// An empty name stands for the one that the tensor was last bound to.
  void add_output(NodeId node, std::string_view name);

  /// Adds the results that nothing reads to the outputs, and makes their names distinct.
  Graph finish() &&;

 private:
  void name_unnamed(const Value& value, std::string_view name);
  /// The buffer that counts the iterations on that device, for the ops that draw random numbers.
  NodeId iteration_count(Device device, Location location);
  /// Carries out the updates that an op makes of its inputs, and says whether there were any.
  bool update_inputs(NodeId last_result);
  /// Marks an op of a `setup` block, which can read only what is the same in every iteration.
  void run_once(NodeId id);
  void count_ops(std::int64_t count);
  /// Gives the nodes made since the last time their scope, and room for a name.
  void adopt_new_nodes();
  /// Replaces each tensor by what the updates so far have made of it.
  Value current(const Value& value);

  Graph graph_;
  State state_;
  CallPath call_path_;
  std::map<Device, NodeId> iteration_counts_;
  std::vector<std::string_view> names_;
  std::vector<std::pair<NodeId, std::string_view>> outputs_;
  bool in_setup_ = false;
  bool calls_kernels_ = false;
  std::set<NodeId> read_in_setup_;
  std::int64_t op_count_ = 0;
  std::int64_t grad_calls_ = 0;
  /// Summed only to find the line where they overflow.
  FlopCounts flop_;
  std::int64_t declared_bytes_ = 0;
};

/// Whether anything depends on what `auto` is.
bool uses_auto(const Graph& graph);
void resolve_auto(Graph& graph, Device device);

}  // namespace benchc::elaborate
