// One function for each kind of warning. Each message says what was seen, then what to do.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "compiler/ir/scope_text.h"
#include "compiler/ops/counts.h"
#include "compiler/ops/op.h"
#include "runtime/analysis/case_evidence.h"
#include "runtime/analysis/peaks.h"
#include "runtime/result/units.h"
#include "runtime/timing/statistics.h"

namespace benchc {
namespace {

using Message = std::optional<std::string>;

/// A shorter run is a quick look, too brief to say anything about the machine.
constexpr double shortest_judged_seconds = 0.25;

/// `conv2d at line 3 (and 4 more steps)`.
std::string first_of_steps(const Step& first, std::int64_t count) {
  const std::string name = step_and_line(first);
  return count == 1 ? name : fmt::format("{} (and {})", name, format_count(count - 1, "more step"));
}

/// `conv2d at line 3 in block[2]`.
std::string node_and_line(const Node& node) {
  return step_and_line({.name = std::string(node.op ? node.op->name() : node.declaration->name),
                        .location = node.location,
                        .scope = scope_text(node)});
}

Message warn_unverified(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  const std::vector<StepNote>& gaps = evidence.values.gaps;
  if (gaps.empty()) return std::nullopt;
  return fmt::format("{} could not be compared with the reference: {}",
                     first_of_steps(*gaps.front().step, std::ssize(gaps)), gaps.front().text);
}

Message warn_fallback(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  const std::vector<StepNote>& faults = evidence.values.faults;
  if (faults.empty()) return std::nullopt;
  return fmt::format(
      "{} runs on a later choice, since the first gave a wrong result ({}); the rate may be under "
      "the device's best, so update the library, and run 'benchc selftest'",
      first_of_steps(*faults.front().step, std::ssize(faults)), faults.front().text);
}

Message warn_drift(const CaseEvidence& /*evidence*/, const Measurement& measurement) {
  constexpr std::size_t fewest_samples = 30;
  constexpr double tolerated_change = 0.05;
  const std::span<const double> samples = measurement.samples;
  if (samples.size() < fewest_samples || measurement.seconds.total < shortest_judged_seconds) {
    return std::nullopt;
  }
  const std::size_t third = samples.size() / 3;
  const double change = significant_change(samples.first(third), samples.last(third)).value_or(0);
  if (std::abs(change) <= tolerated_change) return std::nullopt;
  return fmt::format("the time {} by {} from the first third of the run to the last; {}",
                     change > 0 ? "rose" : "fell", format_percent(std::abs(change)),
                     change > 0 ? "check cooling and other load, and use a long --duration for "
                                  "the sustained rate"
                                : "use a longer --warmup");
}

Message warn_noisy(const CaseEvidence& evidence, const Measurement& measurement) {
  const TimeSummary& seconds = measurement.seconds;
  const std::size_t samples = measurement.samples.size();
  const bool timed_out = measurement.stopped_by == stop_reason::timeout;
  if (timed_out && samples < 3) {
    return fmt::format("the timeout allowed only {}; raise time.timeout, or give --iterations",
                       format_count(static_cast<std::int64_t>(samples), "sample"));
  }
  // A handful of long iterations is a measurement too, however soon it is over.
  constexpr double long_iteration_seconds = 5e-3;
  const bool is_quick_look =
      seconds.total < shortest_judged_seconds && seconds.median < long_iteration_seconds;
  if (!timed_out && (samples < 5 || is_quick_look)) return std::nullopt;

  const double target = evidence.settings.time.noise;
  const double tolerated = timed_out ? 3 * target : std::max(0.05, 3 * target);
  const double half_width =
      MedianEstimate{seconds.median, seconds.ci_low, seconds.ci_high}.relative_half_width();
  if (half_width <= tolerated || warn_drift(evidence, measurement)) return std::nullopt;
  return fmt::format("the median is known only within {}; stop other work on the machine, or {}",
                     format_reach(seconds.ci_low, seconds.median, seconds.ci_high),
                     timed_out ? "raise time.timeout" : "run for longer");
}

Message warn_cut_short(const CaseEvidence& evidence, const Measurement& measurement) {
  const TimeSettings& time = evidence.settings.time;
  const auto* duration = std::get_if<Duration>(&time.stop);
  if (duration == nullptr || measurement.stopped_by != stop_reason::timeout) return std::nullopt;
  return fmt::format(
      "only {} of the {} asked for was timed, as {} took the rest of the wall time allowed; raise "
      "time.timeout, or give --iterations",
      format_seconds(measurement.seconds.total),
      format_seconds(duration->seconds * static_cast<double>(time.repeat)),
      time.cache == Cache::cold ? "evicting the cache" : "refilling the inputs");
}

Message warn_non_finite(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  if (!evidence.values.first_non_finite) return std::nullopt;
  const Node& node = evidence.plan.graph[*evidence.values.first_non_finite];
  return fmt::format(
      "{} is the first to give an infinity or NaN in {}, and such values can run at "
      "another speed; scale the inputs, or use a wider dtype",
      node_and_line(node), to_string(node.type.dtype));
}

Message warn_subnormal(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  if (!evidence.values.first_subnormal_on_cpu) return std::nullopt;
  return step_and_line(evidence.plan.steps[*evidence.values.first_subnormal_on_cpu]) +
         " works on subnormal numbers, which can slow a CPU several times; scale the inputs up";
}

bool fills_with_one_value(const Initializer& initializer) {
  if (const auto* normal = std::get_if<NormalFill>(&initializer)) return normal->deviation == 0;
  if (const auto* range = std::get_if<UniformFill>(&initializer)) return range->low == range->high;
  if (const auto* whole = std::get_if<IntegerFill>(&initializer)) {
    return whole->low + 1 == whole->high;
  }
  return std::holds_alternative<ConstantFill>(initializer);
}

Message warn_constant_input(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  const Graph& graph = evidence.plan.graph;
  std::vector<bool> constant(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const auto is_constant = [&](NodeId input) -> bool { return constant[input]; };
    if (node.declaration) {
      // State holds its first values for one iteration only.
      constant[id] = !node.is_state && fills_with_one_value(node.declaration->initializer);
    } else {
      // An op without inputs, such as arange, makes values that differ.
      constant[id] =
          node.inputs.empty() ? is_number(node) : std::ranges::all_of(node.inputs, is_constant);
    }
    // Only the two factors count: a constant bias is usual.
    if (!node.op || node.inputs.size() < 2 || count_flop(graph, id).matrix == 0) continue;
    if (!constant[node.inputs[0]] && !constant[node.inputs[1]]) continue;
    return fmt::format(
        "{} multiplies constant values, which draw less power and can run faster than "
        "real data; initialise them with normal() or uniform()",
        node_and_line(node));
  }
  return std::nullopt;
}

Message name_flagged_steps(const CaseEvidence& evidence, bool LaunchInfo::*flag) {
  const auto first = std::ranges::find(evidence.launches, true, flag);
  if (first == evidence.launches.end()) return std::nullopt;
  return first_of_steps(evidence.plan.steps[first - evidence.launches.begin()],
                        std::ranges::count(evidence.launches, true, flag));
}

Message warn_slow_path(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  const Message steps = name_flagged_steps(evidence, &LaunchInfo::slow_path);
  if (!steps) return std::nullopt;
  return *steps +
         " runs on fallback code, far below the device's best; try another dtype or rounder "
         "sizes, and see --profile for the implementation";
}

Message warn_emulated(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  const Message steps = name_flagged_steps(evidence, &LaunchInfo::emulated);
  if (!steps) return std::nullopt;
  return *steps +
         " is computed in f32 and rounded, as the device lacks its dtype; use f32, or a device "
         "that has the dtype, for a native rate";
}

Message warn_launch_bound(const CaseEvidence& evidence, const Measurement& measurement) {
  constexpr double launch_seconds = 10e-6;
  if (!measurement.device_seconds || evidence.gpu_launches == 0) return std::nullopt;
  const double each = *measurement.device_seconds / static_cast<double>(evidence.gpu_launches);
  if (each >= launch_seconds) return std::nullopt;
  const bool graph_would_help = !evidence.settings.plan.graph && evidence.gpu_launches > 1;
  return fmt::format("a launch averages {}, so the time is mostly the cost of launching; use {}",
                     format_seconds(each),
                     graph_would_help ? "--graph, or larger tensors" : "larger tensors");
}

Message warn_throttled(const CaseEvidence& evidence, const Measurement& /*measurement*/) {
  const Surroundings& seen = evidence.surroundings;
  const double highest = seen.highest_clock_mhz.value_or(0);
  const double latest = seen.latest_clock_mhz.value_or(highest);
  const bool clock_sank = latest < 0.95 * highest;
  std::string reasons;
  for (const auto& [reason, readings] : seen.throttle_reasons) {
    // A healthy GPU under full load sits at its power cap.
    const bool lasting_fault = reason != power_cap_reason && 4 * readings >= seen.sensor_readings;
    if (clock_sank || lasting_fault) reasons += (reasons.empty() ? "" : ", ") + reason;
  }
  if (reasons.empty()) return std::nullopt;
  return fmt::format(
      "the GPU held its clock down ({}){}; check its cooling and power limit, and quote the "
      "sustained rate of a long --duration",
      reasons, clock_sank ? fmt::format(", from {:.0f} to {:.0f} MHz", highest, latest) : "");
}

Message warn_above_peak(const CaseEvidence& evidence, const Measurement& measurement) {
  const auto excess = [](const std::optional<PeakShare>& share, std::string_view unit) -> Message {
    if (!share || share->fraction <= tolerated_peak_share) return std::nullopt;
    return fmt::format("{} of the peak of {} ({})", format_percent(share->fraction),
                       format_si(share->peak.rate, unit), share->peak.basis);
  };
  // Winograd and FFT kernels do fewer multiplications than are counted.
  const bool transformed = std::ranges::any_of(evidence.launches, &LaunchInfo::transformed);
  const std::string correct_it = "correct the peak with --peak or 'benchc devices --measure'";
  if (const Message flops = excess(measurement.of_peak_flops, "FLOPS"); flops && !transformed) {
    return fmt::format("the rate is {}, so one of them is wrong; {}", *flops, correct_it);
  }
  const Message traffic = excess(measurement.of_peak_bandwidth, "B/s");
  if (!traffic) return std::nullopt;
  if (evidence.settings.time.cache == Cache::warm) {
    // Matrix work is run for its FLOPS, and operands in cache are what a warm run asks for.
    if (evidence.plan.flop.matrix > 0 && !evidence.settings.expect.min_bandwidth)
      return std::nullopt;
    return fmt::format(
        "the traffic is {}, so this is a cache's speed; use --cache cold for the "
        "memory's",
        *traffic);
  }
  // Even a cold iteration keeps what one step writes in cache for the next.
  if (evidence.plan.steps.size() > 1) return std::nullopt;
  return fmt::format("the traffic is {} with a cold cache; use larger tensors, or {}", *traffic,
                     correct_it);
}

bool has_cpu_step(const Plan& plan) {
  return std::ranges::any_of(plan.steps, [](const Step& step) { return step.device.is_cpu(); });
}

Message warn_oversubscribed(const CaseEvidence& evidence, const Measurement& measurement) {
  if (measurement.threads <= evidence.hardware_threads || !has_cpu_step(evidence.plan)) {
    return std::nullopt;
  }
  return fmt::format("{} threads share {}; use --threads {}", measurement.threads,
                     format_count(evidence.usable_cores, "usable core"), evidence.usable_cores);
}

Message warn_busy_device(const CaseEvidence& evidence, const Measurement& measurement) {
  const Surroundings& seen = evidence.surroundings;
  if (seen.other_gpu_processes > 0) {
    return fmt::format(
        "the GPU was shared with {} other process{}; stop them, or choose another "
        "--device",
        seen.other_gpu_processes, seen.other_gpu_processes > 1 ? "es" : "");
  }
  if (seen.core_wait_share <= busy_core_wait_share || !has_cpu_step(evidence.plan) ||
      measurement.seconds.total < shortest_judged_seconds ||
      warn_oversubscribed(evidence, measurement)) {
    return std::nullopt;
  }
  return fmt::format(
      "threads waited for a core for {} of the time; stop other work on the machine, or use fewer "
      "--threads",
      format_percent(seen.core_wait_share));
}

struct WarningRule {
  const char* kind;
  Message (*find)(const CaseEvidence&, const Measurement&);
};

constexpr std::array warning_rules{
    WarningRule{"noisy", warn_noisy},
    WarningRule{"drift", warn_drift},
    WarningRule{"cut-short", warn_cut_short},
    WarningRule{"non-finite", warn_non_finite},
    WarningRule{warning_kind::unverified, warn_unverified},
    WarningRule{"fallback", warn_fallback},
    WarningRule{"subnormal", warn_subnormal},
    WarningRule{"constant-input", warn_constant_input},
    WarningRule{"slow-path", warn_slow_path},
    WarningRule{"emulated", warn_emulated},
    WarningRule{"launch-bound", warn_launch_bound},
    WarningRule{"throttled", warn_throttled},
    WarningRule{warning_kind::above_peak, warn_above_peak},
    WarningRule{"oversubscribed", warn_oversubscribed},
    WarningRule{"busy-device", warn_busy_device},
};

}  // namespace

std::vector<Warning> find_warnings(const CaseEvidence& evidence, const Measurement& measurement) {
  std::vector<Warning> warnings;
  for (const WarningRule& rule : warning_rules) {
    if (Message message = rule.find(evidence, measurement)) {
      warnings.push_back({rule.kind, std::move(*message)});
    }
  }
  return warnings;
}

}  // namespace benchc
