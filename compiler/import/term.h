#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/shape.h"

namespace benchc::importer {

/// A number that is known when the script is compiled, as every size is.
struct Term {
  Term() = default;
  template <class Number>
  requires std::is_arithmetic_v<Number> Term(Number number)
      : value(static_cast<double>(number)) {}  // NOLINT(google-explicit-constructor)
  Term(double example, std::string text, bool positive = false)
      : value(example), formula(std::move(text)), is_size(positive) {}

  /// With a formula, this is only its value for the sizes that the import was made with.
  double value = 0;
  /// It can stand as an operand. It is empty if the number is the same for all sizes.
  std::string formula;
  /// It is at least 1, whatever the params are.
  bool is_size = false;

  [[nodiscard]] bool is_fixed() const { return formula.empty(); }
  [[nodiscard]] bool is(double number) const { return is_fixed() && value == number; }
  /// It is held within 2^53, beyond which models have only numbers that stand for no limit.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::string text() const;
};

using Terms = std::vector<Term>;

/// One of the elementwise functions, by its name. Throws ScriptMistake if the formula grows too
/// long.
Term calculate(std::string_view function, const Term& x, const Term& y = 0);
Term choose(const Term& condition, const Term& if_true, const Term& if_false);
/// Rounds down.
Term quotient(const Term& x, const Term& y);
Term rounded_to_f32(const Term& x);
/// Takes two positions. There are no empty tensors, so the import leaves out what reads such a
/// range. It throws ScriptMistake if that would be wrong for other sizes.
bool is_empty_range(const Term& first, const Term& end);

inline Term operator+(const Term& x, const Term& y) { return calculate("add", x, y); }
inline Term operator-(const Term& x, const Term& y) { return calculate("sub", x, y); }
inline Term operator*(const Term& x, const Term& y) { return calculate("mul", x, y); }
inline Term operator/(const Term& x, const Term& y) { return calculate("div", x, y); }

Terms as_terms(const Shape& numbers);
Shape examples_of(const Terms& terms);

}  // namespace benchc::importer
