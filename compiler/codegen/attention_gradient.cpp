// One launch gives each of the three gradients. A block *owns* a tile of that gradient's rows,
// which are queries or keys, and walks the *other* kind a tile at a time. It computes their scores
// again, so none reaches global memory, and it needs no atomics.

#include <fmt/format.h>

#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {
namespace {

using GradientInput = AttentionGradientKernel::Input;

/// A block is a square of threads with this side.
constexpr std::int64_t gradient_side = 16;
constexpr std::int64_t most_own_columns = 8;

// The product of each query's result and that result's gradient.
constexpr std::string_view mean_gains_body = R"(
  const Index wanted = (blockIdx.x * threads + threadIdx.x) / side, row = wanted < all_queries ? wanted : 0;
  const auto* result = in3 + head3(row / queries) + row % queries * stride3;
  const auto* gradient = in4 + head4(row / queries) + row % queries * stride4;
  T sum = 0;
  for (Index d = threadIdx.x % side; d < values; d += side) sum += widen(result[d]) * widen(gradient[d]);
  sum = team_reduce<side, 1>(sum, Sum{});
  if (wanted < all_queries && threadIdx.x % side == 0) scratch[row] = sum;
)";

constexpr std::string_view attention_gradient_body = R"(
  constexpr Index tile = side * run, own_count = owns_queries ? queries : keys, other_count = owns_queries ? keys : queries;
  constexpr Index own_tiles = (own_count + tile - 1) / tile, column_tiles = (columns + side * own_columns - 1) / (side * own_columns);
  __shared__ Vector<T, run> own_part[side][side + 1];
  __shared__ Vector<T, run> other_part[side][side + 1];
  __shared__ Vector<T, run> weights[tile][side + 1];
  __shared__ Vector<T, own_columns> factor_part[side][side];

  const Index x = threadIdx.x % side, y = threadIdx.x / side;
  const Index first_column = blockIdx.x % column_tiles * side * own_columns;
  const Index first_own = blockIdx.x / column_tiles % own_tiles * tile;
  const Index matrix = blockIdx.x / (column_tiles * own_tiles);
  // Query `i` sees the keys from `i + shift - window + 1` to `i + shift`.
  constexpr Index shift = keys - queries;
  const Index lag = owns_queries ? window - 1 : shift, lead = owns_queries ? shift : 0;
  const Index begin_other = causal && first_own + lead > lag ? first_own + lead - lag : 0;
  const Index reach = first_own + tile + (owns_queries ? shift : window - 1), behind = owns_queries ? 0 : shift;
  const Index end_other = causal ? min(reach > behind ? reach - behind : 0, other_count) : other_count;

  T result[run][own_columns] = {};
  for (Index member = 0; member < (owns_queries ? 1 : heads_per_group); ++member) {
    const Index head = owns_queries ? matrix : matrix * heads_per_group + member, group = head / heads_per_group;
    const auto *q = in0 + head0(head), *k = in1 + head1(group), *v = in2 + head2(group), *g = in4 + head4(head);
    for (Index first_other = begin_other; first_other < end_other; first_other += tile) {
      const auto multiply = [&](T (&sums)[run][run], decltype(q) by_query, Index query_stride, decltype(q) by_key, Index key_stride, Index length) {
        const auto *own = owns_queries ? by_query : by_key, *other = owns_queries ? by_key : by_query;
        const Index own_stride = owns_queries ? query_stride : key_stride, other_stride = owns_queries ? key_stride : query_stride;
        for (Index first = 0; first < length; first += side) {
          const Index d = first + x;
          EACH(i, run) {
            const Index a = first_own + y * run + i, b = first_other + y * run + i;
            own_part[x][y].lane[i] = a < own_count && d < length ? widen(own[a * own_stride + d]) : T(0);
            other_part[x][y].lane[i] = b < other_count && d < length ? widen(other[b * other_stride + d]) : T(0);
          }
          __syncthreads();
          EACH(step, side) {
            const auto a = own_part[step][y], b = other_part[step][x];
            EACH(n, run * run) sums[n / run][n % run] += a.lane[n / run] * b.lane[n % run];
          }
          __syncthreads();
        }
      };
      T score[run][run] = {}, gain[run][run] = {};
      multiply(score, q, stride0, k, stride1, depth);
      if (!gives_values) multiply(gain, g, stride4, v, stride2, values);

      EACH(n, run * run) {
        const Index i = n / run, j = n % run, a = first_own + y * run + i, b = first_other + x * run + j;
        const Index query = owns_queries ? a : b, key = owns_queries ? b : a;
        T weight = 0;
        if (query < queries && key < keys && (!causal || (key <= query + shift && key + window > query + shift))) {
          weight = exp(score[i][j] * scale() + MASK_TERM(head, query, key) - in5[head5(head) + query * stride5]);
          if (!gives_values) weight *= (gain[i][j] - scratch[head * queries + query]) * scale();
        }
        weights[y * run + i][x].lane[j] = weight;
      }

      const auto* factors = owns_queries ? k : gives_values ? g : q;
      constexpr Index factor_stride = owns_queries ? stride1 : gives_values ? stride4 : stride0;
      for (Index part = 0; part < tile && first_other + part < end_other; part += side) {
        const Index row = first_other + part + y;
        EACH(j, own_columns) {
          const Index column = first_column + j * side + x;
          factor_part[y][x].lane[j] = row < end_other && column < columns ? widen(factors[row * factor_stride + column]) : T(0);
        }
        __syncthreads();
        EACH(step, side) {
          const auto factor = factor_part[step][x];
          EACH(i, run) {
            const T weight = weights[y * run + i][part / run + step / run].lane[step % run];
            EACH(j, own_columns) result[i][j] += weight * factor.lane[j];
          }
        }
        __syncthreads();
      }
    }
  }

  EACH(n, run * own_columns) {
    const Index row = first_own + y * run + n / own_columns, column = first_column + n % own_columns * side + x;
    const T sum[1] = {result[n / own_columns][n % own_columns]};
    if (row < own_count && column < columns) store(sum, GRADIENT + head_out(matrix) + row * stride_out + column);
  }
)";

