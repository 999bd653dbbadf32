#include "compiler/ops/update.h"

#include "compiler/ops/operands.h"

namespace benchc {
namespace {

struct UpdateOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "update"; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::elementwise, .converts = true, .overwrites = true};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.broadcast_input(1, position);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    // PyTorch's op has written its input already.
    const Node& value = call.graph[call.node.inputs[1]];
    if (value.op && value.op->updated_input(value.result)) return call.inputs[0];
    return fmt::format("{}.{}({})", call.inputs[0],
                       is_number(call.graph[call.node.inputs[1]]) ? "fill_" : "copy_",
                       call.inputs[1]);
  }

  [[nodiscard]] Slot compute(LoopBuilder& /*loop*/, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& /*node*/) const override {
    return inputs[1];
  }
};

struct UpdatedOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "updated"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::view}; }

  /// The reference reads the memory of the first input, which the update has written by then.
  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.input(0, position);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override { return call.inputs[0]; }

  [[nodiscard]] Range range(const Graph& /*graph*/, const Node& /*node*/) const override {
    return {};
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    return builder.stored(builder.node(id).inputs[0]);
  }
};

struct CloneOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "clone"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::elementwise}; }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.input(0, position);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return call.inputs[0] + ".clone()";
  }

  bool differentiate(Backward& backward) const override {
    backward.give(0, backward.gradient());
    return true;
  }

  [[nodiscard]] Slot compute(LoopBuilder& /*loop*/, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& /*node*/) const override {
    return inputs[0];
  }
};

NodeId build_update(OpCall& call) {
  const NodeId target = call.stored_tensor("target");
  const TensorType type = call.type(target);
  if (call.value("value").get_if<TensorValue>() == nullptr) {
    require_number_fits(call, "value", type.dtype);
    return call.emit(UpdateOp{}, {target, operand_of(call, "value", type.dtype)}, type);
  }
  const NodeId value = call.stored_tensor("value");
  call.require_one_dtype({target, value});
  if (broadcast_shapes(type.shape, call.type(value).shape) != type.shape) {
    call.refuse("{} does not fit into {}", to_string(call.type(value)), to_string(type));
  }
  return call.emit(UpdateOp{}, {target, value}, type);
}

}  // namespace

const OpDefinition& update_definition() {
  static const OpDefinition definition{"update", {{"target"}, {"value"}}, build_update};
  return definition;
}

const std::shared_ptr<const Op>& updated_op() {
  static const std::shared_ptr<const Op> op = std::make_shared<const UpdatedOp>();
  return op;
}

std::shared_ptr<const Op> clone_op() { return std::make_shared<const CloneOp>(); }

}  // namespace benchc
