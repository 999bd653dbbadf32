#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "compiler/ops/definition.h"

namespace benchc {
namespace {

/// Gives its input the shape of its node.
struct ReshapeOp final : Op {
  [[nodiscard]] std::string_view name() const override { return "reshape"; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::view, .reshapes = true};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    return reference.input(0, position);
  }

  void evaluate_run(Reference& reference, std::int64_t first, std::int64_t step,
                    std::span<Estimate> values) const override {
    reference.inputs({0, first, step}, values);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}.reshape({})", call.inputs[0], to_string(call.node.type.shape));
  }

  bool differentiate(Backward& backward) const override {
    backward.give(0, backward.gradient().reshaped(backward.input(0).shape()));
    return true;
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& graph, const Node& node,
                                                    std::size_t /*operand*/) const override {
    return row_major_order(graph[node.inputs[0]].type.shape.size());
  }

  [[nodiscard]] Slot compute(LoopBuilder& /*loop*/, std::span<const Slot> inputs,
                             const Graph& /*graph*/, const Node& /*node*/) const override {
    return inputs[0];
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    const TensorRef& x = builder.stored(node.inputs[0]);
    if (const auto view = reshaped(x, node.type.shape)) return *view;
    return *reshaped(builder.row_major(x), node.type.shape);
  }
};

/// `permute` and `transpose`: dimension `i` of the result is `dims[i]` of the input.
struct PermuteOp final : Op {
  std::vector<std::size_t> dims;
  std::string_view spelling = "permute";

  [[nodiscard]] std::string_view name() const override { return spelling; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::view}; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dims", make_integer_list({dims.begin(), dims.end()})}};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& input = reference.input_shape(0);
    std::array<std::int64_t, max_rank> index{};
    for (std::size_t dim = dims.size(); dim-- > 0;) {
      index.at(dims[dim]) = position % reference.shape()[dim];
      position /= reference.shape()[dim];
    }
    std::int64_t source = 0;
    for (std::size_t dim = 0; dim < input.size(); ++dim)
      source = source * input[dim] + index.at(dim);
    return reference.input(0, source);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}.permute([{}])", call.inputs[0], fmt::join(dims, ", "));
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t /*operand*/) const override {
    if (!node.schedule.order) return std::nullopt;
    DimOrder order = *node.schedule.order;
    for (std::size_t& dim : order) dim = dims[dim];
    return order;
  }

  bool differentiate(Backward& backward) const override {
    Shape inverse(dims.size());
    for (std::int64_t dim = 0; dim < std::ssize(dims); ++dim) inverse[dims[dim]] = dim;
    backward.give(0, backward.gradient().op("permute", inverse));
    return true;
  }

  [[nodiscard]] std::span<const std::size_t> permutation() const override { return dims; }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    return permuted(builder.stored(builder.node(id).inputs[0]), dims);
  }
};

/// The length is that of its node.
struct NarrowOp final : Op {
  std::size_t dim = 0;
  std::int64_t start = 0;

  [[nodiscard]] std::string_view name() const override { return "narrow"; }
  [[nodiscard]] OpTraits traits() const override { return {.kind = OpTraits::Kind::view}; }

  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dim", {static_cast<std::int64_t>(dim)}}, {"start", {start}}};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& shape = reference.shape();
    std::int64_t inner = 1;
    for (std::size_t later = dim + 1; later < shape.size(); ++later) inner *= shape[later];
    const std::int64_t skipped = reference.input_shape(0)[dim] - shape[dim];
    return reference.input(0,
                           position + (position / (inner * shape[dim]) * skipped + start) * inner);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format("{}.narrow({}, {}, {})", call.inputs[0], dim, start,
                       call.node.type.shape[dim]);
  }

  [[nodiscard]] std::optional<DimOrder> input_order(const Graph& /*graph*/, const Node& node,
                                                    std::size_t /*operand*/) const override {
    return node.schedule.order;
  }

  bool differentiate(Backward& backward) const override {
    backward.give_piece(0, backward.gradient(), {dim, start});
    return true;
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    return narrowed(builder.stored(node.inputs[0]), dim, start, node.type.shape[dim]);
  }
};

NodeId build_reshape(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const TensorType input = call.type(x);
  const Shape wanted = call.integers("shape");
  if (wanted.size() > max_rank) {
    call.refuse("rank {} is past the limit of {}", wanted.size(), max_rank);
  }
  Shape shape = wanted;
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 1; })) {
    call.refuse("sizes must be at least 1, and only one may be -1; found {}", to_string(wanted));
  }
  const std::int64_t count = element_count(input.shape);
  if (open != shape.end()) *open = count / element_count(shape);
  if (element_count(shape) != count) {
    call.refuse("the {} elements of {} do not fit the shape {}", count, to_string(input),
                to_string(wanted));
  }
  return call.emit(ReshapeOp{}, {x}, {input.dtype, shape});
}

NodeId emit_permutation(OpCall& call, NodeId x, const std::vector<std::size_t>& dims) {
  PermuteOp op;
  op.dims = dims;
  op.spelling = call.op_name();
  const TensorType input = call.type(x);
  Shape shape;
  for (const std::size_t dim : dims) shape.push_back(input.shape[dim]);
  return call.emit(op, {x}, {input.dtype, shape});
}

