// The driver's calls for capturing and replaying graphs.

#include <algorithm>
#include <set>

#include "tests/fake_cuda/core/options.h"
#include "tests/fake_cuda/core/stream.h"

using namespace fake_cuda;

namespace {

struct ChildNode {
  std::vector<Work> work;
  std::set<const ChildNode*> dependencies;
};

struct CapturedGraph {
  Gpu* gpu = nullptr;
  std::vector<Work> nodes;
  std::vector<std::shared_ptr<ChildNode>> children;
};

/// Any order that keeps the dependencies is allowed. This one takes the newest node that is ready,
/// so that a missing dependency shows.
void schedule_children(CapturedGraph& graph) {
  std::set<const ChildNode*> done;
  const ChildNode* previous = nullptr;
  while (done.size() < graph.children.size()) {
    const auto ready =
        std::find_if(graph.children.rbegin(), graph.children.rend(), [&](auto& node) {
          return !done.contains(node.get()) && std::ranges::includes(done, node->dependencies);
        });
    const bool overlaps = previous != nullptr && !(*ready)->dependencies.contains(previous);
    for (Work work : (*ready)->work) {
      if (overlaps) {
        work.run = [run = work.run](Gpu& gpu) {
          Effect effect = run(gpu);
          effect.seconds -= options().op_time;
          return effect;
        };
      }
      graph.nodes.push_back(std::move(work));
    }
    done.insert(previous = ready->get());
  }
}

Handles<CapturedGraph, CUDA_ERROR_INVALID_VALUE> graph_handles("graph");
Handles<CapturedGraph, CUDA_ERROR_INVALID_VALUE> executable_handles("executable graph");

Stream& stream_for_replay(const CapturedGraph& graph, CUstream handle) {
  Stream& stream = current_stream_at(handle);
  forbid_capture(stream, "using a graph");
  require(graph.gpu == stream.gpu, CUDA_ERROR_INVALID_VALUE, "the graph is of another context");
  return stream;
}

}  // namespace

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return driver_call(__func__, [&] {
    require(handle != nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "the legacy stream cannot be captured");
    Stream& stream = stream_at(handle);
    require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is capturing already");
    stream.capture = Capture{std::this_thread::get_id(), mode};
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return driver_call(__func__, [&] {
    Stream& stream = stream_handles[handle];
    require(stream.capture.has_value(), CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
    require(stream.capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                stream.capture->thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
    Capture capture = *std::exchange(stream.capture, std::nullopt);
    *graph = nullptr;
    stream.gpu->check_health();
    if (capture.invalidated) refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "the capture failed");
    if (options().drop == "capture") capture.nodes.clear();
    graph_handles.create(graph) = {stream.gpu, std::move(capture.nodes)};
  });
}

CUresult cuGraphCreate(CUgraph* graph, unsigned int flags) {
  return driver_call(__func__, [&] {
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    graph_handles.create(graph).gpu = &current_gpu();
  });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph handle,
                                  const CUgraphNode* dependencies, size_t count, CUgraph child) {
  return driver_call(__func__, [&] {
    CapturedGraph& graph = graph_handles[handle];
    require(graph.nodes.empty() && graph_handles[child].children.empty(), CUDA_ERROR_NOT_SUPPORTED,
            "only captured children of a created graph are modelled");
    auto added = std::make_shared<ChildNode>(ChildNode{graph_handles[child].nodes});
    for (CUgraphNode each : std::span(dependencies, count)) {
      const auto* const awaited = reinterpret_cast<const ChildNode*>(each);
      require(std::ranges::any_of(graph.children, [&](auto& own) { return own.get() == awaited; }),
              CUDA_ERROR_INVALID_VALUE, "a dependency is not a node of this graph");
      require(added->dependencies.insert(awaited).second, CUDA_ERROR_INVALID_VALUE,
              "a dependency is given twice");
    }
    *node = reinterpret_cast<CUgraphNode>(added.get());
    graph.children.push_back(std::move(added));
  });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return driver_call(__func__, [&] {
    require(nodes == nullptr, CUDA_ERROR_NOT_SUPPORTED, "only counting nodes is modelled");
    *count = graph_handles[graph].nodes.size();
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long flags) {
  return driver_call(__func__, [&] {
    current_gpu();
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "flags are not modelled");
    const auto copy = std::make_shared<CapturedGraph>(graph_handles[graph]);
    schedule_children(*copy);
    executable_handles.create(executable, copy);
  });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream handle) {
  return driver_call(__func__, [&] { stream_for_replay(executable_handles[executable], handle); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
  return driver_call(__func__, [&] {
    const CapturedGraph& graph = executable_handles[executable];
    Stream& stream = stream_for_replay(graph, handle);
    if (options().drop != "replay") submit_graph(stream, graph.nodes);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return driver_call(__func__, [&] { graph_handles.destroy(graph); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return driver_call(__func__, [&] { executable_handles.destroy(executable); });
}
