#include "compiler/elaborate/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/elaborate/limits.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::elaborate {
namespace {

using dsl::Operator;
using Unit = Quantity::Unit;

[[noreturn]] void refuse_operands(Operator op, const Value& left, const Value& right) {
  throw ScriptMistake(fmt::format("'{}' cannot take {} and {}", to_string(op), describe_kind(left),
                                  describe_kind(right)));
}

[[noreturn]] void refuse_integer_overflow() {
  throw ScriptMistake("this integer overflows the limit of 64 bits");
}

double finite_result(double number) {
  if (std::isnan(number)) throw ScriptMistake("the result is not a real number");
  if (std::isinf(number)) throw ScriptMistake("this float overflows the limit of 64 bits");
  return number;
}

void require_divisor(double divisor) {
  if (divisor == 0) throw ScriptMistake("division by zero");
}

std::optional<std::int64_t> integer_operand(const Value& value) {
  if (const auto* truth = value.get_if<bool>()) return *truth ? 1 : 0;
  if (const auto* integer = value.get_if<std::int64_t>()) return *integer;
  return std::nullopt;
}

/// `long double` holds every integer and float exactly, so comparisons between them are exact.
std::optional<long double> exact_number(const Value& value) {
  if (const auto integer = integer_operand(value)) return static_cast<long double>(*integer);
  return as_number(value);
}

std::int64_t integer_product(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) refuse_integer_overflow();
  return product;
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = integer_product(result, base);
    if (exponent > 1) base = integer_product(base, base);
  }
  return result;
}

std::int64_t calculate_integers(Operator op, std::int64_t left, std::int64_t right) {
  if (op == Operator::multiply) return integer_product(left, right);
  if (op == Operator::power) return integer_power(left, right);
  if (op == Operator::add || op == Operator::subtract) {
    std::int64_t result = 0;
    if (op == Operator::add ? __builtin_add_overflow(left, right, &result)
                            : __builtin_sub_overflow(left, right, &result)) {
      refuse_integer_overflow();
    }
    return result;
  }
  require_divisor(static_cast<double>(right));
  if (right == -1) return op == Operator::modulo ? 0 : integer_product(left, -1);
  const bool rounded_up = left % right != 0 && (left < 0) != (right < 0);
  if (op == Operator::modulo) return left % right + (rounded_up ? right : 0);
  return left / right - (rounded_up ? 1 : 0);
}

double calculate_floats(Operator op, double left, double right) {
  if (op == Operator::add) return left + right;
  if (op == Operator::subtract) return left - right;
  if (op == Operator::multiply) return left * right;
  if (op == Operator::power) {
    if (right < 0) require_divisor(left);
    return std::pow(left, right);
  }
  require_divisor(right);
  if (op == Operator::divide) return left / right;
  double remainder = std::fmod(left, right);
  if (remainder != 0 && (remainder < 0) != (right < 0)) remainder += right;
  return op == Operator::modulo ? remainder : std::round((left - remainder) / right);
}

Value calculate_bits(Operator op, const Value& left, const Value& right) {
  const std::optional<std::int64_t> first = integer_operand(left);
  const std::optional<std::int64_t> second = integer_operand(right);
  if (!first || !second) refuse_operands(op, left, right);
  const std::int64_t bits = op == Operator::bit_and ? *first & *second : *first | *second;
  if (left.get_if<bool>() != nullptr && right.get_if<bool>() != nullptr) return {bits != 0};
  return {bits};
}

std::optional<Unit> unit_of_result(Operator op, Unit left, Unit right) {
  if ((op == Operator::add || op == Operator::subtract) && left == right) return left;
  if (op == Operator::divide && left == Unit::flop) {
    if (right == Unit::seconds) return Unit::flop_per_second;
    if (right == Unit::flop_per_second) return Unit::seconds;
  }
  if (op == Operator::multiply && std::min(left, right) == Unit::seconds &&
      std::max(left, right) == Unit::flop_per_second) {
    return Unit::flop;
  }
  return std::nullopt;
}

Value calculate_quantities(Operator op, const Value& left, const Value& right) {
  const auto* first = left.get_if<Quantity>();
  const auto* second = right.get_if<Quantity>();
  const auto amount = [op](double x, double y) {
    return finite_result(calculate_floats(op, x, y));
  };
  if (first != nullptr && second != nullptr) {
    if (op == Operator::divide && first->unit == second->unit) {
      return {amount(first->amount, second->amount)};
    }
    const std::optional<Unit> unit = unit_of_result(op, first->unit, second->unit);
    if (unit) return {Quantity{amount(first->amount, second->amount), *unit}};
    throw ScriptMistake(fmt::format("the units of {} {} {} do not fit", to_string(left),
                                    to_string(op), to_string(right)));
  }
  const Quantity& quantity = first != nullptr ? *first : *second;
  const std::optional<double> factor = as_number(first != nullptr ? right : left);
  if (!factor || (op != Operator::multiply && (op != Operator::divide || first == nullptr))) {
    refuse_operands(op, left, right);
  }
  return {Quantity{amount(quantity.amount, *factor), quantity.unit}};
}

Value repeat_list(const Value& list, std::int64_t times, StepBudget& steps) {
  const std::vector<Value>& items = **list.get_if<List>();
  if (items.empty() || times <= 0) return make_list({});
  const std::uint64_t before = steps.used();
  for (const Value& item : items) steps.charge_value(item);
  steps.charge((steps.used() - before) * std::min<std::uint64_t>(times - 1, max_steps));
  std::vector<Value> repeated;
  repeated.reserve(items.size() * times);
  for (; times > 0; --times) repeated.insert(repeated.end(), items.begin(), items.end());
  return make_list(std::move(repeated));
}

