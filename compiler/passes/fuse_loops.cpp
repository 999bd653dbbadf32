#include <algorithm>
#include <set>

#include "compiler/lower/fused_graph.h"
#include "compiler/lower/loop_space.h"
#include "compiler/ops/op.h"
#include "compiler/passes/graph_passes.h"

namespace benchc {
namespace {

/// These bound the time to compile a kernel, and the registers or cache that it needs.
constexpr std::size_t max_loop_ops = 64;
constexpr std::size_t max_loop_stores = 8;
/// How far a loop looks among the other readers of its operands, so that the pass stays linear.
constexpr std::ptrdiff_t readers_tried = 4;

class LoopFuser {
 public:
  explicit LoopFuser(FusedGraph& graph) : graph_(graph), spaces_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const std::span<const NodeId> ops = graph.ops(id);
      if (ops.size() == 1 && runs_in_loop(graph[id]))
        spaces_[id] = LoopSpace::of(graph.graph(), ops);
    }
  }

  void fuse_parts() {
    within_ops_ = true;
    fuse_producers();
    fuse_the_rest();
    within_ops_ = false;
  }

  /// The gradient of one op is one op to an eager framework, too.
  void fuse_derivations() {
    within_derivations_ = true;
    fuse_producers();
    fuse_the_rest();
  }

  /// Each loop joins the one loop that reads it. That spares a store, so it comes first.
  void fuse_producers() {
    for (NodeId kernel = graph_.size(); kernel-- > 0;) {
      if (!spaces_[kernel]) continue;
      if (const auto reader = graph_.sole_reading_kernel(kernel)) try_to_fuse(kernel, *reader);
    }
  }

  /// A loop whose results are only the inputs of one join runs in that join's step.
  void write_into_joins() {
    towards_joins_ = true;
    fuse_neighbours();
    towards_joins_ = false;
    for (NodeId kernel = 0; kernel < graph_.size(); ++kernel) {
      if (!spaces_[kernel] || traits_of(graph_[kernel]).reshapes) continue;
      const std::optional<NodeId> join = graph_.sole_reading_kernel(kernel);
      if (!join || !is_kind(graph_[*join], OpTraits::Kind::join)) continue;
      const std::vector<NodeId> stores = graph_.stores(kernel);
      const auto is_read_once = [&](NodeId id) {
        return graph_.sole_outside_reader(id).has_value();
      };
      if (!std::ranges::all_of(stores, is_read_once) || !graph_.can_delay(kernel, *join)) continue;
      for (const NodeId id : stores) graph_.schedule(id).result = std::nullopt;
    }
  }

  /// Joining neighbours leaves some values with one reader, whose loops can then join in turn.
  void fuse_the_rest() {
    fuse_neighbours();
    fuse_producers();
    fuse_neighbours();
  }

 private:
  /// Each loop takes in the earlier ones that it reads, or that read what it does, to spare a load.
  void fuse_neighbours() {
    for (NodeId kernel = 0; kernel < graph_.size(); ++kernel) {
      if (!spaces_[kernel] || graph_.ops(kernel).size() >= max_loop_ops) continue;
      const auto fuses = [&](NodeId earlier) { return try_to_fuse(earlier, kernel); };
      while (std::ranges::any_of(earlier_neighbours(kernel), fuses)) {
      }
    }
  }

  /// An epilogue spares a store and a load, which is more than sharing an operand would.
  [[nodiscard]] bool could_be_epilogue(NodeId kernel) const {
    if (!spaces_[kernel] || spaces_[kernel]->reduces()) return false;
    return std::ranges::any_of(graph_.operands(kernel), [&](NodeId operand) {
      const NodeId source = graph_.kernel_of(operand);
      return is_kind(graph_[graph_.ops(source).front()], OpTraits::Kind::product) &&
             graph_.sole_reading_kernel(source) == kernel;
    });
  }

  [[nodiscard]] std::set<NodeId, std::greater<>> earlier_neighbours(NodeId kernel) const {
    std::set<NodeId, std::greater<>> neighbours;
    const auto add = [&](NodeId op) {
      const NodeId other = graph_.kernel_of(op);
      if (other < kernel && spaces_[other]) neighbours.insert(other);
    };
    const bool is_epilogue = could_be_epilogue(kernel);
    for (const NodeId operand : graph_.operands(kernel)) {
      add(operand);
      if (is_epilogue || element_count(graph_[operand].type.shape) != spaces_[kernel]->points())
        continue;
      const std::span<const NodeId> readers = graph_.readers(operand);
      const auto end = std::ranges::upper_bound(readers, kernel);
      const std::ptrdiff_t own = std::ssize(graph_.ops(kernel));
      std::for_each(end - std::min(end - readers.begin(), 2 * own + readers_tried), end,
                    [&](NodeId op) {
                      if (!could_be_epilogue(graph_.kernel_of(op))) add(op);
                    });
    }
    return neighbours;
  }

