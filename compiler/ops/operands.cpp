#include "compiler/ops/operands.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace benchc {
namespace {

/// A number beside a tensor, kept in the arithmetic dtype as PyTorch keeps it.
struct NumberOp final : Op {
  double value = 0;

  [[nodiscard]] std::string_view name() const override { return "number"; }
  [[nodiscard]] OpTraits traits() const override {
    return {.kind = OpTraits::Kind::number, .value = value};
  }

  [[nodiscard]] std::vector<NamedValue> attributes() const override { return {{"value", {value}}}; }

  [[nodiscard]] Estimate evaluate(Reference& /*reference*/,
                                  std::int64_t /*position*/) const override {
    return {value, 0};
  }

  /// It is written in the fewest digits that give the same value in its dtype.
  [[nodiscard]] std::string torch(const TorchCall& call) const override {
    std::string text = call.node.type.dtype == DType::f64
                           ? fmt::format("{}", value)
                           : fmt::format("{}", static_cast<float>(value));
    if (!std::isfinite(value)) text = exporter::python_float(value);
    return text.starts_with('-') ? "(" + text + ")" : text;
  }
};

int rank_of_kind(DType dtype) {
  if (is_float(dtype)) return 2;
  return is_integer(dtype) ? 1 : 0;
}

DType dtype_of_number(const OpCall& call, std::string_view parameter) {
  const Value& value = call.value(parameter);
  if (value.get_if<bool>() != nullptr) return DType::boolean;
  if (value.get_if<std::int64_t>() != nullptr) return DType::i64;
  if (value.get_if<double>() == nullptr) call.refuse_kind(parameter, "a tensor or a number");
  return DType::f32;
}

}  // namespace

DType common_dtype(const OpCall& call, const std::vector<std::string_view>& parameters) {
  std::vector<NodeId> floats;
  std::tuple<int, bool, int, DType> strongest{-1, false, 0, DType::f32};
  for (const std::string_view parameter : parameters) {
    const auto* tensor = call.value(parameter).get_if<TensorValue>();
    const DType dtype =
        tensor != nullptr ? call.type(tensor->node).dtype : dtype_of_number(call, parameter);
    if (tensor != nullptr) call.require_unquantized(tensor->node);
    if (tensor != nullptr && is_float(dtype)) floats.push_back(tensor->node);
    strongest =
        std::max(strongest, {rank_of_kind(dtype), tensor != nullptr, info_of(dtype).bits, dtype});
  }
  if (!floats.empty()) call.require_one_dtype(floats);
  return std::get<DType>(strongest);
}

NodeId operand_of(OpCall& call, std::string_view parameter, DType beside) {
  const Value& value = call.value(parameter);
  if (value.get_if<TensorValue>() != nullptr) return call.any_tensor(parameter);
  dtype_of_number(call, parameter);
  NumberOp op;
  op.value = round_to(arithmetic_dtype(beside), call.number(parameter));
  return call.emit(op, {}, {arithmetic_dtype(beside), {}});
}

void require_number_fits(const OpCall& call, std::string_view parameter, DType dtype) {
  if (is_float(dtype) && !is_quantized(dtype)) return;
  const double number = call.number(parameter);
  if (round_to(dtype, number) == number && number >= lowest_finite(dtype) &&
      number <= largest_finite(dtype))
    return;
  call.refuse("{} cannot hold {}", to_string(dtype), number);
}

Shape common_shape(const OpCall& call, const std::vector<NodeId>& operands) {
  TensorType whole = call.type(operands.front());
  for (const NodeId operand : operands) {
    const TensorType type = call.type(operand);
    const std::optional<Shape> shape = broadcast_shapes(whole.shape, type.shape);
    if (!shape) call.refuse("cannot broadcast {} with {}", to_string(whole), to_string(type));
    whole.shape = *shape;
  }
  return whole.shape;
}

std::string torch_promoted(const TorchCall& call, std::size_t operand) {
  const Node& input = call.graph[call.node.inputs[operand]];
  const DType dtype = call.node.type.dtype;
  if (is_number(input) || input.type.dtype == dtype || dtype == DType::boolean) {
    return call.inputs[operand];
  }
  return fmt::format("{}.to({})", call.inputs[operand], exporter::python_dtype(dtype));
}

}  // namespace benchc
