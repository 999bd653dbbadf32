#include "runtime/cuda/cudnn/candidates.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/cuda/cudnn/engines.h"
#include "runtime/cuda/device/queued_launch.h"

namespace benchc::cuda {
namespace {

LaunchInfo engine_info(std::string_view operation, const Engine& engine, Engines list) {
  return {
      .implementation = fmt::format("cuDNN {} engine {}{}{}{}{}", operation, engine.index,
                                    engine.winograd ? " Winograd" : "", engine.fft ? " FFT" : "",
                                    engine.tensor_cores ? " on tensor cores" : "",
                                    engine.compiled_at_run_time ? " (JIT)" : ""),
      .slow_path = list == Engines::fallback,
      .transformed = engine.winograd || engine.fft,
      .varies = engine.nondeterministic};
}

std::unique_ptr<Launch> launch_engine(const Request& request, const LaunchInfo& info,
                                      const std::shared_ptr<const OperationGraph>& graph,
                                      const Engine& engine) {
  Context& context = request.context;
  const CostTimer timer(request.costs.jit);
  const Descriptor plan = finalize_plan(engine, {context.cudnn_handle.get()});
  const Allocation workspace = context.workspace(
      graph->scratch_bytes() + plan.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
  const Descriptor pack = graph->variant_pack(workspace.get());
  // The pack points into the graph and the workspace.
  return make_launch(context, info, [&context, plan, pack, graph, workspace] {
    cudnn().cudnnBackendExecute(context.cudnn_handle.get(), plan.get(), pack.get());
  });
}

std::vector<Candidate> engine_candidates(const Request& request, std::string_view operation,
                                         OperationGraph built, Engines engines) {
  const auto graph = std::make_shared<const OperationGraph>(std::move(built));
  std::vector<Candidate> candidates;
  for (const Engine& engine : usable_engines(*graph, {request.context.cudnn_handle.get()}, engines,
                                             request.kernel.output().dtype)) {
    // The bounds of a gradient do not allow for the transforms that cuDNN has.
    if ((engine.winograd || engine.fft) &&
        !std::holds_alternative<ConvKernel>(request.kernel.operation))
      continue;
    candidates.emplace_back([=, info = engine_info(operation, engine, engines)] {
      return launch_engine(request, info, graph, engine);
    });
  }
  return candidates;
}

/// The limits that NVIDIA's own front end puts on older versions, simplified on the safe side.
bool can_trust_attention(std::size_t version, const Kernel& kernel) {
  if (std::holds_alternative<AttentionGradientKernel>(kernel.operation)) {
    return version >= (kernel.inputs[1].shape[2] % 128 == 0 ? 91002 : 91501);
  }
  if (version >= 91000) return version >= 91002;
  const Shape& query = kernel.inputs[0].shape;
  const Shape& value = kernel.inputs[2].shape;
  const auto& attention = std::get<AttentionKernel>(kernel.operation);
  // Only from 9.10 on does the front end itself hide scores with minus infinity, as a mask may.
  if (attention.window || kernel.inputs.size() > 3) return false;
  const bool shifts_mask = attention.causal && query[2] != value[2];
  return std::max(query[3], value[3]) <= 128 && (version >= 90600 || !shifts_mask);
}

}  // namespace

std::vector<Candidate> cudnn_convolutions(const Request& request, const LibraryEpilogue& fused,
                                          Engines engines) {
  // The precompiled engines fuse nothing without a bias.
  LibraryEpilogue biased = fused;
  Operands operands = request.operands;
  Allocation zero_bias;
  if (!fused.bias && fused != LibraryEpilogue{}) {
    const std::int64_t bytes =
        request.kernel.output().shape[1] * size_of(request.kernel.output().dtype);
    zero_bias = request.context.allocate(bytes);
    request.context.set_bytes(zero_bias.get(), bytes, 0);
    operands.inputs.insert(operands.inputs.begin() + bias_input, zero_bias.get());
    biased.bias = true;
  }
  OperationGraph graph = convolution_graph(request.kernel, operands, biased);
  graph.keep(zero_bias);

  std::vector<Candidate> candidates =
      engine_candidates(request, "convolution", std::move(graph), engines);
  for (Candidate& candidate : candidates) {
    candidate = [=, product = candidate] { return finish_epilogue(request, product(), fused); };
  }
  return candidates;
}

std::vector<Candidate> cudnn_conv_gradients(const Request& request, Engines engines) {
  return engine_candidates(request, "convolution gradient",
                           conv_gradient_graph(request.kernel, request.operands), engines);
}

std::vector<Candidate> cudnn_attentions(const Request& request, double scale) {
  const Kernel& kernel = request.kernel;
  const bool is_forward = std::holds_alternative<AttentionKernel>(kernel.operation);
  if (!can_trust_attention(cudnn().version, kernel)) {
    throw DeviceError(
        DeviceError::Kind::failed,
        fmt::format("cuDNN {} cannot be trusted with this attention; install {} or later",
                    cudnn_version(), is_forward ? "9.10.2" : "9.15.1"));
  }
  if (is_forward) {
    return engine_candidates(request, "fused attention",
                             attention_graph(kernel, request.operands, scale), Engines::ranked);
  }
  std::vector<Candidate> candidates =
      engine_candidates(request, "fused attention gradient",
                        attention_gradient_graph(kernel, request.operands, scale), Engines::ranked);
  for (Candidate& candidate : candidates) {
    // The queries' gradient is summed with atomics, whatever the engine's notes say.
    candidate = [prepare = candidate] {
      std::unique_ptr<Launch> launch = prepare();
      launch->info.varies = true;
      return launch;
    };
  }
  return candidates;
}

}  // namespace benchc::cuda
