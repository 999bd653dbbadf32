#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

/// From `[batch, seq, width]` to `[batch, heads, seq, dim]`, if it is not that already.
Tensor as_heads(const Tensor& x, std::int64_t heads) {
  if (x.rank() != 3) return x;
  return x.reshaped({x.size(0), x.size(1), heads, quotient(x.size(2), heads)})
      .op("permute", Shape{0, 2, 1, 3});
}

Tensor like_input(const Tensor& heads, const Tensor& input) {
  return input.rank() != 3
             ? heads
             : heads.op("permute", Shape{0, 2, 1, 3}).reshaped({input.size(0), input.size(1), -1});
}

/// All that hides keys, as one tensor to add to the scores.
MaybeTensor additive_mask(const OnnxNode& node, const Tensor& queries, const Tensor& keys,
                          bool is_causal) {
  Draft& draft = node.draft();
  const Tensor zero = draft.filled(queries.dtype(), {}, 0);
  MaybeTensor mask = node.optional(3);
  if (mask) {
    if (mask->dtype() == DType::boolean) mask = mask->op("where", zero, hidden_score);
    if (mask->size(-1).value < keys.size(2).value)
      mask = padded(*mask, {0, keys.size(2) - mask->size(-1)}, "constant", hidden_score);
  }
  const auto keep = [&](const Tensor& visible) {
    mask = visible.op("where", mask.value_or(zero), hidden_score);
  };
  if (is_causal) {
    const Tensor last = draft.arange(queries.size(2)) + (node.optional(4) ? node[4].size(2) : 0);
    keep(draft.arange(keys.size(2)).op("le", last.along(0, 2)));
  }
  if (node.optional(6)) keep(draft.arange(keys.size(2)).op("lt", node[6].along(0, 4)));
  return mask;
}

Tensor for_each_query_head(const Tensor& x, const Term& heads) {
  if (x.size(1).value == heads.value) return x;
  return x.op("unsqueeze", 2)
      .op("expand", Terms{-1, -1, quotient(heads, x.size(1)), -1, -1})
      .reshaped({x.size(0), heads, x.size(2), x.size(3)});
}

Results convert_attention(const OnnxNode& node) {
  const Tensor queries = as_heads(node[0], node.integer("q_num_heads", 1));
  const auto with_past = [&](std::size_t input, std::size_t past) {
    const Tensor heads = as_heads(node[input], node.integer("kv_num_heads", 1));
    return node.optional(past) ? node.draft().call("concat", {std::vector{node[past], heads}, 2})
                               : heads;
  };
  const Tensor keys = with_past(1, 4);
  const Tensor values = with_past(2, 5);
  if (node.flag("is_causal") && node.optional(6))
    throw ScriptMistake("'is_causal' with 'nonpad_kv_seqlen' is not supported");
  const Term scale = node.attribute("scale") != nullptr ? Term(node.number("scale", 1))
                                                        : calculate("rsqrt", queries.size(3));
  const double cap = node.number("softcap", 0);
  const bool is_plain = cap == 0 && !node.is_read(3);
  // The op's own causal mask ends at the last key.
  const bool ends_together =
      is_plain && node.flag("is_causal") && queries.size(2).value == node[1].size(-2).value;
  const MaybeTensor mask =
      additive_mask(node, queries, keys, node.flag("is_causal") && !ends_together);
  if (is_plain)
    return std::vector<MaybeTensor>{
        like_input(queries.op("attention", keys, values, ends_together, mask, scale), node[0]),
        keys, values};

  const Tensor scores =
      queries.op("matmul", for_each_query_head(keys, queries.size(1)).op("transpose", 2, 3)) *
      scale;
  const Tensor capped = cap == 0 ? scores : (scores / cap).op("tanh") * cap;
  const Tensor masked = mask ? capped + *mask : capped;
  // A query that sees no key gets zeros.
  const Tensor sees = masked.op("amax", -1, true).op("gt", hidden_score);
  const Tensor weights = sees.op("where", sees.op("where", masked, 0).op("softmax", -1), 0);
  const Tensor result = weights.op("matmul", for_each_query_head(values, queries.size(1)));
  return std::vector<MaybeTensor>{like_input(result, node[0]), keys, values,
                                  node.flag("qk_matmul_output_mode") ? weights : scores};
}

Results convert_rotary_embedding(const OnnxNode& node) {
  const Tensor x = as_heads(node[0], node.integer("num_heads", 1));
  const Term width =
      node.flag("rotary_embedding_dim") ? node.integer("rotary_embedding_dim", 0) : x.size(3);
  const Term half = quotient(width, 2);
  const auto table = [&](std::size_t input) {
    if (node.optional(3)) node.draft().use_as_indices(node[3], node[input].size(0));
    const Tensor rows = node.optional(3) ? node[3].op("embedding", node[input]) : node[input];
    return rows.sliced(2, 0, half).op("unsqueeze", 1);
  };
  const Tensor cosines = table(1);
  const Tensor sines = table(2);
  const bool alternates = node.flag("interleaved");
  const Tensor real = alternates ? x.sliced(3, 0, width, 2) : x.sliced(3, 0, half);
  const Tensor imaginary = alternates ? x.sliced(3, 1, width, 2) : x.sliced(3, half, width);
  std::vector parts{real * cosines - imaginary * sines, real * sines + imaginary * cosines};
  if (alternates)
    parts = {
        node.draft().call("stack", {parts, 4}).reshaped({x.size(0), x.size(1), x.size(2), width})};
  if (width.value < x.size(3).value) parts.push_back(x.sliced(3, width, open_end));
  return like_input(parts.size() == 1 ? parts.front() : node.draft().call("concat", {parts, 3}),
                    node[0]);
}

}  // namespace

std::vector<Converter> attention_converters() {
  return {
      {"Attention",
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode=0|3 scale softcap "
       "softmax_precision=1",
       convert_attention},
      {"RotaryEmbedding", "interleaved num_heads rotary_embedding_dim", convert_rotary_embedding},
  };
}

}  // namespace benchc::importer
