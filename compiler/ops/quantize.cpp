// The conversions to and from quantised values with scales. Like a cast, they count no FLOP.

#include <algorithm>
#include <cmath>

#include "compiler/ops/composite.h"
#include "compiler/ops/operands.h"

namespace benchc {
namespace {

/// Its results are the values and their scales.
struct QuantizeOp final : Op {
  DType dtype = DType::i8;
  /// It is kept as the script gave it.
  Value block;
  /// The input with the elements that share a scale as its last dimension.
  Shape blocks;

  [[nodiscard]] std::string_view name() const override { return "quantize"; }
  [[nodiscard]] std::vector<NamedValue> attributes() const override {
    return {{"dtype", {dtype}}, {"block", block}};
  }

  [[nodiscard]] Estimate evaluate(Reference& reference, std::int64_t position) const override {
    if (reference.result() == 1) return scale_of(reference, position);
    const Estimate scale = scale_of(reference, position / blocks.back());
    const Arithmetic arithmetic(DType::f32);
    const Estimate divisor = larger(scale, {smallest_normal(DType::f32)});
    const Estimate x = stored_as(DType::f32, reference.input(0, position));
    const Estimate ratio = arithmetic.apply(elementwise_function("div"), x, divisor);
    if (is_float(dtype) || !is_bounded(ratio)) return ratio;
    const auto rounded = [&](double value) {
      return std::clamp(std::rint(value), lowest_finite(dtype), largest_finite(dtype));
    };
    const double value = rounded(ratio.value);
    return {value, std::max(rounded(ratio.value + ratio.error) - value,
                            value - rounded(ratio.value - ratio.error))};
  }

  [[nodiscard]] Estimate scale_of(Reference& reference, std::int64_t number) const {
    const auto gather = [&] {
      Estimate largest;
      reference.for_each_input({0, number * blocks.back()}, blocks.back(), [&](Estimate x) {
        largest = larger(largest, {std::abs(x.value), x.error});
      });
      return RowStatistics{Arithmetic(DType::f32)
                               .apply(elementwise_function("div"), stored_as(DType::f32, largest),
                                      {largest_finite(dtype)})};
    };
    return reference.row_statistics(number, gather).front();
  }

  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    return fmt::format(R"(quantize({}, "{}", {}))", call.inputs[0], to_string(dtype),
                       block.is_none() ? "None" : std::to_string(blocks.back()));
  }

  [[nodiscard]] std::vector<Part> decompose(Parts& parts) const override {
    const Part x = parts.input(0).reshaped(blocks);
    const Part scale = x.op("abs").op("amax", -1, true) / largest_finite(dtype);
    // A block of zeros has the scale 0, and must not become NaN.
    Part ratio = x / scale.op("maximum", smallest_normal(DType::f32));
    if (lowest_finite(dtype) == 0) ratio = ratio.op("relu");
    if (is_integer(dtype)) ratio = ratio.op("round");
    // The sum has one term, and gives the scale its shape.
    return {ratio.reshaped(parts.input(0).shape()).op("cast", dtype), scale.op("sum", -1)};
  }
};

NodeId build_quantize(OpCall& call) {
  call.require_rank("x", 1, max_rank - 1);
  const NodeId x = call.tensor("x");
  const Shape shape = call.type(x).shape;
  const std::optional<DType> dtype = as_dtype(call.value("dtype"));
  if (!dtype || !is_quantized(*dtype))
    call.refuse_kind("dtype", "one of i8, u8, i4, f8e4m3, f8e5m2 and f4e2m1");
  QuantizeOp op;
  op.dtype = *dtype;
  op.block = call.value("block");
  op.blocks = {element_count(shape)};
  if (call.has("block")) {
    const std::int64_t length = call.integer("block") == -1 ? shape.back() : call.integer("block");
    if (length < 1 || shape.back() % length != 0) {
      call.refuse("'block' must be -1 or divide the last size of {}, found {}",
                  to_string(call.type(x)), length);
    }
    op.blocks = shape;
    op.blocks.back() /= length;
    op.blocks.push_back(length);
  }
  const NodeId values = call.emit(op, {x}, {*dtype, shape});
  call.add_result({DType::f32, {op.blocks.begin(), op.blocks.end() - 1}});
  return values;
}

/// `(values - zero) * scale`, in a shape that has two dimensions for each one that is in groups.
Part dequantized(Parts& parts) {
  const Shape shape = parts.input(0).shape();
  const Shape groups = parts.input(1).shape();
  Shape fine;
  Shape coarse;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    const std::int64_t count = groups.empty() ? 1 : groups[dim];
    const bool splits = count != 1 && count != shape[dim];
    fine.push_back(splits ? count : shape[dim]);
    coarse.push_back(count);
    if (!splits) continue;
    fine.push_back(shape[dim] / count);
    coarse.push_back(1);
  }
  const auto spread = [&](Part part) {
    return part.shape().empty() ? part : part.reshaped(coarse);
  };
  Part values =
      parts.input(0).reshaped(fine).op("cast", arithmetic_dtype(parts.whole().type.dtype));
  if (const std::optional<Part> zero = parts.input_if_given(2)) values = values - spread(*zero);
  values = values * spread(parts.input(1));
  return values.op("cast", parts.whole().type.dtype).reshaped(shape);
}

