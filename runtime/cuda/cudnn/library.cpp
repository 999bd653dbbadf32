#include "runtime/cuda/cudnn/library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/cuda/cudnn/candidates.h"
#include "runtime/cuda/libraries/nvrtc.h"

namespace benchc::cuda {
namespace {

/// libcudnn.so.9 only dispatches, and aborts the process if it needs a part that does not load.
constexpr std::array cudnn_parts{"graph", "engines_precompiled", "engines_runtime_compiled",
                                 "heuristic"};

std::filesystem::path cudnn_part(const SharedLibrary& dispatcher, std::string_view part) {
  return dispatcher.path().parent_path() / fmt::format("libcudnn_{}.so.9", part);
}

[[noreturn]] void refuse_incomplete(const std::string& reason) {
  throw DeviceError(DeviceError::Kind::failed, "cuDNN is incomplete: " + reason);
}

/// A part cannot be unloaded, and would then answer for its soname to any other cuDNN.
void load_cudnn_part(const SharedLibrary& dispatcher, std::string_view part) {
  static const std::filesystem::path committed = dispatcher.path();
  if (dispatcher.path() != committed) refuse_incomplete(committed.string() + " is partly loaded");
  if (dlopen(cudnn_part(dispatcher, part).c_str(), RTLD_LAZY) == nullptr) {
    refuse_incomplete(dlerror());
  }
}

/// Asks in a namespace of its own if the loader has one to spare, so that another cuDNN can still
/// be chosen.
std::size_t cuda_major_of(const Cudnn& api) {
  void* apart = dlmopen(LM_ID_NEWLM, cudnn_part(api.library, "graph").c_str(), RTLD_LAZY);
  void* ask = apart != nullptr ? dlsym(apart, "cudnnGetCudartVersion") : nullptr;
  if (ask != nullptr) return reinterpret_cast<decltype(&::cudnnGetCudartVersion)>(ask)() / 1000;
  load_cudnn_part(api.library, "graph");
  return api.cudnnGetCudartVersion.unchecked() / 1000;
}

/// cuDNN opens these by soname, which fails off the loader path unless they are loaded already.
/// They are of its own CUDA version, which need not be ours.
void load_cudnn_dependencies(std::size_t cuda_major) {
  const std::string remedy = fmt::format(
      "this cuDNN needs the libraries of CUDA {}; install them, or put another cuDNN on "
      "LD_LIBRARY_PATH",
      cuda_major);
  SharedLibrary::open(
      {{fmt::format("libcublasLt.so.{}", cuda_major)}, nvidia_folders("cublas"), remedy});
  load_nvrtc_builtins(SharedLibrary::open(
      {{fmt::format("libnvrtc.so.{}", cuda_major)}, nvidia_folders("cuda_nvrtc"), remedy}));
}

}  // namespace

Cudnn::Cudnn(SharedLibrary file) : library(std::move(file)) {
  for (const char* part : cudnn_parts) {
    const std::string path = cudnn_part(library, part);
    if (access(path.c_str(), R_OK) != 0) refuse_incomplete(path + " is missing");
  }
  const std::size_t cuda_major = cuda_major_of(*this);
  if (std::ranges::count(sonames_for_driver(""), fmt::format(".so.{}", cuda_major)) == 0) {
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("{} is built for CUDA {}, which does not suit the driver or GPU",
                                  library.path().string(), cuda_major));
  }
  load_cudnn_dependencies(cuda_major);
  for (const char* part : cudnn_parts) load_cudnn_part(library, part);
  version = cudnnGetVersion.unchecked();
}

template <>
void throw_failure(cudnnStatus_t status, const char* call) {
  std::array<char, 512> reason{};
  cudnn().cudnnGetLastErrorString(reason.data(), reason.size());
  throw DeviceError(
      DeviceError::Kind::failed,
      fmt::format("{} failed: {}{}{}", call, cudnn().cudnnGetErrorString.unchecked(status),
                  reason[0] == '\0' ? "" : ": ", reason.data()));
}

std::string cudnn_version() { return library_version_text(cudnn().version); }

std::string cudnn_path() { return cudnn().library.path(); }

void open_cudnn(Context& context) {
  if (context.cudnn_handle) return;
  cudnnHandle_t handle = nullptr;
  cudnn().cudnnCreate(&handle);
  Owned<cudnnHandle_t> owned = own(handle, cudnn().cudnnDestroy);
  cudnn().cudnnSetStream(handle, context.stream());
  context.cudnn_handle = std::move(owned);
  context.info.libraries["cuDNN"] = cudnn_version();
}

}  // namespace benchc::cuda
