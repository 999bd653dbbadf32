#include "compiler/elaborate/graph_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "compiler/elaborate/kernel_clause.h"
#include "compiler/elaborate/limits.h"
#include "compiler/elaborate/specification.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/dropout.h"
#include "compiler/ops/grad.h"
#include "compiler/ops/kernel_call.h"
#include "compiler/ops/op.h"

namespace benchc::elaborate {

NodeId GraphBuilder::declare(Declaration declaration, TensorType type, Device device,
                             Location location) {
  const NodeId node = graph_.declare(std::move(declaration), std::move(type), device, location);
  declared_bytes_ = checked_add(declared_bytes_, byte_count(type_of(node)));
  adopt_new_nodes();
  return node;
}

Value GraphBuilder::apply(const OpDefinition& op, const std::vector<Value>& arguments,
                          Device device, Location location) {
  std::vector<Value> read(arguments.size());
  std::ranges::transform(arguments, read.begin(), [&](const Value& each) { return current(each); });
  // An operator gives only its operands.
  while (read.size() < op.parameters.size())
    read.push_back(op.parameters[read.size()].default_value.value());
  if (op.draws_random_numbers) read.push_back({TensorValue{iteration_count(device, location)}});
  const NodeId before = graph_.size();
  Value results = apply_op(graph_, op, read, device, location);
  for (NodeId id = before; id < graph_.size(); ++id) {
    if (in_setup_) run_once(id);
    flop_ += count_flop(graph_, id);
  }
  const auto* list = results.get_if<List>();
  count_ops(list != nullptr ? std::ssize(**list) : 1);
  if (before == graph_.size()) return results;
  if (is_grad_call(graph_[before]) && ++grad_calls_ > max_grad_calls)
    throw ScriptMistake(too_many_grad_calls);
  return update_inputs(graph_.size() - 1) ? (*list)->front() : results;
}

void GraphBuilder::run_once(NodeId id) {
  Node& node = graph_.nodes[id];
  if (is_number(node)) return;
  if (is_grad_call(node) || traits_of(node).is_random || is_kind(node, OpTraits::Kind::move))
    throw ScriptMistake(fmt::format("'{}' cannot stand in 'setup'", node.op->name()));
  for (const NodeId input : node.inputs) {
    const Node& operand = graph_[input];
    if (is_number(operand)) continue;
    const bool is_constant =
        operand.declaration && operand.declaration->role != Role::tensor && !operand.is_state;
    if (!is_constant && !operand.runs_once) {
      throw ScriptMistake(
          "an op in 'setup' reads only weights and buffers that are never updated, and other "
          "results of 'setup'");
    }
    if ((operand.op || operand.declaration->placed) && operand.device != node.device)
      throw ScriptMistake("an op in 'setup' must be on the device of its operands");
    read_in_setup_.insert(input);
  }
  node.runs_once = true;
}

bool GraphBuilder::update_inputs(NodeId last_result) {
  const Node last = graph_[last_result];
  bool updates = false;
  for (std::uint32_t result = 1; result <= last.result; ++result) {
    const std::optional<std::size_t> operand = last.op->updated_input(result);
    if (!operand) continue;
    update(last.inputs[*operand], {TensorValue{last_result - last.result + result}}, last.device,
           last.location);
    updates = true;
  }
  return updates;
}

Value GraphBuilder::weights() const {
  std::vector<Value> weights;
  for (const NodeId id : graph_.declarations) {
    if (graph_[id].declaration->role == Role::weight) weights.push_back({TensorValue{id}});
  }
  return make_list(std::move(weights));
}

NodeId GraphBuilder::iteration_count(Device device, Location location) {
  const auto known = iteration_counts_.find(device);
  if (known != iteration_counts_.end()) return known->second;
  // It starts at random, so that the seed decides what is drawn.
  const Declaration count{Role::buffer, "iteration", IntegerFill{0, f32_whole_limit}, true};
  return iteration_counts_[device] = declare(count, {DType::f32, {}}, device, location);
}

void GraphBuilder::update(NodeId target, const Value& value, Device device, Location location) {
  const Value read = current(value);
  const NodeId before = graph_.size();
  if (in_setup_) throw ScriptMistake("'update' cannot stand in 'setup'");
  state_.update(graph_, target, read, device, location);
  NodeId whole = target;
  while (graph_[whole].op) whole = graph_[whole].inputs[0];
  if (read_in_setup_.contains(whole))
    throw ScriptMistake("what 'setup' has read cannot be updated");
  count_ops(graph_.size() - before);
}

std::pair<std::vector<NodeId>, NodeId> GraphBuilder::begin_kernel(
    const std::vector<Value>& arguments) {
  std::vector<NodeId> tensors = tensors_among(arguments);
  for (NodeId& tensor : tensors)
    tensor = current({TensorValue{tensor}}).get_if<TensorValue>()->node;
  return {std::move(tensors), graph_.size()};
}

Value GraphBuilder::end_kernel(const std::pair<std::vector<NodeId>, NodeId>& begun,
                               const std::string& function, OwnKernel kernel, const Value& result,
                               Location location) {
  const auto& [arguments, first] = begun;
  const std::vector<NodeId> results = tensors_among({result});
  kernel.has_floor = mark_specification(graph_, first, arguments, results);
  const auto* const list = result.get_if<List>();
  if (list != nullptr && !std::ranges::all_of(**list, [](const Value& item) {
        return item.get_if<TensorValue>() != nullptr;
      }))
    throw ScriptMistake("a function with a kernel must return nothing but tensors");
  Node call{.op = kernel_call_op(function, std::move(kernel), arguments.size()),
            .inputs = arguments,
            .device = graph_[results[0]].device,
            .location = location};
  call.inputs.insert(call.inputs.end(), results.begin(), results.end());
  std::vector<Value> given;
  for (const NodeId id : results) {
    call.type = graph_[id].type;
    call.range = graph_[id].range;
    given.push_back({TensorValue{graph_.add(call)}});
    ++call.result;
  }
  count_ops(std::ssize(results));
  calls_kernels_ = true;
  return list != nullptr ? make_list(std::move(given)) : given.front();
}

void GraphBuilder::count_ops(std::int64_t count) {
  op_count_ += count;
  if (op_count_ > max_ops) throw ScriptMistake(too_many_ops);
  adopt_new_nodes();
}

void GraphBuilder::adopt_new_nodes() {
  for (std::size_t id = names_.size(); id < graph_.size(); ++id) {
    graph_.nodes[id].scope = call_path_.scope();
  }
  names_.resize(graph_.size());
}

Value GraphBuilder::current(const Value& value) {
  if (const auto* list = value.get_if<List>()) {
    std::vector<Value> items((*list)->size());
    std::ranges::transform(**list, items.begin(), [&](const Value& item) { return current(item); });
    return make_list(std::move(items));
  }
  const auto* tensor = value.get_if<TensorValue>();
  if (tensor == nullptr) return value;
  const NodeId before = graph_.size();
  const NodeId node = state_.current(graph_, tensor->node);
  count_ops(graph_.size() - before);
  return {TensorValue{node}};
}

void GraphBuilder::name(const Value& value, std::string_view name) {
  if (const auto* tensor = value.get_if<TensorValue>()) names_[tensor->node] = {};
  name_unnamed(value, name);
}

void GraphBuilder::name_unnamed(const Value& value, std::string_view name) {
  if (const auto* list = value.get_if<List>()) {
    for (const Value& item : **list) name_unnamed(item, name);
  } else if (const auto* tensor = value.get_if<TensorValue>()) {
    if (names_[tensor->node].empty()) names_[tensor->node] = name;
  }
}

void GraphBuilder::add_output(NodeId node, std::string_view name) {
  const NodeId read = current({TensorValue{node}}).get_if<TensorValue>()->node;
  outputs_.emplace_back(read, name.empty() && read != node ? names_[node] : name);
}

Graph GraphBuilder::finish() && {
  std::vector<bool> is_drawn_from(graph_.size());
  for (const Node& node : graph_.nodes) {
    if (traits_of(node).is_random) is_drawn_from[node.inputs.back()] = true;
  }
  for (const auto& [device, count] : iteration_counts_) {
    if (!is_drawn_from[count]) continue;
    Node next = graph_[count];
    next = {next_iteration_op(), nullptr, {count}, next.type, device, next.location};
    state_.update(graph_, count, {TensorValue{graph_.add(next)}}, device, next.location);
  }
  names_.resize(graph_.size());
  std::vector<bool> is_read(graph_.size());
  for (const Node& node : graph_.nodes) {
    // A loss stays an output.
    if (is_grad_call(node)) continue;
    for (const NodeId input : node.inputs) is_read[input] = true;
  }
  for (const auto& output : outputs_) is_read[output.first] = true;
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (is_read[id] || !graph_[id].op || is_number(graph_[id]) || state_.holds(id) ||
        graph_[id].is_specification)
      continue;
    outputs_.emplace_back(id, std::string_view());
  }

  std::set<std::pair<NodeId, std::string_view>> added;
  std::unordered_map<std::string_view, int> uses;
  for (auto [node, name] : outputs_) {
    if (name.empty()) name = names_[node];
    if (name.empty()) name = graph_[node].op->name();
    if (!added.emplace(node, name).second) continue;
    const int earlier = uses[name]++;
    graph_.outputs.push_back(
        {earlier == 0 ? std::string(name) : fmt::format("{}.{}", name, earlier), node});
  }
  return std::move(graph_);
}

bool uses_auto(const Graph& graph) {
  // A declaration without `on` follows its readers, so its own device matters only for an output.
  const auto is_placed_on_auto = [](const Node& node) {
    return node.device.is_auto() && (node.op || node.declaration->placed);
  };
  const auto is_left_on_auto = [&](const GraphOutput& output) {
    return graph[output.node].device.is_auto();
  };
  return std::ranges::any_of(graph.nodes, is_placed_on_auto) ||
         std::ranges::any_of(graph.outputs, is_left_on_auto);
}

void resolve_auto(Graph& graph, Device device) {
  for (Node& node : graph.nodes) {
    if (node.device.is_auto()) node.device = device;
  }
}

}  // namespace benchc::elaborate
