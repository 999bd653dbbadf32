#include "runtime/session/estimate_cases.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/target/memory_needs.h"
#include "runtime/analysis/floor.h"
#include "runtime/session/check_cases.h"
#include "runtime/session/summarize.h"

namespace benchc {
namespace {

/// The driver and the libraries take about this much of a card.
constexpr std::int64_t reserved_card_bytes = std::int64_t{512} << 20;

/// A card widens a dtype that it lacks to the narrowest float that it has.
DType dtype_on_card(const DeviceInfo& card, DType dtype) {
  if (card.peak_flops.contains(dtype)) return dtype;
  for (const DType wider : {DType::f16, DType::bf16}) {
    if (is_quantized(dtype) && card.peak_flops.contains(wider)) return wider;
  }
  return dtype != DType::f64 && card.peak_flops.contains(DType::f32) ? DType::f32 : dtype;
}

/// Each GPU that the case names is taken to be such a card, and the busiest sets the bounds.
GpuEstimate estimate_on_card(const Plan& plan, std::int64_t items, const DeviceInfo& card) {
  GpuEstimate estimate{.gpu = card.name};
  DType wanted = DType::f32;
  const auto dtype_of = [&](StepId id) {
    wanted = working_dtype(plan.steps[id]);
    const DType used = dtype_on_card(card, wanted);
    if (used != wanted && plan.steps[id].flop.matrix > 0)
      estimate.note = fmt::format("{} runs as {}", to_string(wanted), to_string(used));
    return used;
  };
  for (const Device device : plan.devices) {
    if (device.is_cpu()) continue;
    const std::optional<Floor> floor = find_floor(plan, device, card, dtype_of);
    if (!floor) {
      throw UsageError(fmt::format(
          "a peak of '{}' is not known; give it with --peak {}", card.name,
          card.peak_bandwidth ? fmt::format("{}=RATE", to_string(wanted)) : "bandwidth=RATE"));
    }
    if (floor->seconds >= estimate.floor.seconds) estimate.floor = *floor;
    estimate.memory_bytes = std::max(estimate.memory_bytes, memory_needed(plan, device));
  }
  if (estimate.floor.seconds > 0)
    estimate.items_per_second = static_cast<double>(items) / estimate.floor.seconds;
  if (card.memory_bytes > 0) {
    estimate.available_bytes = std::max<std::int64_t>(card.memory_bytes - reserved_card_bytes, 0);
    estimate.fits = estimate.memory_bytes <= *estimate.available_bytes;
  }
  return estimate;
}

CaseResult estimate_case(const Case& bench_case, const std::vector<DeviceInfo>& cards) {
  if (bench_case.skip_reason) return summarize_case(bench_case);
  const Plan plan = plan_case(bench_case);
  CaseResult result = summarize_case(bench_case, plan);
  result.steps = std::vector<StepResult>();
  const auto computes_on_gpu = [](const Step& step) {
    return step.device.is_cuda() && !is_transfer(step);
  };
  if (std::ranges::none_of(plan.steps, computes_on_gpu)) {
    result.status = Status::skipped;
    result.reason = "it computes nothing on a GPU";
    return result;
  }
  for (const DeviceInfo& card : cards)
    result.estimates.push_back(estimate_on_card(plan, bench_case.settings.report.items, card));
  return result;
}

}  // namespace

void estimate_cases(const CaseSet& cases, const std::vector<DeviceInfo>& cards, RunResult& run) {
  run.scripts = script_texts(cases);
  cases.for_each([&](const Case& bench_case) {
    run.cases.push_back(estimate_case(bench_case, cards));
    return true;
  });
}

}  // namespace benchc
