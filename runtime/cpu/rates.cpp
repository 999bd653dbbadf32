// The most that the cores and the memory deliver, measured.

#include <numeric>

#include "runtime/cpu/context.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/simd/integer_product.h"
#include "runtime/cpu/simd/probe.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {

double measure_fma_rate(DType dtype, int threads, double seconds) {
  const ScopedThreadCount count(threads);
  const ThreadPinning pinning(threads);
  const auto run = [dtype] {
    constexpr std::int64_t rounds = 10'000;
    return is_float(dtype) ? run_multiply_adds(dtype, rounds) : run_integer_multiply_adds(rounds);
  };
  std::vector<double> flop(threads);
  on_threads(threads, [&](int) { run(); });

  const Stopwatch whole;
  on_threads(threads, [&](int thread) {
    double done = 0;
    do {
      done += run();
    } while (whole.seconds() < seconds);
    flop[thread] = done;
  });
  return std::reduce(flop.begin(), flop.end()) / whole.seconds();
}

double measure_bandwidth(std::int64_t bytes, int threads, double seconds) {
  const ScopedThreadCount count(threads);
  const ThreadPinning pinning(threads);
  constexpr std::int64_t row_elements = 1024;
  constexpr std::int64_t row_bytes = row_elements * sizeof(float);
  const std::int64_t rows = divide_up(bytes, row_bytes);
  const Allocation source = allocate_pages(rows * row_bytes, threads);
  const Allocation destination = allocate_pages(rows * row_bytes, threads);
  // Some processors move lines of zeros twice as fast as any others.
  fill_values(source.get(), DType::f32, rows * row_elements, UniformFill{}, {}, threads);
  const BlockCopy copy = streaming_copy(DType::f32);

  double fastest = std::numeric_limits<double>::infinity();
  const Stopwatch whole;
  do {
    const Stopwatch pass;
    parallel_ranges(threads, rows, [&](std::int64_t begin, std::int64_t end, int) {
      copy({end - begin, row_elements}, {destination.get() + begin * row_bytes, row_elements},
           {source.get() + begin * row_bytes, row_elements});
      finish_streaming();
    });
    fastest = std::min(fastest, pass.seconds());
  } while (whole.seconds() < seconds);
  return static_cast<double>(2 * rows * row_bytes) / fastest;
}

}  // namespace benchc::cpu
