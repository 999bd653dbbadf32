#include "compiler/ops/kernel_call.h"

#include <fmt/ranges.h>

#include "compiler/ops/definition.h"
#include "compiler/plan/packing.h"

namespace benchc {
namespace {

struct KernelCallOp final : Op {
  std::string function;
  OwnKernel kernel;
  std::size_t arguments = 0;

  [[nodiscard]] std::string_view name() const override { return function; }
  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"kernel", {kernel.entry}}};
  }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::own_kernel}; }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.input(arguments + reference.result(), position);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}", fmt::join(std::span(call.inputs).subspan(arguments), ", "));
  }

  [[nodiscard]] Range range(const Graph& graph, const Node& node) const override {
    return graph[node.inputs[arguments + node.result]].range;
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& graph, const Node& node,
                                                    std::size_t operand) const override {
    return row_major_order(graph[node.inputs[operand]].type.shape.size());
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    Kernel call{kernel};
    const auto as_given = [&](const TensorRef& tensor) {
      builder.guard(tensor);
      return is_packed(tensor.dtype) ? packed_bytes_of(tensor) : tensor;
    };
    for (const NodeId input : builder.node(id).inputs) {
      builder.guard(builder.stored(input));
      TensorRef dense = builder.dense_weights(
          builder.stored(input), row_major_order(builder.node(input).type.shape.size()));
      // A kernel may load whole vectors.
      if (byte_offset(dense.dtype, dense.offset) % buffer_alignment != 0)
        dense = builder.run(copy_kernel(dense, builder.allocate(builder.node(input).type)));
      call.inputs.push_back(as_given(dense));
    }
    for (NodeId result = id; result < id + builder.graph().result_count(id); ++result) {
      builder.store(result, builder.allocate(builder.node(result).type));
      call.outputs.push_back(as_given(builder.stored(result)));
    }
    builder.run(std::move(call));
    return builder.stored(id);
  }
};

}  // namespace

std::shared_ptr<const Op> kernel_call_op(std::string function, OwnKernel kernel,
                                         std::size_t argument_count) {
  auto op = std::make_shared<KernelCallOp>();
  op->function = std::move(function);
  op->kernel = std::move(kernel);
  op->arguments = argument_count;
  return op;
}

std::size_t argument_count(const Node& call) {
  return static_cast<const KernelCallOp&>(*call.op).arguments;
}

}  // namespace benchc
