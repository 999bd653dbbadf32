#include "runtime/cpu/simd/reduction.h"

#include <array>
#include <utility>

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/reduction.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/common_formulas-inl.h"
#include "runtime/cpu/simd/fold-inl.h"
#include "runtime/cpu/simd/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

template <Term term>
constexpr int arity_of = term == Term::matches_mul                              ? 3
                         : term == Term::product || term == Term::centre_square ? 2
                                                                                : 1;

template <Term term, class Rows, class At>
HWY_INLINE auto term_at(const Rows& rows, At at) {
  const auto x = rows.template read<0>(at);
  const auto y = rows.template read<1>(at);
  if constexpr (term == Term::negative) return hn::Neg(x);
  if constexpr (term == Term::matches_mul) return rows.template apply<matches_mul_formula>(at);
  if constexpr (term == Term::square) return x * x;
  if constexpr (term == Term::product) return x * y;
  if constexpr (term == Term::centre_square) return (x - y) * (x - y);
  return x;
}

/// `terms_of(row)` gives the function that takes the Lanes of each of that row's vectors.
template <class Fold, class T, class TermsOf>
HWY_INLINE void fold_each_row(Extent extent, T* results, const TermsOf& terms_of) {
  if (std::is_same_v<Fold, SumFold> && extent.columns > sum_block<T>) {
    for (std::int64_t row = 0; row < extent.rows; ++row)
      results[row] = static_cast<T>(blocked_sum<T>(extent.columns, terms_of(row)));
    return;
  }
  for (std::int64_t top = 0; top < extent.rows; top += lanes<T>) {
    const std::int64_t count = std::min(lanes<T>, extent.rows - top);
    Vector<T> folded[lanes<T>];
    for (std::int64_t row = 0; row < count; ++row)
      folded[row] = fold_vectors<Fold, T>(0, extent.columns, terms_of(top + row));
    if (count == lanes<T>) {
      hn::StoreU(fold_lanes_of_each<Fold, lanes<T>>(folded), Tag<T>(), results + top);
    } else {
      for (std::int64_t row = 0; row < count; ++row)
        results[top + row] = Fold::of_lanes(folded[row]);
    }
  }
}

/// Operands that are narrower than the arithmetic come only with the `usual` set of repeated ones.
template <class T, class Stored, int arity, unsigned usual, class Body>
HWY_INLINE void with_term_rows(const BlockOperands& operands, const Body& body) {
  if constexpr (std::is_same_v<T, Stored>) {
    with_operand_rows<T, arity, usual>(operands, body);
  } else {
    body(OperandRows<T, arity, usual, Stored>(operands));
  }
}

template <Term term>
constexpr unsigned repeated_along_rows =
    term == Term::centre_square || term == Term::matches_mul ? 0b10 : 0;
/// The factor of a match is usually the number of its row.
template <Term term>
constexpr unsigned repeated_across_rows = term == Term::matches_mul ? 0b100 : 0;

template <class Fold, Term term, class T, bool prefetches, class Stored = T>
void reduce_each_row(Extent extent, const Plane& output, const BlockOperands& operands) {
  T* const results = elements<T>(output.data);
  const auto reduce = [&](auto rows) BENCHC_SIMD_LAMBDA {
    HWY_ALIGN T spare[arity_of<term> * lanes<T>];
    fold_each_row<Fold>(extent, results, [&](std::int64_t row) BENCHC_SIMD_LAMBDA {
      rows.move_to(row, spare);
      const T* const wanted = prefetches ? row_of<T>(*operands.back(), row) : nullptr;
      return [&rows, wanted](auto at) BENCHC_SIMD_LAMBDA {
        if (prefetches) __builtin_prefetch(wanted + at.at, 0, 2);
        return term_at<term>(rows, at);
      };
    });
  };
  with_term_rows<T, Stored, arity_of<term>, repeated_along_rows<term>>(operands, reduce);
}

template <class T, bool prefetches>
void exponentiate_each_row(Extent extent, const Plane& output, const BlockOperands& operands) {
  T* const results = elements<T>(output.data);
  const Plane powers = *operands[2];
  with_operand_rows<T, 2, 0b10>(operands, [&](auto rows) BENCHC_SIMD_LAMBDA {
    HWY_ALIGN T spare[2 * lanes<T>];
    fold_each_row<SumFold>(extent, results, [&](std::int64_t row) BENCHC_SIMD_LAMBDA {
      rows.move_to(row, spare);
      T* const kept = row_of<T>(powers, row);
      const T* const wanted = prefetches ? row_of<T>(*operands[0], extent.rows + row) : nullptr;
      return [&rows, kept, wanted](auto at) BENCHC_SIMD_LAMBDA {
        if (prefetches) __builtin_prefetch(wanted + at.at, 0, 2);
        const Vector<T> power =
            exponential_of_negative(rows.template read<0>(at) - rows.template read<1>(at));
        at.write(power, kept);
        return power;
      };
    });
  });
}

/// Folds `count` rows from `top` on, and the results of those above them. It goes from side to
/// side, so that memory is read in long runs.
template <class Fold, Term term, class T, int count, class Rows>
HWY_INLINE void reduce_band(const Rows& first, std::int64_t top, std::int64_t columns, T* results) {
  HWY_ALIGN T spare[count][arity_of<term> * lanes<T>];
  auto band = [&]<int... row>(std::integer_sequence<int, row...>) {
    return std::array{(static_cast<void>(row), first)...};
  }
  (std::make_integer_sequence<int, count>());
#pragma GCC unroll 8
  for (int row = 0; row < count; ++row) band[row].move_to(top + row, spare[row]);
  for_each_vector<T>(0, columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    Vector<T> result = term_at<term>(band[0], at);
#pragma GCC unroll 8
    for (int row = 1; row < count; ++row)
      result = Fold::combine(result, term_at<term>(band[row], at));
    if (top > 0) result = Fold::combine(result, at.read(results));
    at.write(result, results);
  });
}

