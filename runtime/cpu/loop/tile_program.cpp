#include "runtime/cpu/loop/tile_program.h"

#include <algorithm>
#include <utility>

#include "runtime/cpu/loop/homes.h"
#include "runtime/cpu/loop/logic.h"

namespace benchc::cpu {
namespace {

/// Gives each operation a plane, and turns it into steps.
class TileCompiler {
  using Kind = Instruction::Kind;

 public:
  TileCompiler(const Kernel& kernel, const Tracks& tracks, TileForm form)
      : tracks_(tracks), form_(form) {
    Operations unrolled = unroll_passes(kernel, tracks, form.residency);
    operations_ = std::move(unrolled.all);
    count_readers(operations_);
    program_.arithmetic = is_logic(kernel)
                              ? DType::boolean
                              : std::get<LoopKernel>(kernel.operation).program.arithmetic;
    if (is_float(program_.arithmetic)) combine_operations(operations_);
    program_.stages.resize(unrolled.passes + 1);
    homes_ = output_homes(operations_, tracks, program_.arithmetic);
    values_.resize(operations_.size());
    if (form.prefetches) prefetched_ = output_to_prefetch();
  }

  TileProgram compile() && {
    for (std::uint32_t at = 0; at < operations_.size(); ++at) {
      const Operation& operation = operations_[at];
      if (operation.is_store()) {
        store(operation);
      } else if (operation.readers > 0) {
        values_[at] = compute(at);
      }
    }
    return std::move(program_);
  }

 private:
  struct Value {
    /// As a pass sees it, and as the steps for each row do.
    PlaneId plane = 0;
    PlaneId row_plane = 0;
    Repeats repeats;
    /// Set for an input that stays in its own dtype.
    std::optional<DType> dtype;
    /// A buffer that others may take after the last reader.
    std::optional<std::uint32_t> borrowed;
    /// It is still in bf16, and is widened for the first reader that cannot take it so.
    bool awaits_widening = false;
  };

  /// Exponentials take long enough for their own stores to wait for memory.
  [[nodiscard]] std::optional<PlaneId> output_to_prefetch() const {
    if (std::ranges::count(operations_, Formula(Compound::centre_exp), &Operation::formula) > 0)
      return std::nullopt;
    for (PlaneId at = 0; at < tracks_.outputs; ++at) {
      const Track& output = tracks_.all[at];
      if (!output.per_row && !output.in_place && is_direct(output, program_.arithmetic)) return at;
    }
    return std::nullopt;
  }

  PlaneId add_view(TileView view) {
    program_.views.push_back(view);
    return static_cast<PlaneId>(tracks_.all.size() + program_.views.size() - 1);
  }
  std::uint32_t add_buffer(Capacity capacity) {
    program_.buffers.push_back(capacity);
    return static_cast<std::uint32_t>(program_.buffers.size() - 1);
  }

  Value borrow_tile() {
    if (free_tiles_.empty()) free_tiles_.push_back(add_buffer(Capacity::tile));
    const std::uint32_t buffer = free_tiles_.back();
    free_tiles_.pop_back();
    return {.plane = add_view({.buffer = buffer}), .borrowed = buffer};
  }
  void give_back(const Value& value) {
    if (value.borrowed) free_tiles_.push_back(*value.borrowed);
  }
  void release_operands(const Operation& operation) {
    for (const std::uint32_t operand : operation.operands) {
      if (--operations_[operand].readers == 0) give_back(values_[operand]);
    }
  }

  Value row_value(Capacity capacity) {
    const std::uint32_t buffer = add_buffer(capacity);
    const Repeats repeats{.down = form_.across_rows, .along = !form_.across_rows};
    return {add_view({.buffer = buffer, .repeats = repeats}),
            add_view({.buffer = buffer, .repeats = {.down = true}}), repeats};
  }

  /// Somewhere to compute the operation at `at`.
  Value make_room(std::uint32_t at, Repeats repeats) {
    if (homes_[at]) return {*homes_[at], *homes_[at]};
    if (operations_[at].per_row) return row_value(Capacity::row_values);
    if (form_.residency != Residency::everything && outlives_its_pass(operations_, at)) {
      return {add_view({.buffer = add_buffer(Capacity::pieces)})};
    }
    if (!repeats.any()) return borrow_tile();
    return {.plane = add_view({.buffer = add_buffer(Capacity::line), .repeats = repeats}),
            .repeats = repeats};
  }

