#include "compiler/codegen/source_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace benchc::codegen {
namespace {

constexpr std::string_view basic_types = R"(typedef double f64;
typedef float f32;
__device__ __forceinline__ f64 widen(f64 x) { return x; }
__device__ __forceinline__ f32 widen(f32 x) { return x; }
__device__ __forceinline__ void convert(f64 value, f64& x) { x = value; }
__device__ __forceinline__ void convert(f32 value, f64& x) { x = value; }
__device__ __forceinline__ void convert(f64 value, f32& x) { x = f32(value); }
__device__ __forceinline__ void convert(f32 value, f32& x) { x = value; }
)";

constexpr std::string_view f16_type = R"(
struct f16 { unsigned short bits; };
__device__ __forceinline__ f32 widen(f16 x) {
  const unsigned short bits = x.bits;
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
__device__ __forceinline__ void convert(f32 value, f16& x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  x.bits = bits;
}
)";

constexpr std::string_view bf16_type = R"(
struct bf16 { unsigned short bits; };
__device__ __forceinline__ f32 widen(bf16 x) { return __uint_as_float(unsigned(x.bits) << 16); }
__device__ __forceinline__ void convert(f32 value, bf16& x) {
  unsigned short bits;
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
  const unsigned word = __float_as_uint(value);
  bits = value != value ? 0x7fff : (word + 0x7fff + (word >> 16 & 1)) >> 16;
#endif
  x.bits = bits;
}
)";

constexpr std::string_view whole_types = R"(
typedef int i32;
typedef long long i64;
struct boolean { unsigned char bits; };
__device__ __forceinline__ i32 widen(i32 x) { return x; }
__device__ __forceinline__ i64 widen(i64 x) { return x; }
__device__ __forceinline__ bool widen(boolean x) { return x.bits != 0; }
__device__ __forceinline__ void convert(i32 value, i32& x) { x = value; }
__device__ __forceinline__ void convert(f32 value, i32& x) { x = i32(value); }
__device__ __forceinline__ void convert(f64 value, i32& x) { x = i32(value); }
__device__ __forceinline__ void convert(i64 value, i64& x) { x = value; }
__device__ __forceinline__ void convert(f32 value, i64& x) { x = i64(value); }
__device__ __forceinline__ void convert(f64 value, i64& x) { x = i64(value); }
__device__ __forceinline__ void convert(f32 value, boolean& x) { x.bits = value != 0; }
__device__ __forceinline__ void convert(f64 value, boolean& x) { x.bits = value != 0; }
)";

constexpr std::string_view quantized_types = R"(
// A packed element is the low half of its `bits`.
struct i8 { unsigned char bits; };
struct u8 { unsigned char bits; };
struct i4 { unsigned char bits; };
struct f8e4m3 { unsigned char bits; };
struct f8e5m2 { unsigned char bits; };
struct f4e2m1 { unsigned char bits; };

// Putting bits into a fraction is several times as fast as the instruction that converts.
__device__ __forceinline__ f32 from_biased(unsigned bits, unsigned bias) {
  return __uint_as_float(0x4b000000u | (bits ^ bias)) - f32(0x800000u + bias);
}
__device__ __forceinline__ f32 widen(i8 x) { return from_biased(x.bits, 128); }
__device__ __forceinline__ f32 widen(u8 x) { return from_biased(x.bits, 0); }
__device__ __forceinline__ f32 widen(i4 x) { return from_biased(x.bits & 15, 8); }
__device__ __forceinline__ void convert(f32 value, i8& x) { x.bits = fabs(value) < 256 ? int(value) : 0; }
__device__ __forceinline__ void convert(f32 value, u8& x) { x.bits = fabs(value) < 256 ? int(value) : 0; }
__device__ __forceinline__ void convert(f32 value, i4& x) { x.bits = fabs(value) < 16 ? int(value) & 15 : 0; }

