#include "runtime/report/scope_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <queue>
#include <unordered_map>

#include "runtime/result/units.h"

namespace benchc {
namespace {

using Branches = std::vector<ScopeTree::Branch>;
using BranchIds = std::vector<std::size_t>;

/// A result file can hold any text as a scope, and the outline recurses once for each level.
constexpr std::size_t deepest_scope = 32;

ScopeTree::Branch parse_call(std::string_view scope, std::string_view name) {
  ScopeTree::Branch call{scope, name, name};
  const std::size_t bracket = name.rfind('[');
  if (bracket == std::string_view::npos || !name.ends_with(']')) return call;
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(&name[bracket + 1], &name.back(), count);
  if (error != std::errc() || end != &name.back()) return call;
  call.kind = name.substr(0, bracket);
  call.count = count;
  return call;
}

/// All the rows that a tree could have, of which some are then chosen.
class Outline {
 public:
  Outline(const Branches& branches, bool folds)
      : branches_(branches), folds_(folds), candidates_(1) {
    add_parts(0, parts_of({0}), 0);
  }

  std::vector<OutlineRow> take_rows(std::size_t most_rows) && {
    choose(most_rows);
    std::vector<OutlineRow> rows;
    list_parts(0, rows);
    return rows;
  }

 private:
  struct Candidate {
    OutlineRow row;
    std::size_t parent = 0;
    std::vector<std::size_t> parts;
    std::size_t shown_parts = 0;
    bool shown = false;
  };

  [[nodiscard]] bool are_calls(const BranchIds& group) const {
    return branches_[group.front()].is_call();
  }

  /// The children of all `callers`, in the groups that share a row.
  [[nodiscard]] std::vector<BranchIds> parts_of(const BranchIds& callers) const {
    std::vector<BranchIds> groups;
    std::map<std::pair<bool, std::string_view>, std::size_t> positions;
    for (const std::size_t caller : callers) {
      for (const std::size_t id : branches_[caller].children) {
        const ScopeTree::Branch& child = branches_[id];
        const auto [position, is_new] = positions.try_emplace(
            {child.is_call(), folds_ ? child.kind : child.name}, groups.size());
        if (is_new) groups.emplace_back();
        groups[position->second].push_back(id);
      }
    }
    return groups;
  }

  [[nodiscard]] std::string name_of(const BranchIds& group) const {
    const auto [low, high] =
        std::ranges::minmax(group, {}, [&](std::size_t id) { return branches_[id].count; });
    const ScopeTree::Branch& first = branches_[low];
    const std::optional<std::uint64_t> last_count = branches_[high].count;
    if (first.count == last_count) return std::string(first.name);
    return fmt::format("{}[{}..{}]", first.kind, first.count.value_or(0), last_count.value_or(0));
  }

  void add_parts(std::size_t parent, std::vector<BranchIds> groups, std::size_t depth) {
    for (BranchIds& group : groups) {
      if (!folds_ && !are_calls(group)) continue;
      OutlineRow row{.depth = depth};
      std::vector<BranchIds> parts = parts_of(group);
      // A lone call that only makes other calls would repeat their figures.
      while (group.size() == 1 && parts.size() == 1 && are_calls(parts.front())) {
        row.name += name_of(group) + '/';
        group = std::move(parts.front());
        parts = parts_of(group);
      }
      row.name += name_of(group);
      row.kind = branches_[group.front()].kind;
      for (const std::size_t id : group) {
        row.work += branches_[id].work;
        row.last_items.push_back(branches_[id].last_item);
      }
      const std::size_t added = candidates_.size();
      candidates_.push_back({std::move(row), parent});
      candidates_[parent].parts.push_back(added);
      // So would a row for its only kind of step.
      if (parts.size() == 1 && !are_calls(parts.front())) continue;
      add_parts(added, std::move(parts), depth + 1);
    }
  }

  /// If only some parts are shown, one more row sums up the others.
  static std::size_t rows_for(const Candidate& parent, std::size_t shown_parts) {
    return shown_parts + (shown_parts > 0 && shown_parts < parent.parts.size() ? 1 : 0);
  }

  void choose(std::size_t most_rows) {
    const auto comes_later = [&](std::size_t left, std::size_t right) {
      return std::pair(candidates_[left].row.work.cost, right) <
             std::pair(candidates_[right].row.work.cost, left);
    };
    std::priority_queue waiting(comes_later, candidates_.front().parts);
    std::size_t rows = 0;
    while (!waiting.empty()) {
      Candidate& next = candidates_[waiting.top()];
      waiting.pop();
      Candidate& parent = candidates_[next.parent];
      const std::size_t needed =
          rows_for(parent, parent.shown_parts + 1) - rows_for(parent, parent.shown_parts);
      if (needed > most_rows - rows) continue;
      rows += needed;
      ++parent.shown_parts;
      next.shown = true;
      for (const std::size_t part : next.parts) waiting.push(part);
    }
  }

