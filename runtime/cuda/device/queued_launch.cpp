#include "runtime/cuda/device/queued_launch.h"

#include <fmt/format.h>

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

  CUgraphExec handle = nullptr;
  api.cuGraphInstantiateWithFlags(&handle, graph.get(), 0);
  const std::shared_ptr<CUgraphExec_st> executable = own(handle, api.cuGraphExecDestroy);
  // Otherwise the first replay would pay for this.
  api.cuGraphUpload(handle, context.stream());
  return make_launch(
      context, {fmt::format("CUDA graph of {} node{}", nodes, nodes == 1 ? "" : "s")},
      [&context, executable] { context.api.cuGraphLaunch(executable.get(), context.stream()); });
}

}  // namespace benchc::cuda
