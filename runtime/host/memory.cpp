#include "runtime/host/memory.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/host/limits.h"
#include "runtime/host/threads.h"
#include "runtime/host/topology.h"

namespace benchc {
namespace {

constexpr std::int64_t huge_page_bytes = std::int64_t{2} << 20;
constexpr std::int64_t slab_bytes = 2 * huge_page_bytes;

[[noreturn]] void throw_out_of_memory(std::int64_t bytes) {
  throw DeviceError(DeviceError::Kind::failed,
                    fmt::format("out of memory on cpu: {} bytes are needed and {} are available",
                                bytes, available_memory()));
}

}  // namespace

std::vector<int> first_touchers(std::int64_t bytes, int threads,
                                std::span<const ByteRange> tensors) {
  std::vector<ByteRange> ranges(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ranges, std::greater{}, &ByteRange::bytes);
  ranges.push_back({0, bytes});
  constexpr int nobody = -1;
  std::vector<int> touchers(divide_up(bytes, huge_page_bytes), nobody);
  for (const ByteRange& range : ranges) {
    const std::int64_t first = range.offset / huge_page_bytes;
    const std::int64_t pages = divide_up(range.offset + range.bytes, huge_page_bytes) - first;
    // A tensor within a page or two is read by threads all over the machine, wherever it lies.
    if (pages < 3 && &range != &ranges.back()) continue;
    for (std::int64_t page = 0; page < pages; ++page) {
      int& toucher = touchers[first + page];
      if (toucher == nobody) toucher = static_cast<int>((2 * page + 1) * threads / (2 * pages));
    }
  }
  return touchers;
}

void prefer_huge_pages(void* first, std::size_t bytes) {
  if (std::align(huge_page_bytes, huge_page_bytes, first, bytes) != nullptr)
    madvise(first, bytes / huge_page_bytes * huge_page_bytes, MADV_HUGEPAGE);
}

Allocation allocate_pages(std::int64_t bytes, int threads, std::span<const ByteRange> tensors) {
  // mmap promises more than there is, and touching the excess would get the process killed.
  if (bytes > slab_bytes && bytes > available_memory()) throw_out_of_memory(bytes);

  const std::int64_t page = sysconf(_SC_PAGESIZE);
  const bool huge = bytes >= huge_page_bytes / 8;
  const std::int64_t alignment = huge ? huge_page_bytes : page;
  const std::int64_t usable = round_up(std::max<std::int64_t>(bytes, 1), alignment);
  const auto mapped = static_cast<std::size_t>(usable + alignment - page);
  void* const mapping =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw_out_of_memory(bytes);

  void* aligned = mapping;
  std::size_t space = mapped;
  auto* const first = static_cast<std::byte*>(std::align(alignment, usable, aligned, space));
  Allocation allocation(first, [mapping, mapped](std::byte*) { munmap(mapping, mapped); });
  if (huge) prefer_huge_pages(first, usable);

  const std::vector<int> touchers = first_touchers(usable, threads, tensors);
  const int team = touchers.size() > 1 ? threads : 1;
  on_threads(team, [&](int thread) {
    for (std::int64_t number = 0; number < std::ssize(touchers); ++number) {
      if (touchers[number] % team != thread) continue;
      const std::int64_t stop = std::min((number + 1) * huge_page_bytes, usable);
      for (std::int64_t at = number * huge_page_bytes; at < stop; at += page) first[at] = {};
    }
  });
  return allocation;
}

Allocation Scratch::reserve(std::int64_t bytes) {
  if (bytes > capacity_) {
    // Earlier launches keep the old block, so growing in large steps bounds the sum of all blocks.
    const std::int64_t capacity = std::max(bytes, capacity_ + capacity_ / 2);
    block_ = allocate_pages(capacity, threads_);
    capacity_ = capacity;
  }
  return block_;
}

Scratch& Scratch::inner() {
  if (!inner_) inner_ = std::make_unique<Scratch>(threads_);
  return *inner_;
}

void Workspace::commit(Scratch& scratch, int threads) {
  // Whole pages, so that no core's prefetcher takes lines from another.
  thread_bytes_ = round_up(thread_bytes_, 4096);
  memory_ = scratch.reserve(thread_bytes_ * threads);
}

Allocation Slabs::allocate(std::int64_t bytes) {
  if (bytes > slab_bytes / 2) return allocate_pages(bytes, threads_);
  if (!slab_ || used_ + bytes > slab_bytes) {
    slab_ = allocate_pages(slab_bytes, threads_);
    used_ = 0;
  }
  Allocation part(slab_, slab_.get() + used_);
  used_ += round_up(bytes, cache_line_bytes);
  return part;
}

void CacheEvictor::evict() {
  // Caches do not always drop their oldest line, so their own size would not be enough.
  const CacheSizes caches = topology().caches_of(threads_);
  const std::int64_t bytes = 3 * (caches.last_level_bytes + threads_ * caches.core_bytes);
  if (!memory_) memory_ = allocate_pages(bytes, threads_);
  parallel_ranges(threads_, bytes, [&](std::int64_t begin, std::int64_t end, int) {
    const volatile std::byte* const lines = memory_.get();
    for (std::int64_t at = begin; at < end; at += cache_line_bytes) {
      [[maybe_unused]] const std::byte value = lines[at];
    }
  });
}

}  // namespace benchc
