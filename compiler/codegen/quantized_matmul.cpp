// Kernels that read the factors of a quantised matmul as they are stored.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/codegen/source_writer.h"
#include "compiler/plan/quantized_factors.h"

namespace benchc::codegen {
namespace {

constexpr std::int64_t quantized_threads = 128;
constexpr std::int64_t most_few_rows = 8;
constexpr std::int64_t most_team_rows = 4;

constexpr std::string_view piece_source = R"(
// `piece` elements of a row as they are stored.
template <class S, int bits>
struct Piece {
  static constexpr int bytes = (piece * bits + 7) / 8, at_once = bytes < 16 ? bytes : 16;
  unsigned words[(bytes + 3) / 4];

  __device__ __forceinline__ void read(const void* row, Index at) {
    const unsigned char* const from = static_cast<const unsigned char*>(row) + (bits < 8 ? at / 2 : at * (bits / 8));
    if constexpr (piece * bits < 8) {
      words[0] = *from >> at % 2 * 4;
    } else if constexpr (bytes < 4) {
      words[0] = 0;
      EACH(i, bytes) words[0] |= unsigned(from[i]) << 8 * i;
    } else {
      EVERY(done, bytes, at_once) {
        const auto some = *reinterpret_cast<const Vector<unsigned, at_once / 4>*>(from + done);
        EACH(i, at_once / 4) words[done / 4 + i] = some.lane[i];
      }
    }
  }
  __device__ __forceinline__ T operator[](int i) const {
    if constexpr (bits == 32) return __uint_as_float(words[i]);
    else return widen(S{decltype(S::bits)(words[i * bits / 32] >> i * bits % 32)});
  }
  // Four signed bytes. Those of packed values are 16 times too large.
  __device__ __forceinline__ int quad(int i) const {
    if constexpr (bits == 8) return words[i];
    else return __byte_perm(words[i / 2] << 4 & 0xf0f0f0f0u, words[i / 2] & 0xf0f0f0f0u, i % 2 ? 0x7362 : 0x5140);
  }
};
)";

// Each team has a few columns and rows of the result, and its threads take pieces in turn.
constexpr std::string_view quantized_product_pattern = R"(
  const Index task = blockIdx.x * (threads / team) + threadIdx.x / team;
  const Index top = task % row_parts * team_rows, first = task / row_parts % column_parts * team_columns;
  const Index batch = min(task / row_parts / column_parts, batches - 1);
  T sums[team_rows][team_columns] = {{}};
  for (Index at = threadIdx.x % team * piece; at < depth; at += team * piece) {{
    Right right[team_columns];
    T scales[team_columns], zeros[team_columns];
    EACH(c, team_columns) {{
      const Index row = min(first + c, columns - 1);
      right[c].read({0}, at);
      scales[c] = {1};
      zeros[c] = {2};
    }}
    EACH(r, team_rows) {{
      const Index row = min(top + r, rows - 1);
      Left left;
      left.read({3}, at);
      const T scale = {4}, zero = {5};
      EACH(c, team_columns) {{{6}
        sums[r][c] += T(part) * (scale * scales[c]);
      }}
    }}
  }}
  EACH(r, team_rows) EACH(c, team_columns) {{
    const T sum = team_reduce<team, 1>(sums[r][c], Sum());
    const bool exists = task < batches * column_parts * row_parts && top + r < rows && first + c < columns;
    if (exists && threadIdx.x % team == 0) convert(sum, out[(batch * rows + top + r) * columns + first + c]);
  }}
)";

constexpr std::string_view float_part = R"(
        T part = 0;
        EACH(i, piece) part += (left[i] - zero) * (right[c][i] - zeros[c]);)";

constexpr std::string_view integer_part = R"(
        int part = 0;
        EACH(i, piece / 4) part = __dp4a(left.quad(i), right[c].quad(i), part);
        part >>= excess_bits;)";

constexpr std::string_view widening_pattern = R"(
  const Index first = (Index(blockIdx.x) * threads + threadIdx.x) * piece;
  const Index at = first % wide_depth, row = first / wide_depth % rows, batch = first / wide_depth / rows;
  if (batch >= batches) return;
  T wide[piece] = {{}};
  if (at < depth) {{
    Stored stored;
    stored.read({0}, at);
    const T scale = {1}, zero = {2};
    EACH(i, piece) wide[i] = (stored[i] - zero) * scale;
  }}
  store<piece>(wide, out + first);
)";

/// The longest piece, up to `most`, that lies within a group and whose loads are aligned.
std::int64_t longest_piece(const FactorLayout& factor, std::int64_t most) {
  const TensorRef& values = factor.values;
  const std::int64_t aligned =
      std::gcd(std::gcd(values.offset, values.strides[0]), values.strides[1]);
  const std::int64_t piece = std::gcd(most, factor.group());
  if (aligned * size_of(values.dtype) % vector_bytes == 0) return piece;
  return std::gcd(piece, aligned * (is_packed(factor.dtype) ? 2 : 1));
}

std::string piece_type(std::string_view name, DType dtype) {
  return fmt::format("typedef Piece<{}, {}> {};\n", storage_type(dtype), info_of(dtype).bits, name);
}

