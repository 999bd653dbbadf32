#include "runtime/cpu/cpu_backend.h"

#include <fmt/format.h>

#include <chrono>
#include <cstring>
#include <fstream>

#include "compiler/ir/overloaded.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/libraries/libraries.h"
#include "runtime/cpu/simd/probe.h"
#include "runtime/host/limits.h"
#include "runtime/host/processor.h"
#include "runtime/host/threads.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {
namespace {

[[noreturn]] void throw_unsupported(const std::string& message) {
  throw DeviceError(DeviceError::Kind::unsupported, message);
}

class ClockMarker final : public Marker {
  using Clock = std::chrono::steady_clock;

 public:
  void place() override { time_ = Clock::now(); }
  bool reached() override { return true; }
  [[nodiscard]] double seconds_since(const Marker& earlier) const override {
    const Clock::time_point start = static_cast<const ClockMarker&>(earlier).time_;
    return std::chrono::duration<double>(time_ - start).count();
  }

 private:
  Clock::time_point time_;
};

Prepare* preparation_of(const Kernel& kernel) {
  return std::visit(
      Overloaded{[](const LoopKernel&) { return prepare_loop; },
                 [](const MatmulKernel&) { return prepare_matmul; },
                 [](const QuantizedMatmulKernel&) { return prepare_quantized_matmul; },
                 [](const ConvKernel&) { return prepare_conv; },
                 [](const AttentionKernel&) { return prepare_attention; },
                 [](const ConvGradientKernel&) { return prepare_conv_gradient; },
                 [](const AttentionGradientKernel&) { return prepare_attention_gradient; },
                 [](const ScatterKernel&) { return prepare_scatter; },
                 [](const ScanKernel&) { return prepare_scan; },
                 [](const TopKKernel&) { return prepare_top_k; },
                 [](const OwnKernel&) { return prepare_own_kernel; },
                 [](const TransferKernel&) -> Prepare* {
                   throw std::logic_error("a transfer runs on the queue of a GPU");
                 }},
      kernel.operation);
}

std::map<std::string, std::string> library_versions() {
  std::map<std::string, std::string> versions{{"oneDNN", onednn_version()},
                                              {"Highway", highway_version()}};
  if (std::string version = openblas_version(); !version.empty()) versions["OpenBLAS"] = version;
  return versions;
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const BackendOptions& options)
      : options_(options),
        thread_count_(options.threads),
        info_(describe()),
        scratch_(options.threads),
        slabs_(options.threads),
        evictor_(options.threads) {}

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::int64_t available_bytes() override { return available_memory(); }

  Allocation allocate(std::int64_t bytes) override {
    return allocate_pages(bytes, options_.threads);
  }
  Allocation allocate_for(std::int64_t bytes, std::span<const ByteRange> tensors) override {
    pin_threads();
    return allocate_pages(bytes, options_.threads, tensors);
  }
  Allocation allocate_pinned(std::int64_t bytes) override { return allocate(bytes); }

  void fill(Address first, DType dtype, std::int64_t count, const Initializer& initializer,
            RandomStream stream) override {
    fill_values(first, dtype, count, initializer, stream, options_.threads);
  }
  void poison(Address first, std::int64_t bytes) override {
    parallel_ranges(useful_threads(static_cast<double>(bytes) / 32, options_.threads), bytes,
                    [&](std::int64_t begin, std::int64_t end, int) {
                      std::memset(first + begin, 0xFF, end - begin);
                    });
  }
  void write(Address destination, std::span<const std::byte> source) override {
    std::memcpy(destination, source.data(), source.size());
  }
  void read(Address source, std::span<std::byte> destination) override {
    std::copy_n(source, destination.size(), destination.data());
  }
  Survey survey(Address first, DType dtype, std::int64_t count) override {
    return survey_values(first, dtype, count, options_.threads);
  }

  std::unique_ptr<Launch> prepare(const Kernel& kernel, const Operands& operands, SetupCosts& costs,
                                  const CandidateFilter& filter) override {
    if (multiplies_matrices(kernel) && product_types(kernel).operand == DType::tf32) {
      throw_unsupported("a CPU has no tf32 arithmetic");
    }
    pin_threads();
    std::unique_ptr<Launch> launch = preparation_of(kernel)(
        kernel, operands, {options_, scratch_, slabs_, packings_, evictor_, costs, filter});
    if (multiplies_matrices(kernel)) info_.libraries = library_versions();
    return launch;
  }
  std::unique_ptr<Launch> capture(const std::function<void()>& /*enqueue_all*/,
                                  SetupCosts& /*costs*/) override {
    throw_unsupported("a CPU cannot capture a graph");
  }

  std::unique_ptr<Marker> make_marker() override { return std::make_unique<ClockMarker>(); }
  void queue_wait(const Marker& /*marker*/) override {
    throw std::logic_error("only a GPU can queue a wait");
  }

  void evict_caches() override { evictor_.evict(); }

 private:
  /// It is not done at the start, since a case that computes only on GPUs leaves its threads alone.
  void pin_threads() {
    if (!pinning_) pinning_.emplace(options_.threads);
  }

  BackendOptions options_;
  ScopedThreadCount thread_count_;
  DeviceInfo info_;
  Scratch scratch_;
  Slabs slabs_;
  Packings packings_;
  CacheEvictor evictor_;
  std::optional<ThreadPinning> pinning_;
};

}  // namespace

LaunchInfo simd_info(std::string_view kernel) {
  return {.implementation = fmt::format("SIMD {} ({})", kernel, simd_target())};
}

LaunchInfo simd_matrix_info(std::string_view kernel, DType dtype) {
  const bool widened = dtype != arithmetic_dtype(dtype);
  LaunchInfo info = simd_info(fmt::format("{}{}", kernel, widened ? " through f32" : ""));
  info.emulated = widened && !has_native_arithmetic(dtype);
  info.slow_path = simd_target() == "scalar";
  return info;
}

std::unique_ptr<Backend> open_backend(const BackendOptions& options) {
  return std::make_unique<CpuBackend>(options);
}

DeviceInfo describe() {
  return {.device = Device::cpu(),
          .name = processor_name(std::ifstream("/proc/cpuinfo")),
          .architecture = simd_target(),
          .units = usable_cores(),
          .memory_bytes = total_memory(),
          .cache_bytes = cache_sizes().last_level_bytes,
          .cache_level = topology().last_cache_level,
          .libraries = library_versions()};
}

}  // namespace benchc::cpu
