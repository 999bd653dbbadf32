#include <fmt/format.h>

#include "compiler/codegen/source_writer.h"
#include "compiler/ir/fill_headroom.h"

namespace benchc::codegen {
namespace {

constexpr std::int64_t values_per_counter = 4;

// runtime/backend/random_stream.h defines these values.
constexpr std::string_view philox_source = R"(
  unsigned word[4] = {unsigned(counter), unsigned(counter >> 32), ordinal, generation};
  unsigned key[2] = {unsigned(seed), unsigned(seed >> 32)};
#pragma unroll
  for (int pass = 0; pass < 10; ++pass) {
    const unsigned first = word[0], third = word[2];
    word[0] = __umulhi(0xcd9e8d57u, third) ^ word[1] ^ key[0];
    word[1] = 0xcd9e8d57u * third;
    word[2] = __umulhi(0xd2511f53u, first) ^ word[3] ^ key[1];
    word[3] = 0xd2511f53u * first;
    key[0] += 0x9e3779b9u;
    key[1] += 0xbb67ae85u;
  }
)";

constexpr std::string_view headroom_pattern = R"(
  const auto unit = [&](int i) {{ return (T(word[i] >> 9) + T(0.5)) / T(8388608); }};
  const T headroom = {0}, x = T(a / {0}), y = T(b / {0});)";

constexpr std::string_view uniform_value = R"(
  const auto value = [&](int i) { return (x + (y - x) * unit(i)) * headroom; };
)";

constexpr std::string_view normal_value = R"(
  const auto value = [&](int i) {
    const T radius = sqrt(T(-2) * log(unit(i & 2))), turn = T(2) * unit(i | 1);
    return (radius * (i % 2 == 0 ? cospi(turn) : sinpi(turn)) * y + x) * headroom;
  };
)";

constexpr std::string_view constant_value = R"(
  const auto value = [&](int) { return a; };
)";

constexpr std::string_view fill_pattern = R"(
  const Index counter = blockIdx.x * threads + threadIdx.x;{1}{2}#pragma unroll
  for (int i = 0; i < 4; ++i) {{
    if (counter * 4 + i < count) convert(value(i), out[counter * 4 + i]);
  }}
)";

constexpr std::string_view integer_pattern = R"(
  const Index counter = blockIdx.x * threads + threadIdx.x;
  if (counter >= count) return;{}  const Index drawn = Index(word[1]) << 32 | word[0];
  convert({}((long long)(low + drawn % (high - low))), out[counter]);
)";

// A thread must write whole bytes.
constexpr std::string_view packed_fill_pattern = R"(
  const Index counter = blockIdx.x * threads + threadIdx.x;{1}{2}#pragma unroll
  for (int i = 0; i < 4; i += 2) {{
    if (counter * 4 + i < count) out[counter * 2 + i / 2].bits = narrow<{0}>(value(i)).bits | narrow<{0}>(value(i + 1)).bits << 4;
  }}
)";

constexpr std::string_view packed_integer_pattern = R"(
  const Index byte = blockIdx.x * threads + threadIdx.x;
  if (2 * byte >= count) return;
  const auto draw = [&](Index counter) {{{1}  const Index drawn = Index(word[1]) << 32 | word[0];
    return narrow<{0}>(f32((long long)(low + drawn % (high - low)))).bits;
  }};
  out[byte].bits = draw(2 * byte) | draw(2 * byte + 1) << 4;
)";

std::string fill_parameters(DType dtype, std::string_view numbers) {
  return fmt::format("{}* out, Index count, Index seed, unsigned ordinal, unsigned generation, {}",
                     storage_type(dtype), numbers);
}

CudaFunction generate_integer_fill(DType dtype, std::int64_t count) {
  const DType exact = is_integer(dtype) && !is_quantized(dtype) ? dtype : DType::f64;
  const std::string body =
      is_packed(dtype)
          ? fmt::format(fmt::runtime(packed_integer_pattern), storage_type(dtype), philox_source)
          : fmt::format(fmt::runtime(integer_pattern), philox_source, storage_type(exact));
  return SourceWriter(dtype, block_threads)
      .finish("fill", fill_parameters(dtype, "Index low, Index high"), body,
              divide_up(count, is_packed(dtype) ? 2 * block_threads : block_threads));
}

}  // namespace

CudaFunction generate_fill(DType dtype, std::int64_t count, const Initializer& initializer) {
  if (std::holds_alternative<IntegerFill>(initializer)) return generate_integer_fill(dtype, count);
  const bool is_constant = std::holds_alternative<ConstantFill>(initializer);
  std::string random_value =
      fmt::format(fmt::runtime(headroom_pattern), fill_headroom(initializer, dtype));
  random_value += std::holds_alternative<NormalFill>(initializer) ? normal_value : uniform_value;
  const std::string body =
      fmt::format(fmt::runtime(is_packed(dtype) ? packed_fill_pattern : fill_pattern),
                  storage_type(dtype), is_constant ? "" : philox_source,
                  is_constant ? constant_value : std::string_view(random_value));
  return SourceWriter(dtype, block_threads)
      .finish("fill", fill_parameters(dtype, "f64 a, f64 b"), body,
              divide_up(count, values_per_counter * block_threads));
}

}  // namespace benchc::codegen
