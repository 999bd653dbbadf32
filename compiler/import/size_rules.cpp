// An op's own shape rule works on numbers, but a model's sizes may be params. These rules follow
// such a size through the commonest ops. They only make the script simpler: for an op that is not
// listed here, the script asks the result for its size.

#include "compiler/import/size_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/ops/op.h"

namespace benchc::importer {
namespace {

/// The size that the operands broadcast to, in a dimension that is counted from the end.
std::optional<Term> broadcast_size(const std::vector<Tensor>& operands, std::int64_t axis,
                                   std::int64_t example) {
  std::optional<Term> found;
  for (const Tensor& operand : operands) {
    if (operand.rank() < -axis || operand.size(axis).integer() != example) continue;
    if (!found || found->is(1) || (operand.size(axis).is_fixed() && example != 1))
      found = operand.size(axis);
  }
  return found;
}

std::optional<Term> plain_size(const Call& call, const Node& node, std::int64_t dim) {
  static const std::set<std::string_view> keep_shape{
      "softmax",    "log_softmax", "layer_norm", "rms_norm", "group_norm", "instance_norm",
      "batch_norm", "clamp",       "gelu",       "cumsum",   "dequantize"};
  const std::vector<Tensor> operands = call.operands();
  const std::int64_t axis = dim - std::ssize(call.type.shape);
  if (call.op == "reshape" || call.op == "expand") {
    const Term size = call.arguments[1].numbers.at(dim);
    return size.value >= 1 ? std::optional(size) : std::nullopt;
  }
  if (const std::span<const std::size_t> dims = node.op->permutation(); !dims.empty())
    return operands[0].size(static_cast<std::int64_t>(dims[dim]));
  if (call.op == "unsqueeze") {
    const std::int64_t added = call.number(1)->integer();
    return dim == added ? Term(1) : operands[0].size(dim < added ? dim : dim - 1);
  }
  if (call.op == "embedding") return axis == -1 ? operands[1].size(1) : operands[0].size(dim);
  if (call.op == "linear") return axis == -1 ? operands[1].size(0) : operands[0].size(dim);
  if (call.op == "attention") return operands[axis == -1 ? 2 : 0].size(dim);
  if (call.op == "matmul" && operands[0].rank() > 1 && operands[1].rank() > 1)
    return axis < -2 ? broadcast_size(operands, axis, call.type.shape[dim])
                     : operands[axis + 2].size(axis);
  if (keep_shape.contains(call.op)) return operands[0].size(dim);
  if (call.op == "where" || is_kind(node, OpTraits::Kind::elementwise)) {
    if (!traits_of(node).looks_up) return broadcast_size(operands, axis, call.type.shape[dim]);
  }
  return std::nullopt;
}

}  // namespace

Terms sizes_of(const Call& call, const Node& node, std::string_view mention) {
  const bool is_fixed = std::ranges::all_of(call.arguments, &Argument::is_fixed);
  Terms sizes = as_terms(call.type.shape);
  for (std::int64_t dim = 0; !is_fixed && dim < std::ssize(sizes); ++dim) {
    sizes[dim] =
        plain_size(call, node, dim)
            .value_or(Term(sizes[dim].value, fmt::format("{}.shape[{}]", mention, dim), true));
  }
  return sizes;
}

}  // namespace benchc::importer
