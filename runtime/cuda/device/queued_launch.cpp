#include "runtime/cuda/device/queued_launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/backend/hazards.h"
#include "runtime/cuda/device/queue_hold.h"

namespace benchc::cuda {
namespace {

class QueuedLaunch final : public Launch {
 public:
  QueuedLaunch(const Context& context, std::function<void()> submit)
      : context_(context), submit_(std::move(submit)) {}
  ~QueuedLaunch() override { context_.settle(); }

  void enqueue() override {
    context_.make_current();
    if (context_.hold) context_.hold->count_launch();
    try {
      submit_();
    } catch (const DeviceError& error) {
      if (error.kind() != DeviceError::Kind::lost) context_.throw_if_lost();
      throw;
    }
  }

 private:
  const Context& context_;
  std::function<void()> submit_;
};

Owned<CUgraph> record_graph(Context& context, const std::function<void()>& enqueue_all) {
  const Driver& api = context.api;
  CUgraph graph = nullptr;
  context.make_current();
  api.cuStreamBeginCapture(context.stream(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  try {
    context.capturing = true;
    enqueue_all();
    context.capturing = false;
  } catch (...) {
    context.capturing = false;
    // The stream is of no use until its capture has ended.
    context.make_current();
    api.cuStreamEndCapture.unchecked(context.stream(), &graph);
    if (graph != nullptr) api.cuGraphDestroy.unchecked(graph);
    throw;
  }
  context.make_current();
  api.cuStreamEndCapture(context.stream(), &graph);
  return own(graph, api.cuGraphDestroy);
}

std::unique_ptr<Launch> instantiate(Context& context, CUgraph graph, std::string description) {
  const Driver& api = context.api;
  CUgraphExec handle = nullptr;
  api.cuGraphInstantiateWithFlags(&handle, graph, 0);
  const std::shared_ptr<CUgraphExec_st> executable = own(handle, api.cuGraphExecDestroy);
  // Otherwise the first replay would pay for this.
  api.cuGraphUpload(handle, context.stream());
  return make_launch(context, {std::move(description)}, [&context, executable] {
    context.api.cuGraphLaunch(executable.get(), context.stream());
  });
}

}  // namespace

std::unique_ptr<Launch> make_launch(const Context& context, LaunchInfo info,
                                    std::function<void()> submit) {
  auto launch = std::make_unique<QueuedLaunch>(context, std::move(submit));
  launch->info = std::move(info);
  return launch;
}

std::unique_ptr<Launch> capture_graph(Context& context, const std::function<void()>& enqueue_all) {
  const Driver& api = context.api;
  const Owned<CUgraph> graph = record_graph(context, enqueue_all);
  std::size_t nodes = 0;
  api.cuGraphGetNodes(graph.get(), nullptr, &nodes);
  if (nodes == 0) {
    throw DeviceError(DeviceError::Kind::failed,
                      "the captured graph is empty, so there is nothing to time");
  }
  return instantiate(context, graph.get(),
                     fmt::format("CUDA graph of {} node{}", nodes, nodes == 1 ? "" : "s"));
}

std::unique_ptr<Launch> capture_branches(Context& context, std::span<Launch* const> launches) {
  constexpr std::size_t most_launches = 10'000;
  if (launches.size() > most_launches) return nullptr;
  const std::vector<std::vector<std::size_t>> predecessors = find_predecessors(launches);
  bool has_branches = false;
  for (std::size_t at = 1; at < launches.size(); ++at)
    has_branches = has_branches || std::ranges::count(predecessors[at], at - 1) == 0;
  if (!has_branches) return nullptr;

  const Driver& api = context.api;
  context.make_current();
  CUgraph handle = nullptr;
  api.cuGraphCreate(&handle, 0);
  const Owned<CUgraph> graph = own(handle, api.cuGraphDestroy);
  std::vector<CUgraphNode> nodes(launches.size());
  for (std::size_t at = 0; at < launches.size(); ++at) {
    std::vector<CUgraphNode> awaited(predecessors[at].size());
    std::ranges::transform(predecessors[at], awaited.begin(),
                           [&](std::size_t each) { return nodes[each]; });
    const Owned<CUgraph> child = record_graph(context, [&] { launches[at]->enqueue(); });
    api.cuGraphAddChildGraphNode(&nodes[at], handle, awaited.data(), awaited.size(), child.get());
  }
  return instantiate(context, handle, "CUDA graph with branches");
}

}  // namespace benchc::cuda
