#include "runtime/cpu/simd/integer_product.h"

#include <algorithm>
#include <numeric>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include "compiler/ir/shape.h"
#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/integer_product.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/dot_product-inl.h"
#include "runtime/cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

constexpr int integer_panel_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
constexpr std::int64_t integer_panel_columns = integer_panel_vectors * word_lanes;
constexpr int integer_tile_rows = 6;
constexpr std::int64_t word_vector_bytes = word_lanes * word_bytes;

bool has_byte_dot_product() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512vnni") != 0;
#elif HWY_TARGET == HWY_AVX2
  unsigned a = 0;
  unsigned others = 0;
  return __get_cpuid_count(7, 1, &a, &others, &others, &others) != 0 && (a & bit_AVXVNNI) != 0;
#elif HWY_TARGET == HWY_NEON
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  // With one lane, it is ordinary arithmetic.
  return true;
#endif
}

/// What lies past the `bytes` that are left of the row meets only zeros of the left factor.
HWY_INLINE WordVector load_words(const std::byte* first, std::int64_t bytes) {
  if (bytes >= word_vector_bytes) [[likely]]
    return hn::BitCast(WordTag(), hn::LoadU(Tag<float>(), reinterpret_cast<const float*>(first)));
  std::int32_t padded[word_lanes]{};
  std::memcpy(padded, first, bytes);
  return hn::LoadU(WordTag(), padded);
}

template <class Unit, class Element>
HWY_INLINE void deal_out(const Element* __restrict elements, std::int32_t* __restrict block) {
  using Field = hwy::SignedFromSize<Unit::field_bits / 8>;
  constexpr std::int64_t fields = block_words * word_bytes / sizeof(Field);
  alignas(64) Field planes[Unit::count][fields];
#pragma omp simd
  for (std::int64_t field = 0; field < fields; ++field) {
#pragma GCC unroll 4
    for (int unit = 0; unit < Unit::count; ++unit)
      planes[unit][field] = static_cast<Field>(+elements[field * Unit::count + unit]);
  }
  std::memcpy(block, planes, sizeof planes);
}

template <class Unit>
void prepare_left_block(const std::byte* elements, bool is_signed, std::int64_t segment_words,
                        std::int32_t* block) {
  const WordTag d;
  if (is_signed) {
    deal_out<Unit>(reinterpret_cast<const std::int8_t*>(elements), block);
  } else {
    deal_out<Unit>(reinterpret_cast<const std::uint8_t*>(elements), block);
  }
  std::int32_t* const starts = block + Unit::count * block_words;
  for (std::int64_t at = 0; at < block_words; at += word_lanes) {
    WordVector sum = hn::Zero(d);
    for (int unit = 0; unit < Unit::count; ++unit) {
      Unit::add(sum, hn::Set(d, Unit::in_every(Unit::field_bits, 1)),
                hn::Load(d, block + unit * block_words + at));
    }
    hn::Store(Unit::finish(sum, hn::Zero(d)) * hn::Set(d, -Unit::bias), d, starts + at);
  }
  // Each round adds neighbours, until every start is that of a whole segment.
  for (std::int64_t count = block_words / 2; count * segment_words >= block_words; count /= 2) {
    for (std::int64_t at = 0; at < count; at += word_lanes) {
      WordVector even;
      WordVector odd;
      hn::LoadInterleaved2(d, starts + 2 * at, even, odd);
      hn::Store(even + odd, d, starts + at);
    }
  }
}

template <class Unit>
void pack_panel(const IntegerRows& given, std::int32_t* panel) {
  const IntegerRows rows = given;  // A copy, which the stores below cannot alias.
  for (std::int64_t column = 0; column < integer_panel_columns; column += word_lanes) {
    for (std::int64_t byte = 0; byte < rows.bytes; byte += word_vector_bytes) {
      WordVector words[word_lanes];
#pragma GCC unroll 16
      for (int lane = 0; lane < word_lanes; ++lane) {
        const std::byte* const first =
            rows.first + std::min(column + lane, rows.rows - 1) * rows.row_bytes + byte;
        words[lane] = Unit::biased(load_words(first, rows.bytes - byte));
        __builtin_prefetch(first + integer_panel_columns * rows.row_bytes, 0, 2);
      }
      transpose_vectors(WordTag(), words);
      std::int32_t* const units =
          panel + byte / word_bytes * Unit::count * integer_panel_columns + column;
#pragma GCC unroll 16
      for (int word = 0; word < word_lanes; ++word) {
#pragma GCC unroll 4
        for (int unit = 0; unit < Unit::count; ++unit) {
          hn::Store(Unit::of(words[word], unit), WordTag(),
                    units + (word * Unit::count + unit) * integer_panel_columns);
        }
      }
    }
  }
}

