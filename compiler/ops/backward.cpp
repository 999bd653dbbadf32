#include "compiler/ops/backward.h"

#include "compiler/ops/op.h"

namespace benchc {

std::optional<double> Backward::number(std::size_t operand) const {
  const Node& node = parts_.graph()[parts_.whole().inputs[operand]];
  return is_number(node) ? std::optional(traits_of(node).value) : std::nullopt;
}

void Backward::give(std::size_t operand, Part gradient) {
  if (!wants(operand)) return;
  const TensorType type = input(operand).type();
  const Shape shape = gradient.shape();
  const std::int64_t added = std::ssize(shape) - std::ssize(type.shape);
  std::vector<std::int64_t> repeated;
  for (std::int64_t dim = 0; dim < std::ssize(shape); ++dim) {
    if (shape[dim] > 1 && (dim < added || type.shape[dim - added] == 1)) repeated.push_back(dim);
  }
  if (!repeated.empty()) gradient = gradient.op("sum", repeated);
  given_.push_back(
      {input(operand).node(), gradient.converted(type.dtype).reshaped(type.shape).node()});
}

void Backward::give_piece(std::size_t operand, Part gradient, Contribution::Piece piece) {
  if (wants(operand)) given_.push_back({input(operand).node(), gradient.node(), piece});
}

void Backward::give_summed_along(std::size_t operand, Part gradient, std::size_t dim) {
  if (!wants(operand)) return;
  const std::vector<std::int64_t> others = dims_except(dim, gradient.shape().size());
  give(operand, others.empty() ? gradient : gradient.op("sum", others));
}

std::vector<std::int64_t> dims_except(std::size_t kept, std::size_t rank) {
  std::vector<std::int64_t> dims;
  for (std::size_t dim = 0; dim < rank; ++dim) {
    if (dim != kept) dims.push_back(static_cast<std::int64_t>(dim));
  }
  return dims;
}

Part filled(Parts& parts, const TensorType& type, double value) {
  // `type` may be a node's, which adding a node moves.
  const Shape shape = type.shape;
  return parts.table({type.dtype, {}}, [value](std::int64_t) { return value; }).expanded(shape);
}

}  // namespace benchc
