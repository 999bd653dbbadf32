#include <algorithm>

#include "dsl/errors.h"
#include "runtime/result/entry.h"
#include "runtime/session/run_cases.h"
#include "runtime/session/search.h"

namespace benchc {
namespace {

/// The rest goes to the finalists.
constexpr double searching_share = 0.65;
constexpr double shortest_final_seconds = 0.02;
/// Clocks have settled by then, so a search that is over early need not use up its time.
constexpr double longest_final_seconds = 5;

}  // namespace

void run_search(const CaseSet& cases, double seconds, const RunOptions& options,
                const RunObserver& observer, RunLog& log) {
  Clock& clock = *options.clock;
  const double deadline = clock.now() + seconds;
  std::optional<bool> ranks_flop;
  const auto try_case = [&](std::size_t number, double timed) -> std::optional<double> {
    const Case trial = cases.at(number);
    observer.starting(trial);
    RunOptions quick = options;
    // A user's wrong kernel is often the fastest, and must not take a finalist's place.
    quick.verify = options.verify && trial.settings.time.strict;
    quick.profile = false;
    quick.search_timing = {timed};
    const CaseResult result = observer.execute(trial, quick).result;
    if (result.status != Status::ok) return std::nullopt;
    const bool has_flop = result.flop.total() > 0;
    if (ranks_flop.value_or(has_flop) != has_flop)
      throw UsageError(
          "--search cannot rank cases that calculate beside cases that only move data; choose one "
          "kind with --bench or --set");
    ranks_flop = has_flop;
    return headline_rate(result);
  };
  const SearchOutcome found =
      find_finalists({cases.coordinates(), clock.now() + searching_share * seconds, options.seed,
                      try_case, options.interrupted},
                     clock);
  log.result().search = found.summary;

  double untimed_seconds = 0;
  for (std::size_t done = 0; done < found.finalists.size() && !options.interrupted(); ++done) {
    const double start = clock.now();
    if (done > 0 && start + untimed_seconds >= deadline + seconds / 10) break;
    const double share = (deadline - start) / static_cast<double>(found.finalists.size() - done);
    const double timed = std::clamp((share - untimed_seconds) / (1 + SearchTiming::warmup_share),
                                    shortest_final_seconds, longest_final_seconds);
    const Case finalist = cases.at(found.finalists[done]);
    RunOptions thorough = options;
    thorough.search_timing = {timed, true};
    observer.starting(finalist);
    CaseOutcome outcome = observer.execute(finalist, thorough);
    if (outcome.ending == CaseOutcome::Ending::interrupted) break;
    log.add(finalist, std::move(outcome));
    observer.finished();
    untimed_seconds = std::max(clock.now() - start - (1 + SearchTiming::warmup_share) * timed, 0.0);
  }
  std::ranges::stable_sort(log.result().cases, std::greater{}, [](const CaseResult& result) {
    return result.status == Status::ok ? headline_rate(result) : -1;
  });
}

}  // namespace benchc
