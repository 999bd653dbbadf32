#include "runtime/cuda/kernels/choose.h"

#include <algorithm>

#include "runtime/cuda/device/event.h"
#include "runtime/cuda/device/queue_hold.h"
#include "runtime/cuda/device/queued_launch.h"

namespace benchc::cuda {
namespace {

/// Long enough for the resolution of events not to matter.
constexpr double tuning_round_seconds = 200e-6;
constexpr double most_tuning_repeats = 16;

double time_once(Context& context, Launch& launch) {
  Event start(context, Event::Timing::on);
  Event stop(context, Event::Timing::on);
  if (context.options.cold_cache) enqueue_eviction(context);
  hold_queue(context);
  start.place();
  launch.enqueue();
  stop.place();
  context.synchronize();
  return stop.seconds_since(start);
}

int tuning_repeats(Context& context, Launch& launch) {
  if (context.options.cold_cache) return 1;
  const double wanted = tuning_round_seconds / time_once(context, launch);
  return static_cast<int>(std::clamp(wanted, 1.0, most_tuning_repeats));
}

}  // namespace

std::unique_ptr<Launch> choose_launch(const Request& request,
                                      const std::vector<CandidateGroup>& groups,
                                      const std::string& refusal) {
  Context& context = request.context;
  // It is the same for all, so that each bears the same share of a graph's own latency.
  int repeats = 0;
  // Without a graph, the cost of launching would hide the differences between short kernels.
  const auto make_trial = [&](Launch& launch) -> Tuner::Trial {
    if (repeats == 0) repeats = tuning_repeats(context, launch);
    const std::shared_ptr<Launch> graph = capture_graph(context, [&] {
      for (int repeat = 0; repeat < repeats; ++repeat) launch.enqueue();
    });
    return [&, graph] { return time_once(context, *graph) / repeats; };
  };
  const auto try_out = [&](Launch& launch) {
    launch.enqueue();
    context.synchronize();
  };
  return Tuner{context.options.autotune,        request.filter, request.costs, make_trial, try_out,
               [&] { context.throw_if_lost(); }}
      .choose(groups, refusal);
}

std::unique_ptr<Launch> quicker_of(Context& context, std::unique_ptr<Launch> first,
                                   std::unique_ptr<Launch> second) {
  constexpr int rounds = 7;
  int wins = 0;
  for (int round = 0; round < rounds; ++round) {
    const double to_beat = time_once(context, *first);
    wins += time_once(context, *second) < to_beat ? 1 : 0;
  }
  return std::move(2 * wins > rounds ? second : first);
}

}  // namespace benchc::cuda
