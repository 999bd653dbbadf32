#pragma once

// The layers of a model, as the scopes of its steps or ops give them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result/result.h"

namespace benchc {

/// What adds up over a layer.
struct Work {
  /// What layers are ranked by: seconds for steps, and FLOP for ops.
  double cost = 0;
  double flop = 0;
  double parameters = 0;

  Work& operator+=(const Work& more);
};

/// A step or an op.
struct WorkItem {
  std::string_view scope;
  std::string_view name;
  Work work;
};

/// One call, or its steps or ops of one name, or several of either folded together.
struct OutlineRow {
  std::size_t depth = 0;
  /// `block[0..23]`, `model[0]/head[0]`, `softmax`, or `12 more` for what had no room.
  std::string name;
  /// The function or op; empty for what had no room.
  std::string_view kind;
  Work work;
  /// For each of the things folded into it, the position of its last step or op.
  std::vector<std::size_t> last_items;

  /// `block[0..23] x24`.
  [[nodiscard]] std::string label() const;
};

/// The call of one function that costs the most.
struct CostliestCall {
  std::string_view scope;
  double cost = 0;
  /// Over all calls of that function.
  std::size_t calls = 0;
  double median_cost = 0;
};

class ScopeTree {
 public:
  /// A call, or else a step or op, which has no scope of its own.
  struct Branch {
    std::string_view scope;
    /// The last part of the scope, or the step's or op's name.
    std::string_view name;
    /// That without its count.
    std::string_view kind;
    std::optional<std::uint64_t> count;
    Work work;
    std::size_t last_item = 0;
    std::vector<std::size_t> children;

    [[nodiscard]] bool is_call() const { return !children.empty(); }
  };

  /// The items' text must outlive it, and whatever it returns.
  explicit ScopeTree(const std::vector<WorkItem>& items);

  [[nodiscard]] const Work& total() const { return branches_.front().work; }
  [[nodiscard]] bool has_calls() const { return has_calls_; }

  /// Each row is followed by its parts, in the order in which they first run. A caller's calls of
  /// one function share a row, as do its steps or ops of one name. If there are more rows than
  /// `most_rows`, which is at least 2, the costliest are kept.
  [[nodiscard]] std::vector<OutlineRow> folded(std::size_t most_rows) const;
  /// The same with a row for each call, and none for steps or ops.
  [[nodiscard]] std::vector<OutlineRow> unfolded() const;

  /// The costliest first, without the calls that only wrap the model. With room for two, the
  /// costliest of them that makes no further call is among them.
  [[nodiscard]] std::vector<CostliestCall> costliest_calls(std::size_t most) const;

 private:
  /// The first is the top level.
  std::vector<Branch> branches_;
  bool has_calls_ = false;
};

/// The tree holds the steps that have a profile.
ScopeTree scope_tree_of_steps(const CaseResult& result);
ScopeTree scope_tree_of_ops(const CaseResult& result);

}  // namespace benchc
