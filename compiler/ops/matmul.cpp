#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ops/folded_batches.h"
#include "compiler/ops/product.h"
#include "compiler/ops/quantized_matmul.h"

namespace benchc {
namespace {

Shape batch_dims(const Shape& shape) {
  return shape.size() > 2 ? Shape(shape.begin(), shape.end() - 2) : Shape{};
}

/// `tensor` as `[batch, rows, columns]` with the strides that MatmulKernel promises, if it can be.
std::optional<TensorRef> as_matrices(const TensorRef& tensor, const Shape& shape) {
  std::optional<TensorRef> view = reshaped(tensor, shape);
  if (!view) return std::nullopt;
  const std::int64_t rows = shape[1];
  const std::int64_t columns = shape[2];
  Strides& strides = view->strides;
  if (shape[0] == 1) strides[0] = 0;
  if ((columns == 1 || strides[2] == 1) && (rows == 1 || strides[1] >= columns)) {
    strides = {strides[0], rows == 1 ? columns : strides[1], 1};
  } else if ((rows == 1 || strides[1] == 1) && (columns == 1 || strides[2] >= rows)) {
    strides = {strides[0], 1, columns == 1 ? rows : strides[2]};
  } else {
    return std::nullopt;
  }
  return view;
}

/// `matrices` repeated over `batches`, with one batch stride. It is copied if it must be, and
/// repeated in memory only if it must be.
template <class Copy>
TensorRef batched(const TensorRef& matrices, const Shape& batches, const Copy& copy) {
  Shape full = batches;
  full.insert(full.end(), matrices.shape.end() - 2, matrices.shape.end());
  const Shape shape{element_count(batches), full[batches.size()], full.back()};
  if (auto view = as_matrices(broadcast_to(matrices, full), shape)) return *view;
  const bool is_shared = element_count(matrices.shape) == shape[1] * shape[2];
  return *as_matrices(
      is_shared ? broadcast_to(copy(matrices), full) : copy(broadcast_to(matrices, full)), shape);
}

/// `b` is the second factor, with its depth before its columns.
TensorRef lower_matmul(StepBuilder& builder, const Node& node, TensorRef b) {
  TensorRef a = builder.stored(node.inputs[0]);
  if (a.shape.size() == 1) a = *reshaped(a, {1, a.shape[0]});
  if (b.shape.size() == 1) b = *reshaped(b, {b.shape[0], 1});

  const auto copy = [&](const TensorRef& tensor) { return builder.row_major(tensor); };
  const auto copy_weights = [&](const TensorRef& tensor) {
    return builder.dense_weights(tensor, row_major_order(tensor.shape.size()));
  };
  Shape batches =
      *broadcast_shapes({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  const std::int64_t depth = a.shape.back();
  if (element_count(b.shape) == depth * b.shape.back()) {
    // Every batch meets the same matrix, so one tall product does, unless only batches spare a
    // copy.
    const Shape tall{1, element_count(a.shape) / depth, depth};
    const Shape apart{element_count(batches), a.shape[a.shape.size() - 2], depth};
    if (!as_matrices(a, tall) && !as_matrices(a, apart)) a = copy(a);
    if (const auto view = as_matrices(a, tall)) {
      a = *view;
      b = *reshaped(b, {depth, b.shape.back()});
      batches = {1};
    }
  }
  a = batched(a, batches, copy);
  b = batched(b, batches, copy_weights);

  const Shape shape{a.shape[0], a.shape[1], b.shape.back()};
  TensorRef result = builder.allocate(node.type);
  builder.run({MatmulKernel{.frozen_weights = builder.is_frozen(b)},
               {a, b},
               {row_major_ref(result.buffer, {result.dtype, shape})}});
  return result;
}

/// The result's gradient as a factor beside the other two. Only floats have gradients, so one of
/// those is a float.
Part as_factor(Backward& backward) {
  return backward.gradient().converted(backward.input(backward.wants(0) ? 0 : 1).dtype());
}

/// All leading dimensions as one.
Part as_rows(Part x) {
  return x.reshaped({element_count(x.shape()) / x.shape().back(), x.shape().back()});
}

Part turned(Part matrices) { return matrices.op("transpose", -2, -1); }

struct MatrixOp : Op {
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::product, .prefers_row_major = true, .takes_quantized = true};
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const Part left = parts.input(0);
    const Part right = parts.input(1);
    if (!is_quantized(left.dtype()) && !is_quantized(right.dtype())) return split_off_bias(parts);
    return {quantized_product(parts, {left}, {right}, traits().turns_weights)};
  }

  /// PyTorch's operators take only factors of the result's dtype.
  [[nodiscard]] static std::optional<std::string> torch_with_out_dtype(const TorchCall& call,
                                                                       std::string_view turn) {
    const DType dtype = call.node.type.dtype;
    const auto differs = [&](NodeId input) { return call.graph[input].type.dtype != dtype; };
    if (std::ranges::none_of(call.node.inputs, differs)) return std::nullopt;
    const std::string product = fmt::format("product_as({}, {}{}, {})", call.inputs[0],
                                            call.inputs[1], turn, exporter::python_dtype(dtype));
    return call.inputs.size() > 2 ? product + " + " + call.inputs[2] : product;
  }

  [[nodiscard]] FlopCounts flop(const Graph& graph, const Node& node) const override {
    return product_flop(node, graph[node.inputs[0]].type.shape.back());
  }
};

/// `a @ b`: leading dimensions broadcast, and a vector is a row on the left, a column on the right.
struct MatmulOp final : MatrixOp {
  [[nodiscard]] std::string_view name() const override { return "matmul"; }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const Part a = parts.input(0);
    const Part b = parts.input(1);
    if (a.dtype() == b.dtype() && a.dtype() == parts.whole().type.dtype &&
        !is_quantized(a.dtype())) {
      if (const std::optional<Part> folded = product_of_folded_batches(a, b)) return {*folded};
    }
    return MatrixOp::decompose(parts);
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const Shape& a = reference.input_shape(0);
    const Shape& b = reference.input_shape(1);
    const std::int64_t depth = a.back();
    const std::int64_t rows = a.size() > 1 ? a[a.size() - 2] : 1;
    const std::int64_t columns = b.size() > 1 ? b.back() : 1;