void write_heads(SourceWriter& writer, const std::string& name, const TensorRef& tensor) {
  writer.offset_function("head" + name, {tensor.shape[0], tensor.shape[1]},
                         {tensor.strides[0], tensor.strides[1]});
  writer.constant("stride" + name, tensor.shape[2] > 1 ? tensor.strides[2] : 0);
}

/// What every launch knows.
SourceWriter write_gradient_inputs(const Kernel& kernel) {
  static_assert(gradient_side * gradient_side == block_threads);
  SourceWriter writer(kernel, arithmetic_dtype(kernel.output().dtype), block_threads);
  writer.constant("side", gradient_side);
  writer.constant("queries", kernel.output().shape[2]);
  writer.constant("values", kernel.inputs[GradientInput::values].shape[3]);
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    write_heads(writer, std::to_string(input), kernel.inputs[input]);
  }
  return writer;
}

CudaFunction write_gradient(const Kernel& kernel, std::size_t output, std::string_view parameters) {
  const TensorRef& gradient = kernel.outputs[output];
  const Shape& keys = kernel.inputs[GradientInput::keys].shape;
  // These limits keep the tiles within static shared memory.
  const std::int64_t run = vector_bytes / size_of(arithmetic_dtype(gradient.dtype));
  const std::int64_t own_columns =
      power_of_two_covering(divide_up(gradient.shape[3], gradient_side), most_own_columns);
  SourceWriter writer = write_gradient_inputs(kernel);
  writer.constant("run", run);
  writer.constant("own_columns", own_columns);
  writer.constant("columns", gradient.shape[3]);
  writer.constant("keys", keys[2]);
  writer.constant("depth", keys[3]);
  writer.constant("heads_per_group", kernel.output().shape[1] / keys[1]);
  writer.constant("window", attention_of(kernel).window.value_or(keys[2]));
  writer.flag("causal", attention_of(kernel).causal);
  writer.flag("owns_queries", output == GradientInput::queries);
  writer.flag("gives_values", output == GradientInput::values);
  write_heads(writer, "_out", gradient);
  std::string term = "T(0)";
  if (const TensorRef* const mask = attention_mask(kernel)) {
    term = "widen(in6[head6(head) + query * stride6 + key])";
    if (!is_float(mask->dtype)) term = fmt::format("({} ? T(0) : -infinity())", term);
  }
  writer.add(
      fmt::format("#define MASK_TERM(head, query, key) {}\n#define GRADIENT {}\n"
                  "__device__ __forceinline__ T scale() {{ return {}; }}\n",
                  term, output_pointer(output), literal(attention_scale(kernel))));
  const Shape& shape = gradient.shape;
  return writer.finish(std::array{"query_gradient", "key_gradient", "value_gradient"}.at(output),
                       parameters, attention_gradient_body,
                       shape[0] * shape[1] * divide_up(shape[2], gradient_side * run) *
                           divide_up(shape[3], gradient_side * own_columns));
}

}  // namespace

CudaProgram generate_attention_gradient(const Kernel& kernel) {
  const TensorRef& log_totals = kernel.inputs[GradientInput::log_totals];
  const std::int64_t all_queries = element_count(log_totals.shape);
  const std::string parameters = pointer_parameters(kernel) + ", T* __restrict__ scratch";
  SourceWriter gains = write_gradient_inputs(kernel);
  gains.constant("all_queries", all_queries);
  gains.team_reduction();
  CudaProgram program{.functions = {gains.finish("mean_gains", parameters, mean_gains_body,
                                                 divide_up(all_queries, gradient_side))},
                      .description = "blocked attention gradient",
                      .scratch_bytes = all_queries * size_of(log_totals.dtype),
                      // It uses no tensor cores, which are many times faster for the other dtypes.
                      .slow_path = kernel.output().dtype != log_totals.dtype};
  for (std::size_t output = 0; output < kernel.outputs.size(); ++output) {
    program.functions.push_back(write_gradient(kernel, output, parameters));
  }
  return program;
}

}  // namespace benchc::codegen
