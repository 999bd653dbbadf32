#include "compiler/import/folding.h"

#include <algorithm>
#include <set>

#include "compiler/import/onnx_node.h"
#include "compiler/ops/op.h"
#include "compiler/ops/reference.h"

namespace benchc::importer {
namespace {

/// Evaluates an op that only moves elements. It collects each item that the op reads, and hands the
/// op its number in `items`, so the result tells which item was taken.
class Places final : public Reference {
 public:
  Places(const Graph& graph, const Node& node, const std::vector<Tensor>& operands)
      : Reference(graph, node, {}), operands_(operands) {}

  Estimate input(std::size_t operand, std::int64_t position) override {
    items.push_back(operands_[operand].items()->at(position));
    return {static_cast<double>(items.size() - 1)};
  }
  FoldedProduct& folded_product() override { return product_; }

  Terms items;

 private:
  const std::vector<Tensor>& operands_;
  FoldedProduct product_;
};

/// Exporters scale sizes in f32, where 90 * 0.7 is 63 and not just under it.
Term calculate_in(DType dtype, std::string_view function, const Term& x, const Term& y) {
  if (dtype != DType::f32) return calculate(function, x, y);
  static const std::set<std::string_view> make_whole{"floor", "ceil", "trunc", "round"};
  const auto operand = [&](const Term& term) {
    return term.is_fixed() || make_whole.contains(function) ? rounded_to_f32(term) : term;
  };
  const Term result = calculate(function, operand(x), operand(y));
  return result.is_fixed() ? as_typed(static_cast<float>(result.value)) : result;
}

std::optional<Term> elementwise_item(const Call& call, std::int64_t position) {
  Terms x;
  for (const Argument& argument : call.arguments) {
    if (argument.number) x.push_back(*argument.number);
    for (const Tensor& operand : argument.tensors)
      x.push_back(operand.items()->at(
          broadcast_position(position, call.type.shape, operand.example_shape())));
  }
  if (call.op == "where") return choose(x[0], x[1], x[2]);
  if (call.op == "logical_not") return 1 - x[0];
  if (call.op == "logical_and" || call.op == "logical_or")
    return calculate(call.op == "logical_or" ? "maximum" : "minimum", x[0], x[1]);
  if (call.op == "cast") {
    if (call.type.dtype == DType::boolean) return calculate("ne", x[0], 0);
    if (is_quantized(call.type.dtype)) return std::nullopt;
    return is_integer(call.type.dtype) && is_float(call.tensor(0)->dtype())
               ? calculate_in(call.tensor(0)->dtype(), "trunc", x[0], 0)
               : x[0];
  }
  const auto function =
      std::ranges::find(elementwise_functions(), call.op, &ElementwiseFunction::name);
  if (function == elementwise_functions().end() || function->arity != std::ssize(x) ||
      function->arity != std::ssize(call.arguments))
    return std::nullopt;
  return calculate_in(call.type.dtype, call.op, x.front(), x.back());
}

std::optional<Term> selected_item(const Call& call, std::int64_t position) {
  const Tensor x = *call.tensor(0);
  const std::int64_t dim = x.dim(call.number(1)->integer());
  const std::int64_t inner = row_major_strides(call.type.shape)[dim];
  const std::int64_t length = x.example_shape()[dim];
  const Term index = call.tensor(2)->items()->at(position / inner % call.type.shape[dim]);
  if (!index.is_fixed() || index.value < 0 || index.integer() >= length) return std::nullopt;
  return x.items()->at((position / inner / call.type.shape[dim] * length + index.integer()) *
                           inner +
                       position % inner);
}

std::optional<Term> item_at(const Call& call, const Graph& graph,
                            const std::vector<Tensor>& operands, std::int64_t position) {
  const Node& node = graph[call.node];
  if (call.op == "arange") return *call.number(0) + *call.number(2) * position;
  if (call.op == "index_select") return selected_item(call, position);
  if (!is_kind(node, OpTraits::Kind::view) && !is_kind(node, OpTraits::Kind::join))
    return elementwise_item(call, position);
  // Which elements a view takes must not depend on the sizes.
  if (!std::ranges::all_of(call.arguments, &Argument::is_fixed)) return std::nullopt;
  Places places(graph, node, operands);
  const double place = node.op->evaluate(places, position).value;
  return places.items.at(static_cast<std::size_t>(place));
}

}  // namespace

std::optional<Terms> items_of(const Call& call, const Graph& graph) {
  const std::vector<Tensor> operands = call.operands();
  const std::int64_t count = element_count(call.type.shape);
  const auto is_known = [](const Tensor& operand) { return operand.items().has_value(); };
  if (count > most_known_items || !std::ranges::all_of(call.sizes, &Term::is_fixed) ||
      !std::ranges::all_of(operands, is_known))
    return std::nullopt;
  Terms items;
  for (std::int64_t position = 0; position < count; ++position) {
    const std::optional<Term> item = item_at(call, graph, operands, position);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return items;
}

}  // namespace benchc::importer
