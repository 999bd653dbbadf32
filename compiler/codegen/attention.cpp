#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {
namespace {

/// A block is a square of threads with this side.
constexpr std::int64_t attention_side = 16;
/// Below this, idle multiprocessors cost more than smaller tiles do.
constexpr std::int64_t fewest_attention_blocks = 64;
constexpr std::int64_t attention_key_tile = 4 * attention_side;
/// With fewer blocks than the largest GPUs have multiprocessors, blocks share out the keys.
constexpr std::int64_t fewest_unsplit_blocks = 128;
constexpr std::int64_t wanted_split_blocks = 512;
/// Fewer keys do not pay for a second launch.
constexpr std::int64_t fewest_split_keys = 512;
constexpr std::int64_t fewest_keys_in_split = 2 * attention_key_tile;
constexpr std::int64_t most_key_splits = 256;

// A block takes a tile of rows and of value columns, and walks its split of the keys a tile at a
// time with a running softmax, so no score reaches global memory. A row is one query of one of the
// heads that share the keys. A thread holds `own_queries` rows of 4 scores and of `own_values`
// results.
constexpr std::string_view attention_body = R"(
  constexpr Index query_tile = side * own_queries, key_tile = side * 4, value_tile = side * own_values;
  constexpr Index query_tiles = (rows + query_tile - 1) / query_tile;
  constexpr Index value_tiles = (values + value_tile - 1) / value_tile;
  __shared__ Vector<T, own_queries> q_part[side][side + 1];
  __shared__ Vector<T, 4> k_part[side][side + 1];
  __shared__ Vector<T, 4> weights[query_tile][side + 1];
  __shared__ Vector<T, own_values> v_part[side][side];

  const Index x = threadIdx.x % side, y = threadIdx.x / side;
  const Index first_value = blockIdx.x % value_tiles * value_tile;
  // Under a mask the last queries have the most keys, so they start first.
  const Index first_query = (query_tiles - 1 - blockIdx.x / value_tiles % query_tiles) * query_tile;
  const Index split = blockIdx.x / (value_tiles * query_tiles) % splits;
  const Index group = blockIdx.x / (value_tiles * query_tiles * splits);
  const auto* k = in1 + k_offset(group);
  const auto* v = in2 + v_offset(group);
  const auto visible = [](Index row) { return causal && row < rows ? row / heads_per_group + (keys - queries) + 1 : keys; };
  const auto forgotten = [](Index end) { return window < keys && end > window ? end - window : 0; };
  const Index split_key = first_seen_key + split * keys_per_split;
  const Index begin_key = max(forgotten(visible(first_query)), split_key);
  const Index end_key = min(visible(first_query + query_tile - 1), split_key + keys_per_split);

  T largest[own_queries], total[own_queries] = {}, result[own_queries][own_values] = {};
#pragma unroll
  for (Index i = 0; i < own_queries; ++i) largest[i] = -infinity();

