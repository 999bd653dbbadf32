#include "runtime/cpu/simd/probe.h"

#include <fmt/format.h>

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/probe.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <class T>
double multiply_add_chains(std::int64_t rounds) {
  // Enough chains to hide the latency of every unit.
  constexpr int chains = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 24 : 12;
  const Tag<T> d;
  volatile T opaque = 0.5;
  const Vector<T> factor = hn::Set(d, opaque);
  const Vector<T> term = hn::Set(d, opaque);
  Vector<T> sums[chains];
#pragma GCC unroll 24
  for (Vector<T>& sum : sums) sum = hn::Set(d, opaque);
  for (std::int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
    for (Vector<T>& sum : sums) sum = hn::MulAdd(sum, factor, term);
  }
#pragma GCC unroll 24
  for (const Vector<T>& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(d, sum));
  return 2.0 * chains * lanes<T> * static_cast<double>(rounds);
}

}  // namespace

double multiply_adds_on_target(DType arithmetic, std::int64_t rounds) {
  return arithmetic == DType::f64 ? multiply_add_chains<double>(rounds)
                                  : multiply_add_chains<float>(rounds);
}

const char* name_of_target() {
  if constexpr (HWY_TARGET == HWY_AVX3) return "avx512";
  if constexpr (HWY_TARGET == HWY_AVX2) return "avx2";
  return HWY_TARGET == HWY_NEON ? "neon" : "scalar";
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(multiply_adds_on_target);
HWY_EXPORT(name_of_target);

std::string simd_target() { return HWY_DYNAMIC_DISPATCH(name_of_target)(); }

std::string highway_version() { return fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH); }

double run_multiply_adds(DType arithmetic, std::int64_t rounds) {
  return HWY_DYNAMIC_DISPATCH(multiply_adds_on_target)(arithmetic, rounds);
}

}  // namespace benchc::cpu
#endif
