#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "runtime/backend/backend.h"

namespace benchc {

inline constexpr std::int64_t cache_line_bytes = 64;

/// Zeroed memory, on huge pages unless it is small, which `threads` threads have already touched.
/// Throws DeviceError when there is not enough.
Allocation allocate_pages(std::int64_t bytes, int threads, std::span<const ByteRange> tensors = {});

/// Asks for huge pages under memory that has not been touched yet.
void prefer_huge_pages(void* first, std::size_t bytes);

/// For each huge page of `bytes`, the thread that should touch it first, which places it near that
/// thread's core. Loops share each tensor out evenly; where tensors overlap, the largest decides.
std::vector<int> first_touchers(std::int64_t bytes, int threads,
                                std::span<const ByteRange> tensors);

/// Memory that a launch may use while it runs. Launches run one at a time, so they share it.
class Scratch {
 public:
  explicit Scratch(int threads) : threads_(threads) {}

  /// At least `bytes`, valid for as long as the result is kept.
  [[nodiscard]] Allocation reserve(std::int64_t bytes);
  /// Other memory, for the launches inside one that holds this.
  [[nodiscard]] Scratch& inner();

 private:
  int threads_;
  std::unique_ptr<Scratch> inner_;
  Allocation block_;
  std::int64_t capacity_ = 0;
};

/// Buffers in scratch memory, of which each thread has its own.
class Workspace {
 public:
  using Buffer = std::int64_t;

  Buffer add(std::int64_t bytes) {
    return std::exchange(thread_bytes_, thread_bytes_ + round_up(bytes, cache_line_bytes));
  }
  /// Follows the last `add`.
  void commit(Scratch& scratch, int threads);

  [[nodiscard]] std::byte* at(Buffer buffer, int thread) const {
    return memory_.get() + thread * thread_bytes_ + buffer;
  }

 private:
  std::int64_t thread_bytes_ = 0;
  Allocation memory_;
};

/// Memory that lasts from launch to launch, such as packed weights. Small requests share huge
/// pages.
class Slabs {
 public:
  explicit Slabs(int threads) : threads_(threads) {}

  /// Zeroed, and aligned to a cache line.
  [[nodiscard]] Allocation allocate(std::int64_t bytes);

 private:
  int threads_;
  Allocation slab_;
  std::int64_t used_ = 0;
};

/// Pushes everything else out of every core's caches. The first call allocates.
class CacheEvictor {
 public:
  explicit CacheEvictor(int threads) : threads_(threads) {}

  void evict();

 private:
  int threads_;
  Allocation memory_;
};

}  // namespace benchc
