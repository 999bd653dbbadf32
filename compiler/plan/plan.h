#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/flop_counts.h"
#include "compiler/ir/graph.h"
#include "compiler/plan/kernel.h"

namespace benchc {

/// Every arena and every buffer in it starts at a multiple of this.
inline constexpr std::int64_t buffer_alignment = 256;

/// Nothing lies this near to either end of a buffer that a user's kernel touches.
inline constexpr std::int64_t guard_band_bytes = 64 << 10;

/// One allocation.
struct Arena {
  Device device;
  /// Host memory that a GPU copies from or to, to be page-locked.
  bool pinned = false;
  std::int64_t bytes = 0;
};

struct Buffer {
  std::uint32_t arena = 0;
  /// In bytes, as is `bytes`.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
};

/// Where a node of `Plan::graph` is stored.
struct Binding {
  NodeId node = 0;
  TensorRef tensor;
};

/// Numbers that follow from sizes alone, such as where a resized image takes each column from.
struct ConstantTable {
  /// Row-major.
  TensorRef tensor;
  std::function<double(std::int64_t position)> element;
};

/// Indices that may be out of range, which fails the case. No kernel reads out of bounds for them.
struct IndexUse {
  NodeId op = 0;
  NodeId indices = 0;
  /// Each must be at least 0 and below this, or else be `ignored`.
  std::int64_t size = 0;
  std::optional<std::int64_t> ignored;
};

/// The name of a step that copies between devices.
inline constexpr const char* transfer_step_name = "transfer";

/// A position in `Plan::steps`.
using StepId = std::uint32_t;

/// One or more ops of the script, as kernels that run in order on one device.
struct Step {
  /// The op's name, several names joined by `+`, or `transfer_step_name`.
  std::string name;
  /// Whose queue it runs on. A transfer's is its destination, or its source if that is the only
  /// GPU.
  Device device;
  Location location;
  std::vector<Kernel> kernels;
  /// The calls that led to its main op, as in `block[3]/mlp[0]`.
  std::string scope;
  /// That of its main op.
  Phase phase = Phase::forward;

  /// The values that it stores, and the stored values that it starts from. The ops between them
  /// are the ones that it stands for. One result may be computed from another.
  std::vector<Binding> results;
  std::vector<Binding> sources;
  std::vector<IndexUse> indices;
  /// A batch norm was multiplied into its weights, which rounded them once more.
  bool folded = false;

  /// Steps on other devices that must finish first: their latest launch, which is the previous
  /// iteration's for a step that comes later in the plan.
  std::vector<StepId> waits;

  FlopCounts flop;
  /// Each operand read once and the result written once, so twice what a transfer carries.
  std::int64_t bytes = 0;
};

bool is_transfer(const Step& step);
/// The user's kernel that the step ends with, or null.
const OwnKernel* own_kernel_of(const Step& step);

struct PlanOutput {
  std::string name;
  /// Row-major, and left alone by the rest of the iteration. Never part of a declaration.
  TensorRef tensor;
};

/// How one case runs: plain data that needs no device.
struct Plan {
  /// The case's graph with its transfers, and a declaration for each device that holds one.
  Graph graph;
  /// Those that hold data or run a step, in sorted order.
  std::vector<Device> devices;
  std::vector<Arena> arenas;
  std::vector<Buffer> buffers;

  /// Row-major, in the order made, to be filled before anything runs. The copies of one
  /// declaration on several devices are neighbours and share an ordinal.
  std::vector<Binding> declarations;
  /// Filled with the declarations.
  std::vector<ConstantTable> tables;
  /// Run once after filling, and before `steps` are prepared: weight folding and reordering.
  /// They have only a name, a device, a location and kernels.
  std::vector<Step> setup;
  /// One iteration.
  std::vector<Step> steps;
  std::vector<PlanOutput> outputs;

  FlopCounts flop;
  /// The part of `flop.other` that is folded into weights, and so not run in an iteration.
  std::int64_t folded_flop = 0;
  /// The sum over `steps`.
  std::int64_t bytes = 0;

  [[nodiscard]] Device device_of(const TensorRef& tensor) const {
    return arenas[buffers[tensor.buffer].arena].device;
  }
};

/// Whether it computes gradients.
bool trains(const Plan& plan);

}  // namespace benchc
