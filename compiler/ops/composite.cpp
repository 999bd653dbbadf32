#include "compiler/ops/composite.h"

#include <fmt/args.h>

#include <utility>

#include "compiler/ops/counts.h"
#include "compiler/ops/range.h"

namespace benchc {
namespace {

struct CompositeOp final : Op {
  std::string_view spelling;
  std::vector<NamedValue> arguments;
  Composition composition;
  Recipe recipe;

  [[nodiscard]] std::string_view name() const override { return spelling; }
  [[nodiscard]] std::vector<NamedValue> attributes() const override { return arguments; }
  [[nodiscard]] OpTraits traits() const override {
    return {.is_composite = true,
            .dequantizes = composition.dequantizes,
            .is_random = composition.is_random};
  }

  [[nodiscard]] FlopCounts flop(const Graph& /*graph*/, const Node& /*node*/) const override {
    return composition.flop;
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    fmt::dynamic_format_arg_store<fmt::format_context> names;
    for (const std::string& input : call.inputs) names.push_back(input);
    names.push_back(fmt::arg("device", exporter::python_string(to_string(call.node.device))));
    return fmt::vformat(composition.torch, names);
  }

  bool differentiate(Backward& backward) const override {
    if (!composition.gradient) return false;
    composition.gradient(backward);
    return true;
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override { return {recipe(parts)}; }

  [[nodiscard]] Range range(const Graph& /*graph*/, const Node& /*node*/) const override {
    return composition.range;
  }
  [[nodiscard]] std::optional<IndexOperand> index_operand() const override {
    return composition.indices;
  }
};

/// Declares a stand-in for each input in `alone`, and returns `node` as a reader of those.
Node with_stand_ins(const Graph& graph, Node node, Graph& alone) {
  for (NodeId& input : node.inputs) {
    input = is_number(graph[input])
                ? alone.add(graph[input])
                : alone.declare({}, graph[input].type, node.device, node.location);
  }
  node.schedule = {};
  return node;
}

}  // namespace

NodeId compose(OpCall& call, Composition composition, Recipe recipe) {
  if (const std::optional<IndexOperand>& indices = composition.indices) {
    const std::optional<Range> shown =
        declared_range(call.graph(), composition.inputs[indices->operand]);
    const bool is_ignored = shown && indices->ignored &&
                            shown->low == static_cast<double>(*indices->ignored) &&
                            shown->high == shown->low;
    if (shown && !is_ignored && !holds_indices(*shown, indices->size)) {
      call.refuse("the indices go from {} to {}, but must be from 0 to {}", shown->low, shown->high,
                  indices->size - 1);
    }
  }
  std::vector<NodeId> inputs = std::move(composition.inputs);
  TensorType type = composition.type;
  CompositeOp op;
  op.spelling = call.op_name();
  op.arguments = call.attributes();
  op.composition = std::move(composition);
  op.recipe = std::move(recipe);
  return call.emit(std::move(op), std::move(inputs), std::move(type));
}

FlopCounts flop_of_parts(const OpCall& call, const std::vector<NodeId>& inputs,
                         const Recipe& recipe) {
  Graph alone;
  Parts parts(alone, with_stand_ins(call.graph(), {.inputs = inputs}, alone), Mode::eager);
  recipe(parts);
  return count_flop(alone);
}

Expansion expansion(const Graph& graph, const Node& node) {
  Expansion expanded;
  Parts parts(expanded.graph, with_stand_ins(graph, node, expanded.graph), Mode::eager);
  expanded.result = parts.finish(node.op->decompose(parts).front(), parts.whole());
  return expanded;
}

}  // namespace benchc
