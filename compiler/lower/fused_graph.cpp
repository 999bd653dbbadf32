#include "compiler/lower/fused_graph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/ops/op.h"

namespace benchc {

FusedGraph::FusedGraph(Graph graph)
    : graph_(std::move(graph)),
      overwrites_(graph_),
      readers_(size()),
      is_output_(size()),
      ops_(size()) {
  for (NodeId id = 0; id < size(); ++id) {
    for (const NodeId input : graph_[id].inputs) readers_[input].push_back(id);
    // The results of one op come from one kernel.
    const NodeId first = id - graph_[id].result;
    const NodeId last = first + graph_.result_count(first) - 1;
    if (id != last) schedule(id).fused_into = last;
    if (!is_number(graph_[id])) ops_[kernel_of(id)].push_back(id);
  }
  for (const GraphOutput& output : graph_.outputs) is_output_[output.node] = true;
}

bool FusedGraph::outlives_iteration(NodeId id) const {
  return is_output_[id] || traits_of(graph_[id]).overwrites;
}

std::optional<NodeId> FusedGraph::sole_reader(NodeId id) const {
  if (outlives_iteration(id) || readers_[id].size() != 1) return std::nullopt;
  return readers_[id].front();
}

std::optional<NodeId> FusedGraph::sole_outside_reader(NodeId id) const {
  const auto is_outside = [&](NodeId reader) { return kernel_of(reader) != kernel_of(id); };
  if (outlives_iteration(id) || std::ranges::count_if(readers_[id], is_outside) != 1)
    return std::nullopt;
  return *std::ranges::find_if(readers_[id], is_outside);
}

std::vector<NodeId> FusedGraph::operands(NodeId kernel) const {
  std::vector<NodeId> operands;
  std::set<NodeId> seen;
  for (const NodeId op : ops_[kernel]) {
    for (const NodeId input : graph_[op].inputs) {
      if (kernel_of(input) == kernel || is_number(graph_[input])) continue;
      if (seen.insert(input).second) operands.push_back(input);
    }
  }
  return operands;
}

std::vector<NodeId> FusedGraph::stores(NodeId first, NodeId second) const {
  const auto is_outside = [&](NodeId reader) {
    return kernel_of(reader) != first && kernel_of(reader) != second;
  };
  const auto is_stored = [&](NodeId op) {
    return outlives_iteration(op) || std::ranges::any_of(readers_[op], is_outside);
  };
  std::vector<NodeId> stores;
  std::ranges::copy_if(ops_[first], std::back_inserter(stores), is_stored);
  if (second != first) std::ranges::copy_if(ops_[second], std::back_inserter(stores), is_stored);
  return stores;
}

bool FusedGraph::is_inner(NodeId kernel) const {
  return graph_[kernel].schedule.is_inner() && std::ranges::all_of(stores(kernel), [&](NodeId id) {
           return graph_[id].schedule.is_inner();
         });
}

std::optional<NodeId> FusedGraph::sole_reading_kernel(NodeId kernel) const {
  std::optional<NodeId> sole;
  for (const NodeId op : ops_[kernel]) {
    if (outlives_iteration(op)) return std::nullopt;
    for (const NodeId reader : readers_[op]) {
      if (kernel_of(reader) == kernel) continue;
      if (sole && *sole != kernel_of(reader)) return std::nullopt;
      sole = kernel_of(reader);
    }
  }
  return sole;
}

bool FusedGraph::operands_last_until(NodeId kernel, NodeId later) const {
  return std::ranges::all_of(ops_[kernel], [&](NodeId op) {
    return std::ranges::all_of(graph_[op].inputs, [&](NodeId input) {
      const NodeId source = kernel_of(input);
      if (source == kernel || is_number(graph_[input])) return true;
      if (const std::optional<NodeId> update = overwrites_.next_update(input)) {
        if (kernel_of(*update) != kernel && kernel_of(*update) < later) return false;
      }
      // An inner kernel runs just before its reader, and so is delayed with it.
      return !is_inner(source) || operands_last_until(source, later);
    });
  });
}

bool FusedGraph::can_delay(NodeId kernel, NodeId later) const {
  if (graph_[kernel].runs_once != graph_[later].runs_once) return false;
  return operands_last_until(kernel, later) && std::ranges::all_of(ops_[kernel], [&](NodeId op) {
           return std::ranges::all_of(readers_[op], [&](NodeId reader) {
             return kernel_of(reader) == kernel || kernel_of(reader) >= later;
           });
         });
}

void FusedGraph::fuse(NodeId kernel, NodeId later) {
  const std::vector<NodeId> moved = std::exchange(ops_[kernel], {});
  for (const NodeId op : moved) schedule(op).fused_into = later;
  std::vector<NodeId>& ops = ops_[later];
  const auto added = ops.insert(ops.end(), moved.begin(), moved.end());
  std::inplace_merge(ops.begin(), added, ops.end());
}

}  // namespace benchc
