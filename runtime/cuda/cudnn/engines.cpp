#include "runtime/cuda/cudnn/engines.h"

#include <algorithm>

namespace benchc::cuda {
namespace {

/// More than any version has.
constexpr std::int64_t most_engine_notes = 32;

Engine describe_engine(const Descriptor& configuration) {
  const Descriptor engine =
      configuration.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto numerical = engine.values<int>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                            CUDNN_TYPE_NUMERICAL_NOTE, most_engine_notes);
  const auto behavior = engine.values<int>(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE,
                                           CUDNN_TYPE_BEHAVIOR_NOTE, most_engine_notes);
  const auto has = [](const std::vector<int>& notes, int note) {
    return std::ranges::count(notes, note) > 0;
  };
  return {.configuration = configuration,
          .index = engine.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX),
          .tensor_cores = has(numerical, CUDNN_NUMERICAL_NOTE_TENSOR_CORE),
          .reduced_precision = has(numerical, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) ||
                               has(numerical, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION),
          .winograd = has(numerical, CUDNN_NUMERICAL_NOTE_WINOGRAD) ||
                      has(numerical, CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_4x4) ||
                      has(numerical, CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6) ||
                      has(numerical, CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13),
          .fft = has(numerical, CUDNN_NUMERICAL_NOTE_FFT),
          .compiled_at_run_time = has(behavior, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION),
          .nondeterministic = has(numerical, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)};
}

/// On f32 data, tensor cores mean TF32.
bool keeps_precision(const Engine& engine, DType dtype) {
  if (engine.reduced_precision || (dtype == DType::f32 && engine.tensor_cores)) return false;
  // Transformed operands would be cut to 16 bits, or to TF32's fraction.
  const bool cuts_operands = is_narrow(dtype) || (dtype == DType::tf32 && engine.tensor_cores);
  return !cuts_operands || !(engine.winograd || engine.fft);
}

}  // namespace

std::vector<Engine> list_engines(const OperationGraph& graph, const PlanTarget& target,
                                 Engines engines) {
  Descriptor operations(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  operations.link(CUDNN_ATTR_OPERATIONGRAPH_OPS, graph.operations());
  if (!target.profile)
    operations.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, target.handle);

  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, operations.finalize())
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE,
           engines == Engines::ranked ? CUDNN_HEUR_MODE_A : CUDNN_HEUR_MODE_FALLBACK);
  if (target.profile) heuristic.link(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *target.profile);
  heuristic.finalize();

  std::vector<Engine> found;
  for (const Descriptor& configuration :
       heuristic.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                       heuristic.count_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS))) {
    found.push_back(describe_engine(configuration));
  }
  return found;
}

std::vector<Engine> usable_engines(const OperationGraph& graph, const PlanTarget& target,
                                   Engines engines, DType dtype) {
  std::vector<Engine> usable = list_engines(graph, target, engines);
  std::erase_if(usable, [&](const Engine& engine) { return !keeps_precision(engine, dtype); });
  return usable;
}

Descriptor finalize_plan(const Engine& engine, const PlanTarget& target) {
  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine.configuration);
  if (target.profile) {
    plan.link(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, *target.profile);
  } else {
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, target.handle);
  }
  return plan.finalize();
}

}  // namespace benchc::cuda
