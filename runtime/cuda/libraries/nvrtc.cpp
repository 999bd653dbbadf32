#include "runtime/cuda/libraries/nvrtc.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <utility>

#include "runtime/backend/module_cache.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/cuda/libraries/driver.h"

namespace benchc::cuda {

template <>
[[noreturn]] void throw_failure(nvrtcResult status, const char* call);

namespace {

struct Nvrtc {
  static LibrarySearch search() {
    return {sonames_for_driver("libnvrtc"), nvidia_folders("cuda_nvrtc"),
            "install the CUDA toolkit or PyTorch's CUDA wheels, or set CUDA_HOME"};
  }
  explicit Nvrtc(SharedLibrary file);

  SharedLibrary library;
  std::string version;
  /// Compute capabilities, ascending.
  std::vector<int> targets;
  /// It would start the driver and keep a second copy of each kernel.
  bool has_own_cache = false;

  BENCHC_IMPORT(nvrtcVersion);
  BENCHC_IMPORT(nvrtcGetErrorString);
  BENCHC_IMPORT(nvrtcGetNumSupportedArchs);
  BENCHC_IMPORT(nvrtcGetSupportedArchs);
  BENCHC_IMPORT(nvrtcCreateProgram);
  BENCHC_IMPORT(nvrtcDestroyProgram);
  BENCHC_IMPORT(nvrtcCompileProgram);
  BENCHC_IMPORT(nvrtcAddNameExpression);
  BENCHC_IMPORT(nvrtcGetLoweredName);
  BENCHC_IMPORT(nvrtcGetProgramLogSize);
  BENCHC_IMPORT(nvrtcGetProgramLog);
  BENCHC_IMPORT(nvrtcGetCUBINSize);
  BENCHC_IMPORT(nvrtcGetCUBIN);
  BENCHC_IMPORT(nvrtcGetPTXSize);
  BENCHC_IMPORT(nvrtcGetPTX);
};

Nvrtc::Nvrtc(SharedLibrary file) : library(std::move(file)) {
  int major = 0;
  int minor = 0;
  int count = 0;
  if (nvrtcVersion.unchecked(&major, &minor) == NVRTC_SUCCESS &&
      nvrtcGetNumSupportedArchs.unchecked(&count) == NVRTC_SUCCESS) {
    targets.resize(static_cast<std::size_t>(count));
  }
  if (targets.empty() || nvrtcGetSupportedArchs.unchecked(targets.data()) != NVRTC_SUCCESS) {
    throw DeviceError(DeviceError::Kind::failed, library.path().string() + " names no targets");
  }
  std::ranges::sort(targets);
  version = fmt::format("{}.{}", major, minor);
  has_own_cache = std::pair(major, minor) >= std::pair(12, 9);
  load_nvrtc_builtins(library);
}

using SizeGetter = Function<nvrtcResult(nvrtcProgram, std::size_t*)>;
using BytesGetter = Function<nvrtcResult(nvrtcProgram, char*)>;

std::string fetch_bytes(nvrtcProgram program, const SizeGetter& size_of, const BytesGetter& get) {
  std::size_t size = 0;
  size_of(program, &size);
  std::string bytes(size, '\0');
  if (size > 0) get(program, bytes.data());
  return bytes;
}

std::string fetch_text(nvrtcProgram program, const SizeGetter& size_of, const BytesGetter& get) {
  std::string text = fetch_bytes(program, size_of, get);
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

enum class Product : std::uint8_t { cubin, ptx };

std::string run_nvrtc(const std::string& source, const std::string& architecture, Product product,
                      const SourceDetails& details = {}) {
  const auto& api = loaded<Nvrtc>();
  nvrtcProgram program = nullptr;
  api.nvrtcCreateProgram(&program, source.c_str(), details.file.c_str(), 0, nullptr, nullptr);
  const Owned<nvrtcProgram> owner(
      program, [&](nvrtcProgram owned) { api.nvrtcDestroyProgram.unchecked(&owned); });

  const std::string target = "--gpu-architecture=" + architecture;
  std::vector options{target.c_str(), "--std=c++17"};
  if (api.has_own_cache) options.push_back("--no-cache");
  for (const std::string& flag : details.flags) options.push_back(flag.c_str());
  if (!details.entry.empty()) api.nvrtcAddNameExpression(program, details.entry.c_str());
  const nvrtcResult status =
      api.nvrtcCompileProgram.unchecked(program, static_cast<int>(options.size()), options.data());
  if (status != NVRTC_SUCCESS) {
    std::string log = fetch_text(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
    log.erase(log.find_last_not_of('\n') + 1);
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("NVRTC {} cannot compile for {} ({}):\n{}", api.version,
                                  architecture, api.nvrtcGetErrorString.unchecked(status), log));
  }
  std::string module = product == Product::cubin
                           ? fetch_bytes(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                           : fetch_text(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  if (details.entry.empty()) return module;
  const char* symbol = nullptr;
  api.nvrtcGetLoweredName(program, details.entry.c_str(), &symbol);
  return module + '\0' + symbol;
}

}  // namespace

template <>
void throw_failure(nvrtcResult status, const char* call) {
  throw DeviceError(
      DeviceError::Kind::failed,
      fmt::format("{} failed: {}", call, loaded<Nvrtc>().nvrtcGetErrorString.unchecked(status)));
}

void load_nvrtc_builtins(const SharedLibrary& nvrtc) {
  const Function<decltype(nvrtcVersion)> get_version(nvrtc.require({"nvrtcVersion"}),
                                                     "nvrtcVersion");
  int major = 0;
  int minor = 0;
  if (get_version.unchecked(&major, &minor) != NVRTC_SUCCESS) return;
  // If they are elsewhere, NVRTC may still find them, and otherwise says so when it compiles.
  const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  dlopen((nvrtc.path().parent_path() / name).c_str(), RTLD_LAZY);
}

std::string nvrtc_version() { return loaded<Nvrtc>().version; }

std::string nvrtc_path() { return loaded<Nvrtc>().library.path(); }

std::string compile_to_ptx(const std::string& source, const std::string& architecture) {
  return run_nvrtc(source, architecture, Product::ptx);
}

std::string compile_module(const std::string& source, int capability,
                           const SourceDetails& details) {
  const std::vector<int>& targets = loaded<Nvrtc>().targets;
  const auto newer = std::ranges::upper_bound(targets, capability);
  if (newer == targets.begin()) {
    throw DeviceError(DeviceError::Kind::failed,
                      fmt::format("NVRTC {} has dropped sm_{}; use the libraries of an older CUDA",
                                  nvrtc_version(), capability));
  }
  // An older driver refuses newer PTX, so PTX is only for a GPU that no cubin is known to suit.
  const int target = *std::prev(newer);
  const Product product = target == capability ? Product::cubin : Product::ptx;
  // A user's kernel may need the instructions that only this architecture has.
  const bool is_specific = !details.entry.empty() && product == Product::cubin && target >= 90;
  const std::string architecture = fmt::format(
      "{}_{}{}", product == Product::cubin ? "sm" : "compute", target, is_specific ? "a" : "");
  const std::string key = fmt::format("{} {} {} {} {} {}\n{}", nvrtc_path(), nvrtc_version(),
                                      architecture, details.entry, fmt::join(details.flags, " "),
                                      details.included.value_or(""), source);
  return cached_module(details.included ? module_cache_folder() : "", key,
                       [&] { return run_nvrtc(source, architecture, product, details); });
}

}  // namespace benchc::cuda