  static PlaneId plane_for(const Operation& operation, const Value& value) {
    return operation.per_row ? value.row_plane : value.plane;
  }

  /// A step with the operation's operands.
  [[nodiscard]] TileStep step_of(const Operation& operation) const {
    TileStep step;
    for (std::size_t at = 0; at < operation.operands.size(); ++at) {
      step.operands.at(at) = plane_for(operation, values_[operation.operands[at]]);
    }
    return step;
  }

  [[nodiscard]] Repeats common_repeats(const Operation& operation) const {
    Repeats repeats{true, true};
    for (const std::uint32_t operand : operation.operands) {
      repeats = {repeats.down && values_[operand].repeats.down,
                 repeats.along && values_[operand].repeats.along};
    }
    return repeats;
  }

  void emit(const Operation& operation, TileStep step, const Value& result) {
    step.output = plane_for(operation, result);
    TileStage& stage = program_.stages[operation.stage];
    if (operation.per_row) {
      stage.row_steps.push_back(step);
      return;
    }
    step.repeats = result.repeats;
    stage.pass.push_back(step);
    program_.cycles += operation.cycles();
  }

  Value compute(std::uint32_t at) {
    const Operation& operation = operations_[at];
    switch (operation.instruction->kind) {
      case Kind::load:
        return load(at);
      case Kind::lookup:
        widen_operands(operation);
        return look_up(at);
      case Kind::constant: {
        const PlaneId plane = add_view({operation.instruction->constant});
        return {plane, plane, {true, true}};
      }
      case Kind::apply:
      case Kind::select:
        return apply(at);
      case Kind::round:
        widen_operands(operation);
        return round(at);
      case Kind::reduce:
        break;
    }
    return reduce(operation);
  }

  Value load(std::uint32_t at) {
    const Operation& operation = operations_[at];
    const PlaneId plane = tracks_.of_input(operation.instruction->input);
    const Track& track = tracks_.all[plane];
    const Repeats repeats{form_.tall && track.layout.row_stride == 0,
                          track.layout.column_stride == 0};
    // One output that is written in place must not spoil what another is copied from.
    const bool endangered = track.in_place && tracks_.outputs > 1 && is_stored(operations_, at);
    if (!endangered &&
        (is_direct(track, program_.arithmetic) || keeps_its_dtype(operations_, at, tracks_)) &&
        !operation.per_row) {
      return {plane, plane, repeats, track.dtype};
    }
    Value stored{plane, plane, repeats, track.dtype};
    const bool may_wait = track.dtype == DType::bf16 && program_.arithmetic == DType::f32 &&
                          !operation.per_row && !repeats.along &&
                          (!track.in_place || tracks_.outputs == 1);
    if (!may_wait || (track.layout.column_stride != 1 && repeats.any()))
      return widen(at, stored, operation);
    if (track.layout.column_stride != 1) {
      stored = borrow_tile();
      stored.dtype = track.dtype;
      emit(operation, {.copy = block_copy(track.dtype, track.dtype), .operands = {plane}}, stored);
    }
    stored.awaits_widening = true;
    return stored;
  }

  /// Gives the load at `at` in the arithmetic dtype, in the pass of its `reader`.
  Value widen(std::uint32_t at, const Value& stored, const Operation& reader) {
    const Operation& operation = operations_[at];
    const Track& track = tracks_.all[tracks_.of_input(operation.instruction->input)];
    const Value result = make_room(at, stored.repeats);
    const TileStep step{.copy = block_copy(track.dtype, program_.arithmetic),
                        .repeats = stored.repeats,
                        .output = result.plane,
                        .operands = {stored.plane}};
    if (track.same_in_every_tile && stored.repeats.any() && !operation.per_row) {
      program_.prologue.push_back(step);
    } else {
      emit(reader, {.copy = step.copy, .operands = step.operands}, result);
    }
    give_back(stored);
    return result;
  }

  void widen_operands(const Operation& reader) {
    for (const std::uint32_t operand : reader.operands) {
      if (values_[operand].awaits_widening)
        values_[operand] = widen(operand, values_[operand], reader);
    }
  }

