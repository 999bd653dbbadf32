#include "runtime/host/team.h"

#include <fmt/format.h>
#include <omp.h>
#include <pthread.h>

#include <cctype>
#include <cstdlib>
#include <latch>
#include <optional>
#include <sstream>
#include <system_error>
#include <vector>

#include "runtime/backend/backend.h"

namespace benchc {
namespace {

/// OpenMP keeps the threads of each caller's latest team for its next.
thread_local int latest_team_size = 1;

int fork_empty_team(int threads) {
  int granted = 1;
#pragma omp parallel num_threads(threads)
  if (omp_get_thread_num() == 0) granted = omp_get_num_threads();
  return granted;
}

/// OpenMP has no call that tells it. A number without a unit is in KiB.
std::optional<std::size_t> openmp_stack_bytes() {
  for (const char* name : {"OMP_STACKSIZE", "GOMP_STACKSIZE"}) {
    const char* const value = std::getenv(name);
    std::istringstream text(value != nullptr ? value : "");
    std::size_t count = 0;
    if (!(text >> count)) continue;
    unsigned char unit = 'k';
    text >> unit;
    const std::size_t power = std::string_view("bkmg").find(static_cast<char>(std::tolower(unit)));
    if (power != std::string_view::npos) return count << (10 * power);
  }
  return std::nullopt;
}

/// Holds `count` more threads like OpenMP's at once, and ends them. Returns the first error, or 0.
int try_more_threads(int count) {
  std::vector<pthread_t> started;
  started.reserve(count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (const auto bytes = openmp_stack_bytes()) pthread_attr_setstacksize(&attributes, *bytes);

  std::latch release(1);
  const auto wait = [](void* latch) -> void* {
    static_cast<std::latch*>(latch)->wait();
    return nullptr;
  };
  int error = 0;
  while (error == 0 && std::ssize(started) < count) {
    pthread_t thread{};
    error = pthread_create(&thread, &attributes, wait, &release);
    if (error == 0) started.push_back(thread);
  }
  release.count_down();
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return error;
}

[[noreturn]] void refuse_team(int threads, const std::string& cause) {
  throw DeviceError(DeviceError::Kind::failed,
                    fmt::format("cannot start {} threads: {}", threads, cause));
}

}  // namespace

void start_team(int threads) {
  if (threads == 1) return;
  if (const int limit = omp_get_thread_limit(); threads > limit) {
    refuse_team(threads,
                fmt::format("OMP_THREAD_LIMIT is {0}; raise it, or use --threads {0}", limit));
  }
  if (omp_get_active_level() >= omp_get_max_active_levels()) {
    refuse_team(threads, fmt::format("OMP_MAX_ACTIVE_LEVELS is {}; raise it, or use --threads 1",
                                     omp_get_max_active_levels()));
  }
  if (threads > latest_team_size) {
    // A library may have forked a smaller team since, which ends the threads that it leaves out.
    fork_empty_team(latest_team_size);
    if (const int error = try_more_threads(threads - latest_team_size); error != 0) {
      refuse_team(threads, std::generic_category().message(error) +
                               "; use fewer --threads, or check ulimit -v, ulimit -u and "
                               "OMP_STACKSIZE");
    }
  }
  // They start now, before the case's memory can take the room for their stacks.
  latest_team_size = fork_empty_team(threads);
  if (latest_team_size < threads) {
    refuse_team(threads, fmt::format("OpenMP grants only {}", latest_team_size));
  }
}

}  // namespace benchc
