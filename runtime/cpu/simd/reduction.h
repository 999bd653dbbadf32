#pragma once

// Block functions that fold their operands, and whose output is a dense vector.

#include <cstdint>

#include "compiler/plan/loop.h"
#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

/// What a reduction makes of its operands before it folds them.
enum class Term : std::uint8_t {
  plain,          ///< x
  negative,       ///< -x, only in a maximum
  matches_mul,    ///< The compound of that name, only in a maximum. The rest are only in a sum.
  square,         ///< x * x
  product,        ///< x * y
  centre_square,  ///< (x - y) * (x - y)
};

struct ReductionFunctions {
  /// One result for each row.
  BlockFunction of_rows = nullptr;
  /// The same, and as it goes it asks for the block in its last operand to be brought into the
  /// cache.
  BlockFunction of_rows_prefetching = nullptr;
  /// One result for each column. A sum is accurate for up to `most_folded_rows`.
  BlockFunction of_columns = nullptr;
};

inline constexpr std::int64_t most_folded_rows = 64;

ReductionFunctions reduction_functions(Reduction reduction, Term term, DType arithmetic);

/// The same for operands in bf16, apart from the `repeated` ones as in Bf16Form. A function is null
/// if it has no such form.
ReductionFunctions bf16_reduction_functions(Reduction reduction, Term term, unsigned repeated);

/// Writes `exp(x - y)` to its third operand, and sums each row of that. No `x` may be above its
/// `y`. The arithmetic leaves time for the sums, and for prefetching the block of `x` below this
/// one.
BlockFunction exponentials_and_row_sums(DType arithmetic, bool prefetches);

}  // namespace benchc::cpu