  /// The form reads bf16 if no operand that changes along a row has been widened yet.
  [[nodiscard]] Bf16Form bf16_form(const Operation& operation) const {
    Bf16Form form{.reads = !common_repeats(operation).along};
    for (std::size_t at = 0; at < operation.operands.size(); ++at) {
      const Value& operand = values_[operation.operands[at]];
      form.repeated |= operand.repeats.along ? 1U << at : 0;
      form.reads = form.reads && (operand.repeats.along || operand.awaits_widening);
    }
    return form;
  }

  /// Finds the bf16 output that stores the value at `at` straight away, if nothing else reads it.
  [[nodiscard]] std::optional<PlaneId> bf16_output_of(std::uint32_t at) const {
    const Operation& operation = operations_[at];
    const Operation& next = operations_[at + 1];
    if (!next.is_store() || next.operands[0] != at || operation.readers > 1 || operation.per_row ||
        !operation.runs_with(next) || common_repeats(operation).any())
      return std::nullopt;
    const Track& output = tracks_.all[next.number];
    if (output.dtype != DType::bf16 || output.layout.column_stride != 1) return std::nullopt;
    return next.number;
  }

  /// Applies the formula to operands in bf16, or rounds its result to that, if it has such a form.
  std::optional<Value> apply_with_bf16(std::uint32_t at) {
    const Operation& operation = operations_[at];
    if (program_.arithmetic != DType::f32 || (homes_[at] && tracks_.all[*homes_[at]].streams))
      return std::nullopt;
    const std::optional<PlaneId> output = bf16_output_of(at);
    Bf16Form form = bf16_form(operation);
    form.writes = output.has_value();
    const BlockFunction function = bf16_block_function(*operation.formula, form);
    if (function == nullptr) return std::nullopt;
    if (!form.reads) widen_operands(operation);
    TileStep step = step_of(operation);
    step.function = function;
    // The result cannot take the buffer of an operand whose elements have another size.
    Value result = !output                        ? make_room(at, common_repeats(operation))
                   : tracks_.all[*output].streams ? borrow_tile()
                                                  : Value{*output, *output};
    if (output) result.dtype = DType::bf16;
    release_operands(operation);
    emit(operation, step, result);
    return result;
  }

  Value look_up(std::uint32_t at) {
    const Operation& operation = operations_[at];
    const TileStep step{.lookup = static_cast<std::uint32_t>(program_.lookups.size())};
    TileLookup& lookup = program_.lookups.emplace_back(tracks_.lookups.at(operation.number));
    lookup.give(keeps_its_dtype(operations_, at, tracks_) ? lookup.dtype : program_.arithmetic,
                operation.instruction->constant);
    for (auto& bound : lookup.bounds) {
      if (bound.value)
        bound.value = plane_for(operation, values_[operation.operands[*bound.value]]);
    }
    Value result = make_room(at, {});
    result.dtype = lookup.result;
    release_operands(operation);
    emit(operation, step, result);
    return result;
  }

  Value apply(std::uint32_t at) {
    if (const std::optional<Value> result = apply_with_bf16(at)) return *result;
    const Operation& operation = operations_[at];
    widen_operands(operation);
    TileStep step = step_of(operation);
    const bool streams = homes_[at] && tracks_.all[*homes_[at]].streams;
    const auto of_floats = streams ? streaming_block_function : block_function;
    step.function = is_float(program_.arithmetic)
                        ? of_floats(*operation.formula, program_.arithmetic)
                        : logic_function(*operation.formula);
    release_operands(operation);
    const Value result = make_room(at, common_repeats(operation));
    emit(operation, step, result);
    return result;
  }

  Value round(std::uint32_t at) {
    const Operation& operation = operations_[at];
    const DType dtype = operation.instruction->dtype;
    TileStep step = step_of(operation);
    step.copy = block_copy(program_.arithmetic, dtype);
    const Value narrow = operation.per_row ? row_value(Capacity::row_values) : borrow_tile();
    emit(operation, step, narrow);
    release_operands(operation);
    const Value result = make_room(at, common_repeats(operation));
    emit(operation,
         {.copy = block_copy(dtype, program_.arithmetic),
          .operands = {plane_for(operation, narrow)}},
         result);
    give_back(narrow);
    return result;
  }

