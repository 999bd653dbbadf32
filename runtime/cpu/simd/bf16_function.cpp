#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/bf16_function.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/bf16_row-inl.h"
#include "runtime/cpu/simd/common_formulas-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <class Function, unsigned repeated, class Stored, class Result>
void apply_with_bf16(Extent extent, const Plane& output, const BlockOperands& operands) {
  const Plane destination = output;
  OperandRows<float, Function::arity, repeated, Stored> rows(operands);
  const auto value = [&](auto at) BENCHC_SIMD_LAMBDA { return rows.template apply<Function>(at); };
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    rows.move_to(row, nullptr);
    Result* const results = row_of<Result>(destination, row);
    if constexpr (std::is_same_v<Result, BF16>) {
      write_bf16_row(results, extent.columns, value);
    } else {
      for_each_vector<float>(0, extent.columns,
                             [&](auto at) BENCHC_SIMD_LAMBDA { at.write(value(at), results); });
    }
  }
}

template <class Key>
bool has_key(Formula formula, Key key) {
  if constexpr (std::is_same_v<Key, Compound>) {
    return formula == Formula(key);
  } else {
    return formula == Formula(&elementwise_function(key));
  }
}

/// A formula, and the sets of repeated operands that it is compiled for.
template <class Function, unsigned... sets>
struct Bf16Forms {
  template <unsigned repeated>
  static BlockFunction with(Bf16Form form) {
    if (!form.reads) return apply_with_bf16<Function, repeated, float, BF16>;
    return form.writes ? apply_with_bf16<Function, repeated, BF16, BF16>
                       : apply_with_bf16<Function, repeated, BF16, float>;
  }

  static bool find(Formula formula, Bf16Form form, BlockFunction& found) {
    return has_key(formula, Function::key) &&
           ((form.repeated == sets && (found = with<sets>(form), true)) || ...);
  }
};

template <class... Forms>
BlockFunction find_bf16_form(Formula formula, Bf16Form form) {
  BlockFunction found = nullptr;
  // With one lane, each conversion is a call of its own anyway.
  if constexpr ((lanes<float>) > 1) static_cast<void>((Forms::find(formula, form, found) || ...));
  return found;
}

}  // namespace

BlockFunction select_bf16_function(Formula formula, Bf16Form form) {
  return find_bf16_form<
      Bf16Forms<abs_formula, 0>, Bf16Forms<relu_formula, 0>, Bf16Forms<sqrt_formula, 0>,
      Bf16Forms<add_formula, 0, 0b10>, Bf16Forms<sub_formula, 0, 0b10>,
      Bf16Forms<mul_formula, 0, 0b01, 0b10>, Bf16Forms<div_formula, 0, 0b10>,
      Bf16Forms<add_relu_formula, 0>, Bf16Forms<relu_min_formula, 0b10>,
      Bf16Forms<max_min_formula, 0b110>, Bf16Forms<mul_add_formula, 0, 0b10, 0b110>,
      Bf16Forms<mul_add_relu_formula, 0, 0b110>, Bf16Forms<mul_mul_formula, 0, 0b10>,
      Bf16Forms<ramp_mul_mul_formula, 0b10110>, Bf16Forms<centre_sub_formula, 0, 0b110>,
      Bf16Forms<centre_mul_formula, 0b110>, Bf16Forms<centre_mul_mul_formula, 0b110>,
      Bf16Forms<centre_mul_mul_add_formula, 0b110, 0b11110>>(formula, form);
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_bf16_function);

BlockFunction bf16_block_function(Formula formula, Bf16Form form) {
  if (!form.reads && !form.writes) return nullptr;
  return HWY_DYNAMIC_DISPATCH(select_bf16_function)(formula, form);
}

}  // namespace benchc::cpu
#endif
