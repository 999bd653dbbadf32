// A tile has two dimensions, so a lookup in small images would find its places again for every
// plane, and fetch rows that hardly fill a vector. Here a first loop makes tables of what is the
// same in all planes, those places above all. The second loop then takes a whole plane as one row.

#include <algorithm>
#include <numeric>

#include "runtime/cpu/loop/loop_draft.h"
#include "runtime/cpu/loop/schedules.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t longest_plane_row = 64;
constexpr std::int64_t largest_plane = 4096;
constexpr std::int64_t fewest_planes = 16;

/// Where a value changes: from plane to plane, and within one.
struct Variation {
  bool between = false;
  bool within = false;

  Variation operator|(Variation other) const {
    return {between || other.between, within || other.within};
  }
};

class PlaneSplitter {
 public:
  /// A plane has the dimensions `down` and `along`.
  PlaneSplitter(const Kernel& kernel, const Operands& operands, std::size_t down, std::size_t along)
      : kernel_(kernel),
        operands_(operands),
        loop_(std::get<LoopKernel>(kernel.operation)),
        instructions_(loop_.program.instructions),
        down_(down),
        along_(along),
        table_{.dtype = loop_.program.arithmetic,
               .shape = Shape(loop_.shape.size(), 1),
               .strides = Strides(loop_.shape.size())} {
    table_.shape[down] = loop_.shape[down];
    table_.shape[along] = table_.strides[down] = loop_.shape[along];
    table_.strides[along] = 1;
    for (const Instruction& instruction : instructions_)
      variations_.push_back(variation_of(instruction));
  }

  [[nodiscard]] bool is_possible_and_useful() const {
    bool is_useful = false;
    for (Slot slot = 0; slot < instructions_.size(); ++slot) {
      const Instruction& reader = instructions_[slot];
      if (!reader.reads_input() || !variations_[slot].between) continue;
      const TensorRef& input = kernel_.inputs[reader.input];
      if (reader.kind == Instruction::Kind::load && !joins_rows(input)) return false;
      for (const Subscript& subscript : reader.subscripts) {
        const Variation variation = variation_of(subscript);
        if (variation.between && variation.within) return false;
        // Whole rows are copied quickly as a block, if they fill a vector and no table picks them.
        const bool is_in_blocks = !subscript.value && loop_.shape[along_] >= 8;
        // Long rows leave little to gain, unless a table would be searched for each plane.
        if (!subscript.value && loop_.shape[along_] > (is_narrow(input.dtype) ? 32 : 48)) continue;
        const bool is_plain = !subscript.value && subscript.offset == 0;
        const bool moves_along =
            subscript.value ? reads_along(*subscript.value) : subscript.steps[along_] != 0;
        is_useful |= variation.within && !(moves_along ? is_plain : is_in_blocks);
      }
      if (reader.kind == Instruction::Kind::lookup && plane_span(reader) > 4 * largest_plane)
        return false;
    }
    return is_useful &&
           std::ranges::all_of(kernel_.outputs, [&](const auto& out) { return joins_rows(out); });
  }

  std::unique_ptr<Launch> prepare(const Context& context) && {
    first_.loop = {table_.shape, loop_.reduced, {.arithmetic = table_.dtype}};
    second_.loop = {loop_.shape, loop_.reduced, {.arithmetic = table_.dtype}};
    for (Slot slot = 0; slot < instructions_.size(); ++slot) {
      const Variation variation = variations_[slot];
      in_first_.push_back(variation.between ? 0 : append_to_first(instructions_[slot]));
      in_second_.emplace_back();
      if (variation.between || !variation.within)
        in_second_.back() = append_to_second(slot, context);
    }
    for (const Slot result : loop_.program.results)
      second_.loop.program.results.push_back(value_in_second(result, context));

    const std::vector tables(table_addresses_.size(), table_);
    auto first = std::move(first_).finish(prepare_elementwise, tables, table_addresses_, context);
    auto second =
        std::move(second_).finish(prepare_elementwise, kernel_.outputs, operands_.outputs, context);
    return make_sequence(simd_info("elementwise by planes"), std::move(memory_), std::move(first),
                         std::move(second));
  }

 private:
  [[nodiscard]] Variation variation_of(const Strides& steps) const {
    Variation variation;
    for (std::size_t dim = 0; dim < steps.size(); ++dim) {
      if (steps[dim] != 0 && loop_.shape[dim] > 1)
        (dim == down_ || dim == along_ ? variation.within : variation.between) = true;
    }
    return variation;
  }
  [[nodiscard]] Variation variation_of(const Subscript& subscript) const {
    return variation_of(subscript.steps) |
           (subscript.value ? variations_[*subscript.value] : Variation{});
  }
  [[nodiscard]] Variation variation_of(const Instruction& instruction) const {
    if (instruction.kind == Instruction::Kind::load)
      return variation_of(kernel_.inputs[instruction.input].strides);
    Variation variation;
    for (const Slot operand : instruction.operands) variation = variation | variations_[operand];
    for (const Subscript& subscript : instruction.subscripts)
      variation = variation | variation_of(subscript.steps);
    return variation;
  }

  /// A value that is calculated is taken to change along the rows.
  [[nodiscard]] bool reads_along(Slot slot) const {
    const Instruction& instruction = instructions_[slot];
    return instruction.kind != Instruction::Kind::load ||
           kernel_.inputs[instruction.input].strides[along_] != 0;
  }

  [[nodiscard]] bool joins_rows(const TensorRef& tensor) const {
    return tensor.strides[down_] == tensor.strides[along_] * loop_.shape[along_];
  }