  for (Index first_key = begin_key; first_key < end_key; first_key += key_tile) {
    T score[own_queries][4] = {};
    for (Index first_depth = 0; first_depth < depth; first_depth += side) {
      const Index d = first_depth + x;
#pragma unroll
      for (Index i = 0; i < own_queries; ++i) {
        const Index row = first_query + y * own_queries + i;
        q_part[x][y].lane[i] = row < rows && d < depth ? widen(in0[q_offset(group * rows + row) + d]) : T(0);
      }
#pragma unroll
      for (Index j = 0; j < 4; ++j) {
        const Index key = first_key + y * 4 + j;
        k_part[x][y].lane[j] = key < keys && d < depth ? widen(k[key * k_stride + d]) : T(0);
      }
      __syncthreads();
#pragma unroll
      for (Index step = 0; step < side; ++step) {
        const auto from_q = q_part[step][y];
        const auto from_k = k_part[step][x];
#pragma unroll
        for (Index n = 0; n < own_queries * 4; ++n) score[n / 4][n % 4] += from_q.lane[n / 4] * from_k.lane[n % 4];
      }
      __syncthreads();
    }

#pragma unroll
    for (Index i = 0; i < own_queries; ++i) {
      const Index row = first_query + y * own_queries + i, end = visible(row);
      T peak = largest[i], sum = 0;
#pragma unroll
      for (Index j = 0; j < 4; ++j) {
        const Index key = first_key + x * 4 + j;
        bool seen = key >= forgotten(end) && key < min(end, end_key);
        score[i][j] *= scale();
#if MASKED
        const T term = seen && row < rows ? mask_term(in3[mask_offset(group * rows + row) + key]) : T(0);
        seen = seen && term != -infinity();
        score[i][j] += term;
#endif
        if (!seen) score[i][j] = -infinity();
        peak = Max{}(peak, score[i][j]);
      }
      peak = team_reduce<side, 1>(peak, Max{});
      const T shift = peak == -infinity() ? T(0) : peak, fade = exp(largest[i] - shift);
#pragma unroll
      for (Index j = 0; j < 4; ++j) sum += weights[y * own_queries + i][x].lane[j] = exp(score[i][j] - shift);
      largest[i] = peak;
      total[i] = total[i] * fade + sum;
#pragma unroll
      for (Index j = 0; j < own_values; ++j) result[i][j] *= fade;
    }

    for (Index part = 0; part < key_tile && first_key + part < end_key; part += side) {
      const Index key = first_key + part + y;
#pragma unroll
      for (Index j = 0; j < own_values; ++j) {
        const Index column = first_value + j * side + x;
        v_part[y][x].lane[j] = key < end_key && column < values ? widen(v[key * v_stride + column]) : T(0);
      }
      __syncthreads();
#pragma unroll
      for (Index step = 0; step < side; ++step) {
        const auto from_v = v_part[step][x];
#pragma unroll
        for (Index i = 0; i < own_queries; ++i) {
          const T weight = weights[y * own_queries + i][part / 4 + step / 4].lane[step % 4];
#pragma unroll
          for (Index j = 0; j < own_values; ++j) result[i][j] += weight * from_v.lane[j];
        }
      }
      __syncthreads();
    }
  }

#pragma unroll
  for (Index i = 0; i < own_queries; ++i) {
    const Index row = first_query + y * own_queries + i;
    const T sum = team_reduce<side, 1>(total[i], Sum{});
#pragma unroll
    for (Index j = 0; j < own_values; ++j) {
      const Index column = first_value + j * side + x;
      if (row >= rows || column >= values) continue;
#if SPLIT
      T* part = scratch + ((group * rows + row) * splits + split) * (values + 2);
      part[column] = result[i][j];
      if (column == 0) part[values] = largest[i], part[values + 1] = sum;
#else
      const T mixed[1] = {sum == 0 ? T(0) : result[i][j] / sum};
      store(mixed, out + out_offset(group * rows + row) + column);
      if (column == 0) KEEP_LOG_TOTAL(group * rows + row, largest[i], sum);
#endif
    }
  }
)";

// For each row, each split has left its results, then its largest score and its sum of weights.
constexpr std::string_view merge_splits_body = R"(
  const Index at = blockIdx.x * threads + threadIdx.x, row = at / values, column = at % values;
  if (row >= all_rows) return;
  const T* parts = scratch + row * splits * (values + 2);
  T peak = -infinity(), sum = 0, mixed[1] = {0};
  for (Index split = 0; split < splits; ++split) peak = Max{}(peak, parts[split * (values + 2) + values]);
  for (Index split = 0; split < splits; ++split) {
    const T* part = parts + split * (values + 2);
    const T fade = peak == -infinity() ? T(0) : exp(part[values] - peak);
    sum += fade * part[values + 1];
    mixed[0] += fade * part[column];
  }
  if (sum != 0) mixed[0] /= sum;
  store(mixed, out + out_offset(row) + column);
  if (column == 0) KEEP_LOG_TOTAL(row, peak, sum);
)";

/// How one launch divides attention among blocks.
struct AttentionLayout {
  std::int64_t heads_per_group = 1;
  /// Each group has this many rows.
  std::int64_t rows = 1;
  std::int64_t own_queries = 1;
  std::int64_t own_values = 1;
  /// The window hides the keys before this from every query. The splits share the rest.
  std::int64_t first_seen_key = 0;
  std::int64_t splits = 1;
  std::int64_t keys_per_split = 1;
  std::int64_t blocks = 1;
};

