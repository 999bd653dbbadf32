#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/device.h"
#include "compiler/ir/initializer.h"
#include "compiler/ir/shape.h"
#include "compiler/ir/value.h"
#include "dsl/location.h"

namespace benchc {

class Op;

/// The statement that declared a tensor.
enum class Role : std::uint8_t { tensor, weight, buffer };

struct Declaration {
  Role role = Role::tensor;
  std::string name;
  Initializer initializer;
  /// Declared with `on` or inside an `on` block, so it lives on its node's device alone.
  bool placed = false;
  /// How many declarations the case made before this one; set by `Graph::declare`.
  std::uint32_t ordinal = 0;
};

/// One call of a script's function, which is what a layer of a model is.
struct CallScope {
  /// Null for a call at the top level.
  std::shared_ptr<const CallScope> caller;
  std::string function;
  /// How many calls of that function the caller had made before.
  std::uint32_t count = 0;
  /// Only those of a function of the library `nn` are kept.
  std::vector<NamedValue> library_arguments;
};

/// The part of a training step that an op belongs to. Without `grad` there is only the first.
enum class Phase : std::uint8_t { forward, backward, update };
inline constexpr std::array all_phases{Phase::forward, Phase::backward, Phase::update};

/// The ops that `grad` makes for one op of the script share this.
struct Derivation {
  /// That op's name, and then `_backward`.
  std::string name;
};

/// What a tensor of whole numbers is known to stay within.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// What the passes have decided about a node. The graph as written has the defaults.
struct Schedule {
  /// The op that it is, or is a part of: that op's first node in the graph as written.
  NodeId origin = 0;
  /// Which of that op's results it holds. An *inner* value holds none, and is computed in the step
  /// that reads it.
  std::optional<std::uint32_t> result = 0;
  /// An inner value that follows from frozen weights alone.
  bool in_setup = false;
  /// The last op of its kernel, if that is a later one. A kernel runs where its last op stands.
  std::optional<NodeId> fused_into;
  /// The order in memory that spares its readers a copy. It is absent if any will do.
  std::optional<DimOrder> order;

  [[nodiscard]] bool is_inner() const { return !result; }
};

/// One tensor: a declaration, or a result of an op. Exactly one of the two pointers is set.
struct Node {
  std::shared_ptr<const Op> op;
  std::shared_ptr<const Declaration> declaration;
  std::vector<NodeId> inputs;
  TensorType type;
  Device device;
  /// In the script itself: for an op of an imported function, the call that led to it.
  Location location;
  /// An op with several results has a node for each. They are neighbours, with the same inputs.
  std::uint32_t result = 0;
  /// A declaration that an `update` writes. It has one home, and is never frozen.
  bool is_state = false;
  /// An op of a `setup` block. It runs once, before timing, and counts for nothing.
  bool runs_once = false;
  /// An op in the body of a function that a user's kernel computes instead.
  bool is_specification = false;
  /// The innermost call that made it, or null.
  std::shared_ptr<const CallScope> scope;
  /// `find_ranges` sets it for the integer dtypes.
  Range range;
  Phase phase = Phase::forward;
  /// Null for an op that the script wrote.
  std::shared_ptr<const Derivation> derivation;
  /// The backward pass computes it again instead of keeping it, which counts for nothing.
  bool is_recomputed = false;
  Schedule schedule;
};

struct GraphOutput {
  std::string name;
  NodeId node = 0;
};

/// What one case computes, in the order written, so inputs precede their readers.
struct Graph {
  std::vector<Node> nodes;
  std::vector<GraphOutput> outputs;
  /// They are in the order in which they were made.
  std::vector<NodeId> declarations;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }

  /// How many results the op has whose first is `id`.
  [[nodiscard]] std::uint32_t result_count(NodeId id) const;

  /// Both throw ScriptMistake past the rank limit, for a size below 1, or if the bytes overflow.
  NodeId add(Node node);
  NodeId declare(Declaration declaration, TensorType type, Device device, Location location);
  /// Keeps a declaration without `on` to that device alone.
  void give_home(NodeId declaration, Device device);
};

std::string_view to_string(Role role);
std::string_view to_string(Phase phase);

}  // namespace benchc
