#include "compiler/ops/parts.h"

#include <stdexcept>

#include "compiler/ops/lookup.h"
#include "compiler/ops/op_call.h"
#include "compiler/ops/table.h"

namespace benchc {

bool is_frozen(const Graph& graph, NodeId id, Mode mode) {
  while (!graph[id].runs_once && is_kind(graph[id], OpTraits::Kind::view) &&
         (!traits_of(graph[id]).reshapes || graph[id].schedule.is_inner())) {
    id = graph[id].inputs[0];
  }
  const auto& declaration = graph[id].declaration;
  const bool is_constant = declaration && declaration->role != Role::tensor && !graph[id].is_state;
  return mode == Mode::frozen && (is_constant || graph[id].runs_once);
}

TensorType Part::type() const { return parts_->graph()[node_].type; }

Part Part::reshaped(const Shape& sizes) const {
  return sizes == shape() ? *this : op("reshape", sizes);
}

Shape axis_shape(std::int64_t length, std::size_t dim, std::size_t rank) {
  Shape shape(rank - dim, 1);
  shape.front() = length;
  return shape;
}

Part Part::along(std::size_t dim, std::size_t rank) const {
  return reshaped(axis_shape(element_count(shape()), dim, rank));
}

std::vector<Coordinate> Coordinate::same(std::size_t rank) {
  std::vector<Coordinate> coordinates;
  for (std::size_t dim = 0; dim < rank; ++dim) coordinates.push_back(along(dim));
  return coordinates;
}

Part Part::call(std::string_view name, std::vector<Value> arguments) const {
  return parts_->call(name, std::move(arguments));
}

Part Parts::call(std::string_view name, std::vector<Value> arguments) {
  const NodeId first_new = graph_.size();
  const std::vector<Value> none;
  OpCall call(graph_, *find_op(name), none, whole_.device, whole_.location);
  call.allow_mixed_dtypes();
  const NodeId part = call.call(name, std::move(arguments));
  const OpTraits traits = traits_of(graph_[part]);
  DType& dtype = graph_.nodes[part].type.dtype;
  const bool keeps_dtype = traits.kind == OpTraits::Kind::view ||
                           traits.kind == OpTraits::Kind::move ||
                           traits.kind == OpTraits::Kind::product || traits.converts;
  if (part >= first_new && is_float(dtype) && !keeps_dtype) {
    dtype = arithmetic_dtype(dtype);
  }
  return adopt(first_new, part);
}

Part Parts::add(std::shared_ptr<const Op> op, const std::vector<Part>& inputs, TensorType type) {
  Node node{.op = std::move(op),
            .type = std::move(type),
            .device = whole_.device,
            .location = whole_.location};
  for (const Part input : inputs) node.inputs.push_back(input.node());
  const NodeId part = graph_.add(std::move(node));
  return adopt(part, part);
}

Part Parts::add_result(TensorType type) {
  Node node = graph_.nodes.back();
  node.type = std::move(type);
  ++node.result;
  return {*this, graph_.add(std::move(node))};
}

Part Parts::table(TensorType type, std::function<double(std::int64_t)> element) {
  return add(table_op(std::move(element)), {}, std::move(type));
}

Part Parts::positions(Shape shape, std::int64_t limit,
                      std::function<std::int64_t(std::int64_t)> element) {
  return table({limit <= f32_whole_limit ? DType::f32 : DType::f64, std::move(shape)},
               [whole = std::move(element)](std::int64_t position) {
                 return static_cast<double>(whole(position));
               });
}

Coordinate Parts::taken_from(Part x, std::size_t dim, std::int64_t length,
                             std::function<std::int64_t(std::int64_t)> source) {
  const Shape shape = x.shape();
  return Coordinate::at(
      positions(axis_shape(length, dim, shape.size()), shape[dim], std::move(source)));
}

Part Parts::lookup(Part source, Shape shape, const std::vector<Coordinate>& coordinates,
                   double outside) {
  std::vector inputs{source};
  std::vector<Subscript> subscripts;
  for (const Coordinate& coordinate : coordinates) {
    Subscript subscript{coordinate.offset, Strides(shape.size())};
    for (const auto& [dim, step] : coordinate.steps) subscript.steps[dim] = step;
    if (coordinate.plus) {
      subscript.value = static_cast<Slot>(inputs.size());
      inputs.push_back(*coordinate.plus);
    }
    subscripts.push_back(std::move(subscript));
  }
  return add(lookup_op(std::move(subscripts), outside), inputs, {source.dtype(), std::move(shape)});
}

Part Parts::repeat_with(const std::vector<Part>& inputs) {
  return add(whole_.op, inputs, whole_.type);
}

Part Parts::with_type(Part part, TensorType type) {
  graph_.nodes[part.node()].type = std::move(type);
  return part;
}

NodeId Parts::finish(Part part, const Node& result) {
  Node& node = graph_.nodes[part.node()];
  if (!node.schedule.is_inner() || (is_view(graph_, node) && node.type != result.type)) {
    throw std::logic_error("a result must be a new part, and a view cannot convert");
  }
  node.type = result.type;
  node.range = result.range;
  node.schedule = result.schedule;
  return part.node();
}

Part Parts::adopt(NodeId first_new, NodeId part) {
  for (NodeId id = first_new; id < graph_.size(); ++id) {
    Node& node = graph_.nodes[id];
    node.schedule = {whole_.schedule.origin, std::nullopt, in_setup_};
    node.phase = whole_.phase;
    node.runs_once = whole_.runs_once;
    node.derivation = whole_.derivation;
    if (is_integer(node.type.dtype)) node.range = node.op->range(graph_, node);
  }
  return {*this, part};
}

}  // namespace benchc
