#include "runtime/cuda/device/context.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "runtime/cuda/device/queue_hold.h"
#include "runtime/cuda/libraries/nvrtc.h"

namespace benchc::cuda {
namespace {

/// Retained until the process ends: making one takes longer than most cases, and the libraries load
/// their kernels into it.
CUcontext primary_context(int index) {
  static std::mutex mutex;
  static std::map<int, CUcontext> contexts;
  const std::scoped_lock lock(mutex);
  if (!contexts.contains(index)) {
    CUdevice device = 0;
    CUcontext context = nullptr;
    driver().cuDeviceGet(&device, index);
    driver().cuDevicePrimaryCtxRetain(&context, device);
    contexts[index] = context;
  }
  return contexts[index];
}

}  // namespace

Context::Context(int index, const BackendOptions& backend_options)
    : options(backend_options),
      gpu(read_attributes(index)),
      info(device_info(index, gpu)),
      primary_(primary_context(index)) {
  make_current();
  CUstream stream = nullptr;
  api.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  stream_ = own(stream, api.cuStreamDestroy);
}

Context::~Context() {
  settle();
  // These use the stream, and so go before it.
  hold.reset();
  eviction.reset();
  survey_parts.reset();
  cudnn_handle.reset();
  cublaslt_handle.reset();
}

void Context::release_queue() const noexcept {
  if (hold) hold->release();
}

void Context::synchronize() const {
  release_queue();
  make_current();
  api.cuStreamSynchronize(stream());
}

void Context::settle() const noexcept {
  release_queue();
  api.cuCtxSetCurrent.unchecked(primary_);
  api.cuStreamSynchronize.unchecked(stream());
}

void Context::throw_if_lost() const {
  if (capturing) return;
  release_queue();
  make_current();
  const CUresult status = api.cuStreamQuery.unchecked(stream());
  if (is_sticky(status)) throw_failure(status, "earlier work on the GPU");
}

Allocation Context::allocate(std::int64_t bytes) const {
  make_current();
  CUdeviceptr pointer = 0;
  const CUresult status = api.cuMemAlloc.unchecked(
      &pointer, static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)));
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("out of memory on {}: cuMemAlloc cannot give {} bytes",
                                  to_string(info.device), bytes));
  }
  api.cuMemAlloc.check(status);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers.
  return {reinterpret_cast<Address>(pointer), [this](Address address) {
            settle();
            api.cuMemFree.unchecked(device_pointer(address));
          }};
}

Allocation Context::allocate_pinned(std::int64_t bytes) const {
  make_current();
  void* pointer = nullptr;
  api.cuMemHostAlloc(&pointer, static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)),
                     CU_MEMHOSTALLOC_PORTABLE);
  return {static_cast<Address>(pointer), [this](Address address) {
            settle();
            api.cuMemFreeHost.unchecked(address);
          }};
}

Allocation Context::workspace(std::int64_t bytes) {
  if (bytes == 0) return nullptr;
  constexpr std::int64_t small = std::int64_t{64} << 20;
  WorkspacePool& pool = pools_.at(bytes <= small ? current_pool_ : 0);
  pool.was_asked = true;
  // A small need must not keep alive the gigabytes of a candidate that is about to lose.
  const std::int64_t most = std::max(4 * bytes, small);
  const auto end = pool.by_size.upper_bound(most);
  for (auto entry = pool.by_size.lower_bound(bytes); entry != end; ++entry) {
    if (Allocation shared = entry->second.lock()) return shared;
  }
  constexpr std::int64_t granule = 1 << 20;
  const std::int64_t size = round_up(bytes, granule);
  Allocation fresh = allocate(size);
  pool.by_size[size] = fresh;
  return fresh;
}

std::vector<MemoryUse> Context::take_workspace_uses() {
  std::vector<MemoryUse> uses;
  for (WorkspacePool& pool : pools_) {
    // The pool's own address stands for all of its memory.
    const auto token = reinterpret_cast<std::uintptr_t>(&pool);
    if (std::exchange(pool.was_asked, false)) uses.push_back({token, token + 1, true});
  }
  if (options.autotune && !uses.empty()) current_pool_ = (current_pool_ + 1) % pools_.size();
  return uses;
}

void Context::set_bytes(Address first, std::int64_t bytes, unsigned char value) const {
  make_current();
  api.cuMemsetD8Async(device_pointer(first), value, static_cast<std::size_t>(bytes), stream());
}

void Context::read(Address source, std::span<std::byte> destination) const {
  make_current();
  api.cuMemcpyDtoHAsync(destination.data(), device_pointer(source), destination.size(), stream());
  synchronize();
}

void Context::enable_peer_access(int other_index) const {
  CUdevice device = 0;
  CUdevice other = 0;
  int possible = 0;
  api.cuDeviceGet(&device, info.device.index);
  api.cuDeviceGet(&other, other_index);
  api.cuDeviceCanAccessPeer(&possible, device, other);
  if (possible == 0) return;
  make_current();
  const CUresult status = api.cuCtxEnablePeerAccess.unchecked(primary_context(other_index), 0);
  if (status != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED && status != CUDA_ERROR_TOO_MANY_PEERS) {
    api.cuCtxEnablePeerAccess.check(status);
  }
}

CUfunction Context::load(const codegen::CudaFunction& function, SetupCosts& costs) {
  LoadedFunction& entry = functions_[function.source];
  if (entry.function != nullptr) return entry.function;

  const CostTimer timer(costs.jit);
  const std::string image = compile_module(function.source, gpu.capability);
  info.libraries["NVRTC"] = nvrtc_version();
  make_current();
  CUmodule module = nullptr;
  api.cuModuleLoadData(&module, image.c_str());
  entry.module = own(module, api.cuModuleUnload);
  api.cuModuleGetFunction(&entry.function, module, function.name.c_str());
  return entry.function;
}

}  // namespace benchc::cuda
