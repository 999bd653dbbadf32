#include "compiler/ops/op_call.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "compiler/ir/script_mistake.h"

namespace benchc {

const Value& OpCall::value(std::string_view parameter) const {
  const auto& parameters = definition_.parameters;
  const auto found = std::ranges::find(parameters, parameter, &OpParameter::name);
  if (found == parameters.end()) throw std::logic_error("no parameter " + std::string(parameter));
  return arguments_.at(static_cast<std::size_t>(found - parameters.begin()));
}

void OpCall::require_unquantized(NodeId operand) const {
  if (!is_quantized(graph_[operand].type.dtype) || mixes_dtypes_) return;
  refuse("{} is only for storage; read it with dequantize(q, scale) or cast(q, f32)",
         to_string(type(operand)));
}

NodeId OpCall::any_tensor(std::string_view parameter) const {
  const NodeId id = stored_tensor(parameter);
  require_unquantized(id);
  return id;
}

NodeId OpCall::stored_tensor(std::string_view parameter) const {
  const auto* tensor = value(parameter).get_if<TensorValue>();
  if (tensor == nullptr) refuse_kind(parameter, "a tensor");
  return tensor->node;
}

NodeId OpCall::tensor(std::string_view parameter) const {
  const NodeId id = any_tensor(parameter);
  if (is_float(graph_[id].type.dtype)) return id;
  refuse("'{}' must hold floats, found {}; convert it with cast(x, f32)", parameter,
         to_string(type(id)));
}

NodeId OpCall::indices(std::string_view parameter) const {
  const NodeId id = stored_tensor(parameter);
  if (const DType dtype = type(id).dtype; is_integer(dtype) && !is_quantized(dtype)) return id;
  refuse("'{}' must be i32 or i64, found {}", parameter, to_string(type(id)));
}

NodeId OpCall::mask(std::string_view parameter) const {
  const NodeId id = any_tensor(parameter);
  if (graph_[id].type.dtype == DType::boolean) return id;
  refuse("'{}' must be a bool tensor, such as x > 0; found {}", parameter, to_string(type(id)));
}

std::vector<NodeId> OpCall::tensors(std::string_view parameter) const {
  const auto* list = value(parameter).get_if<List>();
  if (list == nullptr) refuse_kind(parameter, "a list of tensors");
  if ((*list)->empty()) refuse("the list is empty");
  std::vector<NodeId> ids;
  for (const Value& item : **list) {
    const auto* tensor = item.get_if<TensorValue>();
    if (tensor == nullptr) refuse("the list must hold tensors, found {}", describe_kind(item));
    require_unquantized(tensor->node);
    ids.push_back(tensor->node);
  }
  return ids;
}

NodeId OpCall::iteration_count() const {
  return std::get<TensorValue>(arguments_.at(definition_.parameters.size()).data).node;
}

std::size_t OpCall::choice(std::string_view parameter,
                           const std::vector<std::string_view>& words) const {
  const auto* word = value(parameter).get_if<std::string>();
  const auto found = word != nullptr ? std::ranges::find(words, *word) : words.end();
  if (found != words.end()) return found - words.begin();
  refuse(R"('{}' must be "{}" or "{}")", parameter,
         fmt::join(words.begin(), words.end() - 1, R"(", ")"), words.back());
}

std::vector<NamedValue> OpCall::attributes() const {
  std::vector<NamedValue> given;
  for (const OpParameter& parameter : definition_.parameters) {
    const Value& argument = value(parameter.name);
    const auto* list = argument.get_if<List>();
    const Value& first = list != nullptr && !(*list)->empty() ? (*list)->front() : argument;
    if (argument.is_none() || first.get_if<TensorValue>() != nullptr) continue;
    given.push_back({std::string(parameter.name), argument});
  }
  return given;
}

double OpCall::number(std::string_view parameter) const {
  if (const auto* truth = value(parameter).get_if<bool>()) return *truth ? 1 : 0;
  const auto number = as_number(value(parameter));
  if (!number) refuse_kind(parameter, "a number");
  return *number;
}

std::int64_t OpCall::integer(std::string_view parameter, std::int64_t least) const {
  const std::int64_t given = integer(parameter);
  if (given < least) refuse_kind(parameter, fmt::format("at least {}", least));
  return given;
}

bool OpCall::boolean(std::string_view parameter) const {
  const auto* truth = value(parameter).get_if<bool>();
  if (truth == nullptr) refuse_kind(parameter, "true or false");
  return *truth;
}

double OpCall::number(std::string_view parameter, double least) const {
  const auto number = as_number(value(parameter));
  if (!number || !std::isfinite(*number) || *number < least) {
    refuse_kind(parameter, fmt::format("a number of at least {}", least));
  }
  return *number;
}

std::int64_t OpCall::integer(std::string_view parameter) const {
  const auto integer = as_integer(value(parameter));
  if (!integer) refuse_kind(parameter, "an integer");
  return *integer;
}

std::vector<std::int64_t> OpCall::integers(std::string_view parameter) const {
  if (const auto single = as_integer(value(parameter))) return {*single};
  const auto* list = value(parameter).get_if<List>();
  if (list == nullptr) refuse_kind(parameter, "an integer or a list of integers");
  std::vector<std::int64_t> integers;
  for (const Value& item : **list) {
    const auto integer = as_integer(item);
    if (!integer) refuse("'{}' must hold integers, found {}", parameter, describe_kind(item));
    integers.push_back(*integer);
  }
  return integers;
}

std::size_t OpCall::resolve_dim(std::int64_t dim, const TensorType& type) const {
  const auto rank = static_cast<std::int64_t>(type.shape.size());
  if (dim < -rank || dim >= rank) refuse("{} has no dimension {}", to_string(type), dim);
  return static_cast<std::size_t>(dim < 0 ? dim + rank : dim);
}

void OpCall::require_rank(std::string_view parameter, std::size_t least, std::size_t most) const {
  const TensorType found = type(stored_tensor(parameter));
  if (found.shape.size() >= least && found.shape.size() <= most) return;
  std::string wanted = std::to_string(least);
  if (most != least) wanted += most == max_rank ? " or more" : fmt::format(" to {}", most);
  refuse("'{}' must have rank {}, found {}", parameter, wanted, to_string(found));
}

void OpCall::require_one_dtype(const std::vector<NodeId>& operands) const {
  const TensorType& first = graph_[operands.front()].type;
  for (const NodeId operand : operands) {
    const TensorType& other = graph_[operand].type;
    if (other.dtype == first.dtype || mixes_dtypes_) continue;
    refuse("dtypes differ: {} and {}; convert one with cast(x, {})", to_string(first),
           to_string(other), to_string(first.dtype));
  }
}

bool OpCall::take_vector(std::string_view parameter, std::int64_t length,
                         std::vector<NodeId>& inputs) const {
  if (!has(parameter)) return false;
  inputs.push_back(tensor(parameter));
  const TensorType found = type(inputs.back());
  if (found.shape != Shape{length}) {
    refuse("'{}' must have shape [{}], found {}", parameter, length, to_string(found));
  }
  return true;
}

void OpCall::refuse_kind(std::string_view parameter, std::string_view wanted) const {
  const Value& given = value(parameter);
  const bool brief = as_number(given).has_value();
  refuse("'{}' must be {}, found {}", parameter, wanted,
         brief ? to_string(given) : describe_kind(given));
}

void OpCall::refuse_with(const std::string& message) const {
  throw ScriptMistake(fmt::format("{}: {}", definition_.name, message));
}

void OpCall::add_result(TensorType type) {
  Node node = graph_.nodes.back();
  node.type = std::move(type);
  ++node.result;
  if (list_.empty()) list_.push_back(graph_.size() - 1);
  list_.push_back(graph_.add(std::move(node)));
}

NodeId OpCall::call(std::string_view name, std::vector<Value> arguments) {
  const OpDefinition& definition = *find_op(name);
  while (arguments.size() < definition.parameters.size()) {
    arguments.push_back(definition.parameters[arguments.size()].default_value.value());
  }
  OpCall other(graph_, definition, arguments, device_, location_);
  other.mixes_dtypes_ = mixes_dtypes_;
  return definition.build(other);
}

NodeId OpCall::give_list(std::vector<NodeId> tensors) {
  list_ = std::move(tensors);
  return list_.front();
}

Value OpCall::results(NodeId first) const {
  if (given_) return *given_;
  std::vector<Value> items;
  for (const NodeId id : list_) items.push_back({TensorValue{id}});
  return items.empty() ? Value{TensorValue{first}} : make_list(std::move(items));
}

NodeId OpCall::add_node(std::shared_ptr<const Op> op, std::vector<NodeId> inputs, TensorType type) {
  return graph_.add({.op = std::move(op),
                     .inputs = std::move(inputs),
                     .type = std::move(type),
                     .device = device_,
                     .location = location_});
}

}  // namespace benchc
