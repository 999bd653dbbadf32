#include "runtime/cpu/simd/dequantize.h"

#include <algorithm>
#include <array>

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/dequantize.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/quantized-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

void expand_halves_on_target(DType packed, const std::byte* source, std::int64_t count,
                             std::int8_t* bytes) {
  alignas(16) static constexpr std::int8_t values[2][16]{
      {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1},
      {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}};
  const std::int8_t* const table = values[is_float(packed) ? 1 : 0];
  const auto* const pairs = reinterpret_cast<const std::uint8_t*>(source);
  std::int64_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  const Tag<std::uint16_t> d16;
  const hn::Rebind<std::uint8_t, Tag<std::uint16_t>> d8;
  const Tag<std::int8_t> d;
  const auto lookup = hn::LoadDup128(d, table);
  for (; at + lanes<std::int8_t> <= count; at += lanes<std::int8_t>) {
    const auto wide = hn::PromoteTo(d16, hn::LoadU(d8, pairs + at / 2));
    const auto codes = hn::And(hn::Or(wide, hn::ShiftLeft<4>(wide)), hn::Set(d16, 0x0F0F));
    hn::StoreU(hn::TableLookupBytes(lookup, hn::BitCast(d, codes)), d, bytes + at);
  }
#endif
  for (; at < count; ++at) bytes[at] = table[pairs[at / 2] >> at % 2 * 4 & 15];
}

namespace {

/// They share each load of the vector, and their sums do not wait for each other.
constexpr int quantized_rows_at_once = 4;

/// `count` rows from `top` on, with a byte for each element.
template <DType dtype, class Stored, int count, bool has_zeros>
class RowGroup {
 public:
  /// The bytes of `f4e2m1` are doubled.
  static constexpr float unit = dtype == DType::f4e2m1 ? 0.5 : 1;

  HWY_INLINE RowGroup(const QuantizedRows& rows, std::int64_t top) : rows_(rows), top_(top) {
    for (int row = 0; row < count; ++row) {
      const std::byte* const stored = rows.values + (top + row) * rows.row_bytes;
      values_[row] = reinterpret_cast<const Stored*>(stored);
      if constexpr (is_packed(dtype)) {
        expand_halves_on_target(dtype, stored, rows.extent.columns, expanded_[row]);
        values_[row] = reinterpret_cast<const Stored*>(expanded_[row]);
      }
    }
  }

  [[nodiscard]] HWY_INLINE Vector<float> scale(int row, std::int64_t group) const {
    return hn::Set(Tag<float>(), row_of<float>(rows_.scales, top_ + row)[group] * unit);
  }

  /// Without its scale.
  template <bool whole>
  [[nodiscard]] HWY_INLINE Vector<float> read(int row, std::int64_t group,
                                              Lanes<float, whole> at) const {
    const Tag<float> d;
    Stored padded[lanes<float>]{};
    if constexpr (!whole)
      copy_few<std::extent_v<decltype(padded)>>(values_[row] + at.at, at.count, padded);
    const Vector<float> values = load_quantized(d, whole ? values_[row] + at.at : padded);
    if constexpr (!has_zeros) return values;
    return values - hn::Set(d, row_of<float>(rows_.zeros, top_ + row)[group] / unit);
  }