std::vector<std::size_t> unchanged_dims(const TensorType& type) {
  std::vector<std::size_t> dims(type.shape.size());
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

NodeId build_transpose(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const std::size_t first = call.resolve_dim(call.integer("d0"), call.type(x));
  const std::size_t second = call.resolve_dim(call.integer("d1"), call.type(x));
  std::vector<std::size_t> dims = unchanged_dims(call.type(x));
  std::swap(dims[first], dims[second]);
  return emit_permutation(call, x, dims);
}

NodeId build_permute(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const TensorType input = call.type(x);
  std::vector<std::size_t> dims;
  for (const std::int64_t dim : call.integers("dims")) dims.push_back(call.resolve_dim(dim, input));
  if (!std::ranges::is_permutation(dims, unchanged_dims(input))) {
    call.refuse("'dims' must name each dimension of {} once", to_string(input));
  }
  return emit_permutation(call, x, dims);
}

NodeId build_narrow(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  TensorType type = call.type(x);
  NarrowOp op;
  op.dim = call.resolve_dim(call.integer("dim"), type);
  const std::int64_t size = type.shape[op.dim];
  const std::int64_t start = call.integer("start");
  const std::int64_t length = call.integer("length");
  op.start = start < 0 ? start + size : start;
  if (length < 1 || op.start < 0 || op.start > size - length) {
    call.refuse("start {} and length {} do not fit dimension {} of {}", start, length, op.dim,
                to_string(type));
  }
  type.shape[op.dim] = length;
  return call.emit(op, {x}, type);
}

NodeId build_flatten(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  TensorType type = call.type(x);
  if (type.shape.empty()) type.shape = {1};
  const auto place = [&](std::string_view parameter) {
    return type.shape.begin() +
           static_cast<std::ptrdiff_t>(call.resolve_dim(call.integer(parameter), type));
  };
  const auto first = place("start_dim");
  const auto last = place("end_dim");
  if (last < first) call.refuse("'start_dim' comes after 'end_dim'");
  *last = element_count({first, last + 1});
  type.shape.erase(first, last);
  return call.emit(ReshapeOp{}, {x}, type);
}

/// Far more than any model has, and few enough to be refused at once.
constexpr std::int64_t max_pieces = 65536;

/// Pieces of that length, and then what is left.
Shape even_lengths(const OpCall& call, std::int64_t total, std::int64_t length) {
  const std::int64_t count = divide_up(total, length);
  if (count > max_pieces) call.refuse("{} pieces are past the limit of {}", count, max_pieces);
  Shape lengths(count, length);
  lengths.back() = total - (count - 1) * length;
  return lengths;
}

NodeId emit_pieces(OpCall& call, NodeId x, std::size_t dim, const Shape& lengths) {
  TensorType type = call.type(x);
  NarrowOp op;
  op.dim = dim;
  std::vector<NodeId> pieces;
  for (const std::int64_t length : lengths) {
    type.shape[dim] = length;
    pieces.push_back(call.emit(op, {x}, type));
    op.start += length;
  }
  return call.give_list(std::move(pieces));
}

NodeId build_split(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const std::size_t dim = call.dim_of(call.type(x));
  const std::int64_t total = call.type(x).shape[dim];
  if (call.value("size").get_if<List>() == nullptr) {
    return emit_pieces(call, x, dim, even_lengths(call, total, call.integer("size", 1)));
  }
  const Shape lengths = call.integers("size");
  if (std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0}, checked_add) != total) {
    call.refuse("the sizes must add up to the {} of dimension {}", total, dim);
  }
  return emit_pieces(call, x, dim, lengths);
}

NodeId build_chunk(OpCall& call) {
  const NodeId x = call.stored_tensor("x");
  const std::size_t dim = call.dim_of(call.type(x));
  const std::int64_t total = call.type(x).shape[dim];
  return emit_pieces(call, x, dim,
                     even_lengths(call, total, divide_up(total, call.integer("chunks", 1))));
}

}  // namespace

NodeId with_rank(OpCall& call, NodeId x, std::size_t rank) {
  TensorType type = call.type(x);
  if (type.shape.size() == rank) return x;
  std::ranges::reverse(type.shape);
  type.shape.resize(rank, 1);
  std::ranges::reverse(type.shape);
  return call.emit(ReshapeOp{}, {x}, type);
}

std::vector<OpDefinition> view_ops() {
  const OpParameter x{"x", {}, {"input"}};
  return {
      {"reshape", {x, {"shape"}}, build_reshape},
      {"flatten",
       {x, {"start_dim", integer_value(0)}, {"end_dim", integer_value(-1)}},
       build_flatten},
      {"split",
       {x, {"size", {}, {"split_size", "split_size_or_sections"}}, {"dim", integer_value(0)}},
       build_split},
      {"chunk", {x, {"chunks"}, {"dim", integer_value(0)}}, build_chunk},
      {"transpose", {x, {"d0", {}, {"dim0"}}, {"d1", {}, {"dim1"}}}, build_transpose},
      {"permute", {x, {"dims"}}, build_permute},
      {"narrow", {x, {"dim"}, {"start"}, {"length"}}, build_narrow},
  };
}

}  // namespace benchc