NodeId build_dequantize(OpCall& call) {
  if (call.value("scale").get_if<TensorValue>() == nullptr)
    call.refuse_kind("scale", "a tensor, such as one declared as f32[] = full(0.02)");
  std::vector inputs{call.stored_tensor("q"), call.stored_tensor("scale")};
  const TensorType q = call.type(inputs[0]);
  const TensorType scale = call.type(inputs[1]);
  if (!is_quantized(q.dtype) && !is_integer(q.dtype))
    call.refuse("'q' must be quantised or hold integers, found {}", to_string(q));
  if (!is_float(scale.dtype)) call.refuse("'scale' must hold floats, found {}", to_string(scale));
  const auto divides = [](std::int64_t size, std::int64_t count) { return size % count == 0; };
  if (!scale.shape.empty() && !std::ranges::equal(q.shape, scale.shape, divides)) {
    call.refuse(
        "the scale {} must be a scalar, or have the rank of {} and sizes that divide its sizes",
        to_string(scale), to_string(q));
  }
  std::size_t rank = q.shape.size();
  for (std::size_t dim = 0; dim < scale.shape.size(); ++dim)
    rank += static_cast<std::size_t>(scale.shape[dim] != 1 && scale.shape[dim] != q.shape[dim]);
  if (rank > max_rank)
    call.refuse("the rank and the dimensions in groups are more than {} together", max_rank);
  const std::optional<DType> dtype =
      call.has("dtype") ? as_dtype(call.value("dtype")) : scale.dtype;
  if (!dtype || !is_float(*dtype) || is_quantized(*dtype))
    call.refuse(
        "'dtype' must be a float of 16 bits or more, such as bf16; it is the scale's by default");
  if (call.value("zero").get_if<TensorValue>() != nullptr) {
    const TensorType zero = call.type(inputs.emplace_back(call.stored_tensor("zero")));
    if (!zero.shape.empty() && zero.shape != scale.shape) {
      call.refuse("the zero point {} must be a scalar, or have the shape of the scale {}",
                  to_string(zero), to_string(scale));
    }
  } else if (call.has("zero") && call.number("zero") != 0) {
    inputs.push_back(operand_of(call, "zero", *dtype));
  }
  const std::string torch =
      fmt::format("dequantize({{0}}, {{1}}, {}{})", exporter::python_dtype(*dtype),
                  inputs.size() > 2 ? ", {2}" : "");
  const Composition composition{
      .inputs = inputs, .type = {*dtype, q.shape}, .torch = torch, .dequantizes = true};
  return compose(call, composition, dequantized);
}

}  // namespace

std::vector<OpDefinition> quantize_ops() {
  return {
      {"quantize", {input_parameter(), {"dtype"}, {"block", Value{}}}, build_quantize},
      {"dequantize", {{"q"}, {"scale"}, {"dtype", Value{}}, {"zero", Value{}}}, build_dequantize}};
}

}  // namespace benchc
