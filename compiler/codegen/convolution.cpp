// A direct convolution is a loop, which has the epilogue after its sum.

#include "compiler/codegen/generate.h"
#include "compiler/plan/epilogue.h"
#include "compiler/plan/views.h"

namespace benchc::codegen {
namespace {

/// The loop's dimensions are the image, the group, the output channel in the group and the output
/// pixel, and then the three of one filter.
constexpr std::size_t kept_convolution_dims = 5;

/// A tensor of the output's shape, in the kept dimensions.
TensorRef in_groups(TensorRef images, std::int64_t groups) {
  images.shape[1] /= groups;
  images.shape.insert(images.shape.begin() + 1, groups);
  images.strides.insert(images.strides.begin() + 1, images.strides[1] * images.shape[2]);
  images.shape.insert(images.shape.end(), 3, 1);
  images.strides.insert(images.strides.end(), 3, 0);
  return images;
}

/// Looks up the images, loads the filters, and sums their products.
std::vector<Instruction> convolution_sum(const ConvKernel& conv, const Shape& filter) {
  const std::vector<Subscript> tap{
      {0, {1, 0, 0, 0, 0, 0, 0, 0}},
      {0, {0, filter[1], 0, 0, 0, 1, 0, 0}},
      {-conv.padding[0], {0, 0, 0, conv.stride[0], 0, 0, conv.dilation[0], 0}},
      {-conv.padding[1], {0, 0, 0, 0, conv.stride[1], 0, 0, conv.dilation[1]}}};
  return {{.kind = Instruction::Kind::lookup, .subscripts = tap},
          {.input = 1},
          {Instruction::Kind::apply, {0, 1}, &elementwise_function("mul")},
          {Instruction::Kind::reduce, {2}}};
}

void append_epilogue(LoopProgram& program, const LoopProgram& epilogue) {
  const Slot product = program.results[0];
  std::vector<Slot> renamed;
  for (Instruction instruction : epilogue.instructions) {
    if (instruction.reads_input() && instruction.input++ == 0) {
      renamed.push_back(product);
      continue;
    }
    for (Slot& operand : instruction.operands) operand = renamed[operand];
    renamed.push_back(static_cast<Slot>(program.instructions.size()));
    program.instructions.push_back(std::move(instruction));
  }
  if (!epilogue.results.empty()) program.results = {renamed[epilogue.results[0]]};
  if (epilogue.arithmetic == DType::f64) program.arithmetic = DType::f64;
}

/// Its inputs are in the convolution's order.
Kernel convolution_loop(const Kernel& kernel) {
  const auto& conv = std::get<ConvKernel>(kernel.operation);
  const TensorRef output = in_groups(kernel.output(), conv.groups);
  TensorRef filters = kernel.inputs[1];
  LoopKernel loop{output.shape,
                  std::vector<bool>(kept_convolution_dims),
                  {convolution_sum(conv, filters.shape), {3}, arithmetic_dtype(filters.dtype)}};
  loop.shape.resize(kept_convolution_dims);
  for (std::size_t dim = 1; dim < filters.shape.size(); ++dim) {
    loop.shape.push_back(filters.shape[dim]);
    loop.reduced.push_back(filters.shape[dim] > 1);
  }
  // A sum of one term is that term.
  if (element_count(loop.reduced_shape()) == 1) {
    loop.program.instructions.pop_back();
    loop.program.results = {2};
  }
  append_epilogue(loop.program, conv.epilogue);

  const Strides steps = filters.strides;
  filters.shape = loop.shape;
  filters.strides = {0, steps[0] * loop.shape[2], steps[0], 0, 0, steps[1], steps[2], steps[3]};
  std::vector<TensorRef> inputs{kernel.inputs[0], filters};
  for (std::size_t input = bias_input; input < kernel.inputs.size(); ++input) {
    TensorRef operand = kernel.inputs[input];
    if (operand.shape.size() == 1) {
      operand = spread_along(operand, kernel.output().shape, channel_dim_of(kernel));
    }
    inputs.push_back(broadcast_to(in_groups(operand, conv.groups), loop.shape));
  }
  return {std::move(loop), std::move(inputs), {output}};
}

}  // namespace

CudaProgram generate_convolution(const Kernel& kernel) {
  CudaProgram program = generate_loop(convolution_loop(kernel));
  program.description = "direct convolution";
  program.slow_path = true;
  return program;
}

}  // namespace benchc::codegen
