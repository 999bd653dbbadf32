#include "compiler/ir/overloaded.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/cuda/device/event.h"
#include "runtime/cuda/device/queue_hold.h"
#include "runtime/cuda/device/queued_launch.h"
#include "runtime/cuda/kernels/choose.h"
#include "runtime/cuda/kernels/prepare.h"
#include "runtime/cuda/libraries/nvml.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define BENCHC_HAS_NVTX
#endif

namespace benchc::cuda {
namespace {

void add_uses(const std::vector<TensorRef>& tensors, const std::vector<Address>& addresses,
              bool writes, std::vector<MemoryUse>& uses) {
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    const auto begin = reinterpret_cast<std::uintptr_t>(addresses[at]);
    uses.push_back({begin, begin + byte_extent(tensors[at]), writes});
  }
}

std::unique_ptr<Launch> prepare_any(const Request& request) {
  const Kernel& kernel = request.kernel;
  return std::visit(
      Overloaded{
          [&](const MatmulKernel&) { return prepare_matmul(request); },
          [&](const QuantizedMatmulKernel&) { return prepare_quantized_matmul(request); },
          [&](const ConvKernel&) { return prepare_convolution(request); },
          [&](const AttentionKernel&) { return prepare_attention(request); },
          [&](const ConvGradientKernel&) { return prepare_conv_gradient(request); },
          [&](const AttentionGradientKernel&) { return prepare_attention(request); },
          [&](const OwnKernel&) { return prepare_own_kernel(request); },
          [&](const TransferKernel&) { return prepare_transfer(request); },
          [&](const auto&) { return prepare_generated(request, codegen::generate(kernel)); },
      },
      kernel.operation);
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(int index, const BackendOptions& options)
      : context_(index, options), sensors_(Sensors::open(context_.gpu.bus_id)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return context_.info; }

  std::int64_t available_bytes() override {
    context_.make_current();
    std::size_t free = 0;
    std::size_t total = 0;
    context_.api.cuMemGetInfo(&free, &total);
    return static_cast<std::int64_t>(free);
  }

  Allocation allocate(std::int64_t bytes) override { return context_.allocate(bytes); }

  Allocation allocate_pinned(std::int64_t bytes) override {
    return context_.allocate_pinned(bytes);
  }

  void fill(Address first, DType dtype, std::int64_t count, const Initializer& initializer,
            RandomStream stream) override {
    enqueue_fill(context_, first, dtype, count, initializer, stream);
  }

  void poison(Address first, std::int64_t bytes) override {
    context_.set_bytes(first, bytes, 0xff);
  }

  void write(Address destination, std::span<const std::byte> source) override {
    context_.make_current();
    context_.api.cuMemcpyHtoDAsync(device_pointer(destination), source.data(), source.size(),
                                   context_.stream());
    context_.synchronize();
  }

  void read(Address source, std::span<std::byte> destination) override {
    context_.read(source, destination);
  }

  Survey survey(Address first, DType dtype, std::int64_t count) override {
    return run_survey(context_, first, dtype, count);
  }

  std::unique_ptr<Launch> prepare(const Kernel& kernel, const Operands& operands, SetupCosts& costs,
                                  const CandidateFilter& filter) override {
    context_.make_current();
    try {
      std::unique_ptr<Launch> launch = prepare_any({context_, kernel, operands, costs, filter});
      std::vector<MemoryUse> uses = context_.take_workspace_uses();
      add_uses(kernel.inputs, operands.inputs, false, uses);
      add_uses(kernel.outputs, operands.outputs, true, uses);
      // A user's kernel may have global variables.
      if (!std::holds_alternative<OwnKernel>(kernel.operation)) launch->uses = std::move(uses);
      return launch;
    } catch (const DeviceError& error) {
      if (error.kind() != DeviceError::Kind::lost) context_.throw_if_lost();
      throw;
    }
  }

  std::unique_ptr<Launch> capture(const std::function<void()>& enqueue_all,
                                  SetupCosts& costs) override {
    const CostTimer timer(costs.capture);
    return capture_graph(context_, enqueue_all);
  }

  std::unique_ptr<Launch> try_branches(std::unique_ptr<Launch> chain,
                                       std::span<Launch* const> launches,
                                       SetupCosts& costs) override {
    if (!context_.options.autotune) return chain;
    const CostTimer timer(costs.tune);
    std::unique_ptr<Launch> branches = capture_branches(context_, launches);
    return branches ? quicker_of(context_, std::move(chain), std::move(branches))
                    : std::move(chain);
  }

  std::unique_ptr<Marker> make_marker() override {
    return std::make_unique<Event>(context_, Event::Timing::off);
  }

  std::unique_ptr<Marker> make_timed_marker() override {
    return std::make_unique<Event>(context_, Event::Timing::on);
  }

  void queue_wait(const Marker& marker) override {
    dynamic_cast<const Event&>(marker).hold(context_);
  }

  void hold_queue() override { cuda::hold_queue(context_); }
  void release_queue() override { context_.release_queue(); }

  void evict_caches() override { enqueue_eviction(context_); }

  std::optional<Telemetry> telemetry() override {
    return sensors_ ? std::optional(sensors_->read()) : std::nullopt;
  }

#ifdef BENCHC_HAS_NVTX
  void push_range(const std::string& name) override { nvtxRangePushA(name.c_str()); }
  void pop_range() override { nvtxRangePop(); }
#endif

 private:
  Context context_;
  std::optional<Sensors> sensors_;
};

}  // namespace

std::unique_ptr<Backend> open_backend(int index, const BackendOptions& options) {
  return std::make_unique<CudaBackend>(index, options);
}

}  // namespace benchc::cuda