AttentionLayout lay_out_attention(const Kernel& kernel) {
  const Shape& query = kernel.inputs[0].shape;
  const Shape& value = kernel.inputs[2].shape;
  const std::int64_t window = std::get<AttentionKernel>(kernel.operation).window.value_or(value[2]);
  const std::int64_t keys = std::min(value[2], window + query[2] - 1);
  AttentionLayout layout{query[1] / value[1]};
  layout.first_seen_key = value[2] - keys;
  layout.rows = layout.heads_per_group * query[2];
  // These limits keep the tiles within static shared memory.
  layout.own_queries =
      power_of_two_covering(divide_up(layout.rows, attention_side),
                            vector_bytes / size_of(arithmetic_dtype(kernel.output().dtype)));
  layout.own_values = power_of_two_covering(divide_up(value[3], attention_side), 8);

  const auto tiles = [&] {
    return value[0] * value[1] * divide_up(layout.rows, attention_side * layout.own_queries) *
           divide_up(value[3], attention_side * layout.own_values);
  };
  const std::int64_t possible_splits =
      keys < fewest_split_keys ? 1 : std::min(keys / fewest_keys_in_split, most_key_splits);
  while (layout.own_queries > 1 && tiles() * possible_splits < fewest_attention_blocks) {
    layout.own_queries /= 2;
  }
  if (tiles() < fewest_unsplit_blocks) {
    layout.splits = std::min(possible_splits, divide_up(wanted_split_blocks, tiles()));
  }
  layout.keys_per_split = round_up(divide_up(keys, layout.splits), attention_key_tile);
  layout.splits = divide_up(keys, layout.keys_per_split);
  layout.blocks = tiles() * layout.splits;
  return layout;
}

void write_key_layout(SourceWriter& writer, std::string_view name, const TensorRef& tensor) {
  writer.offset_function(fmt::format("{}_offset", name), {tensor.shape[0], tensor.shape[1]},
                         {tensor.strides[0], tensor.strides[1]});
  writer.constant(fmt::format("{}_stride", name), tensor.shape[2] > 1 ? tensor.strides[2] : 0);
}

/// Rows are counted by batch, group, query and then head, so a mask grows with the row.
void write_row_layout(SourceWriter& writer, std::string_view name, const TensorRef& tensor,
                      std::int64_t heads_per_group) {
  const Shape& shape = tensor.shape;
  const Strides& strides = tensor.strides;
  writer.offset_function(fmt::format("{}_offset", name),
                         {shape[0], shape[1] / heads_per_group, shape[2], heads_per_group},
                         {strides[0], strides[1] * heads_per_group, strides[2], strides[1]});
}

void write_mask(SourceWriter& writer, const Kernel& kernel, std::int64_t heads_per_group) {
  const TensorRef* const mask = attention_mask(kernel);
  writer.add(fmt::format("#define MASKED {}\n", mask != nullptr ? 1 : 0));
  if (mask == nullptr) return;
  write_row_layout(writer, "mask", *mask, heads_per_group);
  writer.add(fmt::format("__device__ __forceinline__ T mask_term({} x) {{ return {}; }}\n",
                         storage_type(mask->dtype),
                         is_float(mask->dtype) ? "widen(x)" : "widen(x) ? T(0) : -infinity()"));
}

/// What both launches know.
SourceWriter write_attention_results(const Kernel& kernel, const AttentionLayout& layout) {
  SourceWriter writer(kernel, arithmetic_dtype(kernel.output().dtype), block_threads);
  writer.constant("values", kernel.output().shape[3]);
  writer.constant("splits", layout.splits);
  write_row_layout(writer, "out", kernel.output(), layout.heads_per_group);
  if (kernel.outputs.size() > 1)
    write_row_layout(writer, "log", kernel.outputs[1], layout.heads_per_group);
  writer.add(fmt::format("#define KEEP_LOG_TOTAL(row, peak, sum) {}\n",
                         kernel.outputs.size() > 1
                             ? "out1[log_offset(row)] = sum == 0 ? T(0) : peak + log(sum)"
                             : "{}"));
  writer.team_reduction();
  return writer;
}

