#include "runtime/result/origin.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <sstream>

namespace benchc {
namespace {

/// The names of the variables that a launcher sets. It has none for those that are empty.
struct Launcher {
  const char* rank;
  const char* world_size = "";
  const char* local_rank = "";
  const char* local_size = "";
  /// Its other variables mean nothing unless this one is set.
  const char* telltale = rank;
};

// A launcher that can run inside another comes before it, since its ranks inherit the variables.
constexpr std::array launchers{
    Launcher{"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "TORCHELASTIC_RUN_ID"},
    Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
             "OMPI_COMM_WORLD_LOCAL_SIZE"},
    Launcher{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
             "MV2_COMM_WORLD_LOCAL_SIZE"},
    Launcher{"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"},
    Launcher{"PALS_RANKID", "", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    Launcher{"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    Launcher{"PMIX_RANK"},
    Launcher{"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE", "WORLD_SIZE"},
};
constexpr Launcher slurm_launcher{"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"};
constexpr Launcher indexed_job{"JOB_COMPLETION_INDEX", "WORLD_SIZE"};

std::optional<int> count_in_environment(const char* name) {
  const char* const text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  const char* const end = text + std::strlen(text);
  int count = 0;
  const auto [stop, error] = std::from_chars(text, end, count);
  if (error != std::errc{} || stop != end || count < 0) return std::nullopt;
  return count;
}

std::optional<JobRank> rank_under(const Launcher& launcher) {
  const std::optional<int> rank = count_in_environment(launcher.rank);
  if (!rank || std::getenv(launcher.telltale) == nullptr) return std::nullopt;
  return JobRank{*rank, count_in_environment(launcher.world_size),
                 count_in_environment(launcher.local_rank),
                 count_in_environment(launcher.local_size)};
}

/// Slurm lists them for all nodes: `8(x3),4` is three nodes with eight tasks and one with four.
std::optional<int> tasks_on_slurm_node() {
  const char* const list = std::getenv("SLURM_STEP_TASKS_PER_NODE");
  std::istringstream entries(list != nullptr ? list : "");
  std::int64_t node = count_in_environment("SLURM_NODEID").value_or(0);
  for (std::string entry; std::getline(entries, entry, ',');) {
    int tasks = 0;
    int nodes = 1;
    (std::istringstream(entry) >> tasks).ignore(2) >> nodes;
    node -= std::max(nodes, 1);
    if (node < 0) return tasks;
  }
  return std::nullopt;
}

std::optional<JobRank> rank_under_srun() {
  // The script of `sbatch` and the shell of `salloc` have a rank too, but no ordinary step.
  if (std::getenv("SLURM_JOB_ID") != nullptr && !count_in_environment("SLURM_STEP_ID")) {
    return std::nullopt;
  }
  std::optional<JobRank> job = rank_under(slurm_launcher);
  if (!job) return job;
  if (const auto step_size = count_in_environment("SLURM_STEP_NUM_TASKS"))
    job->world_size = step_size;
  job->local_size = tasks_on_slurm_node();
  return job;
}

std::string current_utc_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace

std::optional<JobRank> find_job_rank() {
  std::optional<JobRank> job;
  // Two sets of variables can describe one rank, as under `srun --mpi=pmi2`, and each tell a part.
  const auto learn = [&](const std::optional<JobRank>& other) {
    if (!job) job = other;
    if (!other || other->rank != job->rank) return;
    if (job->world_size && other->world_size && job->world_size != other->world_size) return;
    for (const auto part : {&JobRank::world_size, &JobRank::local_rank, &JobRank::local_size}) {
      if (!(*job.*part)) *job.*part = *other.*part;
    }
  };
  for (const Launcher& launcher : launchers) learn(rank_under(launcher));
  learn(rank_under_srun());
  learn(rank_under(indexed_job));
  return job;
}

int find_local_rank() { return find_job_rank().value_or(JobRank{}).local_rank.value_or(0); }

std::string_view program_version() { return BENCHC_VERSION; }

Machine this_machine() {
  Machine machine;
  if (utsname names{}; uname(&names) == 0) {
    machine.host = names.nodename;
    machine.system = std::string(names.sysname) + ' ' + names.release + ' ' + names.machine;
  }
  if (const std::optional<JobRank> job = find_job_rank()) {
    machine.rank = job->rank;
    machine.world_size = job->world_size;
  }
  return machine;
}

RunResult begin_result(Command command) {
  return {.command = command,
          .version = std::string(program_version()),
          .started = current_utc_time(),
          .machine = this_machine()};
}

}  // namespace benchc
