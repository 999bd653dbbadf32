// What CUDA C takes for granted, for g++. It includes nothing, because it is compiled with every
// kernel. Whatever is absent here, as it is from NVRTC or just unmodelled, fails to compile.

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__ static
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

typedef unsigned long size_t;

// These two mirror kernels/grid.h.
struct FakeBuiltins {
  struct {
    unsigned x, y, z;
  } thread, block, block_size, grid_size;
};
struct FakeEntry {
  void (*invoke)(void* const*);
  const unsigned* parameter_sizes;
  unsigned most_threads;
  FakeBuiltins* builtins;
  char* image;
  char* shared_begin;
  char* shared_end;
};

// Not zero, which keeps it out of .bss: all of that is shared memory.
static FakeBuiltins fake_builtins = {{1}};
#define threadIdx fake_builtins.thread
#define blockIdx fake_builtins.block
#define blockDim fake_builtins.block_size
#define gridDim fake_builtins.grid_size
constexpr int warpSize = 32;

extern "C" {
__attribute__((visibility("hidden"))) extern char __ehdr_start[], __bss_start[], _end[];
void fake_barrier();
unsigned long fake_shuffle(unsigned mask, unsigned long bits, unsigned source_lane);
unsigned fake_lane();
unsigned long fake_nanoseconds();
unsigned short fake_to_f16(double);
unsigned short fake_to_bf16(double);
float fake_from_f16(unsigned short);
}

template <auto kernel, class = decltype(kernel)>
struct FakeCall;
template <auto kernel, class... Parameters>
struct FakeCall<kernel, void (*)(Parameters...)> {
  static constexpr unsigned sizes[] = {sizeof(Parameters)..., 0};
  template <int... index>
  __attribute__((no_sanitize("kernel-address", "undefined"))) static void invoke(void* const* values) {
    kernel(*static_cast<Parameters*>(values[index])...);
  }
  static constexpr auto entry = &invoke<__integer_pack(int{sizeof...(Parameters)})...>;
};
#define FAKE_ENTRY(name, symbol, ...)                                                          \
  extern "C" __attribute__((visibility("default"))) const FakeEntry fake_entry_##symbol = {    \
      FakeCall<name>::entry, FakeCall<name>::sizes, FAKE_FIRST(__VA_ARGS__, 0), &fake_builtins, \
      __ehdr_start, __bss_start, _end};
#define FAKE_FIRST(first, ...) (first)

#define __syncthreads fake_barrier
template <class T>
inline T __shfl_sync(unsigned mask, T value, int lane) {
  union { unsigned long bits; T value; } both = {0};
  both.value = value;
  both.bits = fake_shuffle(mask, both.bits, lane & 31);
  return both.value;
}
template <class T>
inline T __shfl_xor_sync(unsigned mask, T value, int lanes) {
  return __shfl_sync(mask, value, fake_lane() ^ lanes);
}
template <class T>
inline T __shfl_down_sync(unsigned mask, T value, unsigned delta) {
  return __shfl_sync(mask, value, fake_lane() + (fake_lane() + delta < 32 ? delta : 0));
}
template <class T>
inline T __ldg(const T* address) { return *address; }

#define FAKE_BITS(name, To, From) \
  inline To name(From value) { return __builtin_bit_cast(To, value); }
FAKE_BITS(__float_as_uint, unsigned, float)
FAKE_BITS(__float_as_int, int, float)
FAKE_BITS(__uint_as_float, float, unsigned)
FAKE_BITS(__int_as_float, float, int)
FAKE_BITS(__double_as_longlong, long long, double)
FAKE_BITS(__longlong_as_double, double, long long)
inline unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const unsigned long both = (unsigned long)y << 32 | x;
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte) result |= unsigned(both >> 8 * (selector >> 4 * byte & 7) & 255) << 8 * byte;
  return result;
}
#if __CUDA_ARCH__ >= 610
inline int __dp4a(int x, int y, int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (signed char)(x >> shift) * (signed char)(y >> shift);
  return sum;
}
#endif
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long)a * b >> 32; }

#define FAKE_UNARY(name, in_float, in_double)         \
  inline float name(float x) { return in_float; }     \
  inline float name##f(float x) { return in_float; }  \
  inline double name(double x) { return in_double; }
#define FAKE_LIBM(name) FAKE_UNARY(name, __builtin_##name##f(x), __builtin_##name(x))
#define FAKE_LIBM2(name)                                                      \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); }    \
  inline float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  inline double name(double x, double y) { return __builtin_##name(x, y); }
FAKE_LIBM(exp) FAKE_LIBM(exp2) FAKE_LIBM(log) FAKE_LIBM(sqrt) FAKE_LIBM(erf) FAKE_LIBM(erfc)
FAKE_LIBM(tanh) FAKE_LIBM(fabs) FAKE_LIBM(sin) FAKE_LIBM(cos) FAKE_LIBM(log1p)
FAKE_LIBM(floor) FAKE_LIBM(ceil) FAKE_LIBM(trunc) FAKE_LIBM(rint)
FAKE_LIBM2(pow) FAKE_LIBM2(fmax) FAKE_LIBM2(fmin) FAKE_LIBM2(copysign)
FAKE_UNARY(rsqrt, 1 / __builtin_sqrt(x), 1 / __builtin_sqrt(x))
FAKE_UNARY(sinpi, __builtin_sin(3.141592653589793 * x), __builtin_sin(3.141592653589793 * x))
FAKE_UNARY(cospi, __builtin_cos(3.141592653589793 * x), __builtin_cos(3.141592653589793 * x))
// It multiplies by log2(e) first, so its error grows with the argument.
inline float __expf(float x) { return __builtin_exp2f(x * 1.44269504f); }
inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
template <class T> inline T min(T x, T y) { return y < x ? y : x; }
template <class T> inline T max(T x, T y) { return x < y ? y : x; }

// Inline PTX becomes a call named after the instruction and the operands' constraints.
inline void ptx_cvt_f32_f16_fh(float& to, const unsigned short& from) { to = fake_from_f16(from); }
inline void ptx_cvt_rn_f16_f32_hf(unsigned short& to, float from) { to = fake_to_f16(from); }
inline void ptx_cvt_rn_f16_f64_hd(unsigned short& to, double from) { to = fake_to_f16(from); }
inline void ptx_mov_u64_l_globaltimer(unsigned long long& to) { to = fake_nanoseconds(); }
#if __CUDA_ARCH__ >= 800
inline void ptx_cvt_rn_bf16_f32_hf(unsigned short& to, float from) { to = fake_to_bf16(from); }
#endif
