#pragma once

#include <optional>
#include <string_view>

#include "runtime/result/result.h"

namespace benchc {

/// This process's place in a job that a launcher started.
struct JobRank {
  int rank = 0;
  std::optional<int> world_size;
  /// Among the ranks on this host; it selects the GPU.
  std::optional<int> local_rank;
  std::optional<int> local_size;
};

/// Reads the environment. There is none without a launcher.
std::optional<JobRank> find_job_rank();
/// Zero unless a launcher tells it.
int find_local_rank();

std::string_view program_version();

/// Its host, system and rank, without devices.
Machine this_machine();

/// A result with no case yet: the version, the time and `this_machine()`.
RunResult begin_result(Command command);

}  // namespace benchc