  /// Whether the value at `bound` is known to be at least the row's maximum of the value at
  /// `terms`.
  [[nodiscard]] bool is_at_least_maximum(std::uint32_t bound, std::uint32_t terms) const {
    const Operation& largest = operations_[bound];
    if (largest.formula == Formula(&elementwise_function("maximum")))
      return is_at_least_maximum(largest.operands[0], terms);
    return largest.is(Instruction::Kind::reduce) &&
           largest.instruction->reduction == Reduction::max && largest.term == Term::plain &&
           operations_[largest.operands[0]].instruction == operations_[terms].instruction;
  }

  /// Whether the operation sums rows of a softmax's exponentials, which the step before it has just
  /// computed.
  [[nodiscard]] bool sums_last_exponentials(const Operation& reduction) const {
    const Operation& term = operations_[reduction.operands[0]];
    const Value& value = values_[reduction.operands[0]];
    return !form_.across_rows && reduction.instruction->reduction == Reduction::sum &&
           reduction.term == Term::plain && term.formula == Formula(Compound::centre_exp) &&
           is_at_least_maximum(term.operands[1], term.operands[0]) && term.runs_with(reduction) &&
           !value.repeats.any() &&
           program_.stages[reduction.stage].pass.back().output == value.plane;
  }

  Value reduce(const Operation& operation) {
    const Reduction reduction = operation.instruction->reduction;
    const auto way =
        form_.across_rows ? &ReductionFunctions::of_columns : &ReductionFunctions::of_rows;
    const Bf16Form form = bf16_form(operation);
    ReductionFunctions functions =
        bf16_reduction_functions(reduction, operation.term, form.repeated);
    if (!form.reads || prefetched_ || functions.*way == nullptr) {
      widen_operands(operation);
      functions = reduction_functions(reduction, operation.term, program_.arithmetic);
    }
    TileStep step = step_of(operation);
    step.function = functions.*way;
    if (sums_last_exponentials(operation)) {
      std::vector<TileStep>& pass = program_.stages[operation.stage].pass;
      step = {.function = exponentials_and_row_sums(program_.arithmetic, form_.prefetches),
              .operands = {pass.back().operands[0], pass.back().operands[1], pass.back().output}};
      pass.pop_back();
    } else if (const auto output = std::exchange(prefetched_, std::nullopt)) {
      step.function = functions.of_rows_prefetching;
      step.operands.back() = *output;
    }
    const Value result = row_value(Capacity::partials);
    const PlaneId partial = add_view(program_.views.back());
    emit(operation, step, {partial});
    release_operands(operation);
    const auto& merge = elementwise_function(reduction == Reduction::sum ? "add" : "maximum");
    program_.stages[operation.stage].reductions.push_back(
        {partial, block_function(&merge, program_.arithmetic)});
    return result;
  }

  void store(const Operation& operation) {
    widen_operands(operation);
    const Value& value = values_[operation.operands[0]];
    const Track& track = tracks_.all[operation.number];
    const Value output{operation.number, operation.number};
    const DType dtype = value.dtype.value_or(program_.arithmetic);
    TileStep step = step_of(operation);
    step.copy = block_copy(dtype, track.dtype);
    if (step.operands[0] == output.plane) return;

    if (!track.streams) {
      emit(operation, step, output);
    } else if (dtype == track.dtype && !value.repeats.along &&
               (value.plane >= tracks_.all.size() ||
                tracks_.all[value.plane].layout.column_stride == 1)) {
      emit(operation, {.copy = streaming_copy(dtype), .operands = step.operands}, output);
    } else {
      const Value converted = borrow_tile();
      emit(operation, step, converted);
      emit(operation, {.copy = streaming_copy(track.dtype), .operands = {converted.plane}}, output);
      give_back(converted);
    }
    release_operands(operation);
  }

  const Tracks& tracks_;
  TileForm form_;
  std::vector<Operation> operations_;
  std::vector<std::optional<PlaneId>> homes_;
  std::vector<Value> values_;
  std::vector<std::uint32_t> free_tiles_;
  /// An output that the next reduction is to bring into the cache.
  std::optional<PlaneId> prefetched_;
  TileProgram program_;
};

}  // namespace

TileProgram compile_tile_program(const Kernel& kernel, const Tracks& tracks, TileForm form) {
  return TileCompiler(kernel, tracks, form).compile();
}

}  // namespace benchc::cpu
