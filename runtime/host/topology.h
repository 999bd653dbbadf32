#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace benchc {

struct CacheSizes {
  /// One core's part of the second level.
  std::int64_t core_bytes = 0;
  /// The last level, summed over the parts of the chip that have their own.
  std::int64_t last_level_bytes = 0;
};

struct Core {
  /// The system's numbers for those of its hardware threads that may be used.
  std::vector<int> hardware_threads;
  std::int64_t second_level_bytes = 0;
  /// Cores with the same number share their last level.
  std::uint64_t last_cache = 0;
  std::int64_t last_cache_bytes = 0;
};

/// The physical cores that a process may use. Those that share a cache or a socket are neighbours.
struct Topology {
  std::vector<Core> cores;
  int last_cache_level = 0;
  /// Something has already bound the process to a part of what its container allows.
  bool is_bound = false;
  /// It is false for a description of another machine, to which nothing can be pinned.
  bool is_real = false;

  [[nodiscard]] std::vector<int> all_hardware_threads() const;
  /// The most that so many threads can use. It has typical sizes where the system tells none.
  [[nodiscard]] CacheSizes caches_of(int threads) const;
  /// One of `parts` equal runs of the cores. With more parts than cores, they share.
  [[nodiscard]] Topology share(int part, int parts) const;
  /// For each thread, the hardware threads to which it keeps. It is empty unless the threads fill
  /// the cores or their hardware threads: on a part of a machine, only the system knows what is
  /// free.
  [[nodiscard]] std::vector<std::vector<int>> places_of(int threads) const;
};

/// `synthetic` describes a machine in hwloc's notation, such as `pack:2 l3:4 core:8 pu:2`.
Topology read_topology(const std::optional<std::string>& synthetic = std::nullopt);

/// This process's, as it was before any thread was pinned.
const Topology& topology();

/// It counts the caches of all the cores that this process may use.
const CacheSizes& cache_sizes();

/// Leaves the process one of `parts` equal runs of the cores, unless it has been bound already. It
/// must come before anything else here.
void take_share_of_cores(int part, int parts);

void keep_thread_to(const std::vector<int>& hardware_threads);

/// While it lives, the calling thread may use all of the process's cores. A child process inherits
/// the mask of its thread, which OpenMP may have bound to one core.
class UnboundThread {
 public:
  UnboundThread();
  UnboundThread(const UnboundThread&) = delete;
  UnboundThread& operator=(const UnboundThread&) = delete;
  ~UnboundThread();

 private:
  std::vector<int> earlier_;
};

}  // namespace benchc
