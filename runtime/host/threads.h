#pragma once

// Parallel loops on OpenMP's threads, which oneDNN and OpenBLAS use too. Bodies must not throw.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/ir/shape.h"

namespace benchc {

/// While it lives, this thread's parallel loops and library calls use `threads` threads.
class ScopedThreadCount {
 public:
  /// Throws DeviceError if that many cannot be had.
  explicit ScopedThreadCount(int threads);
  ScopedThreadCount(const ScopedThreadCount&) = delete;
  ScopedThreadCount& operator=(const ScopedThreadCount&) = delete;
  ~ScopedThreadCount();

 private:
  int previous_;
};

/// While it lives, each thread keeps to a core of its own, and so to its cache. It does nothing
/// unless the threads fill every core allowed and nobody else has bound them: on a part of a
/// machine, only the system knows which cores are free.
class ThreadPinning {
 public:
  explicit ThreadPinning(int threads);
  ThreadPinning(const ThreadPinning&) = delete;
  ThreadPinning& operator=(const ThreadPinning&) = delete;
  ~ThreadPinning();

 private:
  int pinned_threads_ = 0;
};

/// While it is set, each fork by this thread adds the number of threads that have work in it. A
/// test can thus see how a kernel would be shared on a machine that it does not have.
inline thread_local std::vector<int>* fork_log = nullptr;

void fork_threads(int threads, void (*body)(const void* closure, int thread), const void* closure);

/// How many of the `available` threads pay for themselves on work that takes one about `cycles`.
inline int useful_threads(double cycles, int available) {
  constexpr double cycles_per_thread = 6000;
  // A fork wakes the whole team, however few of it have work.
  if (cycles < 500.0 * available) return 1;
  return static_cast<int>(std::clamp<double>(cycles / cycles_per_thread, 1, available));
}

/// Calls `body(thread)` for each number below `threads`. One thread costs no fork.
template <class Body>
void on_threads(int threads, const Body& body) {
  if (threads == 1) {
    body(0);
    return;
  }
  const auto call = [](const void* closure, int thread) {
    (*static_cast<const Body*>(closure))(thread);
  };
  fork_threads(threads, call, &body);
}

/// The size of the fewest equal parts of at most `most` that cover `size`, rounded up to `unit`.
inline std::int64_t even_part(std::int64_t size, std::int64_t most, std::int64_t unit = 1) {
  return round_up(divide_up(size, divide_up(size, most)), unit);
}

/// Where part number `part` starts when `count` items are shared out evenly.
inline std::int64_t share_start(std::int64_t count, std::int64_t parts, std::int64_t part) {
  return count / parts * part + std::min(part, count % parts);
}

/// Calls `body(begin, end, thread)` on even shares of `count` items. A thread always gets the same
/// share, so it finds its data in its own cache.
template <class Body>
void parallel_ranges(int threads, std::int64_t count, const Body& body) {
  if (count < 1) return;
  const auto busy = static_cast<int>(std::min<std::int64_t>(threads, count));
  on_threads(busy, [&](int thread) {
    body(share_start(count, busy, thread), share_start(count, busy, thread + 1), thread);
  });
}

/// It counts the tasks that have been taken from one thread's share, and has a cache line to
/// itself.
struct alignas(64) TaskShare {
  std::atomic<std::int64_t> taken = 0;
};
/// They last until this thread's next call, which allocates only if it needs more of them.
std::span<TaskShare> fresh_task_shares(int threads);

/// Calls `body(task, thread)` for each task. A thread starts on the same share in every call, so it
/// finds its data in its own cache, and then helps its neighbours with theirs. It takes several
/// tasks at once if there are very many, since taking costs more than a tiny task.
template <class Body>
void parallel_tasks(int threads, std::int64_t count, const Body& body) {
  if (threads == 1 || count <= threads) {
    return parallel_ranges(threads, count, [&](std::int64_t task, std::int64_t end, int thread) {
      for (; task < end; ++task) body(task, thread);
    });
  }
  constexpr int most_shares_visited = 8;
  const std::span<TaskShare> shares = fresh_task_shares(threads);
  const std::int64_t bunch = std::max<std::int64_t>(count / 32 / threads, 1);
  on_threads(threads, [&](int thread) {
    for (int turn = 0; turn < std::min(threads, most_shares_visited); ++turn) {
      const int owner = (thread + turn) % threads;
      const std::int64_t begin = share_start(count, threads, owner);
      const std::int64_t end = share_start(count, threads, owner + 1);
      for (std::int64_t first = 0; (first = begin + shares[owner].taken.fetch_add(bunch)) < end;) {
        for (std::int64_t task = first; task < std::min(first + bunch, end); ++task)
          body(task, thread);
      }
    }
  });
}

}  // namespace benchc
