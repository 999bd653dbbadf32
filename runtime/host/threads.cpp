#include "runtime/host/threads.h"

#include <omp.h>

#include <cstdlib>

#include "runtime/host/team.h"
#include "runtime/host/topology.h"

namespace benchc {
namespace {

/// Back ends on several threads would all pin theirs to the same cores.
std::atomic_flag cores_are_taken;

}  // namespace

ThreadPinning::ThreadPinning(int threads) {
  if (threads == 1 || omp_get_proc_bind() != omp_proc_bind_false) return;
  // Setting it to false is how a user turns pinning off.
  if (std::getenv("OMP_PROC_BIND") != nullptr) return;
  const std::vector<std::vector<int>> places = topology().places_of(threads);
  if (places.empty() || !topology().is_real || cores_are_taken.test_and_set()) return;
  pinned_threads_ = threads;
  on_threads(threads, [&](int thread) { keep_thread_to(places[thread]); });
}

ThreadPinning::~ThreadPinning() {
  if (pinned_threads_ == 0) return;
  const std::vector<int> everywhere = topology().all_hardware_threads();
  on_threads(pinned_threads_, [&](int) { keep_thread_to(everywhere); });
  cores_are_taken.clear();
}

ScopedThreadCount::ScopedThreadCount(int threads) : previous_(omp_get_max_threads()) {
  omp_set_dynamic(0);
  start_team(threads);
  omp_set_num_threads(threads);
}

ScopedThreadCount::~ScopedThreadCount() { omp_set_num_threads(previous_); }

std::span<TaskShare> fresh_task_shares(int threads) {
  thread_local std::vector<TaskShare> all;
  if (std::ssize(all) < threads) all = std::vector<TaskShare>(threads);
  const std::span shares = std::span(all).first(threads);
  for (TaskShare& share : shares) share.taken.store(0, std::memory_order_relaxed);
  return shares;
}

void fork_threads(int threads, void (*body)(const void* closure, int thread), const void* closure) {
  if (fork_log != nullptr) fork_log->push_back(threads);
    // The whole team always starts: OpenMP ends the threads that a smaller one leaves out, and
    // would have to create them again for the next.
#pragma omp parallel
  for (int thread = omp_get_thread_num(); thread < threads; thread += omp_get_num_threads()) {
    body(closure, thread);
  }
}

}  // namespace benchc