CudaFunction write_blocked_attention(const Kernel& kernel, const AttentionLayout& layout,
                                     std::string_view parameters) {
  static_assert(attention_side * attention_side == block_threads);
  const Shape& query = kernel.inputs[0].shape;
  SourceWriter writer = write_attention_results(kernel, layout);
  writer.constant("side", attention_side);
  writer.constant("queries", query[2]);
  writer.constant("depth", query[3]);
  writer.constant("keys", kernel.inputs[1].shape[2]);
  writer.constant("keys_per_split", layout.keys_per_split);
  writer.constant("heads_per_group", layout.heads_per_group);
  writer.constant("rows", layout.rows);
  writer.constant("own_queries", layout.own_queries);
  writer.constant("own_values", layout.own_values);
  const auto& attention = std::get<AttentionKernel>(kernel.operation);
  writer.flag("causal", attention.causal);
  writer.constant("window", attention.window.value_or(kernel.inputs[1].shape[2]));
  writer.constant("first_seen_key", layout.first_seen_key);
  write_mask(writer, kernel, layout.heads_per_group);
  writer.add(fmt::format("#define SPLIT {}\n", layout.splits > 1 ? 1 : 0));
  writer.add(fmt::format("__device__ __forceinline__ T scale() {{ return {}; }}\n",
                         literal(attention_scale(kernel))));
  write_row_layout(writer, "q", kernel.inputs[0], layout.heads_per_group);
  write_key_layout(writer, "k", kernel.inputs[1]);
  write_key_layout(writer, "v", kernel.inputs[2]);
  return writer.finish("blocked_attention", parameters, attention_body, layout.blocks);
}

}  // namespace

bool suits_tensor_cores(const TensorRef& heads) {
  Strides strides;
  for (std::size_t dim = 0; dim < 3; ++dim) {
    if (heads.shape[dim] > 1) strides.push_back(heads.strides[dim]);
  }
  return std::ranges::count(strides, 0) == 0 &&
         aligned_lanes(heads, heads.shape[3], strides) * size_of(heads.dtype) == vector_bytes;
}

Shape attention_bias_shape(const TensorRef& mask) {
  return {mask.strides[0] == 0 ? 1 : mask.shape[0], mask.strides[1] == 0 ? 1 : mask.shape[1],
          mask.shape[2], mask.shape[3]};
}

bool suits_fused_attention(const Kernel& kernel) {
  constexpr std::int64_t widest_head = 256;
  // A mask of one row must not grow into a copy that takes the memory.
  constexpr std::int64_t largest_bias = std::int64_t{1} << 29;
  const AttentionKernel& attention = attention_of(kernel);
  const std::int64_t queries = kernel.inputs[0].shape[2];
  const std::int64_t keys = kernel.inputs[1].shape[2];
  if (const TensorRef* const mask = attention_mask(kernel)) {
    // cuDNN takes no bias together with a causal mask that is shifted.
    if (attention.causal && queries > 1 && queries < keys) return false;
    if (element_count(attention_bias_shape(*mask)) > largest_bias) return false;
  }
  // It compares positions with a window in f32.
  if (attention.window && keys + *attention.window >= f32_whole_limit) return false;
  // cuDNN does not take a single key.
  return is_half(kernel.output().dtype) && std::min(keys, attention.window.value_or(keys)) > 1 &&
         std::max(kernel.inputs[0].shape[3], kernel.inputs[2].shape[3]) <= widest_head;
}

bool prefers_split_keys(const Kernel& kernel) {
  // cuDNN splits the keys only for a single query, and otherwise gives these one block a head.
  const Shape& query = kernel.inputs[0].shape;
  return query[2] > 1 && query[2] <= attention_side &&
         4 * query[0] * query[1] <= fewest_unsplit_blocks && lay_out_attention(kernel).splits > 1;
}

CudaProgram generate_attention(const Kernel& kernel) {
  const AttentionLayout layout = lay_out_attention(kernel);
  const Shape& output = kernel.output().shape;
  const DType arithmetic = arithmetic_dtype(kernel.output().dtype);
  // It uses no tensor cores, which are many times faster for the other dtypes.
  const bool slow_path = kernel.output().dtype != arithmetic && !prefers_split_keys(kernel);
  std::string parameters = pointer_parameters(kernel);
  if (layout.splits == 1) {
    return {.functions = {write_blocked_attention(kernel, layout, parameters)},
            .description = "blocked attention",
            .slow_path = slow_path};
  }

  parameters += ", T* __restrict__ scratch";
  const std::int64_t all_rows = output[0] * output[1] * output[2];
  SourceWriter merge = write_attention_results(kernel, layout);
  merge.constant("all_rows", all_rows);
  return {.functions = {write_blocked_attention(kernel, layout, parameters),
                        merge.finish("merge_splits", parameters, merge_splits_body,
                                     divide_up(element_count(output), block_threads))},
          .description = fmt::format("blocked attention in {} splits", layout.splits),
          .scratch_bytes = byte_count({arithmetic, {all_rows, layout.splits, output[3] + 2}}),
          .slow_path = slow_path};
}

}  // namespace benchc::codegen
