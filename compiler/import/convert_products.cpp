#include <algorithm>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

Results convert_gemm(const OnnxNode& node) {
  const Tensor a = node.flag("transA") ? node[0].op("permute", Shape{1, 0}) : node[0];
  const double alpha = node.number("alpha", 1);
  const double beta = node.number("beta", 1);
  const MaybeTensor c = beta == 0 ? std::nullopt : node.optional(2);
  const bool is_bias =
      !c || (beta == 1 && c->example_shape() == Shape{node[1].example_shape().at(0)});
  if (node.flag("transB") && alpha == 1 && is_bias) return a.op("linear", node[1], c);
  Tensor product = a.op(node.flag("transB") ? "linear" : "matmul", node[1]);
  if (alpha != 1) product = product * alpha;
  return c ? product + (beta == 1 ? *c : *c * beta) : product;
}

Results convert_einsum(const OnnxNode& node) {
  std::vector<Tensor> operands;
  operands.reserve(node.inputs().size());
  for (std::size_t input = 0; input < node.inputs().size(); ++input)
    operands.push_back(node[input]);
  return node.draft().call("einsum", {node.text("equation", ""), operands});
}

/// A scale or a zero point as `dequantize` takes it.
Tensor laid_over(const Tensor& x, const Tensor& values, const OnnxNode& node) {
  if (element_count(values.example_shape()) == 1) return values.reshaped({});
  const std::int64_t axis = x.dim(node.integer("axis", 1));
  if (const std::int64_t block = node.integer("block_size", 0); block != 0) {
    if (values.size(axis).integer() * block != x.size(axis).integer())
      throw ScriptMistake("its blocks must divide the size");
    return values;
  }
  Terms sizes(x.rank(), 1);
  sizes[axis] = -1;
  return values.reshaped(sizes);
}

Results convert_dequantize(const OnnxNode& node) {
  const Tensor x = node[0];
  const DType dtype = node.flag("output_dtype") ? node.dtype("output_dtype") : node[1].dtype();
  const Tensor scale = laid_over(x, node[1], node);
  MaybeTensor zero = node.unless_all(2, 0);
  if (zero) zero = laid_over(x, *zero, node);
  if (is_quantized(x.dtype()))
    return x.op("dequantize", scale, dtype, zero ? zero->or_number(0) : Argument(zero));
  return ((zero ? x - *zero : x).converted(DType::f32) * scale.converted(DType::f32))
      .converted(dtype);
}

Tensor quantized(const Tensor& x, const Argument& scale, const std::optional<Argument>& zero,
                 DType dtype) {
  const Tensor scaled = x / scale;
  if (is_float(dtype)) return (zero ? scaled + *zero : scaled).converted(dtype);
  const Tensor whole = scaled.op("round");
  return (zero ? whole + *zero : whole)
      .op("clamp", lowest_finite(dtype), largest_finite(dtype))
      .converted(dtype);
}

Results convert_quantize(const OnnxNode& node) {
  const Tensor x = node[0];
  const DType dtype = node.optional(2)            ? node[2].dtype()
                      : node.flag("output_dtype") ? node.dtype("output_dtype")
                                                  : DType::u8;
  const auto operand = [&](const Tensor& values) {
    const Tensor laid = laid_over(x, values, node);
    return laid.or_number(0).number ? laid.or_number(0) : Argument(laid.converted(x.dtype()));
  };
  const MaybeTensor zero = node.unless_all(2, 0);
  return quantized(x, operand(node[1]), zero ? std::optional(operand(*zero)) : std::nullopt, dtype);
}

Results convert_dynamic_quantize(const OnnxNode& node) {
  const Tensor x = node[0].converted(DType::f32);
  const Tensor low = x.op("amin").op("minimum", 0);
  const Tensor spread = x.op("amax").op("maximum", 0) - low;
  const Tensor scale = spread.op("eq", 0).op("where", 1, spread / 255);
  const Tensor zero = (low.op("neg") / scale).op("clamp", 0, 255).op("round");
  return std::vector<MaybeTensor>{quantized(x, scale, zero, DType::u8),
                                  scale.converted(node[0].dtype()), zero.converted(DType::u8)};
}

/// The product of the stored integers, less what the zero points add to it.
Results convert_integer_matmul(const OnnxNode& node) {
  const Tensor a = node[0];
  const Tensor b = node[1];
  if (a.rank() < 2 || b.rank() < 2) throw ScriptMistake("only matrices are supported");
  const auto wide = [](const Tensor& x) { return x.converted(DType::i32); };
  Tensor result = a.op("matmul", b);
  const MaybeTensor b_zero = node.unless_all(3, 0);
  if (b_zero) result = result - wide(a).op("sum", -1, true) * wide(*b_zero);
  if (const MaybeTensor a_zero = node.unless_all(2, 0)) {
    const Tensor columns = (b_zero ? wide(b) - wide(*b_zero) : wide(b)).op("sum", -2, true);
    result = result - wide(a_zero->rank() == 1 ? a_zero->along(0, 2) : *a_zero) * columns;
  }
  return wide(result);
}

}  // namespace

std::vector<Converter> product_converters() {
  return {
      {"MatMul", "", [](const OnnxNode& node) { return node[0].op("matmul", node[1]); }},
      {"Gemm", "alpha beta broadcast transA transB", convert_gemm},
      {"Einsum", "equation", convert_einsum},
      {"DequantizeLinear", "axis block_size output_dtype", convert_dequantize},
      {"QuantizeLinear", "axis block_size=0 output_dtype precision=0 saturate=1", convert_quantize},
      {"DynamicQuantizeLinear", "", convert_dynamic_quantize},
      {"MatMulInteger", "", convert_integer_matmul},
  };
}

}  // namespace benchc::importer
