#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/cuda/kernels/product.h"

namespace benchc::cuda {
namespace {

/// If the epilogue starts by multiplying the product by a constant, this takes that out of it and
/// returns the constant. Otherwise it returns 1.
double take_leading_scale(Kernel& kernel) {
  LoopProgram& program = epilogue_program(kernel);
  std::vector<Instruction>& all = program.instructions;
  const auto product = static_cast<Slot>(std::ranges::find(all, Instruction{}) - all.begin());
  const auto reads_product = [&](const Instruction& instruction) {
    return std::ranges::count(instruction.operands, product) > 0;
  };
  if (std::ranges::count_if(all, reads_product) != 1) return 1;
  Instruction& reader = *std::ranges::find_if(all, reads_product);
  if (reader.function != &elementwise_function("mul")) return 1;
  const Instruction& factor = all[reader.operands[reader.operands[0] == product ? 1 : 0]];
  const double scale = factor.constant;
  // With a scale of zero the library need not multiply at all, which would lose a NaN.
  if (factor.kind != Instruction::Kind::constant || !std::isnormal(static_cast<float>(scale)) ||
      program.arithmetic != product_types(kernel).accumulator) {
    return 1;
  }
  reader = {};
  remove_unused(program);
  return scale;
}

}  // namespace

std::unique_ptr<Launch> prepare_matmul(const Request& request) {
  require_matrix_dtype(request);
  const Kernel& kernel = request.kernel;
  const std::string operands = fmt::format(
      "{} times {}", to_string(TensorType{kernel.inputs[0].dtype, kernel.inputs[0].shape}),
      to_string(kernel.inputs[1].shape));
  if (std::max({kernel.output().shape[1], kernel.output().shape[2], kernel.inputs[0].shape[2]}) >
      std::numeric_limits<std::int32_t>::max()) {
    throw DeviceError(DeviceError::Kind::failed,
                      "cuBLASLt takes no size of 2^31 or more: " + operands);
  }
  // Both are made here, so that a lack of either is not taken for a lack of algorithms.
  open_cublaslt(request.context);
  const Allocation workspace = product_workspace(request.context);

  Kernel unscaled = kernel;
  const ProductView view{
      .left = kernel.inputs[0], .right = kernel.inputs[1], .scale = take_leading_scale(unscaled)};
  const Request rest{request.context, unscaled, request.operands, request.costs, request.filter};
  return choose_launch(rest, product_groups(rest, view),
                       "cuBLASLt has no algorithm for " + operands);
}

}  // namespace benchc::cuda
