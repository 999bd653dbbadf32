#include "compiler/ops/grad.h"

#include <algorithm>

#include "compiler/ops/definition.h"

namespace benchc {
namespace {

struct GradCallOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "grad"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::gradient}; }
};

struct GradientOp final : Op {
  std::size_t operand = 1;

  [[nodiscard]] std::string_view name() const override { return "gradient"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::gradient}; }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}[{}]", call.inputs[0], operand - 1);
  }
};

struct DetachOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "detach"; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::view, .detaches = true};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.input(0, position);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return call.inputs[0] + ".detach()";
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t /*operand*/) const override {
    return node.schedule.order;
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    return builder.stored(builder.node(id).inputs[0]);
  }
};

bool can_have_gradient(DType dtype) { return is_float(dtype) && !is_quantized(dtype); }

/// A gradient is on its tensor's device, so a declaration without `on` gets that of its first
/// reader.
void give_homes(OpCall& call, std::span<const NodeId> targets) {
  const Graph& graph = call.graph();
  std::vector<bool> is_homeless(graph.size());
  for (const NodeId target : targets) is_homeless[target] = graph[target].declaration != nullptr;
  for (const Node& reader : graph.nodes) {
    for (const NodeId input : reader.inputs) {
      if (is_homeless[input]) call.give_home(input, reader.device);
    }
  }
}

/// Those of `tensors` that have a gradient.
std::vector<bool> check_targets(const OpCall& call, std::span<const NodeId> tensors, NodeId loss) {
  const Graph& graph = call.graph();
  const bool allows_unused = call.boolean("allow_unused");
  std::vector<NodeId> floats;
  for (const NodeId tensor : tensors) {
    if (can_have_gradient(graph[tensor].type.dtype)) {
      floats.push_back(tensor);
    } else if (!allows_unused) {
      call.refuse("only a float of 16 bits or more has a gradient, found {}",
                  to_string(graph[tensor].type));
    }
  }
  const std::vector<bool> between = nodes_between(graph, floats, loss);
  for (NodeId id = 0; id <= loss; ++id) {
    if (between[id] && is_grad_call(graph[id]))
      call.refuse("the loss depends on a gradient, and a gradient has none; detach it");
  }
  std::vector<bool> is_used;
  for (const NodeId tensor : tensors) {
    const Node& node = graph[tensor];
    is_used.push_back(between[tensor] && can_have_gradient(node.type.dtype));
    if (is_used.back() || allows_unused) continue;
    call.refuse("the loss does not depend on {}; with allow_unused = true its gradient is none",
                node.declaration
                    ? fmt::format("'{}'", node.declaration->name)
                    : fmt::format("the {} of line {}", to_string(node.type), node.location.line));
  }
  return is_used;
}

NodeId build_grad(OpCall& call) {
  const NodeId loss = call.tensor("loss");
  if (element_count(call.type(loss).shape) != 1) {
    call.refuse("the loss must have one element, found {}; take its mean or its sum",
                to_string(call.type(loss)));
  }
  const bool has_list = call.value("x").get_if<List>() != nullptr;
  const std::vector<NodeId> tensors =
      has_list ? call.tensors("x") : std::vector{call.stored_tensor("x")};
  const std::vector<bool> is_used = check_targets(call, tensors, loss);
  std::vector inputs{loss};
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (is_used[i]) inputs.push_back(tensors[i]);
  }
  if (inputs.size() == 1) call.refuse("the loss depends on none of these tensors");
  give_homes(call, std::span(inputs).subspan(1));

  call.place_on(call.graph()[loss].device);
  const NodeId whole = call.emit(GradCallOp{}, inputs, call.type(loss));
  std::vector<Value> gradients(tensors.size());
  GradientOp gradient;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!is_used[i]) continue;
    call.place_on(call.graph()[tensors[i]].device);
    gradients[i] = tensor_value(call.emit(gradient, {whole}, call.type(tensors[i])));
    ++gradient.operand;
  }
  call.give(has_list ? make_list(std::move(gradients)) : gradients.front());
  return whole;
}

NodeId build_detach(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  return call.emit(DetachOp{}, {x}, call.type(x));
}

}  // namespace

bool is_grad_call(const Node& node) {
  return is_kind(node, OpTraits::Kind::gradient) && node.inputs.size() > 1;
}

std::size_t differentiated_input(const Node& node) {
  return dynamic_cast<const GradientOp&>(*node.op).operand;
}

bool passes_gradients(const Node& node) {
  return node.op && !traits_of(node).detaches && !node.runs_once &&
         (is_float(node.type.dtype) || is_quantized(node.type.dtype));
}

std::vector<bool> nodes_between(const Graph& graph, std::span<const NodeId> targets, NodeId loss) {
  std::vector<bool> follows(graph.size());
  for (const NodeId target : targets) follows[target] = true;
  for (NodeId id = 0; id <= loss; ++id) {
    const Node& node = graph[id];
    if (follows[id] || !passes_gradients(node)) continue;
    follows[id] = std::ranges::any_of(node.inputs, [&](NodeId input) { return follows[input]; });
  }
  std::vector<bool> between(graph.size());
  between[loss] = follows[loss];
  for (NodeId id = loss + 1; id-- > 0;) {
    if (!between[id] || !passes_gradients(graph[id])) continue;
    for (const NodeId input : graph[id].inputs) between[input] = follows[input];
  }
  return between;
}

std::vector<bool> differentiated_nodes(const Graph& graph) {
  std::vector<bool> all(graph.size());
  for (const Node& node : graph.nodes) {
    if (!is_grad_call(node)) continue;
    const std::vector<bool> between =
        nodes_between(graph, std::span(node.inputs).subspan(1), node.inputs[0]);
    for (NodeId id = 0; id < graph.size(); ++id) all[id] = all[id] || between[id];
  }
  return all;
}

std::vector<OpDefinition> grad_ops() {
  return {{"grad",
           {{"loss", {}, {"outputs"}}, {"x", {}, {"inputs"}}, {"allow_unused", Value{false}}},
           build_grad},
          {"detach", {input_parameter()}, build_detach}};
}

}  // namespace benchc