Value calculate_sequences(Operator op, const Value& left, const Value& right, StepBudget& steps) {
  const auto* first = left.get_if<List>();
  const auto* second = right.get_if<List>();
  const std::optional<std::int64_t> times = as_integer(first != nullptr ? right : left);
  if (op == Operator::multiply && times && (first != nullptr || second != nullptr)) {
    return repeat_list(first != nullptr ? left : right, *times, steps);
  }
  if (op != Operator::add || left.data.index() != right.data.index()) {
    refuse_operands(op, left, right);
  }
  steps.charge_value(left);
  steps.charge_value(right);
  if (const auto* text = left.get_if<std::string>()) return {*text + *right.get_if<std::string>()};
  if (first == nullptr) refuse_operands(op, left, right);
  std::vector<Value> joined = **first;
  joined.insert(joined.end(), (*second)->begin(), (*second)->end());
  return make_list(std::move(joined));
}

bool spells(const std::string& text, const Value& value) {
  if (const auto* other = value.get_if<std::string>()) return text == *other;
  if (const auto* dtype = value.get_if<DType>()) return parse_dtype(text) == *dtype;
  const auto* device = value.get_if<Device>();
  return device != nullptr && parse_device(text) == *device;
}

std::partial_ordering order_of(Operator op, const Value& left, const Value& right) {
  const std::optional<long double> x = exact_number(left);
  const std::optional<long double> y = exact_number(right);
  if (x && y) return *x <=> *y;
  const auto* first = left.get_if<Quantity>();
  const auto* second = right.get_if<Quantity>();
  if (first != nullptr && second != nullptr && first->unit == second->unit) {
    return first->amount <=> second->amount;
  }
  if (left.get_if<std::string>() == nullptr || right.get_if<std::string>() == nullptr) {
    refuse_operands(op, left, right);
  }
  return *left.get_if<std::string>() <=> *right.get_if<std::string>();
}

}  // namespace

Value calculate(Operator op, const Value& left, const Value& right, StepBudget& steps) {
  if (op == Operator::matmul) refuse_operands(op, left, right);
  if (is_bitwise(op)) return calculate_bits(op, left, right);
  const std::optional<std::int64_t> first = integer_operand(left);
  const std::optional<std::int64_t> second = integer_operand(right);
  if (first && second && op != Operator::divide && (op != Operator::power || *second >= 0)) {
    return {calculate_integers(op, *first, *second)};
  }
  const std::optional<long double> x = exact_number(left);
  const std::optional<long double> y = exact_number(right);
  if (x && y) {
    const double result = calculate_floats(op, static_cast<double>(*x), static_cast<double>(*y));
    const bool stays_infinite = std::isinf(result) && (std::isinf(*x) || std::isinf(*y));
    return {stays_infinite ? result : finite_result(result)};
  }
  if (left.get_if<Quantity>() != nullptr || right.get_if<Quantity>() != nullptr) {
    return calculate_quantities(op, left, right);
  }
  return calculate_sequences(op, left, right, steps);
}

Value apply_sign(Operator sign, const Value& value) {
  if (sign == Operator::invert) {
    if (const auto* truth = value.get_if<bool>()) return {!*truth};
    if (const auto* integer = value.get_if<std::int64_t>()) return {~*integer};
  } else {
    const int factor = sign == Operator::subtract ? -1 : 1;
    if (const auto integer = integer_operand(value)) return {integer_product(*integer, factor)};
    if (const auto* number = value.get_if<double>()) return {*number * factor};
    if (const auto* quantity = value.get_if<Quantity>()) {
      return {Quantity{quantity->amount * factor, quantity->unit}};
    }
  }
  throw ScriptMistake(fmt::format("'{}' cannot take {}", to_string(sign), describe_kind(value)));
}

bool same_value(const Value& left, const Value& right) {
  if (const auto* text = left.get_if<std::string>()) return spells(*text, right);
  if (const auto* text = right.get_if<std::string>()) return spells(*text, left);
  if (const auto number = exact_number(left)) return number == exact_number(right);
  if (left.data.index() != right.data.index()) return false;
  if (const auto* list = left.get_if<List>()) {
    return std::ranges::equal(**list, **right.get_if<List>(), same_value);
  }
  return to_string(left) == to_string(right);
}

bool compare(Operator op, const Value& left, const Value& right, StepBudget& steps) {
  steps.charge_value(left);
  steps.charge_value(right);
  if (op == Operator::equal || op == Operator::not_equal) {
    return same_value(left, right) == (op == Operator::equal);
  }
  if (op == Operator::member || op == Operator::not_member) {
    const auto* list = right.get_if<List>();
    if (list == nullptr) refuse_operands(op, left, right);
    const auto is_left = [&](const Value& item) { return same_value(left, item); };
    return std::ranges::any_of(**list, is_left) == (op == Operator::member);
  }
  const std::partial_ordering order = order_of(op, left, right);
  if (op == Operator::less) return std::is_lt(order);
  if (op == Operator::less_equal) return std::is_lteq(order);
  return op == Operator::greater ? std::is_gt(order) : std::is_gteq(order);
}

}  // namespace benchc::elaborate
