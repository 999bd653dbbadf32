#include "compiler/codegen/loop/lanes.h"

#include <algorithm>
#include <numeric>

#include "compiler/codegen/source_writer.h"
#include "compiler/plan/loop_nest.h"

namespace benchc::codegen {
namespace {

/// A vector holds this many of the narrowest float. More bools would cost too many registers.
constexpr std::int64_t most_lanes = vector_bytes / 2;
/// In a shorter row, the edges cost more than the vectors save.
constexpr std::int64_t shortest_peeled_row = 128;

/// The loops of the axis, merged as far as this one function allows. Its steps are the last.
LoopNest nest_along(const Lanes& lanes, const Affine& affine) {
  return make_loop_nest(lanes.axis, {row_major_strides(lanes.axis), affine.steps});
}

std::int64_t equal_lanes(const Lanes& lanes, const Affine& affine) {
  const LaneMotion motion = lane_motion(lanes, affine);
  return motion.step == 0 ? motion.group : 1;
}

/// The size of the groups of lanes that have the same value in `wanted`.
std::int64_t equal_lanes(const LoopProgram& program, const LoopAccesses& accesses,
                         const Lanes& lanes, Slot wanted) {
  std::vector<std::int64_t> groups;
  for (Slot slot = 0; slot <= wanted; ++slot) {
    const Instruction& instruction = program.instructions[slot];
    std::int64_t group = lanes.count;
    for (const Slot operand : instruction.operands) group = std::min(group, groups[operand]);
    if (instruction.reads_input()) {
      const Access& read = accesses.reads.at(slot);
      group = std::min(group, equal_lanes(lanes, read.offset));
      for (const RangeCheck& check : read.checks) {
        group = std::min(group, equal_lanes(lanes, check.index));
      }
    }
    groups.push_back(group);
  }
  return groups.back();
}

/// Vectors that follow the alignment of the lead, which may differ from row to row.
Lanes peeled_lanes(const Access& lead, const Shape& columns) {
  Lanes lanes{columns, most_lanes, {lead.tensor.offset + lead.offset.start, lead.offset.steps}};
  for (std::size_t loop = 0; loop < columns.size(); ++loop) {
    if (columns[loop] > 1) lanes.skew.steps[loop] = 0;
  }
  return lanes;
}

}  // namespace

std::int64_t Lanes::alignment() const {
  std::int64_t divisor = std::gcd(count, skew.start);
  for (const std::int64_t step : skew.steps) divisor = std::gcd(divisor, step);
  return divisor;
}

bool Lanes::leaves_edges() const { return std::gcd(alignment(), element_count(axis)) < count; }

LaneMotion lane_motion(const Lanes& lanes, const Affine& affine) {
  const LoopNest nest = nest_along(lanes, affine);
  return {nest.strides.back().back(),
          nest.sizes.size() == 1 ? lanes.count : std::gcd(lanes.alignment(), nest.sizes.back())};
}

std::int64_t lanes_per_access(const Kernel& kernel, const LoopAccesses& accesses,
                              const Lanes& lanes, const Access& access) {
  const auto [step, group] = lane_motion(lanes, access.offset);
  if (step != 1) return 1;
  Strides divided = nest_along(lanes, access.offset).strides.back();
  divided.pop_back();
  divided.push_back(access.tensor.offset + access.offset.start - lanes.skew.start);
  for (std::size_t loop = 0; loop < lanes.axis.size(); ++loop) {
    if (lanes.axis[loop] == 1)
      divided.push_back(access.offset.steps[loop] - lanes.skew.steps[loop]);
  }
  const LoopProgram& program = loop_program(kernel);
  for (const RangeCheck& check : access.checks) {
    divided.push_back(equal_lanes(lanes, check.index));
    if (!check.value) continue;
    divided.push_back(check.stride);
    divided.push_back(equal_lanes(program, accesses, lanes, *check.value));
  }
  std::int64_t moved = std::min(group, vector_bytes / size_of(access.tensor.dtype));
  for (const std::int64_t multiple : divided) moved = std::gcd(moved, multiple);
  return moved;
}

Lanes choose_lanes(const Kernel& kernel, const LoopAccesses& accesses, const Shape& axis) {
  const Access& lead = accesses.lead;
  const std::int64_t length = element_count(axis);
  Lanes lanes = single_lane(axis);
  lanes.count = std::gcd(most_lanes, length);
  if (axis == accesses.columns && length >= shortest_peeled_row &&
      nest_along(lanes, lead.offset).sizes.size() == 1) {
    lanes = peeled_lanes(lead, axis);
  }

  const auto moved = [&](const Access& access) {
    return lanes_per_access(kernel, accesses, lanes, access);
  };
  const auto is_widest = [&](const Access& access) {
    return moved(access) == std::min(lanes.count, vector_bytes / size_of(access.tensor.dtype));
  };
  // The cache gathers the pieces of a narrow load, but each piece of a store goes out by itself.
  const auto suits_all = [&] {
    bool suits = is_widest(lead);
    std::int64_t most = 1;
    for (const auto& [slot, read] : accesses.reads) most = std::max(most, moved(read));
    for (std::size_t output = 0; output < accesses.writes.size(); ++output) {
      const Access& write = accesses.writes[output];
      if (!has_every_point(kernel, output) || lane_motion(lanes, write.offset).step != 1) continue;
      suits = suits && is_widest(write);
      most = std::max(most, moved(write));
    }
    return suits && most == lanes.count;
  };
  while (lanes.count > 1 && !suits_all()) lanes.count /= 2;
  return lanes;
}

Lanes single_lane(const Shape& axis) { return {axis, 1, {.steps = Strides(axis.size())}}; }

}  // namespace benchc::codegen
