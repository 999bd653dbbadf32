#include <algorithm>

#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/logic_function.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

using Bool = std::uint8_t;

template <std::size_t arity, auto function>
void apply_to_bools(Extent extent, const Plane& output, const BlockOperands& operands) {
  constexpr std::int64_t run = 512;
  alignas(64) std::array<std::array<Bool, run>, arity> repeated;
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    for (std::int64_t first = 0; first < extent.columns; first += run) {
      const std::int64_t count = std::min(run, extent.columns - first);
      std::array<const Bool*, arity> from{};
      for (std::size_t at = 0; at < arity; ++at) {
        from[at] = reinterpret_cast<const Bool*>(operands[at]->from(row, first, 1).data);
        if (operands[at]->column_stride != 0) continue;
        if (first == 0) std::fill_n(repeated[at].data(), count, *from[at]);
        from[at] = repeated[at].data();
      }
      auto* const to = reinterpret_cast<Bool*>(output.from(row, first, 1).data);
      const Bool* const x = from[0];
      const Bool* const y = from[1];
      const Bool* const z = from.back();
#pragma omp simd
      for (std::int64_t at = 0; at < count; ++at) to[at] = function(x[at], y[at], z[at]);
    }
  }
}

HWY_INLINE Bool both(Bool x, Bool y, Bool /*z*/) { return x & y; }
HWY_INLINE Bool either(Bool x, Bool y, Bool /*z*/) { return x | y; }
HWY_INLINE Bool unequal(Bool x, Bool y, Bool /*z*/) { return x ^ y; }
HWY_INLINE Bool equal(Bool x, Bool y, Bool /*z*/) { return x ^ y ^ 1U; }
HWY_INLINE Bool chosen(Bool x, Bool y, Bool z) { return (x & y) | ((x ^ 1U) & z); }

}  // namespace

BlockFunction select_logic_function(Formula formula) {
  if (formula == Formula(Compound::select)) return apply_to_bools<3, chosen>;
  const auto is = [&](std::string_view name) {
    return formula == Formula(&elementwise_function(name));
  };
  if (is("mul")) return apply_to_bools<2, both>;
  if (is("maximum")) return apply_to_bools<2, either>;
  if (is("ne")) return apply_to_bools<2, unequal>;
  return is("eq") ? apply_to_bools<2, equal> : nullptr;
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_logic_function);

BlockFunction logic_function(Formula formula) {
  return HWY_DYNAMIC_DISPATCH(select_logic_function)(formula);
}

}  // namespace benchc::cpu
#endif
