#include "runtime/session/run_cases.h"

#include <algorithm>
#include <deque>
#include <future>
#include <latch>
#include <memory>
#include <mutex>

#include "runtime/analysis/peaks.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/execute/host_state.h"
#include "runtime/host/topology.h"
#include "runtime/result/origin.h"
#include "runtime/session/check_cases.h"

namespace benchc {
namespace {

/// Cases still to run, in a queue for each set of devices.
using CaseQueues = std::map<std::set<Device>, std::deque<Case>>;

void log_outcome(const Case& bench_case, CaseOutcome outcome, const RunObserver& observer,
                 RunLog& log) {
  if (outcome.ending == CaseOutcome::Ending::interrupted) return;
  log.add(bench_case, std::move(outcome));
  observer.finished();
}

CaseOutcome execute_unless_refused(const Case& bench_case, const RunOptions& options,
                                   const RunObserver& observer, const RunLog& log) {
  std::optional<CaseOutcome> refusal = log.refusal(bench_case);
  return refusal ? std::move(*refusal) : observer.execute(bench_case, options);
}

std::vector<Case> take_wave(CaseQueues& queues) {
  std::vector<Case> wave;
  std::set<Device> claimed;
  for (auto& [devices, queue] : queues) {
    if (std::ranges::any_of(devices, [&](Device device) { return claimed.contains(device); })) {
      continue;
    }
    claimed.insert(devices.begin(), devices.end());
    wave.push_back(std::move(queue.front()));
    queue.pop_front();
  }
  std::erase_if(queues, [](const auto& entry) { return entry.second.empty(); });
  return wave;
}

/// A case that ends before it is ready still reports to the start line, so that the others go on.
CaseOutcome execute_in_wave(const Case& bench_case, RunOptions options, const RunObserver& observer,
                            const RunLog& log, const std::shared_ptr<std::latch>& start_line) {
  const auto arrive = [start_line, once = std::make_shared<std::once_flag>()] {
    std::call_once(*once, [&] { start_line->count_down(); });
  };
  options.ready_to_time = [arrive, start_line] {
    arrive();
    start_line->wait();
  };
  CaseOutcome outcome = execute_unless_refused(bench_case, options, observer, log);
  arrive();
  return outcome;
}

std::vector<CaseOutcome> execute_wave(const std::vector<Case>& wave, RunOptions options,
                                      const RunObserver& observer, const RunLog& log) {
  const auto start_line = std::make_shared<std::latch>(wave.size());
  std::vector<std::future<CaseOutcome>> running;
  running.reserve(wave.size());
  try {
    for (const Case& bench_case : wave) {
      running.push_back(std::async(std::launch::async, execute_in_wave, std::cref(bench_case),
                                   options, std::cref(observer), std::cref(log), start_line));
      options.show_progress = [](const Progress&) {};
    }
  } catch (...) {
    start_line->count_down(std::ssize(wave) - std::ssize(running));
    throw;
  }
  std::vector<CaseOutcome> outcomes;
  outcomes.reserve(wave.size());
  for (std::future<CaseOutcome>& outcome : running) outcomes.push_back(outcome.get());
  return outcomes;
}

}  // namespace

void share_cores_among_ranks() {
  const std::optional<JobRank> job = find_job_rank();
  if (job && job->local_rank && job->local_size)
    take_share_of_cores(*job->local_rank, *job->local_size);
}

bool needs_own_process(const Case& bench_case) {
  return bench_case.settings.time.strict && !bench_case.skip_reason;
}

RunResult begin_run_result(const CaseSet& cases, const RunOptions& options) {
  RunResult run = begin_result(Command::run);
  run.seed = options.seed;
  run.machine.devices = {with_known_peaks(cpu::describe(), options.peaks)};
  run.machine.environment = speed_environment();
  run.scripts = script_texts(cases);
  return run;
}

void run_in_sequence(const CaseSet& cases, const RunOptions& options, const RunObserver& observer,
                     RunLog& log) {
  cases.for_each([&](const Case& bench_case) {
    if (options.interrupted()) return false;
    observer.starting(bench_case);
    log_outcome(bench_case, execute_unless_refused(bench_case, options, observer, log), observer,
                log);
    return true;
  });
}

void run_in_parallel(const CaseSet& cases, const RunOptions& options, const RunObserver& observer,
                     RunLog& log) {
  CaseQueues queues;
  cases.for_each([&](Case bench_case) {
    std::deque<Case>& queue = queues[devices_of(bench_case)];
    queue.push_back(std::move(bench_case));
    return !options.interrupted();
  });
  while (!queues.empty() && !options.interrupted()) {
    const std::vector<Case> wave = take_wave(queues);
    observer.starting(wave.front());
    std::vector<CaseOutcome> outcomes = execute_wave(wave, options, observer, log);
    for (std::size_t i = 0; i < wave.size(); ++i) {
      log_outcome(wave[i], std::move(outcomes[i]), observer, log);
    }
  }
}

}  // namespace benchc