template <int bits, int fraction, int bias>
__device__ __forceinline__ f32 decode(unsigned code) {
  constexpr unsigned sign = 1u << (bits - 1);
  return __uint_as_float((code & (sign - 1)) << (23 - fraction) | (code & sign) << (32 - bits)) *
         __uint_as_float((254u - bias) << 23);
}
template <int bits, int fraction, int bias>
__device__ __forceinline__ unsigned encode(f32 value, f32 largest) {
  constexpr int dropped = 23 - fraction;
  if (value != value) return bits == 8 ? 0x7f : 0;
  const f32 size = fmin(fabs(value), largest);
  const unsigned word = __float_as_uint(size);
  const unsigned code = word < (128u - bias) << 23
      ? unsigned(rint(size * f32(1 << (bias - 1 + fraction))))
      : ((word + (1 << (dropped - 1)) - 1 + (word >> dropped & 1)) >> dropped) - ((127 - bias) << fraction);
  return code | __float_as_uint(value) >> 31 << (bits - 1);
}
__device__ __forceinline__ f32 widen(f8e4m3 x) {
  return (x.bits & 0x7f) == 0x7f ? __uint_as_float(0x7fffffffu) : decode<8, 3, 7>(x.bits);
}
__device__ __forceinline__ f32 widen(f8e5m2 x) {
  const unsigned special = (x.bits & 0x7c) == 0x7c ? 0x7f800000u : 0;
  return __uint_as_float(__float_as_uint(decode<8, 2, 15>(x.bits)) | special);
}
__device__ __forceinline__ f32 widen(f4e2m1 x) { return decode<4, 1, 1>(x.bits); }
__device__ __forceinline__ void convert(f32 value, f8e4m3& x) { x.bits = encode<8, 3, 7>(value, 448); }
__device__ __forceinline__ void convert(f32 value, f8e5m2& x) { x.bits = encode<8, 2, 15>(value, 57344); }
__device__ __forceinline__ void convert(f32 value, f4e2m1& x) { x.bits = encode<4, 1, 1>(value, 6); }
)";

constexpr std::string_view f64_to_narrow = R"(
// Rounding to odd first makes the two roundings equal to one.
template <class S>
__device__ __forceinline__ void convert(f64 value, S& x) {
  const f32 nearest = f32(value);
  unsigned word = __float_as_uint(nearest);
  if (value == value && f64(nearest) != value) word = (word - (fabs(f64(nearest)) > fabs(value))) | 1;
  convert(__uint_as_float(word), x);
}
)";

constexpr std::string_view memory_access = R"(
#define EVERY(i, n, step) _Pragma("unroll") for (Index i = 0; i < (n); i += (step))
#define EACH(i, n) EVERY(i, n, 1)

template <class S, class From>
__device__ __forceinline__ S narrow(From value) {
  S x;
  convert(value, x);
  return x;
}

template <class S, int n>
struct alignas(sizeof(S) * n < 16 ? sizeof(S) * n : 16) Vector { S lane[n]; };

// Narrow elements move as 32-bit words, which the compiler keeps together in one access.
template <int n, class S>
__device__ __forceinline__ void load(T* x, const S* from) {
  if constexpr (sizeof(S) < 4 && n * sizeof(S) >= 4) {
    constexpr int packed = 4 / sizeof(S), bits = 32 / packed;
    const auto words = *reinterpret_cast<const Vector<unsigned, n / packed>*>(from);
#pragma unroll
    for (int i = 0; i < n; ++i) x[i] = widen(S{decltype(S::bits)(words.lane[i / packed] >> i % packed * bits)});
  } else {
    const auto vector = *reinterpret_cast<const Vector<S, n>*>(from);
#pragma unroll
    for (int i = 0; i < n; ++i) x[i] = T(widen(vector.lane[i]));
  }
}

template <int n, class S>
__device__ __forceinline__ void store(const T* x, S* to) {
  if constexpr (sizeof(S) < 4 && n * sizeof(S) >= 4) {
    constexpr int packed = 4 / sizeof(S), bits = 32 / packed;
    Vector<unsigned, n / packed> words = {};
#pragma unroll
    for (int i = 0; i < n; ++i) words.lane[i / packed] |= unsigned(narrow<S>(x[i]).bits) << i % packed * bits;
    *reinterpret_cast<Vector<unsigned, n / packed>*>(to) = words;
  } else {
    Vector<S, n> vector;
#pragma unroll
    for (int i = 0; i < n; ++i) vector.lane[i] = narrow<S>(x[i]);
    *reinterpret_cast<Vector<S, n>*>(to) = vector;
  }
}

template <int n, class S>
__device__ __forceinline__ void load(T (&x)[n], const S* from) { load<n>(&x[0], from); }
template <int n, class S>
__device__ __forceinline__ void store(const T (&x)[n], S* to) { store<n>(&x[0], to); }

__device__ __forceinline__ T infinity() { return __uint_as_float(0x7f800000u); }

)";

constexpr std::string_view team_reduce_source = R"(
struct Sum {
  __device__ static T identity() { return 0; }
  __device__ T operator()(T x, T y) const { return x + y; }
};
struct Max {
  __device__ static T identity() { return -infinity(); }
  __device__ T operator()(T x, T y) const { return x > y || x != x ? x : y; }
};

