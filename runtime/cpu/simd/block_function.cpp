// On x86, GCC interleaves independent chains of instructions only if it is asked to.
#ifndef __clang__
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/simd/rare_function.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/block_function.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/common_formulas-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

using Compounds =
    Formulas<select_formula, mul_add_formula, mul_sub_formula, sub_mul_formula, add_relu_formula,
             mul_add_relu_formula, mul_mul_formula, mul_mul_add_formula, div_add_formula,
             div_add_rsqrt_formula, mul_max_formula, max_min_formula, relu_min_formula,
             ramp_formula, ramp_mul_formula, ramp_mul_mul_formula, matches_formula,
             matches_mul_formula, centre_sub_formula, centre_exp_formula, centre_square_formula,
             centre_mul_formula, centre_mul_add_formula, centre_mul_mul_formula,
             centre_mul_mul_add_formula>;
using CommonFunctions =
    Formulas<add_formula, sub_formula, mul_formula, div_formula, pow_formula, maximum_formula,
             minimum_formula, neg_formula, abs_formula, relu_formula, exp_formula, log_formula,
             sqrt_formula, rsqrt_formula, erf_formula, tanh_formula, sigmoid_formula, silu_formula,
             gelu_formula, gelu_tanh_formula>;

template <class T, bool streams>
BlockFunction find_formula(Formula formula) {
  if (const auto* const compound = std::get_if<Compound>(&formula)) {
    return Compounds::find<T, streams>(*compound);
  }
  return CommonFunctions::find<T, streams>(std::get<const ElementwiseFunction*>(formula)->name);
}

}  // namespace

BlockFunction select_block_function(Formula formula, DType arithmetic, bool streaming) {
  return visit_arithmetic(arithmetic, [&]<class T>(T) {
    return streaming ? find_formula<T, true>(formula) : find_formula<T, false>(formula);
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_block_function);

BlockFunction block_function(Formula formula, DType arithmetic) {
  const BlockFunction found =
      HWY_DYNAMIC_DISPATCH(select_block_function)(formula, arithmetic, false);
  if (found != nullptr) return found;
  return rare_block_function(*std::get<const ElementwiseFunction*>(formula), arithmetic);
}

BlockFunction streaming_block_function(Formula formula, DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_block_function)(formula, arithmetic, true);
}

}  // namespace benchc::cpu
#endif
