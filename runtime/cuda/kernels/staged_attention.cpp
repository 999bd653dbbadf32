#include "runtime/cuda/kernels/staged_attention.h"

#include <limits>

#include "compiler/plan/loop_builder.h"
#include "compiler/plan/views.h"

namespace benchc::cuda {
namespace {

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

std::unique_ptr<Launch> prepare_stage(const Request& request, const Kernel& loop,
                                      const Operands& operands) {
  return prepare_generated({request.context, loop, operands, request.costs},
                           codegen::generate_loop(loop));
}

/// Its rows are whole vectors.
TensorType with_padded_rows(DType dtype, Shape shape) {
  constexpr std::int64_t row_multiple = 8;
  shape[3] = round_up(shape[3], row_multiple);
  return {dtype, std::move(shape)};
}

/// Stores whether each query sees a key, once for those that must agree.
Kernel sight_loop(const AttentionKernel& attention, TensorRef mask) {
  const std::int64_t queries = mask.shape[2];
  const std::int64_t keys = mask.shape[3];
  mask.shape = codegen::attention_bias_shape(mask);
  if (!attention.causal && mask.strides[2] == 0) mask.shape[2] = 1;
  // A causal query looks along the keys that end at its own.
  const std::int64_t reach = attention.window.value_or(keys);
  const Subscript key = attention.causal ? Subscript{keys - queries + 1 - reach, {0, 0, 1, 1}}
                                         : Subscript{0, {0, 0, 0, 1}};
  const double hidden = is_float(mask.dtype) ? hidden_score : 0;
  LoopBuilder loop({mask.shape[0], mask.shape[1], mask.shape[2], reach},
                   {false, false, false, true});
  const Slot terms =
      loop.lookup(mask, {{0, {1, 0, 0, 0}}, {0, {0, 1, 0, 0}}, {0, {0, 0, 1, 0}}, key}, hidden);
  const Slot best = loop.reduce(Reduction::max, terms);
  const Slot sees = loop.apply("ne", best, loop.constant(hidden));
  const TensorRef output = row_major_ref(0, {DType::boolean, loop.kept_shape()});
  return std::move(loop).finish(sees, output);
}

}  // namespace

StagedAttention::StagedAttention(const Request& request)
    : kernel_(request.kernel), operands_(request.operands) {
  const bool is_forward = std::holds_alternative<AttentionKernel>(kernel_.operation);
  if (is_forward) leave_out_unneeded_keys();
  const std::size_t head_inputs = is_forward ? 3 : AttentionGradientKernel::log_totals;
  for (std::size_t input = 0; input < head_inputs; ++input) {
    pad_heads(request, kernel_.inputs[input], operands_.inputs[input], true);
  }
  for (std::size_t output = 0; output < (is_forward ? 1 : 3); ++output) {
    pad_heads(request, kernel_.outputs[output], operands_.outputs[output], false);
  }
  if (attention_mask(kernel_) == nullptr) return;
  if (is_forward) clear_blind_queries(request);
  turn_mask_into_bias(request);
}

LaunchInfo StagedAttention::describe(LaunchInfo info) const {
  if (pads_heads_) info.implementation += " with padded heads";
  info.extra_launches += before_.size() + after_.size();
  return info;
}

void StagedAttention::enqueue(Launch& attention) const {
  for (const auto& loop : before_) loop->enqueue();
  attention.enqueue();
  for (const auto& loop : after_) loop->enqueue();
}

/// Heads that are all the same are one group, and a single query needs only its window.
void StagedAttention::leave_out_unneeded_keys() {
  std::vector<TensorRef>& inputs = kernel_.inputs;
  if (inputs[1].strides[1] == 0 && inputs[2].strides[1] == 0) {
    inputs[1].shape[1] = inputs[2].shape[1] = 1;
  }
  std::optional<std::int64_t>& window = std::get<AttentionKernel>(kernel_.operation).window;
  if (!window || inputs[0].shape[2] > 1) return;
  for (std::size_t input = 1; input < inputs.size(); ++input) {
    TensorRef& tensor = inputs[input];
    const std::size_t dim = input == 3 ? 3 : 2;
    const std::int64_t first = tensor.shape[dim] - *window;
    operands_.inputs[input] += first * tensor.strides[dim] * size_of(tensor.dtype);
    tensor = narrowed(tensor, dim, first, *window);
  }
  window.reset();
}

/// An operand that tensor cores cannot read or write is replaced by a dense one whose heads are
/// padded with zeros, which add nothing to any sum.
void StagedAttention::pad_heads(const Request& request, TensorRef& heads, Address& address,
                                bool is_input) {
  if (codegen::suits_tensor_cores(heads)) return;
  const TensorType type = with_padded_rows(heads.dtype, heads.shape);
  Address copy = allocate(request, type);
  const TensorRef padded = row_major_ref(0, type);
  const TensorRef used = narrowed(padded, 3, 0, heads.shape[3]);
  if (is_input) {
    before_.push_back(prepare_stage(request, copy_kernel(heads, used), {{address}, {copy}}));
  } else {
    after_.push_back(prepare_stage(request, copy_kernel(used, heads), {{copy}, {address}}));
  }
  heads = padded;
  address = copy;
  pads_heads_ = true;
}

/// cuDNN does not say what it gives a query that sees no key.
void StagedAttention::clear_blind_queries(const Request& request) {
  const Kernel sight = sight_loop(std::get<AttentionKernel>(kernel_.operation), kernel_.inputs[3]);
  Address sees = allocate(request, {DType::boolean, sight.output().shape});
  after_.push_back(prepare_stage(request, sight, {{operands_.inputs[3]}, {sees}}));

  for (std::size_t number = 0; number < kernel_.outputs.size(); ++number) {
    const TensorRef& output = request.kernel.outputs[number];
    Address results = request.operands.outputs[number];
    LoopBuilder loop(output.shape);
    const Slot condition = loop.load(sight.output());
    const Slot result = loop.load(output);
    const Slot cleared = loop.select(condition, result, loop.constant(0));
    after_.push_back(prepare_stage(request, std::move(loop).finish(cleared, output),
                                   {{sees, results}, {results}}));
  }
}

void StagedAttention::turn_mask_into_bias(const Request& request) {
  TensorRef& mask = kernel_.inputs.back();
  Address& address = operands_.inputs.back();
  mask.shape = codegen::attention_bias_shape(mask);
  if (is_float(mask.dtype) && codegen::suits_tensor_cores(mask)) return;
  const TensorType type = with_padded_rows(kernel_.output().dtype, mask.shape);
  Address copy = allocate(request, type);
  const TensorRef bias = narrowed(row_major_ref(0, type), 3, 0, mask.shape[3]);
  LoopBuilder loop(mask.shape);
  Slot term = loop.load(mask);
  if (!is_float(mask.dtype)) {
    const Slot zero = loop.constant(0);
    term = loop.select(term, zero, loop.constant(hidden_score));
  }
  before_.push_back(
      prepare_stage(request, std::move(loop).finish(term, bias), {{address}, {copy}}));
  mask = bias;
  address = copy;
}

/// A shared workspace would not keep its zeros.
Address StagedAttention::allocate(const Request& request, const TensorType& type) {
  Address first = memory_.emplace_back(request.context.allocate(byte_count(type))).get();
  request.context.set_bytes(first, byte_count(type), 0);
  return first;
}

}  // namespace benchc::cuda
