// Reads the operands of a block function, of which some repeat one value along each row.

#if defined(BENCHC_SIMD_OPERANDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_OPERANDS_INL
#undef BENCHC_SIMD_OPERANDS_INL
#else
#define BENCHC_SIMD_OPERANDS_INL
#endif

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

/// A set of operands has a bit for each. This one stands for a set that only the planes tell.
inline constexpr unsigned any_operands = ~0U;

/// The operands in `repeated` have a column stride of 0. The others hold `Stored`, which must be
/// `T` if the set is not known.
template <class T, int arity, unsigned repeated, class Stored = T>
class OperandRows {
 public:
  HWY_INLINE explicit OperandRows(const BlockOperands& operands) {
#pragma GCC unroll 8
    for (int at = 0; at < arity; ++at) planes_[at] = *operands[at];
  }

  /// `spare` has room for a vector of each operand, and must last for as long as the row is read.
  HWY_INLINE void move_to(std::int64_t row, [[maybe_unused]] T* spare) {
#pragma GCC unroll 8
    for (int at = 0; at < arity; ++at) {
      if constexpr (repeated == any_operands) {
        rows_[at] = row_of<T>(planes_[at], row);
        if (planes_[at].column_stride != 0) continue;
        hn::StoreU(hn::Set(Tag<T>(), *rows_[at]), Tag<T>(), spare + at * lanes<T>);
        rows_[at] = spare + at * lanes<T>;
      } else if ((repeated >> at & 1) != 0) {
        values_[at] = *row_of<T>(planes_[at], row);
      } else {
        rows_[at] = row_of<Stored>(planes_[at], row);
      }
    }
  }

  template <class Function, class At>
  HWY_INLINE Vector<T> apply(At at) const {
    return Function::apply(read<0>(at), read<1>(at), read<2>(at), read<3>(at), read<4>(at));
  }

  template <int operand, class At>
  HWY_INLINE Vector<T> read(At at) const {
    if constexpr (operand >= arity) {
      return hn::Zero(Tag<T>());
    } else if constexpr (repeated == any_operands) {
      return At{at.at & -planes_[operand].column_stride, at.count}.read(rows_[operand]);
    } else if constexpr ((repeated >> operand & 1) != 0) {
      return hn::Set(Tag<T>(), values_[operand]);
    } else {
      return at.read(rows_[operand]);
    }
  }

 private:
  /// The planes are copied so that no store can change them, which keeps them in registers.
  Plane planes_[arity];
  const Stored* rows_[arity]{};
  T values_[arity]{};
};

/// Calls `body` with OperandRows. Where the repeated operands are one of the `usual` sets, it
/// holds their values in registers.
template <class T, int arity, unsigned... usual, class Body>
HWY_INLINE void with_operand_rows(const BlockOperands& operands, const Body& body) {
  [[maybe_unused]] unsigned repeated = 0;
#pragma GCC unroll 8
  for (int at = 0; at < arity; ++at) repeated |= operands[at]->column_stride == 0 ? 1U << at : 0;
  if (((repeated == usual && (body(OperandRows<T, arity, usual>(operands)), true)) || ...)) return;
  body(OperandRows<T, arity, any_operands>(operands));
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
