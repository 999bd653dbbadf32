#include "runtime/execute/strict_workload.h"

#include <fmt/format.h>

namespace benchc {

StrictWorkload::StrictWorkload(std::vector<Placement> placements,
                               std::vector<std::unique_ptr<Workload>> workloads)
    : placements_(std::move(placements)),
      workloads_(std::move(workloads)),
      start_(latest().rig->options.clock->now()) {}

void StrictWorkload::submit(std::int64_t iterations) {
  latest_ = (latest_ + 1) % placements_.size();
  if (const OwnKernelCheck* const check = own_kernels()) check->poison_results();
  latest().rig->memory.poison_outputs();
  workloads_[latest_]->submit(iterations);
}

double StrictWorkload::collect() {
  const double seconds = workloads_[latest_]->collect();
  ++calls_;
  OwnKernelCheck* const check = own_kernels();
  if (check == nullptr) return seconds;
  Clock& clock = *latest().rig->options.clock;
  const double now = clock.now();
  // Checks take up to a third of the time, after a start that even a short run gets.
  constexpr double free_seconds = 0.1;
  const bool has_time = checking_seconds_ < free_seconds + (now - start_) / 3;
  const bool is_drawn =
      std::bernoulli_distribution(std::min(0.5, 16 / static_cast<double>(calls_)))(random_);
  if (!check->has_suspect_results() && !(has_time && is_drawn)) return seconds;
  try {
    check->check_latest_iteration();
  } catch (const WrongResult& wrong) {
    throw std::runtime_error(
        fmt::format("{}, in iteration {} after the verified one", wrong.what(), calls_));
  }
  checking_seconds_ += clock.now() - now;
  return seconds;
}

}  // namespace benchc
