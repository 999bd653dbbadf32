#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler/codegen/generate.h"
#include "runtime/backend/cost_timer.h"
#include "runtime/cuda/device/attributes.h"
#include "runtime/cuda/libraries/driver.h"

struct cublasLtContext;
struct cudnnContext;

namespace benchc::cuda {

class QueueHold;

/// What the launches of one back end share: a GPU, a stream, compiled kernels and library handles.
class Context {
 public:
  Context(int index, const BackendOptions& backend_options);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  /// One thread may drive several GPUs, so this comes before any other call.
  void make_current() const { api.cuCtxSetCurrent(primary_); }
  [[nodiscard]] CUstream stream() const { return stream_.get(); }
  /// Lets a held queue run. Everything here that waits for the GPU does so first.
  void release_queue() const noexcept;
  void synchronize() const;
  /// Makes it safe to release what queued work may be using. Errors were reported where they arose.
  void settle() const noexcept;
  /// The libraries report a sticky error as a failure of their own; this throws the real cause.
  void throw_if_lost() const;

  [[nodiscard]] Allocation allocate(std::int64_t bytes) const;
  [[nodiscard]] Allocation allocate_pinned(std::int64_t bytes) const;
  /// Scratch memory of at least this size, or null for none. Launches that share it must run in
  /// turn.
  [[nodiscard]] Allocation workspace(std::int64_t bytes);
  /// Tells which pools of scratch memory were asked since the last call. Under `autotune` the next
  /// kernel then gets another pool, so that neighbours can run side by side.
  [[nodiscard]] std::vector<MemoryUse> take_workspace_uses();
  void set_bytes(Address first, std::int64_t bytes, unsigned char value) const;
  /// Follows the queued work, and is done on return.
  void read(Address source, std::span<std::byte> destination) const;

  /// Lets copies to and from another GPU bypass the host, where the hardware can.
  void enable_peer_access(int other_index) const;

  /// Compiles and loads it, unless this context has done so before.
  [[nodiscard]] CUfunction load(const codegen::CudaFunction& function, SetupCosts& costs);

  const Driver& api = driver();
  const BackendOptions options;
  const Attributes gpu;
  DeviceInfo info;
  /// Made by the first kernel that needs them.
  Owned<cublasLtContext*> cublaslt_handle;
  Owned<cudnnContext*> cudnn_handle;
  std::unique_ptr<Launch> eviction;
  /// Kept from one survey to the next, since freeing memory waits for the whole device.
  Allocation survey_parts;
  std::int64_t survey_bytes = 0;
  std::unique_ptr<QueueHold> hold;
  /// A stream that is being captured cannot be queried.
  bool capturing = false;

 private:
  struct LoadedFunction {
    Owned<CUmodule> module;
    CUfunction function = nullptr;
  };

  CUcontext primary_;
  Owned<CUstream> stream_;
  std::map<std::string, LoadedFunction> functions_;

  struct WorkspacePool {
    std::map<std::int64_t, std::weak_ptr<std::byte>> by_size;
    bool was_asked = false;
  };
  std::array<WorkspacePool, 3> pools_;
  std::size_t current_pool_ = 0;
};

}  // namespace benchc::cuda
