#include "compiler/ops/movement.h"

#include <algorithm>

#include "compiler/ops/definition.h"

namespace benchc {
namespace {

/// Copies its input to the device of its node.
struct ToOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "to"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::move}; }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.input(0, position);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}.to({})", call.inputs[0],
                       exporter::python_string(to_string(call.node.device)));
  }

  bool differentiate(Backward& backward) const override {
    // The ops that read the gradient are on the other device, and so bring it there.
    backward.give(0, backward.gradient());
    return true;
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& graph, const Node& node,
                                                    std::size_t /*operand*/) const override {
    return is_view(graph, node) ? node.schedule.order : std::nullopt;
  }

  /// One that changes the device makes several steps, which `lower_to_steps` lays out.
  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    return *reshaped(builder.stored(node.inputs[0]), node.type.shape);
  }
};

/// Its inputs, one after another along `dim`.
struct ConcatOp final : Op {
  std::size_t dim = 0;
  /// Where each input begins along `dim`.
  std::vector<std::int64_t> starts;

  [[nodiscard]] std::string_view name() const override { return "concat"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::join}; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", {static_cast<std::int64_t>(dim)}}};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    Index index = unravel(position, reference.shape());
    std::size_t part = 0;
    while (index[dim] >= reference.input_shape(part)[dim]) {
      index[dim] -= reference.input_shape(part++)[dim];
    }
    return reference.input(part, ravel(index, reference.input_shape(part)));
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("torch.cat([{}], {})", call.all_inputs(), dim);
  }

  bool differentiate(Backward& backward) const override {
    for (std::size_t operand = 0; operand < starts.size(); ++operand) {
      const std::int64_t length = backward.input(operand).shape()[dim];
      backward.give(operand, backward.gradient().op("narrow", dim, starts[operand], length));
    }
    return true;
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    Range all = graph[node.inputs[0]].range;
    for (const NodeId input : node.inputs) {
      all = {std::min(all.low, graph[input].range.low),
             std::max(all.high, graph[input].range.high)};
    }
    return all;
  }

  [[nodiscard]] TensorRef place_of_input(const Graph& graph, const Node& node, std::size_t operand,
                                         const TensorRef& result) const override {
    return narrowed(result, dim, starts[operand], graph[node.inputs[operand]].type.shape[dim]);
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    TensorRef result = builder.result_of_join(id, order_of(builder.stored(node.inputs[0])));
    for (std::size_t operand = 0; operand < node.inputs.size(); ++operand) {
      const TensorRef& part = builder.stored(node.inputs[operand]);
      if (part.buffer == result.buffer) continue;
      builder.run(copy_kernel(part, place_of_input(builder.graph(), node, operand, result)));
    }
    return result;
  }
};

NodeId build_to(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const Value& target = call.value("device");
  if (as_dtype(target)) return call.call("cast", {tensor_value(x), target});
  const std::optional<Device> device = as_device(target);
  if (!device) call.refuse_kind("device", "a device such as cpu or cuda:0, or a dtype");
  call.place_on(*device);
  return call.emit(ToOp{}, {x}, call.type(x));
}

NodeId build_concat(OpCall& call) {
  const std::vector<NodeId> inputs = call.tensors("list");
  call.require_one_dtype(inputs);

  const TensorType first = call.type(inputs[0]);
  ConcatOp op;
  op.dim = call.resolve_dim(call.integer("dim"), first);
  std::int64_t length = 0;
  for (const NodeId input : inputs) {
    op.starts.push_back(length);
    Shape shape = call.type(input).shape;
    if (shape.size() == first.shape.size()) {
      length = checked_add(length, std::exchange(shape[op.dim], first.shape[op.dim]));
    }
    if (shape != first.shape) {
      call.refuse("{} and {} may differ only in dimension {}", to_string(first),
                  to_string(call.type(input)), op.dim);
    }
  }
  TensorType type = first;
  type.shape[op.dim] = length;
  return call.emit(op, inputs, type);
}

NodeId build_stack(OpCall& call) {
  const std::vector<NodeId> inputs = call.tensors("list");
  std::vector<Value> layers;
  for (const NodeId input : inputs) {
    if (call.type(input) != call.type(inputs[0])) {
      call.refuse("{} and {} must have the same type", to_string(call.type(inputs[0])),
                  to_string(call.type(input)));
    }
    layers.push_back(
        tensor_value(call.call("unsqueeze", {tensor_value(input), call.value("dim")})));
  }
  return call.call("concat", {make_list(std::move(layers)), call.value("dim")});
}

}  // namespace

std::shared_ptr<const Op> move_op() { return std::make_shared<const ToOp>(); }

std::vector<OpDefinition> movement_ops() {
  const std::vector<OpParameter> of_joins{{"list", {}, {"tensors"}}, {"dim", integer_value(0)}};
  return {
      {"to", {input_parameter(), {"device", {}, {"dtype"}}}, build_to},
      {"concat", of_joins, build_concat},
      {"cat", of_joins, build_concat},
      {"stack", of_joins, build_stack},
  };
}

}  // namespace benchc
