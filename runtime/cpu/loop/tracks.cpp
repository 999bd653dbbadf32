#include "runtime/cpu/loop/tracks.h"

#include <algorithm>
#include <span>

#include "runtime/host/memory.h"

namespace benchc::cpu {
namespace {

Track tensor_track(const TensorRef& tensor, Address first, bool per_row,
                   const std::vector<Address>& others) {
  Track track{.strides = tensor.strides,
              .per_row = per_row,
              .first = first,
              .dtype = tensor.dtype,
              .element_bytes = size_of(tensor.dtype),
              .distinct_bytes = distinct_elements(tensor) * size_of(tensor.dtype),
              .in_place = std::ranges::count(others, first) > 0};
  for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
    if (tensor.shape[dim] == 1) track.strides[dim] = 0;
  }
  return track;
}

bool may_leave_range(const Subscript& subscript, const Shape& loop, std::int64_t size) {
  std::int64_t last = subscript.offset;
  for (std::size_t dim = 0; dim < loop.size(); ++dim)
    last += (loop[dim] - 1) * subscript.steps[dim];
  return subscript.value || subscript.offset < 0 || last >= size;
}

/// Appends the tracks that it needs.
TileLookup track_lookup(const LoopKernel& loop, const Instruction& instruction,
                        const TensorRef& input, bool per_row, std::vector<Track>& tracks) {
  TileLookup lookup{.dtype = storage_dtype(input.dtype),
                    .track = static_cast<PlaneId>(tracks.size()),
                    .arithmetic = loop.program.arithmetic};
  tracks.push_back({Strides(loop.shape.size()), per_row});
  PlaneId values = 0;
  for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
    const Subscript& subscript = instruction.subscripts[axis];
    lookup.offset += subscript.offset * input.strides[axis];
    for (std::size_t dim = 0; dim < loop.shape.size(); ++dim) {
      tracks[lookup.track].strides[dim] += subscript.steps[dim] * input.strides[axis];
    }
    if (!may_leave_range(subscript, loop.shape, input.shape[axis])) continue;
    lookup.bounds.push_back({static_cast<PlaneId>(tracks.size()), subscript.offset,
                             subscript.value ? std::optional(values++) : std::nullopt,
                             input.shape[axis], input.strides[axis]});
    tracks.push_back({subscript.steps, per_row});
  }
  return lookup;
}

}  // namespace

Tracks::Tracks(const Kernel& kernel, const Operands& operands)
    : outputs(static_cast<PlaneId>(kernel.outputs.size())) {
  const auto& loop = std::get<LoopKernel>(kernel.operation);
  for (std::size_t at = 0; at < outputs; ++at) {
    const TensorRef& output = kernel.outputs[at];
    all.push_back(
        tensor_track(output, operands.outputs[at], output.shape != loop.shape, operands.inputs));
  }
  all.resize(outputs + kernel.inputs.size(), {Strides(loop.shape.size())});

  const LoopStages stages(kernel);
  for (Slot slot = 0; slot < loop.program.instructions.size(); ++slot) {
    const Instruction& instruction = loop.program.instructions[slot];
    if (!instruction.reads_input()) continue;
    const TensorRef& input = kernel.inputs[instruction.input];
    Address first = operands.inputs[instruction.input];
    if (instruction.kind == Instruction::Kind::load) {
      all[of_input(instruction.input)] =
          tensor_track(input, first, stages.per_row[slot], operands.outputs);
    } else {
      lookups[slot] = track_lookup(loop, instruction, input, stages.per_row[slot], all);
      lookups[slot].input = first;
    }
  }
}

std::vector<Strides> Tracks::strides() const {
  std::vector<Strides> result(all.size());
  std::ranges::transform(all, result.begin(), &Track::strides);
  return result;
}

std::int64_t Tracks::bytes() const {
  std::int64_t total = 0;
  for (const Track& track : all) total += track.distinct_bytes;
  return total;
}

/// Streaming saves reading the output before it is written, but leaves it out of the caches, so it
/// pays only when the operands would not stay there anyway.
void Tracks::choose_streams(std::int64_t columns, std::int64_t cache_bytes) {
  if (bytes() <= cache_bytes) return;
  for (Track& output : std::span(all).first(outputs)) {
    output.streams = !output.in_place && output.layout.column_stride == 1 &&
                     columns * output.element_bytes >= 2 * cache_line_bytes;
  }
}

}  // namespace benchc::cpu
