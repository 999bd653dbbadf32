#include "compiler/plan/loop_builder.h"

#include <algorithm>

#include "compiler/plan/views.h"

namespace benchc {

LoopBuilder::LoopBuilder(Shape shape, std::vector<bool> reduced)
    : loop_{std::move(shape), std::move(reduced)} {
  loop_.reduced.resize(loop_.shape.size());
  for (std::size_t dim = 0; dim < loop_.shape.size(); ++dim) {
    if (loop_.shape[dim] == 1) loop_.reduced[dim] = false;
  }
}

Slot LoopBuilder::load(const TensorRef& tensor) {
  const auto [known, is_new] = loads_.try_emplace(broadcast_to(tensor, loop_.shape));
  if (is_new) known->second = append({.input = add_input(known->first)});
  return known->second;
}

Slot LoopBuilder::lookup(const TensorRef& tensor, std::vector<Subscript> subscripts,
                         double outside) {
  Instruction instruction{
      .kind = Instruction::Kind::lookup, .input = add_input(tensor), .constant = outside};
  for (const Subscript& subscript : subscripts) {
    if (subscript.value) instruction.operands.push_back(*subscript.value);
  }
  instruction.subscripts = std::move(subscripts);
  return append(std::move(instruction));
}

Slot LoopBuilder::constant(double value) {
  return append({.kind = Instruction::Kind::constant, .constant = value});
}

Slot LoopBuilder::apply(const ElementwiseFunction& function, Slot x, Slot y) {
  return append({Instruction::Kind::apply, function.arity == 1 ? std::vector{x} : std::vector{x, y},
                 &function});
}

Slot LoopBuilder::apply(std::string_view function, Slot x, Slot y) {
  return apply(elementwise_function(function), x, y);
}

Slot LoopBuilder::select(Slot condition, Slot above_zero, Slot otherwise) {
  return append({Instruction::Kind::select, {condition, above_zero, otherwise}});
}

Slot LoopBuilder::round(Slot x, DType dtype) {
  return append({.kind = Instruction::Kind::round, .operands = {x}, .dtype = dtype});
}

Slot LoopBuilder::reduce(Reduction reduction, Slot x) {
  if (element_count(loop_.reduced_shape()) == 1) return x;
  return append({.kind = Instruction::Kind::reduce, .operands = {x}, .reduction = reduction});
}

Slot LoopBuilder::mean(Slot x) {
  const std::int64_t length = element_count(loop_.reduced_shape());
  if (length == 1) return x;
  const Slot total = reduce(Reduction::sum, x);
  return apply("div", total, constant(static_cast<double>(length)));
}

void LoopBuilder::allow_for(DType dtype) {
  if (is_integer(dtype) && has_small_integers_) return;
  if (arithmetic_dtype(dtype) == DType::f64) loop_.program.arithmetic = DType::f64;
}

void LoopBuilder::store(Slot value, const TensorRef& output) {
  allow_for(output.dtype);
  loop_.program.results.push_back(value);
  outputs_.push_back(output);
}

Kernel LoopBuilder::finish() && {
  LoopProgram& program = loop_.program;
  std::vector<TensorRef> inputs;
  for (const std::uint32_t input : remove_unused(program)) inputs.push_back(inputs_[input]);
  if (!program.has(Instruction::Kind::reduce)) loop_.reduced.assign(loop_.shape.size(), false);
  return {std::move(loop_), std::move(inputs), std::move(outputs_)};
}

Kernel LoopBuilder::finish(Slot value, const TensorRef& output) && {
  store(value, output);
  return std::move(*this).finish();
}

Slot LoopBuilder::append(Instruction instruction) {
  loop_.program.instructions.push_back(std::move(instruction));
  return static_cast<Slot>(loop_.program.instructions.size() - 1);
}

std::uint32_t LoopBuilder::add_input(TensorRef tensor) {
  allow_for(tensor.dtype);
  inputs_.push_back(std::move(tensor));
  return static_cast<std::uint32_t>(inputs_.size() - 1);
}

Kernel copy_kernel(const TensorRef& source, const TensorRef& destination) {
  LoopBuilder loop(destination.shape);
  const Slot value = loop.load(source);
  return std::move(loop).finish(value, destination);
}

}  // namespace benchc