/// Rows of a few vectors are read in one go anyway, so each vector's result stays in registers.
template <class Fold, Term term, class T, class Rows>
HWY_INLINE void reduce_few_columns(Rows rows, Extent extent, T* results) {
  HWY_ALIGN T spare[arity_of<term> * lanes<T>];
  for_each_vector<T>(0, extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    const auto add_row = [&](Vector<T> chain, std::int64_t row) BENCHC_SIMD_LAMBDA {
      rows.move_to(row, spare);
      return Fold::combine(chain, term_at<term>(rows, at));
    };
    Vector<T> even = splat<Vector<T>>(Fold::identity);
    Vector<T> odd = even;
    for (std::int64_t row = 1; row < extent.rows; row += 2) {
      even = add_row(even, row - 1);
      odd = add_row(odd, row);
    }
    if (extent.rows % 2 != 0) even = add_row(even, extent.rows - 1);
    at.write(Fold::combine(even, odd), results);
  });
}

template <class Fold, Term term, class T, class Stored = T>
void reduce_each_column(Extent extent, const Plane& output, const BlockOperands& operands) {
  T* const results = elements<T>(output.data);
  with_term_rows<T, Stored, arity_of<term>, repeated_across_rows<term>>(
      operands, [&](const auto& rows) BENCHC_SIMD_LAMBDA {
        if (extent.columns <= 4 * lanes<T> && extent.rows <= 32)
          return reduce_few_columns<Fold, term>(rows, extent, results);
        std::int64_t top = 0;
        for (; top + 8 <= extent.rows; top += 8) {
          reduce_band<Fold, term, T, 8>(rows, top, extent.columns, results);
        }
        for (; top + 3 <= extent.rows; top += 3) {
          reduce_band<Fold, term, T, 3>(rows, top, extent.columns, results);
        }
        for (; top < extent.rows; ++top)
          reduce_band<Fold, term, T, 1>(rows, top, extent.columns, results);
      });
}

template <class Fold, Term term, class T>
constexpr ReductionFunctions reductions_of{reduce_each_row<Fold, term, T, false>,
                                           reduce_each_row<Fold, term, T, lanes<T> != 1>,
                                           reduce_each_column<Fold, term, T>};

template <class Fold, Term term>
ReductionFunctions bf16_reductions_of([[maybe_unused]] unsigned repeated) {
  ReductionFunctions functions;
  if constexpr ((lanes<float>) > 1) {
    if (repeated == repeated_along_rows<term>)
      functions.of_rows = reduce_each_row<Fold, term, float, false, BF16>;
    if constexpr (arity_of<term> == 1)
      functions.of_columns = reduce_each_column<Fold, term, float, BF16>;
  }
  return functions;
}

}  // namespace

ReductionFunctions select_bf16_reductions(Reduction reduction, Term term, unsigned repeated) {
  if (term == Term::negative || term == Term::matches_mul || term == Term::product) return {};
  if (reduction == Reduction::max) return bf16_reductions_of<MaxFold, Term::plain>(repeated);
  if (term == Term::square) return bf16_reductions_of<SumFold, Term::square>(repeated);
  if (term == Term::plain) return bf16_reductions_of<SumFold, Term::plain>(repeated);
  return bf16_reductions_of<SumFold, Term::centre_square>(repeated);
}

ReductionFunctions select_reductions(Reduction reduction, Term term, DType arithmetic) {
  return visit_arithmetic(arithmetic, [&]<class T>(T) {
    if (term == Term::negative) return reductions_of<MaxFold, Term::negative, T>;
    if (term == Term::matches_mul) return reductions_of<MaxFold, Term::matches_mul, T>;
    if (reduction == Reduction::max) return reductions_of<MaxFold, Term::plain, T>;
    if (term == Term::square) return reductions_of<SumFold, Term::square, T>;
    if (term == Term::product) return reductions_of<SumFold, Term::product, T>;
    if (term == Term::centre_square) return reductions_of<SumFold, Term::centre_square, T>;
    return reductions_of<SumFold, Term::plain, T>;
  });
}

BlockFunction select_exponentials(DType arithmetic, bool prefetches) {
  return visit_arithmetic(arithmetic, [&]<class T>(T) -> BlockFunction {
    return prefetches ? exponentiate_each_row<T, lanes<T> != 1> : exponentiate_each_row<T, false>;
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_reductions);
HWY_EXPORT(select_bf16_reductions);
HWY_EXPORT(select_exponentials);

ReductionFunctions reduction_functions(Reduction reduction, Term term, DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_reductions)(reduction, term, arithmetic);
}

ReductionFunctions bf16_reduction_functions(Reduction reduction, Term term, unsigned repeated) {
  return HWY_DYNAMIC_DISPATCH(select_bf16_reductions)(reduction, term, repeated);
}

BlockFunction exponentials_and_row_sums(DType arithmetic, bool prefetches) {
  return HWY_DYNAMIC_DISPATCH(select_exponentials)(arithmetic, prefetches);
}

}  // namespace benchc::cpu
#endif
