#include "compiler/lower/step_account.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "compiler/ir/scope_text.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/op.h"
#include "compiler/ops/range.h"

namespace benchc {
namespace {

/// Verification looks through views to check their strides too, and recurses once for each.
constexpr int max_views_verified = 16;
constexpr std::size_t max_ops_named = 8;

std::string name_of_ops(const Graph& graph, const std::set<NodeId>& ops) {
  std::vector<std::string> names;
  std::set<const Derivation*> named;
  for (const NodeId op : ops) {
    const Node& node = graph[op];
    if (!node.derivation) {
      names.emplace_back(node.op->name());
    } else if (named.insert(node.derivation.get()).second) {
      names.push_back(node.derivation->name);
    }
  }
  if (const std::size_t count = names.size(); count > max_ops_named) {
    names.resize(max_ops_named);
    names.push_back(fmt::format("{} more", count - max_ops_named));
  }
  return fmt::format("{}", fmt::join(names, "+"));
}

/// A loop reads no more of a table than it looks up, as an embedding reads only its rows.
std::int64_t elements_read(const Kernel& kernel, std::size_t input) {
  const std::int64_t all = distinct_elements(kernel.inputs[input]);
  const auto* const loop = std::get_if<LoopKernel>(&kernel.operation);
  if (loop == nullptr) return all;
  const auto& instructions = loop->program.instructions;
  const auto lookup = std::ranges::find_if(instructions, [&](const Instruction& instruction) {
    return instruction.kind == Instruction::Kind::lookup && instruction.input == input;
  });
  return lookup == instructions.end() ? all : std::min(all, element_count(loop->shape));
}

}  // namespace

void StepAccount::add_stored(const Binding& value) {
  const Node& node = graph_[value.node];
  stored_[value.node] = {value};
  if (!is_view(graph_, node)) return;
  const Stored& input = stored_[node.inputs[0]].value();
  if (input.source.tensor.buffer == value.tensor.buffer && input.views < max_views_verified) {
    stored_[value.node] = {input.source, input.views + 1};
  }
}

void StepAccount::describe(Step& step) const {
  std::set<NodeId> ops;
  std::vector<NodeId> pending;
  const auto reach = [&](NodeId id) {
    const NodeId first = id - graph_[id].result;
    if (!is_number(graph_[id]) && ops.insert(first).second) pending.push_back(first);
  };
  for (const Binding& result : step.results) reach(result.node);
  std::set<NodeId> sources;
  while (!pending.empty()) {
    const Node& node = graph_[pending.back()];
    pending.pop_back();
    for (const NodeId input : node.inputs) {
      if (!stored_[input]) {
        reach(input);
      } else if (sources.insert(source_of(input).node).second) {
        step.sources.push_back(source_of(input));
      }
    }
  }
  // A view inside a loop is no work.
  if (ops.size() > 1) std::erase_if(ops, [&](NodeId op) { return is_view(graph_, graph_[op]); });
  step.name = name_of_ops(
      graph_, own_kernel_of(step) != nullptr ? std::set{step.results.front().node} : ops);
  // A fused step can span layers, and belongs to the one that does most of its work.
  const NodeId main_op =
      std::ranges::max(ops, {}, [&](NodeId op) { return count_flop(graph_, op).total(); });
  step.location = graph_[main_op].location;
  step.scope = scope_text(graph_[main_op]);
  step.phase = graph_[main_op].phase;
  for (const NodeId op : ops) {
    step.flop += count_flop(graph_, op);
    const std::optional<IndexOperand> use = graph_[op].op->index_operand();
    if (!use || graph_[graph_[op].inputs[use->operand]].is_specification) continue;
    const NodeId indices = graph_[op].inputs[use->operand];
    if (holds_indices(graph_[indices].range, use->size)) continue;
    step.indices.push_back({op, indices, use->size, use->ignored});
  }
}

std::int64_t least_traffic(const Step& step) {
  std::int64_t bytes = 0;
  for (const auto& [node, result] : step.results) {
    bytes = checked_add(bytes, bytes_holding(result.dtype, distinct_elements(result)));
  }
  std::set<BufferId> written;
  std::set<std::tuple<BufferId, std::int64_t, std::int64_t>> counted;
  for (const Kernel& kernel : step.kernels) {
    for (std::size_t number = 0; number < kernel.inputs.size(); ++number) {
      const TensorRef& input = kernel.inputs[number];
      const std::int64_t read = elements_read(kernel, number) * size_of(input.dtype);
      if (!written.contains(input.buffer) &&
          counted.emplace(input.buffer, input.offset, read).second) {
        bytes = checked_add(bytes, read);
      }
    }
    for (const TensorRef& output : kernel.outputs) written.insert(output.buffer);
  }
  return bytes;
}

}  // namespace benchc
