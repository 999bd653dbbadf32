#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/fake_cuda/core/gpu.h"
#include "tests/fake_cuda/cudnn/graph.h"

namespace fake_cuda {

struct Engine {
  std::int64_t index = 0;
  std::vector<std::int32_t> numerical_notes;
  std::vector<std::int32_t> behavior_notes;
  std::size_t workspace_bytes = 0;
  double slowness = 1;
  /// Listed by the fallback heuristic, and not by the others.
  bool fallback = false;
  /// Listed, yet its plan does not finalize, as is common.
  bool broken = false;
  /// It copies its operands to another layout in the workspace, and its result back.
  bool reorders = false;

  /// Whether it takes f32 as TF32.
  [[nodiscard]] bool narrows() const;
};

/// Best guess first. None for a graph outside the documented patterns.
std::vector<Engine> engines_for(const OperationGraph& graph, const Gpu& gpu);

/// `conv` or `attention`.
const char* work_kind(const OperationGraph& graph);

}  // namespace fake_cuda