template <class Dots, int units, bool exact, int rows>
HWY_NOINLINE void multiply_integer_rows(const IntegerTile& tile, std::int64_t top) {
  const WordTag d;
  const Tag<float> df;
  constexpr std::int64_t row_words = (units + 2) * block_words;
  const std::int32_t* const left = tile.left + top * row_words;
  const std::int32_t* panel = tile.panel;
  const std::int32_t* word = left;
  const Plane sums = tile.sums.from(top, 0, word_bytes);
  const float* const scales = tile.scales;
  const std::int64_t segments = tile.segments;
  const std::int64_t segment_words = tile.segment_words;
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    const std::int32_t* const starts = left + units * block_words + segment;
    WordVector parts[rows][integer_panel_vectors];
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (WordVector& part : parts[row]) part = Dots::begin(hn::Set(d, starts[row * row_words]));
    }
    const std::int32_t* const end = word + segment_words;
    do {
#pragma GCC unroll 4
      for (int unit = 0; unit < units; ++unit, panel += integer_panel_columns) {
        WordVector right[integer_panel_vectors];
#pragma GCC unroll 4
        for (int vector = 0; vector < integer_panel_vectors; ++vector)
          right[vector] = hn::Load(d, panel + vector * word_lanes);
#pragma GCC unroll 8
        for (int row = 0; row < rows; ++row) {
          const WordVector factor = hn::Set(d, word[row * row_words + unit * block_words]);
#pragma GCC unroll 4
          for (int vector = 0; vector < integer_panel_vectors; ++vector)
            Dots::add(parts[row][vector], right[vector], factor);
        }
      }
    } while (++word < end);
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
      const WordVector start = hn::Set(d, starts[row * row_words]);
      const Vector<float> scale =
          hn::BitCast(df, hn::Set(d, starts[row * row_words + block_words]));
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < integer_panel_columns; at += word_lanes) {
        const WordVector part = Dots::finish(parts[row][at / word_lanes], start);
        if constexpr (exact) {
          std::int32_t* const sum = row_of<std::int32_t>(sums, row) + at;
          hn::Store(hn::Load(d, sum) + part, d, sum);
        } else {
          float* const sum = row_of<float>(sums, row) + at;
          const Vector<float> both =
              scale * hn::Load(df, scales + segment * integer_panel_columns + at);
          hn::Store(hn::MulAdd(hn::ConvertTo(df, part), both, hn::Load(df, sum)), df, sum);
        }
      }
    }
  }
}

template <class Dots, int units, bool exact>
void multiply_integer_tile(const IntegerTile& tile) {
  std::int64_t top = 0;
  for (; top + integer_tile_rows <= tile.rows; top += integer_tile_rows)
    multiply_integer_rows<Dots, units, exact, integer_tile_rows>(tile, top);
  for (; top + 2 <= tile.rows; top += 2) multiply_integer_rows<Dots, units, exact, 2>(tile, top);
  if (top < tile.rows) multiply_integer_rows<Dots, units, exact, 1>(tile, top);
}

template <class Unit, bool exact, int rows>
HWY_NOINLINE void multiply_in_place(const IntegerVectorProduct& product, std::int64_t top) {
  using Total = std::conditional_t<exact, std::int32_t, float>;
  const WordTag d;
  const Tag<float> df;
  const IntegerRows right = product.right;
  const std::byte* const first = right.first + top * right.row_bytes;
  const float* scales = row_of<float>(product.scales, top);
  const std::int64_t scale_stride = product.scales.row_stride;
  std::int32_t groups[word_lanes];
  for (int lane = 0; lane < word_lanes; ++lane)
    groups[lane] = static_cast<std::int32_t>(lane / product.group_words);
  const auto lane_groups = hn::SetTableIndices(df, groups);
  const std::int64_t groups_per_step = divide_up(word_lanes, product.group_words);
  const std::int64_t vectors_per_step = divide_up(product.group_words, word_lanes);

  Vector<Total> totals[rows];
#pragma GCC unroll 4
  for (Vector<Total>& total : totals) total = hn::Zero(Tag<Total>());
  std::int64_t vectors_left = vectors_per_step;
  for (std::int64_t byte = 0; byte < right.bytes; byte += word_vector_bytes) {
    const auto word = static_cast<std::uint64_t>(byte) / word_bytes;
    const std::int32_t* const left =
        product.left + word / block_words * product.left_stride + word % block_words;
    const WordVector start = hn::Load(d, left + Unit::count * block_words);
    const Vector<float> scale =
        hn::BitCast(df, hn::Load(d, left + (Unit::count + 1) * block_words));
    // The next rows are fetched in the order of memory, if they have no gaps.
    for (std::int64_t line = 0; line < rows * word_vector_bytes; line += 64)
      __builtin_prefetch(first + rows * (right.row_bytes + byte) + line, 0, 2);
#pragma GCC unroll 4
    for (int row = 0; row < rows; ++row) {
      const WordVector words =
          Unit::biased(load_words(first + row * right.row_bytes + byte, right.bytes - byte));
      WordVector part = Unit::begin(start);
#pragma GCC unroll 4
      for (int unit = 0; unit < Unit::count; ++unit)
        Unit::add(part, Unit::of(words, unit), hn::Load(d, left + unit * block_words));
      part = Unit::finish(part, start);
      if constexpr (exact) {
        totals[row] += part;
      } else {
        const Vector<float> own =
            hn::TableLookupLanes(hn::LoadU(df, scales + row * scale_stride), lane_groups);
        totals[row] = hn::MulAdd(hn::ConvertTo(df, part), own * scale, totals[row]);
      }
    }
    if (--vectors_left > 0) continue;
    vectors_left = vectors_per_step;
    scales += groups_per_step;
  }
#pragma GCC unroll 4
  for (int row = 0; row < rows; ++row)
    elements<Total>(product.results)[top + row] =
        hn::GetLane(hn::SumOfLanes(Tag<Total>(), totals[row]));
}