  void list_parts(std::size_t parent, std::vector<OutlineRow>& rows) {
    const Candidate& whole = candidates_[parent];
    if (whole.shown_parts == 0) return;
    OutlineRow rest;
    for (const std::size_t id : whole.parts) {
      Candidate& part = candidates_[id];
      rest.depth = part.row.depth;
      if (part.shown) {
        rows.push_back(std::move(part.row));
        list_parts(id, rows);
      } else {
        rest.work += part.row.work;
      }
    }
    const auto hidden = static_cast<std::int64_t>(whole.parts.size() - whole.shown_parts);
    rest.name = format_count(hidden) + " more";
    if (hidden > 0) rows.push_back(std::move(rest));
  }

  const Branches& branches_;
  bool folds_;
  /// The first is the top level, which has no row.
  std::vector<Candidate> candidates_;
};

}  // namespace

Work& Work::operator+=(const Work& more) {
  cost += more.cost;
  flop += more.flop;
  parameters += more.parameters;
  return *this;
}

std::string OutlineRow::label() const {
  return last_items.size() > 1 ? fmt::format("{} x{}", name, last_items.size()) : name;
}

ScopeTree::ScopeTree(const std::vector<WorkItem>& items) : branches_(1) {
  std::unordered_map<std::string_view, std::size_t> calls;
  for (std::size_t position = 0; position < items.size(); ++position) {
    const auto& [scope, name, work] = items[position];
    std::size_t caller = 0;
    branches_[caller].work += work;
    for (std::size_t start = 0, depth = 1; start < scope.size(); ++depth) {
      const std::size_t end =
          depth < deepest_scope ? std::min(scope.find('/', start), scope.size()) : scope.size();
      const auto [call, is_new] = calls.try_emplace(scope.substr(0, end), branches_.size());
      if (is_new) {
        branches_[caller].children.push_back(call->second);
        branches_.push_back(parse_call(call->first, scope.substr(start, end - start)));
      }
      caller = call->second;
      branches_[caller].work += work;
      branches_[caller].last_item = position;
      start = end + 1;
    }
    branches_[caller].children.push_back(branches_.size());
    branches_.push_back({.name = name, .kind = name, .work = work, .last_item = position});
  }
  has_calls_ = !calls.empty();
}

std::vector<OutlineRow> ScopeTree::folded(std::size_t most_rows) const {
  return Outline(branches_, true).take_rows(most_rows);
}

std::vector<OutlineRow> ScopeTree::unfolded() const {
  return Outline(branches_, false).take_rows(SIZE_MAX);
}

std::vector<CostliestCall> ScopeTree::costliest_calls(std::size_t most) const {
  const auto makes_calls = [&](const Branch& call) {
    return std::ranges::any_of(call.children,
                               [&](std::size_t child) { return branches_[child].is_call(); });
  };
  std::map<std::string_view, std::vector<const Branch*>> by_function;
  for (std::size_t id = 1; id < branches_.size(); ++id) {
    if (branches_[id].is_call()) by_function[branches_[id].kind].push_back(&branches_[id]);
  }
  std::vector<CostliestCall> found;
  std::optional<CostliestCall> innermost;
  for (auto& [function, calls] : by_function) {
    std::ranges::stable_sort(calls, std::ranges::greater{},
                             [](const Branch* call) { return call->work.cost; });
    const Branch& first = *calls.front();
    if (calls.size() == 1 && first.work.cost > total().cost / 2 && makes_calls(first)) continue;
    const double median =
        (calls[(calls.size() - 1) / 2]->work.cost + calls[calls.size() / 2]->work.cost) / 2;
    found.push_back({first.scope, first.work.cost, calls.size(), median});
    if (!makes_calls(first) && (!innermost || first.work.cost > innermost->cost)) {
      innermost = found.back();
    }
  }
  // A caller comes before a call that costs the same.
  std::ranges::sort(found, {},
                    [](const CostliestCall& call) { return std::pair(-call.cost, call.scope); });
  if (found.size() <= most) return found;
  found.resize(most);
  if (most > 1 && innermost &&
      std::ranges::count(found, innermost->scope, &CostliestCall::scope) == 0) {
    found.back() = *innermost;
  }
  return found;
}

ScopeTree scope_tree_of_steps(const CaseResult& result) {
  std::vector<WorkItem> items;
  for (const StepResult& step : result.steps) {
    if (!step.profile) continue;
    items.push_back(
        {step.scope, step.name, {step.profile->seconds, static_cast<double>(step.flop.total())}});
  }
  return ScopeTree(items);
}

ScopeTree scope_tree_of_ops(const CaseResult& result) {
  std::vector<WorkItem> items;
  for (const OpSummary& op : result.ops) {
    const auto flop = static_cast<double>(op.flop.total());
    items.push_back({op.scope, op.name, {flop, flop, static_cast<double>(op.parameters)}});
  }
  return ScopeTree(items);
}

}  // namespace benchc