  /// A loop that waits for a later phase keeps its operands until then, and not its results.
  [[nodiscard]] bool frees_memory_by_waiting(NodeId kernel) const {
    const auto bytes = [&](const std::vector<NodeId>& tensors) {
      double total = 0;
      for (const NodeId id : tensors) {
        if (!graph_[id].declaration) total += static_cast<double>(byte_count(graph_[id].type));
      }
      return total;
    };
    return bytes(graph_.operands(kernel)) <= bytes(graph_.stores(kernel));
  }

  /// Whether only one join needs what the two loops give, as in `concat([mean(x), 2 * mean(x)])`.
  [[nodiscard]] bool end_in_one_join(NodeId kernel, NodeId later) const {
    const std::optional<NodeId> join = graph_.sole_reading_kernel(later);
    if (!join || !is_kind(graph_[*join], OpTraits::Kind::join)) return false;
    const auto stays_within = [&](NodeId reader) {
      const NodeId other = graph_.kernel_of(reader);
      return other == kernel || other == later || other == *join;
    };
    return std::ranges::all_of(graph_.stores(kernel), [&](NodeId id) {
      return !graph_.is_output(id) && !graph_.lies_in_state(id) &&
             std::ranges::all_of(graph_.readers(id), stays_within);
    });
  }

  [[nodiscard]] bool may_share_a_step(NodeId kernel, NodeId later) const {
    const Schedule& first = graph_[kernel].schedule;
    const Schedule& second = graph_[later].schedule;
    if (within_ops_) return first.origin == second.origin && first.in_setup == second.in_setup;
    if (towards_joins_ && !end_in_one_join(kernel, later)) return false;
    const auto& derivation = graph_[kernel].derivation;
    if (within_derivations_ && (!derivation || derivation != graph_[later].derivation))
      return false;
    if (graph_[kernel].phase != graph_[later].phase && !frees_memory_by_waiting(kernel))
      return false;
    if (graph_.ops(kernel).size() + graph_.ops(later).size() > max_loop_ops) return false;
    if (!graph_.is_inner(kernel) && !graph_.is_inner(later)) return true;
    // Inner loops run with their reader, so they stay apart from those of any other.
    const std::optional<NodeId> reader = graph_.sole_reading_kernel(kernel);
    return graph_.is_inner(kernel) && graph_.is_inner(later) && reader &&
           is_kind(graph_[*reader], OpTraits::Kind::join) &&
           reader == graph_.sole_reading_kernel(later);
  }

  [[nodiscard]] bool can_pass_values(const LoopSpace& space, NodeId kernel, NodeId later) const {
    return std::ranges::all_of(graph_.ops(later), [&](NodeId op) {
      const std::vector<NodeId>& inputs = graph_[op].inputs;
      // A table must be whole before it is looked up, and one place cannot take two values.
      if (first_loaded_input(graph_[op]) > 0 && graph_.kernel_of(inputs[0]) == kernel) return false;
      return std::ranges::all_of(inputs, [&](NodeId input) {
        return graph_.kernel_of(input) != kernel || space.can_pass(graph_[input], graph_[op]);
      });
    });
  }

  /// A reshape that would have to be stored is better left as a view.
  [[nodiscard]] bool can_store(const std::vector<NodeId>& stores) const {
    return stores.size() <= max_loop_stores &&
           std::ranges::none_of(stores, [&](NodeId id) { return traits_of(graph_[id]).reshapes; });
  }

  bool try_to_fuse(NodeId kernel, NodeId later) {
    if (!spaces_[later] || !may_share_a_step(kernel, later)) return false;
    std::optional<LoopSpace> space = spaces_[later]->joined_with(*spaces_[kernel]);
    if (!space || !graph_.can_delay(kernel, later) || !can_pass_values(*space, kernel, later) ||
        !can_store(graph_.stores(kernel, later))) {
      return false;
    }
    graph_.fuse(kernel, later);
    spaces_[later] = std::move(space);
    spaces_[kernel].reset();
    return true;
  }

  FusedGraph& graph_;
  /// Only the last op of each loop has one.
  std::vector<std::optional<LoopSpace>> spaces_;
  bool towards_joins_ = false;
  bool within_ops_ = false;
  bool within_derivations_ = false;
};

}  // namespace

Graph fuse_loops(Graph graph, Mode mode) {
  FusedGraph fused(std::move(graph));
  LoopFuser fuser(fused);
  fuser.fuse_parts();
  if (mode == Mode::eager) {
    fuser.fuse_derivations();
  } else {
    fuser.fuse_producers();
    fuser.write_into_joins();
    fuser.fuse_the_rest();
  }
  return std::move(fused).finish();
}

}  // namespace benchc