// Gives each of `team` threads, `spacing` apart, the combination of their values. The whole block
// must call it.
template <unsigned team, unsigned spacing, class Combine>
__device__ __forceinline__ T team_reduce(T value, Combine combine) {
  constexpr unsigned span = team * spacing;
#pragma unroll
  for (unsigned mask = spacing; mask < (span < 32 ? span : 32); mask *= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffffu, value, mask));
  }
  constexpr unsigned step = spacing < 32 ? 32 : spacing;
  if constexpr (span > step) {
    __shared__ T slots[threads];
    slots[threadIdx.x] = value;
    __syncthreads();
    // The members that are in one warp share out the values of all the warps. Each reads the slot
    // of its own lane, so no two use the same bank.
    constexpr unsigned values = span / step, sharing = step / spacing < values ? step / spacing : values;
    const unsigned first = threadIdx.x / span * span + threadIdx.x % step + threadIdx.x / spacing % sharing * step;
    value = slots[first];
#pragma unroll
    for (unsigned other = sharing; other < values; other += sharing) value = combine(value, slots[first + other * step]);
#pragma unroll
    for (unsigned mask = spacing; mask < sharing * spacing; mask *= 2) {
      value = combine(value, __shfl_xor_sync(0xffffffffu, value, mask));
    }
    __syncthreads();
  }
  return value;
}
)";

constexpr std::string_view team_scan_source = R"(
struct Prefix { T before, total; };

// Gives each of `team` threads, `spacing` apart, the sum of the values of the earlier ones, and of
// all. The whole block must call it.
template <unsigned team, unsigned spacing>
__device__ __forceinline__ Prefix team_scan(T value) {
  constexpr unsigned span = team * spacing, in_warp = span < 32 ? span : 32;
  Prefix sums = {0, value};
  // Each round joins two neighbouring groups of threads.
#pragma unroll
  for (unsigned mask = spacing; mask < in_warp; mask *= 2) {
    const T other = __shfl_xor_sync(0xffffffffu, sums.total, mask);
    if (threadIdx.x & mask) sums.before += other;
    sums.total += other;
  }
  constexpr unsigned step = spacing < 32 ? 32 : spacing;
  if constexpr (span > step) {
    __shared__ T slots[threads];
    slots[threadIdx.x] = sums.total;
    __syncthreads();
    sums.total = 0;
#pragma unroll
    for (unsigned other = 0; other < span; other += step) {
      if (other == threadIdx.x % span / step * step) sums.before += sums.total;
      sums.total += slots[threadIdx.x / span * span + other + threadIdx.x % step];
    }
    __syncthreads();
  }
  return sums;
}
)";

/// Half of the 32-bit range is left for positions that overshoot the end.
constexpr std::int64_t narrow_index_limit = std::int64_t{1} << 31;

bool needs_wide_index(const TensorRef& tensor) {
  return std::max(extent(tensor), element_count(tensor.shape)) >= narrow_index_limit;
}

/// A subscript may wrap around in either direction, and must not come back into range.
bool needs_wide_index(const Kernel& kernel, const LoopKernel& loop) {
  std::int64_t farthest = 0;
  for (const Instruction& instruction : loop.program.instructions) {
    for (std::size_t dim = 0; dim < instruction.subscripts.size(); ++dim) {
      const Subscript& subscript = instruction.subscripts[dim];
      farthest = std::max({farthest, -subscript.offset, highest_position(subscript, loop.shape),
                           kernel.inputs[instruction.input].shape[dim]});
    }
  }
  return std::max(2 * farthest, element_count(loop.shape)) >= narrow_index_limit;
}

}  // namespace

SourceWriter::SourceWriter(const Kernel& kernel, DType arithmetic, std::int64_t threads)
    : threads_(threads) {
  std::vector<DType> stored;
  bool wide_index = false;
  for (const std::vector<TensorRef>* const tensors : {&kernel.inputs, &kernel.outputs}) {
    for (const TensorRef& tensor : *tensors) {
      stored.push_back(tensor.dtype);
      wide_index = wide_index || needs_wide_index(tensor);
    }
  }
  if (const auto* const loop = std::get_if<LoopKernel>(&kernel.operation)) {
    for (const Instruction& instruction : loop->program.instructions) {
      stored.push_back(instruction.dtype);
    }
    wide_index = wide_index || needs_wide_index(kernel, *loop);
  }
  write_prelude(stored, arithmetic, wide_index);
}

SourceWriter::SourceWriter(DType storage, std::int64_t threads) : threads_(threads) {
  write_prelude({storage, DType::f64}, arithmetic_dtype(storage), true);
}

