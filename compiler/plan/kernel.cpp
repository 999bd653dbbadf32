#include "compiler/plan/kernel.h"

#include <algorithm>
#include <cmath>

namespace benchc {

ProductTypes product_types(const Kernel& kernel) {
  DType operand = kernel.inputs[0].dtype;
  if (const auto* const quantized = std::get_if<QuantizedMatmulKernel>(&kernel.operation)) {
    const auto& [left, right] = quantized->factors;
    // The wider factor sets the rate, and every integer is multiplied as a byte.
    operand = info_of(right.dtype).bits > info_of(left.dtype).bits ? right.dtype : left.dtype;
    if (is_integer(operand)) operand = DType::i8;
  }
  const DType result = kernel.output().dtype;
  return {operand, is_integer(result) ? result : arithmetic_dtype(operand), result};
}

bool multiplies_matrices(const Kernel& kernel) {
  return std::holds_alternative<MatmulKernel>(kernel.operation) ||
         std::holds_alternative<QuantizedMatmulKernel>(kernel.operation) ||
         std::holds_alternative<ConvKernel>(kernel.operation) ||
         std::holds_alternative<ConvGradientKernel>(kernel.operation) ||
         std::holds_alternative<AttentionKernel>(kernel.operation) ||
         std::holds_alternative<AttentionGradientKernel>(kernel.operation);
}

bool is_vector_product(const Kernel& kernel) {
  return std::holds_alternative<MatmulKernel>(kernel.operation) &&
         std::min(kernel.output().shape[1], kernel.output().shape[2]) == 1;
}

bool allows_winograd(const Kernel& kernel) {
  const auto* conv = std::get_if<ConvKernel>(&kernel.operation);
  return conv != nullptr && conv->groups == 1 && conv->stride == Pair{1, 1} &&
         conv->dilation == Pair{1, 1} &&
         std::min(kernel.inputs[1].shape[2], kernel.inputs[1].shape[3]) >= 3;
}

const AttentionKernel& attention_of(const Kernel& kernel) {
  const auto* gradient = std::get_if<AttentionGradientKernel>(&kernel.operation);
  return gradient != nullptr ? gradient->forward : std::get<AttentionKernel>(kernel.operation);
}

const TensorRef* attention_mask(const Kernel& kernel) {
  const bool is_forward = std::holds_alternative<AttentionKernel>(kernel.operation);
  const std::size_t place = is_forward ? 3 : AttentionGradientKernel::mask;
  return kernel.inputs.size() > place ? &kernel.inputs[place] : nullptr;
}

double attention_scale(const Kernel& kernel) {
  return attention_of(kernel).scale.value_or(
      1 / std::sqrt(static_cast<double>(kernel.inputs[0].shape[3])));
}

}  // namespace benchc
