#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/cuda/cudnn/candidates.h"
#include "runtime/cuda/cudnn/operation_graph.h"

namespace benchc::cuda {

/// What to plan for: the GPU of a handle or, with no GPU, a device profile.
struct PlanTarget {
  cudnnHandle_t handle = nullptr;
  std::optional<Descriptor> profile;
};

/// One configuration of one of cuDNN's algorithms.
struct Engine {
  Descriptor configuration;
  std::int64_t index = 0;
  bool tensor_cores = false;
  /// It narrows inputs or partial sums below their dtype.
  bool reduced_precision = false;
  bool winograd = false;
  bool fft = false;
  bool compiled_at_run_time = false;
  bool nondeterministic = false;
};

/// Best first, and whatever their precision.
std::vector<Engine> list_engines(const OperationGraph& graph, const PlanTarget& target,
                                 Engines engines);

/// Those of them that are as exact as `dtype` promises.
std::vector<Engine> usable_engines(const OperationGraph& graph, const PlanTarget& target,
                                   Engines engines, DType dtype);

/// Throws DeviceError if the engine turns the problem down, as many do.
Descriptor finalize_plan(const Engine& engine, const PlanTarget& target);

}  // namespace benchc::cuda
