#include "compiler/codegen/loop/point_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

namespace benchc::codegen {
namespace {

// compiler/ir/elementwise_function.h defines these values.
constexpr std::string_view hash_source = R"(
__device__ __forceinline__ unsigned hash_of(unsigned x, unsigned y) {
  unsigned bits = x * 0x9e3779b1u + y * 0x85ebca6bu;
  bits = (bits ^ bits >> 16) * 0x7feb352du + y;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  return bits >> 8;
}
)";

// Subscripts below zero wrap around to large numbers, so one comparison covers both ends.
constexpr std::string_view lookup_source = R"(
// NaN, and what no subscript could make up for, become a number that is out of every range.
__device__ __forceinline__ Index whole(T x) {
  constexpr Index far = ~Index(0) / 2 + 1;
  return fabs(x) < T(far) ? Index((long long)x) : far;
}

template <int n, class S>
__device__ __forceinline__ void lookup(T* x, const S* from, Index at, bool inside, T outside) {
  EACH(i, n) x[i] = outside;
  if (inside) load<n>(x, from + at);
}
)";

/// A loop that only copies integers keeps them as they are, since f64 cannot hold every `i64`.
DType value_dtype(const Kernel& kernel) {
  const LoopProgram& program = loop_program(kernel);
  const DType dtype = kernel.output().dtype;
  const auto is_alike = [&](const TensorRef& tensor) { return tensor.dtype == dtype; };
  const auto is_load = [](const Instruction& each) { return each.kind == Instruction::Kind::load; };
  const bool copies = std::ranges::all_of(program.instructions, is_load) &&
                      std::ranges::all_of(kernel.inputs, is_alike) &&
                      std::ranges::all_of(kernel.outputs, is_alike);
  // The schedule has room only for values as wide as the arithmetic.
  return copies && is_integer(dtype) && !is_quantized(dtype) &&
                 size_of(dtype) <= size_of(program.arithmetic)
             ? dtype
             : program.arithmetic;
}

}  // namespace

SourceWriter start_loop_source(const Kernel& kernel, std::int64_t threads) {
  const LoopProgram& program = loop_program(kernel);
  SourceWriter writer(kernel, value_dtype(kernel), threads);
  std::set<std::string_view> defined;
  for (const Instruction& instruction : program.instructions) {
    const ElementwiseFunction* const function = instruction.function;
    if (function == nullptr || !defined.insert(function->name).second) continue;
    if (function->name == "hash") writer.add(hash_source);
    writer.add(fmt::format("__device__ __forceinline__ T op_{}({}) {{ return {}; }}\n",
                           function->name, function->arity == 1 ? "T x" : "T x, T y",
                           function->cuda));
  }
  if (program.has(Instruction::Kind::lookup)) writer.add(lookup_source);
  writer.add("\n");
  return writer;
}

std::string affine_expression(const Affine& affine, const std::vector<Position>& positions) {
  std::string sum = affine.start == 0 ? "" : fmt::format("Index({})", affine.start);
  for (const Position& position : positions) {
    const std::string term = offset_expression(position.variable, position.axis, affine.steps);
    if (term != "0") sum += (sum.empty() ? "" : " + ") + term;
  }
  return sum.empty() ? "0" : sum;
}

std::string PointWriter::in_lane(const Affine& affine) const {
  const auto [step, group] = lane_motion(lanes, affine);
  if (group == lanes.count) {
    std::string first = affine_expression(affine, positions);
    if (lanes.count == 1 || step == 0) return first;
    return first + (step == 1 ? " + i" : fmt::format(" + i * {}u", step));
  }
  std::vector<Position> moved = positions;
  for (Position& position : moved) {
    if (position.axis == lanes.axis) position.variable = fmt::format("({} + i)", position.variable);
  }
  return affine_expression(affine, moved);
}

std::string PointWriter::read(Slot slot) const {
  const Access& access = accesses.reads.at(slot);
  const std::int64_t moved = lanes_per_access(kernel, accesses, lanes, access);
  const std::string each = fmt::format("EVERY(i, {}, {})", lanes.count, moved);
  std::string offset = in_lane(access.offset);
  if (access.checks.empty()) {
    return fmt::format("{} load<{}>(&{}, {} + ({}));", each, moved, values[slot], access.pointer,
                       offset);
  }
  std::string inside;
  for (const RangeCheck& check : access.checks) {
    std::string subscript = in_lane(check.index);
    if (check.value) {
      subscript += fmt::format(" + whole({})", values[*check.value]);
      offset += fmt::format(" + whole({}) * {}u", values[*check.value], check.stride);
    }
    inside += fmt::format("{}{} < {}u", inside.empty() ? "" : " && ", subscript, check.size);
  }
  return fmt::format("{} lookup<{}>(&{}, {}, {}, {}, {});", each, moved, values[slot],
                     access.pointer, offset, inside,
                     literal(loop_program(kernel).instructions[slot].constant));
}

std::string PointWriter::compute(Slot slot) const {
  const Instruction& instruction = loop_program(kernel).instructions[slot];
  const auto operand = [&](std::size_t which) { return values[instruction.operands[which]]; };
  const auto assign = [&](const std::string& expression) {
    return fmt::format("EACH(i, {}) {} = {};", lanes.count, values[slot], expression);
  };
  switch (instruction.kind) {
    case Instruction::Kind::load:
    case Instruction::Kind::lookup:
      return read(slot);
    case Instruction::Kind::constant:
      return assign(literal(instruction.constant));
    case Instruction::Kind::apply:
      return assign(fmt::format("op_{}({}{})", instruction.function->name, operand(0),
                                instruction.function->arity == 1 ? "" : ", " + operand(1)));
    case Instruction::Kind::select:
      return assign(fmt::format("{} > T(0) ? {} : {}", operand(0), operand(1), operand(2)));
    case Instruction::Kind::round:
      return assign(
          fmt::format("widen(narrow<{}>({}))", storage_type(instruction.dtype), operand(0)));
    case Instruction::Kind::reduce:
      break;
  }
  throw std::logic_error("a reduction is not computed at one point");
}

std::string PointWriter::store(std::size_t output) const {
  const Access& access = accesses.writes[output];
  return fmt::format(
      "{{ T z[{0}]; EACH(i, {0}) z[i] = {1}; EVERY(i, {0}, {2}) store<{2}>(z + i, {3} + ({4})); }}",
      lanes.count, values[loop_program(kernel).results[output]],
      lanes_per_access(kernel, accesses, lanes, access), access.pointer, in_lane(access.offset));
}

}  // namespace benchc::codegen
