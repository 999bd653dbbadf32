#include "compiler/import/term.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/ir/elementwise_function.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

constexpr double largest_exact = 0x1p53;

Term with_formula(double value, std::string formula, bool is_size = false) {
  constexpr std::size_t longest_formula = 1000;
  if (formula.size() > longest_formula)
    throw ScriptMistake("its arithmetic on sizes is past the limit of 1,000 characters");
  return {value, std::move(formula), is_size};
}

/// Whether that is plain for all sizes.
bool is_at_most(const Term& x, const Term& y) {
  if (x.is_fixed()) return y.is_fixed() ? x.value <= y.value : y.is_size && x.value <= 1;
  return x.formula == y.formula || (x.is_size && y.is_fixed() && y.value >= largest_exact);
}

}  // namespace

std::int64_t Term::integer() const {
  return std::isnan(value)
             ? 0
             : static_cast<std::int64_t>(std::clamp(value, -largest_exact, largest_exact));
}

std::string Term::text() const {
  if (!is_fixed()) return formula;
  if (std::isnan(value)) throw ScriptMistake("a constant of NaN is not supported");
  if (value == std::trunc(value) && std::abs(value) <= largest_exact)
    return std::to_string(integer());
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".ei") == std::string::npos ? digits + ".0" : digits;
}

Term calculate(std::string_view function, const Term& x, const Term& y) {
  const ElementwiseFunction& known = elementwise_function(function);
  const double value = known.reference(x.value, y.value);
  if (x.is_fixed() && y.is_fixed()) return value;
  const bool scales = function == "mul" || function == "div";
  if (y.is(scales ? 1 : 0) && (scales || function == "add" || function == "sub")) return x;
  if (x.is(scales ? 1 : 0) && (function == "mul" || function == "add")) return y;
  if (function == "maximum" || function == "minimum") {
    if (is_at_most(x, y)) return function == "maximum" ? y : x;
    if (is_at_most(y, x)) return function == "maximum" ? x : y;
  }
  // Exporters compare sizes with -1, which stands for no size.
  if (function == "eq" &&
      ((x.is_size && y.is_fixed() && y.value < 1) || (y.is_size && x.is_fixed() && x.value < 1)))
    return 0;

  static const std::map<std::string_view, std::string_view> spellings{
      {"add", "({} + {})"}, {"sub", "({} - {})"},       {"mul", "({} * {})"},
      {"div", "({} / {})"}, {"maximum", "max({}, {})"}, {"minimum", "min({}, {})"}};
  const auto spelling = spellings.find(function);
  std::string formula =
      spelling != spellings.end() ? fmt::format(fmt::runtime(spelling->second), x.text(), y.text())
      : known.arity == 1          ? fmt::format("{}({})", function, x.text())
                                  : fmt::format("{}({}, {})", function, x.text(), y.text());
  if (known.gives == Gives::truth) formula = fmt::format("(1 if {} else 0)", formula);
  const auto is_size = [](const Term& term) {
    return term.is_size || (term.is_fixed() && term.value >= 1);
  };
  return with_formula(value, std::move(formula),
                      (function == "add" || function == "mul") && is_size(x) && is_size(y));
}

Term choose(const Term& condition, const Term& if_true, const Term& if_false) {
  const Term& chosen = condition.value != 0 ? if_true : if_false;
  if (condition.is_fixed()) return chosen;
  return with_formula(chosen.value, fmt::format("({} if {} else {})", if_true.text(),
                                                condition.text(), if_false.text()));
}

Term quotient(const Term& x, const Term& y) {
  const double value = std::floor(x.value / y.value);
  if (x.is_fixed() && y.is_fixed()) return value;
  return y.is(1) ? x : with_formula(value, fmt::format("({} // {})", x.text(), y.text()));
}

Term rounded_to_f32(const Term& x) {
  if (x.is_fixed()) return static_cast<float>(x.value);
  if (x.formula.find_first_of("./") == std::string::npos) return x;
  // A script calculates in f64, where Veltkamp's splitting keeps the first 24 bits.
  const Term scaled = x * (0x1p29 + 1);
  return scaled - (scaled - x);
}

bool is_empty_range(const Term& first, const Term& end) {
  if (first.value < end.value) return false;
  if (end.is(0) || is_at_most(end, first)) return true;
  throw ScriptMistake("it is empty only at some sizes, these among them; choose others with --set");
}

Terms as_terms(const Shape& numbers) { return {numbers.begin(), numbers.end()}; }

Shape examples_of(const Terms& terms) {
  Shape numbers(terms.size());
  std::ranges::transform(terms, numbers.begin(), &Term::integer);
  return numbers;
}

}  // namespace benchc::importer