void SourceWriter::write_prelude(const std::vector<DType>& stored, DType arithmetic,
                                 bool wide_index) {
  const auto uses = [&](DType dtype) { return std::ranges::find(stored, dtype) != stored.end(); };
  add(basic_types);
  if (uses(DType::f16)) add(f16_type);
  if (uses(DType::bf16)) add(bf16_type);
  if (!std::ranges::all_of(stored, is_float)) add(whole_types);
  const bool has_quantized = std::ranges::any_of(stored, is_quantized);
  if (has_quantized) add(quantized_types);
  if ((uses(DType::f16) || uses(DType::bf16) || has_quantized) &&
      (uses(DType::f64) || arithmetic == DType::f64)) {
    add(f64_to_narrow);
  }
  add(fmt::format("\ntypedef {} T;\ntypedef {} Index;\n", storage_type(arithmetic),
                  wide_index ? "unsigned long long" : "unsigned"));
  add(memory_access);
  constant("threads", threads_);
}

void SourceWriter::constant(std::string_view name, std::int64_t value) {
  add(fmt::format("constexpr Index {} = {};\n", name, value));
}

void SourceWriter::flag(std::string_view name, bool value) {
  add(fmt::format("constexpr bool {} = {};\n", name, value));
}

void SourceWriter::offset_function(std::string_view name, const Shape& sizes,
                                   const Strides& strides) {
  add(fmt::format("__device__ __forceinline__ Index {}(Index position) {{ return {}; }}\n", name,
                  offset_expression("position", sizes, strides)));
}

void SourceWriter::team_reduction() { add(team_reduce_source); }

void SourceWriter::team_scan() { add(team_scan_source); }

CudaFunction SourceWriter::finish(std::string name, std::string_view parameters,
                                  std::string_view body, std::int64_t blocks) {
  add(fmt::format("\nextern \"C\" __global__ void __launch_bounds__({}) {}({}) {{{}}}\n", threads_,
                  name, parameters, body));
  return {std::move(name), std::move(text_), blocks, threads_};
}

std::string_view storage_type(DType dtype) {
  // C++'s own bool must never hold another byte than 0 or 1, as poisoned memory does.
  return dtype == DType::boolean ? "boolean" : to_string(storage_dtype(dtype));
}

std::string input_pointer(std::size_t input) { return fmt::format("in{}", input); }

std::string output_pointer(std::size_t output) {
  return output == 0 ? "out" : fmt::format("out{}", output);
}

std::string pointer_parameters(const Kernel& kernel) {
  const std::string_view pointer =
      std::holds_alternative<LoopKernel>(kernel.operation) ? "*" : "* __restrict__";
  std::string text;
  for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
    text += fmt::format("const {}{} {}, ", storage_type(kernel.inputs[input].dtype), pointer,
                        input_pointer(input));
  }
  for (std::size_t output = 0; output < kernel.outputs.size(); ++output) {
    text +=
        fmt::format("{}{}{} {}", output == 0 ? "" : ", ",
                    storage_type(kernel.outputs[output].dtype), pointer, output_pointer(output));
  }
  return text;
}

std::string literal(double value) {
  if (std::isnan(value)) return "T(__uint_as_float(0x7fffffffu))";
  if (std::isinf(value)) return value > 0 ? "infinity()" : "-infinity()";
  return fmt::format("T({:#})", value);
}

std::string offset_expression(std::string_view position, const Shape& sizes,
                              const Strides& strides) {
  const std::int64_t count = element_count(sizes);
  std::string sum;
  std::int64_t inner = 1;
  for (std::size_t dim = sizes.size(); dim-- > 0;) {
    const std::int64_t stride = strides[dim];
    std::int64_t size = sizes[dim];
    while (dim > 0 && strides[dim - 1] == stride * size) size *= sizes[--dim];
    if (stride != 0 && size > 1) {
      sum += fmt::format("{}{}", sum.empty() ? "" : " + ", position);
      if (inner > 1) sum += fmt::format(" / {}u", inner);
      if (inner * size < count) sum += fmt::format(" % {}u", size);
      if (stride > 1) sum += fmt::format(" * {}u", stride);
    }
    inner *= size;
  }
  return sum.empty() ? "0" : sum;
}

std::int64_t highest_position(const Subscript& subscript, const Shape& shape) {
  std::int64_t position = subscript.offset;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    position += subscript.steps[dim] * (shape[dim] - 1);
  }
  return position;
}

std::int64_t aligned_lanes(const TensorRef& tensor, std::int64_t length,
                           const Strides& other_strides) {
  std::int64_t lanes =
      std::gcd(vector_bytes / size_of(tensor.dtype), std::gcd(tensor.offset, length));
  for (const std::int64_t stride : other_strides) lanes = std::gcd(lanes, stride);
  return lanes;
}

std::int64_t power_of_two_covering(std::int64_t value, std::int64_t limit) {
  return std::min(limit,
                  static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value))));
}

}  // namespace benchc::codegen