    const Shape batches = *broadcast_shapes(batch_dims(a), batch_dims(b));
    const std::int64_t batch = position / columns / rows;
    const std::int64_t row =
        broadcast_position(batch, batches, batch_dims(a)) * rows + position / columns % rows;
    const std::int64_t column =
        broadcast_position(batch, batches, batch_dims(b)) * depth * columns + position % columns;

    Sum sum(reference.dtype());
    reference.add_products(sum, {0, row * depth}, {1, column, columns}, depth);
    return finish_product(reference, sum, position % columns);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return torch_with_out_dtype(call, "").value_or(
        fmt::format("{} @ {}", call.inputs[0], call.inputs[1]));
  }

  bool differentiate(Backward& backward) const override {
    Part a = backward.input(0);
    Part b = backward.input(1);
    const Shape b_shape = b.shape();
    if (a.shape().size() == 1) a = a.reshaped({1, a.shape()[0]});
    if (b_shape.size() == 1) b = b.reshaped({b_shape[0], 1});
    Shape shape = *broadcast_shapes(batch_dims(a.shape()), batch_dims(b.shape()));
    shape.insert(shape.end(), {a.shape().end()[-2], b.shape().back()});
    const Part g = as_factor(backward).reshaped(shape);
    if (backward.wants(0)) backward.give(0, g.op("matmul", turned(b)));
    if (!backward.wants(1)) return true;
    // One product sums over the batches that share the matrix.
    backward.give(1, b_shape.size() > 2
                         ? turned(a).op("matmul", g)
                         : turned(as_rows(a)).op("matmul", as_rows(g)).reshaped(b_shape));
    return true;
  }

  [[nodiscard]] std::optional<ChannelDims> channel_dims(const Graph& graph,
                                                        const Node& node) const override {
    const std::size_t rank = graph[node.inputs[1]].type.shape.size();
    if (rank < 2) return std::nullopt;
    return ChannelDims{node.type.shape.size() - 1, rank - 1};
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    return lower_matmul(builder, node, builder.stored(node.inputs[1]));
  }
};

/// `x`, weights `[N, K]`, and perhaps a bias.
struct LinearOp final : MatrixOp {
  [[nodiscard]] std::string_view name() const override { return "linear"; }
  [[nodiscard]] OpTraits traits() const override {
    OpTraits own = MatrixOp::traits();
    own.turns_weights = true;
    return own;
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    const std::int64_t depth = reference.input_shape(0).back();
    const std::int64_t row = position / reference.shape().back();
    const std::int64_t column = position % reference.shape().back();
    Sum sum(reference.dtype());
    reference.add_products(sum, {0, row * depth}, {1, column * depth}, depth);
    return finish_product(reference, sum, column);
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return torch_with_out_dtype(call, ".T")
        .value_or(fmt::format("F.linear({})", call.all_inputs()));
  }

  bool differentiate(Backward& backward) const override {
    backward.give_summed_along(2, backward.gradient(), backward.result().shape().size() - 1);
    if (!backward.wants(0) && !backward.wants(1)) return true;
    const Part g = as_factor(backward);
    if (backward.wants(1))
      backward.give(1, turned(as_rows(g)).op("matmul", as_rows(backward.input(0))));
    if (backward.wants(0)) backward.give(0, g.op("matmul", backward.input(1)));
    return true;
  }

