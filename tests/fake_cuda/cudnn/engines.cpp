#include "tests/fake_cuda/cudnn/engines.h"

#include <algorithm>

#include "tests/fake_cuda/core/options.h"

namespace fake_cuda {
namespace {

using OperationKind = GraphOperation::Kind;

bool is_vector_aligned(const OperationGraph& graph) {
  return std::ranges::all_of(graph.bound_tensors, [](const auto& entry) {
    return entry.second.by_value || entry.second.alignment >= 16;
  });
}

std::vector<Engine> convolution_engines(const OperationGraph& graph) {
  const GraphOperation& convolution = graph.operations.front();
  const Number type = convolution.inputs[0].type;
  const bool fused = graph.operations.size() > 1;
  const bool is_of_filters = convolution.kind == OperationKind::filter_gradient;
  const bool is_gradient = is_of_filters || convolution.kind == OperationKind::data_gradient;
  if ((convolution.kind != OperationKind::convolution && (!is_gradient || fused)) ||
      graph.all(OperationKind::pointwise).size() + 1 != graph.operations.size() ||
      convolution.inputs[1].type != type || graph.operations.back().output.type != type ||
      (convolution.compute != (type == Number::f64 ? type : Number::f32) &&
       !(type == Number::f16 && convolution.compute == type)) ||
      (type == Number::bf16 && options().arch < 80) || (fused && type == Number::f64)) {
    return {};
  }

  std::vector<Engine> engines;
  if (is_vector_aligned(graph)) {
    engines.push_back({.index = 1, .broken = true});
    if (is_half_width(type) || (type == Number::f32 && options().arch >= 80)) {
      engines.push_back({2, {CUDNN_NUMERICAL_NOTE_TENSOR_CORE}, {}, 4096, 1.25});
    }
    if (type == Number::f32) {
      engines.push_back({3, {CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS}, {}, 4096});
    }
    engines.push_back({4, {}, {}, 1024, 1.25});
    // The first f32 engine for a filter gradient that has no tensor cores adds with atomics.
    if (is_of_filters) engines.back().numerical_notes = {CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC};
    engines.push_back({5, {}, {}, 1 << 16});
  }
  if (!fused) engines.push_back({.index = 0, .slowness = 4, .fallback = true});

  // Tensor cores work channels-last, and the other engines on planes.
  const GraphTensor& x = convolution.inputs[0];
  if (x.sizes[1] == 1 || x.sizes[2] * x.sizes[3] == 1) return engines;
  for (Engine& engine : engines) {
    const bool tensor_cores = is_half_width(type) || engine.narrows();
    engine.reorders = tensor_cores != (x.strides[1] == 1);
    if (!engine.reorders) continue;
    engine.workspace_bytes +=
        x.bytes() + convolution.inputs[1].bytes() + graph.operations.back().output.bytes();
  }
  return engines;
}

/// Each has the axis of its head dimension, since some are given transposed.
using HeadOperands = std::vector<std::pair<const GraphTensor*, std::size_t>>;

/// There are none unless the graph has the pattern of attention, or of its gradient.
HeadOperands head_operands(const OperationGraph& graph) {
  const std::vector<const GraphOperation*> matmuls = graph.all(OperationKind::matmul);
  const std::vector<const GraphOperation*> sums = graph.all(OperationKind::reduction);
  if (matmuls.size() == 2 && sums.size() == 2) {
    return {{&matmuls[0]->inputs[0], 3},
            {&matmuls[0]->inputs[1], 2},
            {&matmuls[1]->inputs[1], 3},
            {&matmuls[1]->output, 3}};
  }
  if (matmuls.size() != 5 || graph.all(OperationKind::reshape).size() != 3 || sums.empty())
    return {};
  // The caller provides the memory in which the queries' gradient is summed.
  const GraphTensor& accumulator = matmuls[4]->output;
  if (accumulator.is_virtual || accumulator.type != Number::f32) return {};
  return {
      {&matmuls[0]->inputs[0], 3},         {&matmuls[0]->inputs[1], 2}, {&matmuls[2]->inputs[0], 3},
      {&matmuls[2]->inputs[1], 2},         {&matmuls[1]->output, 3},    {&matmuls[3]->output, 3},
      {&graph.operations.back().output, 3}};
}

std::vector<Engine> attention_engines(const OperationGraph& graph) {
  const HeadOperands operands = head_operands(graph);
  if (operands.empty() || options().arch < 80 || !is_vector_aligned(graph)) return {};
  for (const auto& [tensor, axis] : operands) {
    const std::int64_t width = tensor->sizes[axis];
    if (!is_half_width(tensor->type) || width % 8 != 0 ||
        width > (options().arch >= 90 ? 256 : 128) || tensor->strides[axis] != 1) {
      return {};
    }
  }
  return {{8, {CUDNN_NUMERICAL_NOTE_TENSOR_CORE}, {CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION}, 256}};
}

}  // namespace

bool Engine::narrows() const {
  return std::ranges::any_of(
      numerical_notes, [](auto note) { return note != CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC; });
}

const char* work_kind(const OperationGraph& graph) {
  return graph.all(OperationKind::matmul).empty() ? "conv" : "attention";
}

std::vector<Engine> engines_for(const OperationGraph& graph, const Gpu& gpu) {
  const std::string kind = work_kind(graph);
  const std::string& missing = options().no_algorithm;
  if (gpu.takes_faults() && (missing == kind || (missing == "epilogue" && kind == "conv" &&
                                                 graph.operations.size() > 1))) {
    return {};
  }
  return kind == "conv" ? convolution_engines(graph) : attention_engines(graph);
}

}  // namespace fake_cuda
