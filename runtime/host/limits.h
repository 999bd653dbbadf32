#pragma once

// What this process may use of the machine, which in a container is less than the machine has.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace benchc {

/// The text of a file under /proc or /sys; empty if it cannot be read.
using ReadFile = std::function<std::string(const std::string& path)>;
std::string read_system_file(const std::string& path);

/// The rest of the line of `text` that starts with `key`, without the separator.
std::string field_of(const std::string& text, const std::string& key);
/// The number that `text` starts with.
std::optional<std::int64_t> leading_integer(const std::string& text);

/// Whole cores, at least 1, under the tightest quota of the process's cgroup and its ancestors.
std::optional<std::int64_t> cgroup_cores(const ReadFile& read);
/// Bytes left under the tightest memory limit. Cached files that can be dropped count as free.
std::optional<std::int64_t> cgroup_free_bytes(const ReadFile& read);

/// The physical cores that the affinity mask and the cgroup quota allow; at least 1.
int usable_cores();
int usable_hardware_threads();
/// The threads of a case that does not set `plan.threads`.
int default_threads();

/// The machine's memory, or the cgroup's limit if that is less.
std::int64_t total_memory();
/// What can still be allocated within the machine, the cgroup and the address-space limit.
std::int64_t available_memory();

}  // namespace benchc