template <class Unit, bool exact>
void multiply_integer_vector(const IntegerVectorProduct& product) {
  std::int64_t top = 0;
  for (; top + 4 <= product.right.rows; top += 4) multiply_in_place<Unit, exact, 4>(product, top);
  for (; top < product.right.rows; ++top) multiply_in_place<Unit, exact, 1>(product, top);
}

template <DotProduct dot, DType dtype>
IntegerFunctions integer_functions_of(bool exact) {
  using Unit = Units<dot, dtype>;
  return {word_lanes, integer_panel_columns, integer_tile_rows, Unit::count,
          // Sixteen products of 15 and -128 just fit 16 bits.
          Unit::sums_halves ? 4 : block_words, prepare_left_block<Unit>, pack_panel<Unit>,
          exact ? multiply_integer_tile<Dot<dot>, Unit::count, true>
                : multiply_integer_tile<Dot<dot>, Unit::count, false>,
          exact ? multiply_integer_vector<Unit, true> : multiply_integer_vector<Unit, false>};
}

template <DotProduct dot>
IntegerFunctions integer_functions_of(DType right, bool exact) {
  if (right == DType::i4) return integer_functions_of<dot, DType::i4>(exact);
  return right == DType::i8 ? integer_functions_of<dot, DType::i8>(exact)
                            : integer_functions_of<dot, DType::u8>(exact);
}

template <DotProduct dot>
double dot_product_chains(std::int64_t rounds) {
  constexpr int chains = 6 * integer_panel_vectors;
  volatile std::int32_t opaque = 1;
  const WordVector factor = hn::Set(WordTag(), opaque);
  WordVector sums[chains];
#pragma GCC unroll 24
  for (WordVector& sum : sums) sum = hn::Set(WordTag(), opaque);
  for (std::int64_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 24
    for (WordVector& sum : sums) Dot<dot>::add(sum, is_avx ? factor : sum, factor);
  }
#pragma GCC unroll 24
  for (const WordVector& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(WordTag(), sum));
  constexpr std::int64_t products = chains * word_lanes * 32 / Dot<dot>::field_bits;
  return 2.0 * products * static_cast<double>(rounds);
}

}  // namespace

std::vector<DotProduct> dot_products_on_target(DType left, DType right) {
  std::vector<DotProduct> dots;
  if (left != DType::u8 && has_byte_dot_product()) dots.push_back(DotProduct::bytes);
  if (left != DType::u8 && right == DType::i4 && is_avx) dots.push_back(DotProduct::halves);
  dots.push_back(DotProduct::words);
  return dots;
}

IntegerFunctions select_integer_functions(DotProduct dot, DType right, bool exact) {
  if (dot == DotProduct::halves) return integer_functions_of<DotProduct::halves, DType::i4>(exact);
  return dot == DotProduct::words ? integer_functions_of<DotProduct::words>(right, exact)
                                  : integer_functions_of<DotProduct::bytes>(right, exact);
}

double integer_multiply_adds_on_target(std::int64_t rounds) {
  return has_byte_dot_product() ? dot_product_chains<DotProduct::bytes>(rounds)
                                : dot_product_chains<DotProduct::words>(rounds);
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(dot_products_on_target);
HWY_EXPORT(select_integer_functions);
HWY_EXPORT(integer_multiply_adds_on_target);

std::vector<DotProduct> dot_products_for(DType left, DType right) {
  return HWY_DYNAMIC_DISPATCH(dot_products_on_target)(left, right);
}

IntegerFunctions integer_functions(DotProduct dot, DType right, bool exact) {
  return HWY_DYNAMIC_DISPATCH(select_integer_functions)(dot, right, exact);
}

double run_integer_multiply_adds(std::int64_t rounds) {
  return HWY_DYNAMIC_DISPATCH(integer_multiply_adds_on_target)(rounds);
}

}  // namespace benchc::cpu
#endif
