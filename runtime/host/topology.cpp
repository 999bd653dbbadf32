#include "runtime/host/topology.h"

#include <hwloc.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <numeric>
#include <set>

#include "runtime/backend/backend.h"

namespace benchc {
namespace {

using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Hwloc load_hwloc(const std::optional<std::string>& synthetic) {
  // Its plugins find devices, and loading them takes longer than a small run.
  constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
  const bool hides_plugins = std::getenv(plugins) == nullptr && setenv(plugins, "", 0) == 0;
  hwloc_topology_t raw = nullptr;
  const int error = hwloc_topology_init(&raw);
  if (hides_plugins) unsetenv(plugins);
  if (error != 0) throw std::bad_alloc();
  Hwloc machine(raw, hwloc_topology_destroy);
  // This component would move the calling thread to every core in turn.
  hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_NO_DISTANCES | HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
                                    HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
  if ((synthetic && hwloc_topology_set_synthetic(raw, synthetic->c_str()) != 0) ||
      hwloc_topology_load(raw) != 0) {
    throw DeviceError(DeviceError::Kind::failed, "hwloc cannot read the machine's topology");
  }
  return machine;
}

std::vector<int> mask_of_this_thread() {
  std::vector<int> numbers;
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return numbers;
  for (int number = 0; number < CPU_SETSIZE; ++number) {
    if (CPU_ISSET(number, &mask)) numbers.push_back(number);
  }
  return numbers;
}

std::set<int> bound_hardware_threads() {
  std::set<int> numbers;
  // Given places, OpenMP binds the first thread to one of them before `main` starts.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> members(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, members.data());
    numbers.insert(members.begin(), members.end());
  }
  if (!numbers.empty()) return numbers;
  const std::vector<int> own = mask_of_this_thread();
  return {own.begin(), own.end()};
}

Core describe_core(hwloc_topology_t machine, hwloc_obj_t thread, int& last_cache_level) {
  Core core;
  for (hwloc_obj_t above = thread; above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) == 0 || above->attr->cache.depth < 2) continue;
    core.last_cache = above->gp_index;
    core.last_cache_bytes = static_cast<std::int64_t>(above->attr->cache.size);
    last_cache_level = std::max(last_cache_level, static_cast<int>(above->attr->cache.depth));
    if (above->type != HWLOC_OBJ_L2CACHE) continue;
    core.second_level_bytes =
        core.last_cache_bytes /
        std::max(hwloc_get_nbobjs_inside_cpuset_by_type(machine, above->cpuset, HWLOC_OBJ_CORE), 1);
  }
  return core;
}

Topology& process_topology() {
  static Topology own = read_topology();
  return own;
}

}  // namespace

Topology read_topology(const std::optional<std::string>& synthetic) {
  const Hwloc machine = load_hwloc(synthetic);
  Topology found{.is_real = hwloc_topology_is_thissystem(machine.get()) != 0};
  const std::set<int> bound = found.is_real ? bound_hardware_threads() : std::set<int>();
  hwloc_obj_t previous_core = nullptr;
  for (hwloc_obj_t thread = hwloc_get_obj_by_type(machine.get(), HWLOC_OBJ_PU, 0);
       thread != nullptr; thread = thread->next_cousin) {
    const auto number = static_cast<int>(thread->os_index);
    if (!bound.empty() && !bound.contains(number)) {
      found.is_bound = true;
      continue;
    }
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine.get(), HWLOC_OBJ_CORE, thread);
    if (core == nullptr || core != previous_core)
      found.cores.push_back(describe_core(machine.get(), thread, found.last_cache_level));
    previous_core = core;
    found.cores.back().hardware_threads.push_back(number);
  }
  // A sandbox can hide the cores that the mask names.
  if (found.cores.empty()) {
    for (const int number : bound) found.cores.push_back({{number}});
  }
  return found;
}

std::vector<int> Topology::all_hardware_threads() const {
  std::vector<int> numbers;
  for (const Core& core : cores) std::ranges::copy(core.hardware_threads, back_inserter(numbers));
  return numbers;
}

CacheSizes Topology::caches_of(int threads) const {
  std::map<std::uint64_t, std::int64_t> caches;
  for (const Core& core : cores) caches[core.last_cache] = core.last_cache_bytes;
  std::vector<std::int64_t> sizes;
  sizes.reserve(caches.size());
  for (const auto& [number, bytes] : caches) sizes.push_back(bytes);
  std::ranges::sort(sizes, std::greater{});
  sizes.resize(std::min<std::size_t>(sizes.size(), threads));
  const std::int64_t last = std::reduce(sizes.begin(), sizes.end());
  // Blocks that suit the smallest cores of a hybrid chip fit into the largest too.
  const std::int64_t second =
      std::ranges::min_element(cores, {}, &Core::second_level_bytes)->second_level_bytes;
  return {second > 0 ? second : 512 << 10, last > 0 ? last : 32 << 20};
}

Topology Topology::share(int part, int parts) const {
  const std::ptrdiff_t first = std::ssize(cores) * part / parts;
  const std::ptrdiff_t end = std::max(std::ssize(cores) * (part + 1) / parts, first + 1);
  return {{cores.begin() + first, cores.begin() + end}, last_cache_level, true, is_real};
}

std::vector<std::vector<int>> Topology::places_of(int threads) const {
  std::vector<std::vector<int>> places;
  for (const Core& core : cores) {
    if (threads == std::ssize(cores)) {
      places.push_back(core.hardware_threads);
      continue;
    }
    for (const int number : core.hardware_threads) places.push_back({number});
  }
  if (std::ssize(places) != threads) places.clear();
  return places;
}

const Topology& topology() { return process_topology(); }

const CacheSizes& cache_sizes() {
  static const CacheSizes sizes = topology().caches_of(static_cast<int>(topology().cores.size()));
  return sizes;
}

void keep_thread_to(const std::vector<int>& hardware_threads) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int number : hardware_threads) CPU_SET(number, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

void take_share_of_cores(int part, int parts) {
  Topology& own = process_topology();
  if (own.is_bound || parts < 2 || part >= parts || omp_get_num_places() > 0) return;
  own = own.share(part, parts);
  if (own.is_real) keep_thread_to(own.all_hardware_threads());
}

UnboundThread::UnboundThread() : earlier_(mask_of_this_thread()) {
  keep_thread_to(topology().all_hardware_threads());
}

UnboundThread::~UnboundThread() { keep_thread_to(earlier_); }

}  // namespace benchc