  /// How many elements of its input a lookup can reach from one plane.
  [[nodiscard]] std::int64_t plane_span(const Instruction& lookup) const {
    const TensorRef& input = kernel_.inputs[lookup.input];
    std::int64_t span = 1;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (variation_of(lookup.subscripts[axis]).within)
        span += (input.shape[axis] - 1) * input.strides[axis];
    }
    return span;
  }

  template <class Rename>
  static Instruction renamed(Instruction instruction, const Rename& rename) {
    for (Slot& operand : instruction.operands) operand = rename(operand);
    for (Subscript& subscript : instruction.subscripts) {
      if (subscript.value) subscript.value = rename(*subscript.value);
    }
    return instruction;
  }

  static void add_axis(Instruction& lookup, TensorRef& input, const Subscript& subscript,
                       std::int64_t size, std::int64_t stride) {
    lookup.subscripts.push_back(subscript);
    if (subscript.value) lookup.operands.push_back(*subscript.value);
    input.shape.push_back(size);
    input.strides.push_back(stride);
  }

  [[nodiscard]] Instruction for_first(const Instruction& instruction) const {
    return renamed(instruction, [&](Slot slot) { return in_first_[slot]; });
  }

  Slot append_to_first(const Instruction& instruction) {
    if (!instruction.reads_input()) return first_.append(for_first(instruction));
    TensorRef input = kernel_.inputs[instruction.input];
    if (instruction.kind == Instruction::Kind::load) input.shape = table_.shape;
    return first_.append(for_first(instruction), input, operands_.inputs[instruction.input]);
  }

  /// Has the first loop store its `value`, and returns the second loop's load of that.
  Slot pass_on(Slot value, const Context& context) {
    memory_.push_back(context.slabs.allocate(extent(table_) * size_of(table_.dtype)));
    table_addresses_.push_back(memory_.back().get());
    first_.loop.program.results.push_back(value);
    return second_.append({}, broadcast_to(table_, loop_.shape), table_addresses_.back());
  }

  Slot value_in_second(Slot slot, const Context& context) {
    if (!in_second_[slot]) in_second_[slot] = pass_on(in_first_[slot], context);
    return *in_second_[slot];
  }

  Slot append_to_second(Slot slot, const Context& context) {
    Instruction instruction = instructions_[slot];
    const auto rename = [&](Slot operand) { return value_in_second(operand, context); };
    if (!instruction.reads_input()) return second_.append(renamed(instruction, rename));
    const TensorRef& input = kernel_.inputs[instruction.input];
    Address address = operands_.inputs[instruction.input];
    if (instruction.kind == Instruction::Kind::load || !variations_[slot].within)
      return second_.append(renamed(instruction, rename), input, address);

    // The first loop looks up the places themselves, with the subscripts that move within a plane.
    Instruction of_places{.kind = Instruction::Kind::lookup, .constant = -1};
    Instruction of_elements{.kind = Instruction::Kind::lookup, .constant = instruction.constant};
    TensorRef places{.dtype = DType::f32};
    TensorRef elements{input.buffer, input.offset, input.dtype};
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      const Subscript& subscript = instruction.subscripts[axis];
      const bool within = variation_of(subscript).within;
      add_axis(within ? of_places : of_elements, within ? places : elements, subscript,
               input.shape[axis], input.strides[axis]);
    }
    const std::int64_t span = plane_span(instruction);
    memory_.push_back(context.slabs.allocate(span * size_of(places.dtype)));
    auto* const numbers = reinterpret_cast<float*>(memory_.back().get());
    std::iota(numbers, numbers + span, 0.0F);
    const Slot place = first_.append(for_first(of_places), places, memory_.back().get());

    of_elements = renamed(of_elements, rename);
    add_axis(of_elements, elements, {0, Strides(loop_.shape.size()), pass_on(place, context)}, span,
             1);
    return second_.append(of_elements, elements, address);
  }

  const Kernel& kernel_;
  const Operands& operands_;
  const LoopKernel& loop_;
  const std::vector<Instruction>& instructions_;
  std::size_t down_;
  std::size_t along_;
  TensorRef table_;
  std::vector<Variation> variations_;

  LoopDraft first_;
  LoopDraft second_;
  /// Each instruction's slot in the new loops. The first lacks those that change between planes.
  std::vector<Slot> in_first_;
  std::vector<std::optional<Slot>> in_second_;
  std::vector<Address> table_addresses_;
  std::vector<Allocation> memory_;
};

}  // namespace

std::unique_ptr<Launch> prepare_by_planes(const Kernel& kernel, const Operands& operands,
                                          const Context& context) {
  const TensorRef& output = kernel.output();
  const auto dim_with_stride = [&](std::int64_t stride) -> std::optional<std::size_t> {
    for (std::size_t dim = 0; dim < output.shape.size(); ++dim) {
      if (output.shape[dim] > 1 && output.strides[dim] == stride) return dim;
    }
    return std::nullopt;
  };
  const std::optional<std::size_t> along = dim_with_stride(1);
  if (!along || output.shape[*along] > longest_plane_row) return nullptr;
  const std::optional<std::size_t> down = dim_with_stride(output.shape[*along]);
  if (!down) return nullptr;
  const std::int64_t plane = output.shape[*down] * output.shape[*along];
  if (plane > largest_plane || element_count(output.shape) < fewest_planes * plane) return nullptr;
  PlaneSplitter splitter(kernel, operands, *down, *along);
  return splitter.is_possible_and_useful() ? std::move(splitter).prepare(context) : nullptr;
}

}  // namespace benchc::cpu
