#include "compiler/ops/op.h"

#include <fmt/format.h>

#include <stdexcept>

#include "compiler/ops/estimate.h"

namespace benchc {

Estimate Op::evaluate(Reference& /*reference*/, std::int64_t /*position*/) const {
  throw std::logic_error(fmt::format("{} is evaluated through its parts", name()));
}

std::string Op::torch(const TorchCall& /*call*/) const {
  throw std::logic_error(fmt::format("{} is only a part of other ops", name()));
}

Range Op::range(const Graph& graph, const Node& node) const {
  const OpTraits::Kind kind = traits().kind;
  const bool only_moves = kind == OpTraits::Kind::view || kind == OpTraits::Kind::move;
  return only_moves ? graph[node.inputs[0]].range : Range{};
}

Slot Op::compute(LoopBuilder& /*loop*/, std::span<const Slot> /*inputs*/, const Graph& /*graph*/,
                 const Node& /*node*/) const {
  throw std::logic_error(fmt::format("{} does not run in a loop", name()));
}

TensorRef Op::lower(StepBuilder& /*builder*/, NodeId /*id*/) const {
  throw std::logic_error(fmt::format("{} has no kernel of its own", name()));
}

TensorRef Op::place_of_input(const Graph& /*graph*/, const Node& /*node*/, std::size_t /*operand*/,
                             const TensorRef& /*result*/) const {
  throw std::logic_error(fmt::format("{} is no join", name()));
}

bool is_view(const Graph& graph, const Node& node) {
  if (is_kind(node, OpTraits::Kind::move)) return graph[node.inputs[0]].device == node.device;
  return is_kind(node, OpTraits::Kind::view);
}

std::size_t first_loaded_input(const Node& node) {
  const OpTraits traits = traits_of(node);
  return traits.overwrites || traits.looks_up ? 1 : 0;
}

bool runs_in_loop(const Node& node) {
  const OpTraits traits = traits_of(node);
  return traits.kind == OpTraits::Kind::elementwise || traits.kind == OpTraits::Kind::reduction ||
         traits.reshapes;
}

bool applies(const Node& node, std::string_view function) {
  return traits_of(node).function == &elementwise_function(function);
}

bool runs_along_channels(const Graph& graph, const Node& product, const Shape& operand) {
  const std::optional<ChannelDims> dims = product.op->channel_dims(graph, product);
  if (!dims) return false;
  const Shape& shape = product.type.shape;
  const std::size_t from_end = shape.size() - dims->result;
  return operand.size() >= from_end && operand[operand.size() - from_end] == shape[dims->result] &&
         element_count(operand) == shape[dims->result];
}

}  // namespace benchc
