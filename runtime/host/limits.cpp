#include "runtime/host/limits.h"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "runtime/host/topology.h"

namespace benchc {
namespace {

using Limit = std::optional<std::int64_t>;

/// The folders of the process's cgroup and its ancestors, in version 2 and for `controller` in
/// version 1. A container often sees its own group at the root, which is the last ancestor.
std::vector<std::string> cgroup_folders(const ReadFile& read, const std::string& controller) {
  std::vector<std::string> folders;
  std::istringstream lines(read("/proc/self/cgroup"));
  std::string id;
  std::string controllers;
  std::string path;
  while (getline(lines, id, ':') && getline(lines, controllers, ':') && getline(lines, path)) {
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!listed && !controllers.empty()) continue;
    const std::string root = listed ? "/sys/fs/cgroup/" + controller : "/sys/fs/cgroup";
    for (; path.size() > 1 && path.front() == '/'; path.erase(path.rfind('/'))) {
      folders.push_back(root + path + "/");
    }
    folders.push_back(root + "/");
  }
  return folders;
}

template <class LimitOf>
Limit tightest(const std::vector<std::string>& folders, const LimitOf& limit_of) {
  Limit least;
  for (const std::string& folder : folders) {
    const Limit limit = limit_of(folder);
    if (limit && (!least || *limit < *least)) least = limit;
  }
  return least;
}

Limit memory_limit(const ReadFile& read, const std::string& folder) {
  return leading_integer(read(folder + "memory.max") + read(folder + "memory.limit_in_bytes"));
}

std::int64_t physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

Limit free_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  const std::int64_t pages = leading_integer(read_system_file("/proc/self/statm")).value_or(0);
  return static_cast<std::int64_t>(limit.rlim_cur) - pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::string read_system_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string field_of(const std::string& text, const std::string& key) {
  std::istringstream lines(text);
  for (std::string line; getline(lines, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (value != key.size() && value != std::string::npos) return line.substr(value);
  }
  return "";
}

std::optional<std::int64_t> leading_integer(const std::string& text) {
  std::int64_t value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc{} ? Limit(value) : std::nullopt;
}

std::optional<std::int64_t> cgroup_cores(const ReadFile& read) {
  return tightest(cgroup_folders(read, "cpu"), [&](const std::string& folder) -> Limit {
    std::istringstream numbers(read(folder + "cpu.max") + read(folder + "cpu.cfs_quota_us") + " " +
                               read(folder + "cpu.cfs_period_us"));
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(numbers >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
    return std::max<std::int64_t>(quota / period, 1);
  });
}

std::optional<std::int64_t> cgroup_free_bytes(const ReadFile& read) {
  return tightest(cgroup_folders(read, "memory"), [&](const std::string& folder) -> Limit {
    const Limit limit = memory_limit(read, folder);
    if (!limit) return std::nullopt;
    const std::string usage =
        read(folder + "memory.current") + read(folder + "memory.usage_in_bytes");
    const std::string statistics = read(folder + "memory.stat");
    std::int64_t used = leading_integer(usage).value_or(0);
    for (const std::string key : {"inactive_file", "active_file"}) {
      const Limit with_descendants = leading_integer(field_of(statistics, "total_" + key));
      used -= with_descendants.value_or(leading_integer(field_of(statistics, key)).value_or(0));
    }
    return *limit - std::clamp<std::int64_t>(used, 0, *limit);
  });
}

std::int64_t total_memory() {
  const Limit limit =
      tightest(cgroup_folders(read_system_file, "memory"),
               [](const std::string& folder) { return memory_limit(read_system_file, folder); });
  return std::min(physical_memory(), limit.value_or(physical_memory()));
}

std::int64_t available_memory() {
  const Limit kibibytes =
      leading_integer(field_of(read_system_file("/proc/meminfo"), "MemAvailable"));
  std::int64_t bytes = kibibytes ? *kibibytes * 1024 : physical_memory();
  for (const Limit& limit : {cgroup_free_bytes(read_system_file), free_address_space()}) {
    if (limit) bytes = std::min(bytes, *limit);
  }
  return std::max<std::int64_t>(bytes, 0);
}

int default_threads() {
  if (std::getenv("OMP_NUM_THREADS") == nullptr) return usable_cores();
  // Outside a ScopedThreadCount, OpenMP's own count is that of the variable.
  return std::min(usable_cores(), omp_get_max_threads());
}

int usable_cores() {
  return std::min(static_cast<int>(topology().cores.size()), usable_hardware_threads());
}

int usable_hardware_threads() {
  if (omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  const std::int64_t allowed =
      std::min<std::int64_t>(std::ssize(topology().all_hardware_threads()), omp_get_thread_limit());
  return static_cast<int>(std::min(allowed, cgroup_cores(read_system_file).value_or(allowed)));
}

}  // namespace benchc