  [[nodiscard]] std::optional<ChannelDims> channel_dims(const Graph& /*graph*/,
                                                        const Node& node) const override {
    return ChannelDims{node.type.shape.size() - 1, 0};
  }

  [[nodiscard]] TensorRef lower(StepBuilder& builder, NodeId id) const override {
    const Node& node = builder.node(id);
    return lower_matmul(builder, node, permuted(builder.stored(node.inputs[1]), {1, 0}));
  }
};

/// Checks the dtypes of the two factors, and gives that of the result.
DType product_dtype(const OpCall& call, std::string_view left, std::string_view right) {
  std::vector<NodeId> floats;
  bool are_integers = true;
  for (const std::string_view parameter : {left, right}) {
    const DType dtype = call.type(call.stored_tensor(parameter)).dtype;
    if (!is_quantized(dtype)) floats.push_back(call.tensor(parameter));
    are_integers = are_integers && is_integer(dtype);
  }
  std::vector allowed{DType::bf16, DType::f16, DType::f32};
  if (are_integers) allowed.insert(allowed.begin(), DType::i32);
  if (!floats.empty()) {
    call.require_one_dtype(floats);
    allowed = {call.type(floats.front()).dtype};
    if (floats.size() == 1 && allowed.front() != DType::f32 && !is_half(allowed.front()))
      call.refuse("a quantised factor goes with f32, f16 or bf16, found {}",
                  to_string(allowed.front()));
    if (is_half(allowed.front())) allowed.push_back(DType::f32);
  }
  if (!call.has("out_dtype")) return allowed.front();
  const std::optional<DType> wanted = as_dtype(call.value("out_dtype"));
  if (wanted && std::ranges::count(allowed, *wanted) > 0) return *wanted;
  std::vector<std::string_view> names(allowed.size());
  std::ranges::transform(allowed, names.begin(), [](DType dtype) { return to_string(dtype); });
  call.refuse("for these factors, 'out_dtype' must be {}", fmt::join(names, " or "));
}

NodeId build_matmul(OpCall& call) {
  call.require_rank("a", 1, max_rank);
  call.require_rank("b", 1, max_rank);
  const std::vector inputs{call.stored_tensor("a"), call.stored_tensor("b")};
  const DType dtype = product_dtype(call, "a", "b");
  const TensorType a = call.type(inputs[0]);
  const TensorType b = call.type(inputs[1]);

  const std::int64_t depth = b.shape[b.shape.size() > 1 ? b.shape.size() - 2 : 0];
  if (a.shape.back() != depth) {
    call.refuse("cannot multiply {} by {}: the inner sizes {} and {} differ", to_string(a),
                to_string(b), a.shape.back(), depth);
  }
  auto shape = broadcast_shapes(batch_dims(a.shape), batch_dims(b.shape));
  if (!shape) {
    call.refuse("cannot multiply {} by {}: the batch sizes do not broadcast", to_string(a),
                to_string(b));
  }
  if (a.shape.size() > 1) shape->push_back(a.shape[a.shape.size() - 2]);
  if (b.shape.size() > 1) shape->push_back(b.shape.back());
  return call.emit(MatmulOp{}, inputs, {dtype, *shape});
}

NodeId build_linear(OpCall& call) {
  call.require_rank("x", 1, max_rank);
  call.require_rank("w", 2, 2);
  std::vector inputs{call.stored_tensor("x"), call.stored_tensor("w")};
  const DType dtype = product_dtype(call, "x", "w");
  TensorType type = call.type(inputs[0]);
  const TensorType w = call.type(inputs[1]);
  if (type.shape.back() != w.shape[1]) {
    call.refuse("{} has {} features, but the weight {} takes {}; weights are [out, in]",
                to_string(type), type.shape.back(), to_string(w), w.shape[1]);
  }
  if (is_integer(dtype) && call.has("bias"))
    call.refuse("an exact product takes no bias; add it afterwards, or set out_dtype to a float");
  if (call.take_vector("bias", w.shape[0], inputs)) {
    if (dtype == type.dtype) call.require_one_dtype({inputs[0], inputs[2]});
    if (call.type(inputs[2]).dtype != dtype)
      call.refuse("the bias must have the result's dtype, which is {}", to_string(dtype));
  }
  type.shape.back() = w.shape[0];
  return call.emit(LinearOp{}, inputs, {dtype, type.shape});
}

}  // namespace

std::vector<OpDefinition> matmul_ops() {
  const OpParameter out_dtype{"out_dtype", Value{}};
  return {
      {"matmul", {{"a", {}, {"input"}}, {"b", {}, {"other"}}, out_dtype}, build_matmul},
      {"linear",
       {{"x", {}, {"input"}}, {"w", {}, {"weight"}}, {"bias", Value{}}, out_dtype},
       build_linear},
  };
}

}  // namespace benchc
