// Makes block functions of formulas on vectors.

#if defined(BENCHC_SIMD_FORMULA_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef BENCHC_SIMD_FORMULA_INL
#undef BENCHC_SIMD_FORMULA_INL
#else
#define BENCHC_SIMD_FORMULA_INL
#endif

#include <string_view>

#include "runtime/cpu/simd/math-inl.h"
#include "runtime/cpu/simd/operands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {

/// Defines a type whose `apply` evaluates `expression` on vectors `x`, `y`, `z`, `w` and `b`.
#undef BENCHC_FORMULA_WITH_KEY
#define BENCHC_FORMULA_WITH_KEY(name, identity, operands, expression)          \
  struct name##_formula {                                                      \
    static constexpr auto key = identity;                                      \
    static constexpr int arity = operands;                                     \
    template <class V>                                                         \
    static HWY_INLINE V apply(V x, [[maybe_unused]] V y, [[maybe_unused]] V z, \
                              [[maybe_unused]] V w, [[maybe_unused]] V b) {    \
      return expression;                                                       \
    }                                                                          \
  }
#undef BENCHC_FORMULA
#define BENCHC_FORMULA(name, ...) \
  BENCHC_FORMULA_WITH_KEY(name, std::string_view(#name), __VA_ARGS__)
#undef BENCHC_COMPOUND
#define BENCHC_COMPOUND(name, ...) BENCHC_FORMULA_WITH_KEY(name, Compound::name, __VA_ARGS__)

/// Only aligned vectors can go past the caches, so the ends of the row do not.
template <class T, class Value>
HWY_INLINE void stream_row(T* results, std::int64_t count, const Value& value) {
  const auto misalignment =
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(results) / sizeof(T) % lanes<T>);
  const auto write_few = [&](std::int64_t begin, std::int64_t end) BENCHC_SIMD_LAMBDA {
    const Lanes<T, false> few{begin, end - begin};
    if (begin < end) few.write(value(few), results);
  };
  std::int64_t at = std::min((lanes<T> - misalignment) % lanes<T>, count);
  write_few(0, at);
  for (; at + lanes<T> <= count; at += lanes<T>) {
    hn::Stream(value(Lanes<T, true>{at, lanes<T>}), Tag<T>(), results + at);
  }
  write_few(at, count);
}

inline constexpr int interleaved_chains = 4;

/// A function such as `exp` is one long chain of instructions, and a processor overlaps too few of
/// those by itself. A short one would spend as much on its loop as on its work. Returns how many
/// elements it wrote.
template <class T, class Value>
HWY_INLINE std::int64_t write_interleaved(T* results, std::int64_t count, const Value& value) {
  constexpr int chains = interleaved_chains;
  std::int64_t first = 0;
  for (; first + chains * lanes<T> <= count; first += chains * lanes<T>) {
    Vector<T> values[chains];
#pragma GCC unroll 4
    for (int chain = 0; chain < chains; ++chain)
      values[chain] = value(Lanes<T, true>{first + chain * lanes<T>, lanes<T>});
#pragma GCC unroll 4
    for (int chain = 0; chain < chains; ++chain)
      hn::StoreU(values[chain], Tag<T>(), results + first + chain * lanes<T>);
  }
  return first;
}

template <class Function, class T, bool streams>
void apply_to_block(Extent extent, const Plane& output, const BlockOperands& operands) {
  constexpr int arity = Function::arity;
  const Plane destination = output;
  HWY_ALIGN T spare[arity * lanes<T>];
  const auto apply_in_way = [&](auto rows, auto interleaves) BENCHC_SIMD_LAMBDA {
    for (std::int64_t row = 0; row < extent.rows; ++row) {
      rows.move_to(row, spare);
      T* const results = row_of<T>(destination, row);
      const auto value = [&](auto at)
                             BENCHC_SIMD_LAMBDA { return rows.template apply<Function>(at); };
      if constexpr (streams) {
        stream_row(results, extent.columns, value);
      } else {
        const std::int64_t done =
            interleaves ? write_interleaved(results, extent.columns, value) : 0;
        for_each_vector<T>(done, extent.columns,
                           [&](auto at) BENCHC_SIMD_LAMBDA { at.write(value(at), results); });
      }
    }
  };
  const auto apply_to_rows = [&](auto rows) BENCHC_SIMD_LAMBDA {
    if constexpr (is_avx && !streams && arity <= 2) {
      if (extent.columns >= interleaved_chains * lanes<T>)
        return apply_in_way(rows, std::true_type());
    }
    apply_in_way(rows, std::false_type());
  };
  // A row's statistics and most constants are the second operand, or the second and third. A
  // channel's values can be all but the first, and hardswish takes its input again as the fourth.
  if constexpr (streams || lanes<T> == 1) {
    with_operand_rows<T, arity>(operands, apply_to_rows);
  } else if constexpr (arity == 1) {
    with_operand_rows<T, arity, 0>(operands, apply_to_rows);
  } else if constexpr (arity == 2) {
    with_operand_rows<T, arity, 0, 0b10>(operands, apply_to_rows);
  } else if constexpr (arity == 3) {
    with_operand_rows<T, arity, 0, 0b10, 0b110>(operands, apply_to_rows);
  } else if constexpr (arity == 4) {
    with_operand_rows<T, arity, 0, 0b10, 0b110, 0b1110>(operands, apply_to_rows);
  } else {
    with_operand_rows<T, arity, 0b110, 0b10110, 0b11110>(operands, apply_to_rows);
  }
}

template <class T, bool streams, class Function>
constexpr BlockFunction function_of() {
  if constexpr (streams && Function::arity == 1) {
    return nullptr;
  } else {
    return apply_to_block<Function, T, streams>;
  }
}

template <class... Functions>
struct Formulas {
  /// Null if none has that key.
  template <class T, bool streams, class Key>
  static BlockFunction find(Key key) {
    BlockFunction found = nullptr;
    ((found = Functions::key == key ? function_of<T, streams, Functions>() : found), ...);
    return found;
  }
};

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
