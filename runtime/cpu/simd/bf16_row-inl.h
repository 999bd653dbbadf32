// Rounds a row of f32 vectors to bf16 as it stores them.

#if defined(BENCHC_SIMD_BF16_ROW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_BF16_ROW_INL
#undef BENCHC_SIMD_BF16_ROW_INL
#else
#define BENCHC_SIMD_BF16_ROW_INL
#endif

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

/// Stores the first `count` lanes of two vectors with an instruction that not every CPU has.
/// Returns whether it could.
HWY_INLINE bool store_pair_natively([[maybe_unused]] Vector<float> low,
                                    [[maybe_unused]] Vector<float> high,
                                    [[maybe_unused]] BF16* destination,
                                    [[maybe_unused]] std::int64_t count) {
#if HWY_TARGET == HWY_AVX3
  // The instruction would turn subnormal numbers into zero.
  constexpr int subnormal = 0x20;
  if (__builtin_cpu_supports("avx512bf16") == 0 ||
      _kortestz_mask16_u8(_mm512_fpclass_ps_mask(low.raw, subnormal),
                          _mm512_fpclass_ps_mask(high.raw, subnormal)) == 0)
    return false;
  __m512i both;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(low.raw), "v"(high.raw));
  _mm512_mask_storeu_epi16(destination, (std::uint64_t{1} << count) - 1, both);
  return true;
#else
  return false;
#endif
}

/// `value` takes the Lanes of each vector.
template <class Value>
HWY_INLINE void write_bf16_row(BF16* results, std::int64_t count, const Value& value) {
  using Whole = Lanes<float, true>;
  constexpr std::int64_t width = lanes<float>;
  const auto write_pair = [&](Whole first, auto second) BENCHC_SIMD_LAMBDA {
    const Vector<float> low = value(first);
    const Vector<float> high = value(second);
    if (store_pair_natively(low, high, results + first.at, width + second.count)) return;
    first.write(low, results);
    second.write(high, results);
  };
  std::int64_t at = 0;
  for (; at + 2 * width <= count; at += 2 * width)
    write_pair({at, width}, Whole{at + width, width});
  if (count - at > width)
    return write_pair({at, width}, Lanes<float, false>{at + width, count - at - width});
  for_each_vector<float>(at, count, [&](auto last) BENCHC_SIMD_LAMBDA {
    const Vector<float> low = value(last);
    if (!store_pair_natively(low, low, results + last.at, last.count)) last.write(low, results);
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
