#include "compiler/codegen/generate.h"

#include "compiler/codegen/loop/teams.h"
#include "compiler/codegen/loop/tiles.h"
#include "compiler/ir/overloaded.h"

namespace benchc::codegen {

CudaProgram generate(const Kernel& kernel) {
  return std::visit(Overloaded{
                        [&](const LoopKernel&) { return generate_loop(kernel); },
                        [&](const ScanKernel&) { return generate_scan(kernel); },
                        [&](const ScatterKernel&) { return generate_scatter(kernel); },
                        [&](const AttentionGradientKernel&) {
                          return suits_fused_attention(kernel)
                                     ? CudaProgram{}
                                     : generate_attention_gradient(kernel);
                        },
                        [&](const TopKKernel&) { return generate_top_k(kernel); },
                        [&](const QuantizedMatmulKernel&) {
                          return prefers_generated_quantized_matmul(kernel)
                                     ? generate_quantized_matmul(kernel)
                                     : CudaProgram{};
                        },
                        [&](const AttentionKernel&) {
                          return suits_fused_attention(kernel) && !prefers_split_keys(kernel)
                                     ? CudaProgram{}
                                     : generate_attention(kernel);
                        },
                        [](const auto&) { return CudaProgram{}; },
                    },
                    kernel.operation);
}

CudaProgram generate_loop(const Kernel& kernel) {
  const LoopAccesses accesses(kernel);
  if (std::optional<CudaProgram> tiled = generate_tiles(kernel, accesses)) return *tiled;
  return generate_teams(kernel, accesses, choose_schedule(kernel, accesses));
}

}  // namespace benchc::codegen
