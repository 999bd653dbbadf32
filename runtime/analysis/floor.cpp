#include "runtime/analysis/floor.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace benchc {

DType working_dtype(const Step& step) {
  DType dtype = step.results.front().tensor.dtype;
  for (const Kernel& kernel : step.kernels) {
    if (multiplies_matrices(kernel)) dtype = product_types(kernel).operand;
    if (!std::holds_alternative<OwnKernel>(kernel.operation)) continue;
    // It may multiply in the narrowest dtype that it is given.
    for (const auto& [node, source] : step.sources) {
      const bool is_factor = is_float(source.dtype) || is_quantized(source.dtype);
      if (is_factor && info_of(source.dtype).bits < info_of(dtype).bits) dtype = source.dtype;
    }
  }
  return step.flop.matrix == 0 ? arithmetic_dtype(dtype) : dtype;
}

std::optional<Floor> find_floor(const Plan& plan, Device device, const DeviceInfo& peaks,
                                const std::function<DType(StepId)>& dtype_of) {
  // Even in a graph, a GPU takes about this long to go from one kernel to the next.
  const double launch_seconds = device.is_cuda() ? 1e-6 : 0;
  constexpr std::array bounds{bound_by::compute, bound_by::memory, bound_by::launch};
  if (!peaks.peak_bandwidth) return std::nullopt;
  std::array<double, bounds.size()> totals{};
  for (StepId id = 0; id < plan.steps.size(); ++id) {
    const Step& step = plan.steps[id];
    if (step.device != device || is_transfer(step)) continue;
    const auto peak = peaks.peak_flops.find(dtype_of(id));
    const bool has_peak = peak != peaks.peak_flops.end();
    if (!has_peak && step.flop.matrix > 0) return std::nullopt;
    const auto flop =
        static_cast<double>(step.flop.matrix > 0 ? step.flop.matrix : step.flop.other);
    const std::array times{has_peak ? flop / peak->second.rate : 0,
                           static_cast<double>(step.bytes) / peaks.peak_bandwidth->rate,
                           launch_seconds * static_cast<double>(step.kernels.size())};
    const auto* longest = std::ranges::max_element(times);
    totals[longest - times.begin()] += *longest;
  }
  return Floor{std::reduce(totals.begin(), totals.end()),
               bounds[std::ranges::max_element(totals) - totals.begin()]};
}

}  // namespace benchc
