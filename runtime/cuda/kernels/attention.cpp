#include "runtime/cuda/cudnn/candidates.h"
#include "runtime/cuda/device/queued_launch.h"
#include "runtime/cuda/kernels/staged_attention.h"

namespace benchc::cuda {
namespace {

std::vector<Candidate> fused_attentions(const Request& request) {
  if (!codegen::suits_fused_attention(request.kernel)) return {};
  open_cudnn(request.context);
  const auto staged = std::make_shared<const StagedAttention>(request);
  std::vector<Candidate> candidates =
      cudnn_attentions({request.context, staged->kernel(), staged->operands(), request.costs},
                       attention_scale(request.kernel));
  for (Candidate& candidate : candidates) {
    candidate = [&context = request.context, staged, prepare = candidate] {
      const std::shared_ptr<Launch> attention = prepare();
      return make_launch(context, staged->describe(attention->info),
                         [staged, attention] { staged->enqueue(*attention); });
    };
  }
  return candidates;
}

}  // namespace

std::unique_ptr<Launch> prepare_attention(const Request& request) {
  require_matrix_dtype(request);
  const bool is_forward = std::holds_alternative<AttentionKernel>(request.kernel.operation);
  const auto generate =
      is_forward ? codegen::generate_attention : codegen::generate_attention_gradient;
  const Candidate generated = [&] { return prepare_generated(request, generate(request.kernel)); };
  const bool splits_first = is_forward && codegen::prefers_split_keys(request.kernel);
  const CandidateGroup blocked{[&] { return std::vector{generated}; }, !splits_first};
  const CandidateGroup fused{[&] { return fused_attentions(request); }};
  return choose_launch(request,
                       splits_first ? std::vector{blocked, fused} : std::vector{fused, blocked},
                       "no algorithm can run the attention");
}

}  // namespace benchc::cuda