/// These two are expressions of `batch`, `row` and `at`.
std::string row_pointer(const FactorLayout& factor, std::size_t side) {
  return fmt::format("{} + batch * {}u + row * {}u", input_pointer(side), factor.values.strides[0],
                     factor.values.strides[1]);
}
std::string group_value(const std::optional<GroupValues>& grouped, std::string_view otherwise) {
  if (!grouped) return std::string(otherwise);
  return fmt::format("T(widen({}[batch * {}u + row / {}u * {}u + at / {}u]))",
                     input_pointer(grouped->input), grouped->tensor.strides[0], grouped->rows,
                     grouped->tensor.strides[1], grouped->depth);
}

/// Positions count elements, of which a packed tensor has twice as many as its size says.
SourceWriter start_quantized_source(Kernel kernel, DType arithmetic, std::int64_t piece) {
  for (const std::size_t side : {0, 1}) kernel.inputs[side].shape[2] *= 2;
  SourceWriter writer(kernel, arithmetic, quantized_threads);
  writer.constant("piece", piece);
  writer.add(piece_source);
  return writer;
}

}  // namespace

bool has_few_quantized_rows(const Kernel& kernel) {
  return kernel.output().shape[1] <= most_few_rows;
}

bool prefers_generated_quantized_matmul(const Kernel& kernel) {
  return has_few_quantized_rows(kernel) && !multiplies_quantized_floats(kernel);
}

CudaProgram generate_quantized_matmul(const Kernel& kernel) {
  const auto [left, right] = factor_layouts(kernel);
  const Shape& shape = kernel.output().shape;
  // More of the left factor than this would not stay in registers.
  const std::int64_t most = std::min(8 * vector_bytes / info_of(right.dtype).bits,
                                     512 / std::int64_t{info_of(left.dtype).bits});
  const std::int64_t piece = std::gcd(longest_piece(left, most), longest_piece(right, most));
  const bool by_quads = multiplies_integers(kernel) && piece % 4 == 0 && left.dtype != DType::u8 &&
                        right.dtype != DType::u8;
  const std::int64_t rows = std::min(shape[1], most_team_rows);
  const std::int64_t columns = rows == 1 && shape[2] >= 4 * multiprocessors * 8 ? 4 : 2;
  const std::int64_t team = std::max(
      power_of_two_covering(divide_up(left.depth, 2 * piece), quantized_threads), warp_threads);
  const std::int64_t tasks = shape[0] * divide_up(shape[1], rows) * divide_up(shape[2], columns);

  SourceWriter writer =
      start_quantized_source(kernel, arithmetic_dtype(kernel.output().dtype), piece);
  writer.add(piece_type("Left", left.dtype) + piece_type("Right", right.dtype));
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::int64_t>>{
           {"batches", shape[0]},
           {"rows", shape[1]},
           {"columns", shape[2]},
           {"depth", left.depth},
           {"team", team},
           {"team_rows", rows},
           {"team_columns", columns},
           {"row_parts", divide_up(shape[1], rows)},
           {"column_parts", divide_up(shape[2], columns)},
           {"excess_bits", (is_packed(left.dtype) ? 4 : 0) + (is_packed(right.dtype) ? 4 : 0)}}) {
    writer.constant(name, value);
  }
  writer.team_reduction();
  const std::string body = fmt::format(
      fmt::runtime(quantized_product_pattern), row_pointer(right, 1), group_value(right.scale, "1"),
      group_value(right.zero, "0"), row_pointer(left, 0), group_value(left.scale, "1"),
      group_value(left.zero, "0"), by_quads ? integer_part : float_part);
  return {.functions = {writer.finish("quantized_matmul", pointer_parameters(kernel), body,
                                      divide_up(tasks, quantized_threads / team))},
          .description =
              fmt::format("{} x {} matmul x{} {}", to_string(left.dtype), to_string(right.dtype),
                          piece, by_quads ? "by 8-bit dot products" : "that widens in registers"),
          .slow_path = shape[1] > 4 * most_few_rows};
}

CudaProgram generate_widening(const Kernel& kernel, std::size_t side, const TensorRef& wide,
                              bool scaled) {
  FactorLayout factor = factor_layouts(kernel).at(side);
  if (!scaled) factor.scale = factor.zero = std::nullopt;
  const std::int64_t piece =
      std::gcd(longest_piece(factor, vector_bytes / size_of(wide.dtype)), wide.shape[2]);
  Kernel widening = kernel;
  widening.outputs = {wide};
  SourceWriter writer = start_quantized_source(widening, DType::f32, piece);
  writer.add(piece_type("Stored", factor.dtype));
  writer.constant("batches", wide.shape[0]);
  writer.constant("rows", factor.rows);
  writer.constant("depth", factor.depth);
  writer.constant("wide_depth", wide.shape[2]);
  const std::string body =
      fmt::format(fmt::runtime(widening_pattern), row_pointer(factor, side),
                  group_value(factor.scale, "1"), group_value(factor.zero, "0"));
  return {
      .functions = {writer.finish("widen_factor", pointer_parameters(widening), body,
                                  divide_up(element_count(wide.shape), piece * quantized_threads))},
      .description = fmt::format("{} to {}", to_string(factor.dtype), to_string(wide.dtype))};
}

}  // namespace benchc::codegen
