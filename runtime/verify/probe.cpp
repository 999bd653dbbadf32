#include "runtime/verify/probe.h"

#include <algorithm>

#include "compiler/ir/overloaded.h"
#include "compiler/plan/loop_builder.h"
#include "runtime/verify/probes/probes.h"

namespace benchc {

std::vector<Probe> make_probes(const Kernel& kernel) {
  return std::visit(
      Overloaded{
          [&](const LoopKernel&) { return probe_loop(kernel); },
          [&](const MatmulKernel&) { return std::vector{probe_matmul(kernel)}; },
          [&](const QuantizedMatmulKernel&) { return probe_quantized_matmul(kernel); },
          [&](const ConvKernel&) { return std::vector{probe_convolution(kernel)}; },
          [&](const AttentionKernel&) { return std::vector{probe_attention(kernel)}; },
          [&](const ConvGradientKernel&) { return std::vector{probe_conv_gradient(kernel)}; },
          [&](const AttentionGradientKernel&) {
            return std::vector{probe_attention_gradient(kernel)};
          },
          [&](const ScatterKernel&) { return probe_scatter(kernel); },
          [&](const ScanKernel&) { return std::vector{probe_scan(kernel)}; },
          [&](const TopKKernel&) { return probe_top_k(kernel); },
          [](const OwnKernel&) { return std::vector<Probe>(); },
          [&](const TransferKernel&) {
            return probe_loop(copy_kernel(kernel.inputs[0], kernel.output()));
          },
      },
      kernel.operation);
}

bool is_telling(const std::vector<PeriodicTensor>& outputs) {
  // A result that is rightly zero has to be told only from the usual size of the probe's values.
  constexpr double small_value = 0x1p-6;
  return std::ranges::all_of(outputs, [](const PeriodicTensor& output) {
    return std::ranges::all_of(output.table(),
                               [](Estimate entry) { return is_telling(entry, small_value); });
  });
}

}  // namespace benchc
