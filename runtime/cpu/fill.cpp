#include <array>

#include "compiler/ir/fill_headroom.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/simd/random.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

void fill_constant(Address first, DType dtype, std::int64_t count, double value, int threads) {
  alignas(double) std::array<std::byte, sizeof(double)> element{};
  store_element(dtype, value, element.data());
  if (is_packed(dtype)) {
    store_element(dtype, value, element.data(), 1);
    count = bytes_holding(dtype, count);
    dtype = DType::u8;
  }
  const BlockCopy copy = block_copy(dtype, dtype);
  parallel_ranges(
      useful_threads(static_cast<double>(count) / 8, threads), count,
      [&](std::int64_t begin, std::int64_t end, int) {
        copy({1, end - begin}, {first + begin * size_of(dtype)}, {element.data(), 0, 0});
      });
}

void store_packed(DType dtype, DType made, std::int64_t count, const std::byte* values,
                  Address first) {
  for (std::int64_t at = 0; at < count; ++at) {
    const double value = made == DType::f64 ? reinterpret_cast<const double*>(values)[at]
                                            : reinterpret_cast<const float*>(values)[at];
    store_element(dtype, value, first + at / 2, at);
  }
}

/// `generate(block, size, values)` makes a block's first values in the dtype `made`.
template <class Generate>
void fill_blocks(Address first, DType dtype, std::int64_t count, DType made, int threads,
                 const Generate& generate) {
  const BlockCopy store = block_copy(made, unpacked_dtype(dtype));
  parallel_ranges(
      useful_threads(2 * static_cast<double>(count), threads), divide_up(count, random_block_size),
      [&](std::int64_t begin, std::int64_t end, int) {
        alignas(cache_line_bytes) std::array<std::byte, random_block_size * sizeof(double)> values;
        for (std::int64_t block = begin; block < end; ++block) {
          const std::int64_t start = block * random_block_size;
          const std::int64_t size = std::min(random_block_size, count - start);
          generate(block, size, values.data());
          Address place = first + byte_offset(dtype, start);
          if (is_packed(dtype)) {
            store_packed(dtype, made, size, values.data(), place);
          } else {
            store({1, size}, {place}, {values.data()});
          }
        }
      });
}

void fill_random(Address first, DType dtype, std::int64_t count, const Distribution& distribution,
                 RandomStream stream, int threads) {
  const RandomFunction generate = random_function(arithmetic_dtype(dtype));
  fill_blocks(first, dtype, count, arithmetic_dtype(dtype), threads,
              [&](std::int64_t block, std::int64_t size, std::byte* values) {
                generate(stream, distribution, block, size, values);
              });
}

void fill_integers(Address first, DType dtype, std::int64_t count, IntegerFill range,
                   RandomStream stream, int threads) {
  fill_blocks(first, dtype, count, DType::f64, threads,
              [&](std::int64_t block, std::int64_t size, std::byte* values) {
                random_integers(stream, range, block * random_block_size,
                                std::span(reinterpret_cast<double*>(values), size));
              });
}

}  // namespace

void fill_values(Address first, DType dtype, std::int64_t count, const Initializer& initializer,
                 RandomStream stream, int threads) {
  const double headroom = fill_headroom(initializer, dtype);
  if (const auto* normal = std::get_if<NormalFill>(&initializer)) {
    fill_random(first, dtype, count,
                {true, normal->mean / headroom, normal->deviation / headroom, headroom}, stream,
                threads);
  } else if (const auto* uniform = std::get_if<UniformFill>(&initializer)) {
    const double low = uniform->low / headroom;
    fill_random(first, dtype, count, {false, low, uniform->high / headroom - low, headroom}, stream,
                threads);
  } else if (const auto* range = std::get_if<IntegerFill>(&initializer)) {
    fill_integers(first, dtype, count, *range, stream, threads);
  } else {
    fill_constant(first, dtype, count, std::get<ConstantFill>(initializer).value, threads);
  }
}

}  // namespace benchc::cpu