 private:
  const QuantizedRows& rows_;
  std::int64_t top_;
  const Stored* values_[count];
  std::int8_t expanded_[count][is_packed(dtype) ? longest_quantized_run : 1];
};

template <DType dtype, class Stored, bool has_zeros>
void widen_rows(const QuantizedRows& given, const Plane& output) {
  const QuantizedRows rows = given;  // A copy, which the stores below cannot alias.
  for (std::int64_t row = 0; row < rows.extent.rows; ++row) {
    const RowGroup<dtype, Stored, 1, has_zeros> values(rows, row);
    float* const results = row_of<float>(output, row);
    for (std::int64_t group = 0, at = 0; at < rows.extent.columns; ++group, at += rows.group) {
      const Vector<float> scale = values.scale(0, group);
      for_each_vector<float>(at, std::min(at + rows.group, rows.extent.columns),
                             [&](auto each) BENCHC_SIMD_LAMBDA {
                               each.write(values.read(0, group, each) * scale, results);
                             });
    }
  }
}

template <DType dtype, class Stored, int count, bool has_zeros>
HWY_NOINLINE void add_row_products(const QuantizedRows& rows, std::int64_t top, const float* vector,
                                   float* sums) {
  const Tag<float> d;
  const RowGroup<dtype, Stored, count, has_zeros> values(rows, top);
  const std::byte* const next = rows.values + (top + count) * rows.row_bytes;
  Vector<float> totals[count];
#pragma GCC unroll 4
  for (int row = 0; row < count; ++row) totals[row] = hn::Zero(d);
  for (std::int64_t group = 0, at = 0; at < rows.extent.columns; ++group) {
    Vector<float> parts[count];
#pragma GCC unroll 4
    for (int row = 0; row < count; ++row) parts[row] = hn::Zero(d);
    const std::int64_t end = std::min(at + rows.group, rows.extent.columns);
    for_each_vector<float>(at, end, [&](auto each) BENCHC_SIMD_LAMBDA {
      const Vector<float> factor = each.read(vector);
      // The vectors take turns at fetching the rows that come next.
      const auto turn = static_cast<std::uint64_t>(each.at) / lanes<float> % count;
      __builtin_prefetch(next + turn * rows.row_bytes +
                         (is_packed(dtype) ? each.at >> 1 : each.at));
#pragma GCC unroll 4
      for (int row = 0; row < count; ++row)
        parts[row] = hn::MulAdd(values.read(row, group, each), factor, parts[row]);
    });
#pragma GCC unroll 4
    for (int row = 0; row < count; ++row)
      totals[row] = hn::MulAdd(parts[row], values.scale(row, group), totals[row]);
    at = end;
  }
#pragma GCC unroll 4
  for (int row = 0; row < count; ++row)
    sums[top + row] += hn::GetLane(hn::SumOfLanes(d, totals[row]));
}

template <DType dtype, class Stored, bool has_zeros>
void add_all_products(const QuantizedRows& rows, const float* vector, float* sums) {
  std::int64_t top = 0;
  for (; top + quantized_rows_at_once <= rows.extent.rows; top += quantized_rows_at_once)
    add_row_products<dtype, Stored, quantized_rows_at_once, has_zeros>(rows, top, vector, sums);
  for (; top < rows.extent.rows; ++top)
    add_row_products<dtype, Stored, 1, has_zeros>(rows, top, vector, sums);
}

template <DType dtype, class Stored>
constexpr DequantizeFunctions dequantizers{
    [](const QuantizedRows& rows, const Plane& output) {
      (rows.zeros.data != nullptr ? widen_rows<dtype, Stored, true>
                                  : widen_rows<dtype, Stored, false>)(rows, output);
    },
    [](const QuantizedRows& rows, const float* vector, float* sums) {
      (rows.zeros.data != nullptr ? add_all_products<dtype, Stored, true>
                                  : add_all_products<dtype, Stored, false>)(rows, vector, sums);
    }};

}  // namespace

DequantizeFunctions select_dequantizers(DType dtype) {
  if (dtype == DType::i4) return dequantizers<DType::i4, I8>;
  if (dtype == DType::f4e2m1) return dequantizers<DType::f4e2m1, I8>;
  return visit_quantized(
      dtype, []<class Stored>(Stored) { return dequantizers<quantized_dtype<Stored>, Stored>; });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_dequantizers);
HWY_EXPORT(expand_halves_on_target);

DequantizeFunctions dequantize_functions(DType quantized) {
  return HWY_DYNAMIC_DISPATCH(select_dequantizers)(quantized);
}

void expand_halves(DType packed, const std::byte* source, std::int64_t count, std::int8_t* bytes) {
  HWY_DYNAMIC_DISPATCH(expand_halves_on_target)(packed, source, count, bytes);
}

}  // namespace benchc::cpu
#endif
