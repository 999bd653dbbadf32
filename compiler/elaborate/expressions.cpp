#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/elaborate/arithmetic.h"
#include "compiler/elaborate/expect_value.h"
#include "compiler/elaborate/interpreter.h"
#include "compiler/elaborate/name_hints.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ops/strided.h"

namespace benchc::elaborate {
namespace {

bool is_tensor_value(const Value& value) { return value.get_if<TensorValue>() != nullptr; }

const OpDefinition& op_of_operator(dsl::Operator op) {
  using enum dsl::Operator;
  static constexpr auto names =
      std::to_array<std::pair<dsl::Operator, std::string_view>>({{add, "add"},
                                                                 {subtract, "sub"},
                                                                 {multiply, "mul"},
                                                                 {divide, "div"},
                                                                 {power, "pow"},
                                                                 {matmul, "matmul"},
                                                                 {less, "lt"},
                                                                 {less_equal, "le"},
                                                                 {greater, "gt"},
                                                                 {greater_equal, "ge"},
                                                                 {equal, "eq"},
                                                                 {not_equal, "ne"},
                                                                 {bit_and, "logical_and"},
                                                                 {bit_or, "logical_or"}});
  for (const auto& [each, name] : names) {
    if (each == op) return *find_op(name);
  }
  throw ScriptMistake(fmt::format("'{}' cannot take a tensor{}", to_string(op),
                                  op == floor_divide ? "; comments start with '#'" : ""));
}

/// `x == none` asks whether an argument was left out, which is known at compile time.
bool compares_elements(const Value& left, const Value& right) {
  return (is_tensor_value(left) || is_tensor_value(right)) && !left.is_none() && !right.is_none();
}

/// Python's rule. `bounds` are the start, the stop and the step, of which any may be none.
Value slice_list(const std::vector<Value>& list, const std::vector<Value>& bounds,
                 StepBudget& steps) {
  const std::int64_t size = std::ssize(list);
  const std::int64_t given_step = bounds[2].is_none() ? 1 : expect_integer(bounds[2], "a step");
  if (given_step == 0) throw ScriptMistake("the step of a slice must not be 0");
  const std::int64_t step = std::clamp(given_step, -size - 1, size + 1);
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const auto place = [&](const Value& bound, bool is_high_by_default) {
    if (bound.is_none()) return is_high_by_default ? lowest + size : lowest;
    const std::int64_t index = expect_integer(bound, "an index");
    return std::clamp(index < 0 ? index + size : index, lowest, lowest + size);
  };
  const std::int64_t end = place(bounds[1], step > 0);
  std::vector<Value> items;
  for (std::int64_t i = place(bounds[0], step < 0); step > 0 ? i < end : i > end; i += step) {
    steps.charge_value(list[i]);
    items.push_back(list[i]);
  }
  return make_list(std::move(items));
}

}  // namespace

Value Interpreter::evaluate(const dsl::Expression& expression) {
  location_ = expression.location;
  descend();
  steps_.charge();
  Value value =
      std::visit([this](const auto& form) { return evaluate_form(form); }, expression.form);
  location_ = expression.location;
  // A list is shared, but anything else has just been copied.
  if (value.get_if<std::string>() != nullptr || value.get_if<Initializer>() != nullptr) {
    steps_.charge_value(value);
  }
  --depth_;
  return value;
}

TracedValue Interpreter::evaluate_traced(const dsl::Expression& expression) {
  const std::string_view outer = std::exchange(swept_name_, {});
  TracedValue result{evaluate(expression), swept_name_};
  if (is_tensor_value(result.value)) result.swept_name = {};
  if (!outer.empty()) swept_name_ = outer;
  return result;
}

Value Interpreter::evaluate_form(const dsl::QuantityLiteral& literal) {
  using enum Quantity::Unit;
  if (literal.unit == "s") return {Quantity{literal.amount, seconds}};
  if (literal.unit == "FLOP") return {Quantity{literal.amount, flop}};
  return {Quantity{literal.amount, literal.unit == "FLOPS" ? flop_per_second : bytes_per_second}};
}

Value Interpreter::evaluate_form(const dsl::StringLiteral& literal) { return {literal.text}; }

Value Interpreter::evaluate_form(const dsl::DeviceLiteral& literal) {
  const std::string text = fmt::format(
      "{}:{}", literal.kind, expect_integer(evaluate(*literal.index), "a device's number"));
  if (const auto device = parse_device(text)) return {*device};
  throw ScriptMistake(fmt::format("there is no device {}", text));
}

Value Interpreter::evaluate_form(const dsl::Name& name) {
  steps_.charge(name.text.size() / 32);
  if (const TracedValue* bound = scopes_.find_value(name.text)) {
    if (swept_name_.empty()) swept_name_ = bound->swept_name;
    return bound->value;
  }
  if (std::optional<Value> constant = find_constant(name.text)) return *std::move(constant);
  // After a `skip` the message is dropped, and a search for suggestions would be wasted.
  throw ScriptMistake(draft_.skip_reason ? name.text : explain_unknown_name(name.text, scopes_));
}

Value Interpreter::evaluate_form(const dsl::ListLiteral& literal) {
  std::vector<Value> items;
  items.reserve(literal.items.size());
  for (const dsl::Expression& item : literal.items) {
    items.push_back(evaluate(item));
    if (items.back().get_if<List>() != nullptr) steps_.charge_value(items.back(), 1);
  }
  return make_list(std::move(items));
}

Value Interpreter::evaluate_form(const dsl::Unary& unary) {
  const Location here = location_;
  Value operand = evaluate(*unary.operand);
  location_ = here;
  if (unary.op == dsl::Operator::logical_not) return {!is_true(operand)};
  if (!is_tensor_value(operand)) return apply_sign(unary.op, operand);
  if (unary.op == dsl::Operator::add) return operand;
  return apply(*find_op(unary.op == dsl::Operator::invert ? "logical_not" : "neg"), {operand});
}

Value Interpreter::apply_operator(dsl::Operator op, const Value& left, const Value& right) {
  if (!is_tensor_value(left) && !is_tensor_value(right)) return calculate(op, left, right, steps_);
  const auto is_mask = [&](const Value& value) {
    const auto* tensor = value.get_if<TensorValue>();
    return tensor != nullptr && draft_.graph.type_of(tensor->node).dtype == DType::boolean;
  };
  if (is_bitwise(op) && (!is_mask(left) || !is_mask(right))) {
    throw ScriptMistake(
        fmt::format("beside a tensor, '{0}' takes only bool tensors; comparisons need parentheses, "
                    "as in (x > 0) {0} (y < 1)",
                    to_string(op)));
  }
  return apply(op_of_operator(op), {left, right});
}

void Interpreter::refuse_slash_comment(const dsl::OperatorToken& token,
                                       const dsl::Expression& divisor) {
  const auto* name = std::get_if<dsl::Name>(&divisor.form);
  if (token.op != dsl::Operator::floor_divide || name == nullptr ||
      scopes_.find_value(name->text) != nullptr || find_constant(name->text)) {
    return;
  }
  location_ = divisor.location;
  const std::string message = explain_unknown_name(name->text, scopes_);
  throw ScriptMistake(message.ends_with('?')
                          ? message
                          : message + "; if this is a comment, start it with '#', not '//'");
}

Value Interpreter::evaluate_form(const dsl::Chain& chain) {
  Value left = evaluate(chain.operands.front());
  for (std::size_t i = 0; i < chain.operators.size(); ++i) {
    const dsl::OperatorToken& token = chain.operators[i];
    const dsl::Expression& operand = chain.operands[i + 1];
    if (token.op == dsl::Operator::logical_and || token.op == dsl::Operator::logical_or) {
      if (is_true(left) == (token.op == dsl::Operator::logical_or)) break;
      left = evaluate(operand);
      continue;
    }
    refuse_slash_comment(token, operand);
    Value right = evaluate(operand);
    location_ = token.location;
    if (!is_comparison(token.op)) {
      left = apply_operator(token.op, left, right);
    } else if (compares_elements(left, right)) {
      if (chain.operators.size() == 1) return apply_operator(token.op, left, right);
      throw ScriptMistake("a chain of comparisons cannot take a tensor; write (a < x) & (x < b)");
    } else if (compare(token.op, left, right, steps_)) {
      left = std::move(right);
    } else {
      return {false};
    }
  }
  return is_comparison(chain.operators.front().op) ? Value{true} : left;
}

Value Interpreter::evaluate_form(const dsl::Choice& choice) {
  return evaluate(is_true(evaluate(*choice.condition)) ? *choice.when_true : *choice.when_false);
}

Value Interpreter::evaluate_form(const dsl::Call& invocation) {
  const Location here = location_;
  if (Returned returned = call(invocation)) return *std::move(returned);
  location_ = here;
  throw ScriptMistake(fmt::format("'{}' returns nothing; it needs a 'return' to give a value",
                                  dsl::abbreviate(invocation.function)));
}

Value Interpreter::subscript_list(const std::vector<Value>& list, const dsl::Subscript& subscript) {
  const dsl::Expression& item = subscript.items.front();
  if (subscript.items.size() > 1 || std::holds_alternative<dsl::Ellipsis>(item.form)) {
    throw ScriptMistake("a list takes one index or one slice");
  }
  const Value place = evaluate(item);
  if (std::holds_alternative<dsl::Slice>(item.form))
    return slice_list(list, **place.get_if<List>(), steps_);
  const std::int64_t size = std::ssize(list);
  const std::int64_t index = expect_integer(place, "an index");
  if (index < -size || index >= size) {
    throw ScriptMistake(fmt::format("index {} is out of range for a list of {}", index, size));
  }
  return list[index < 0 ? index + size : index];
}

Value Interpreter::evaluate_form(const dsl::Subscript& subscript) {
  const Location bracket = location_;
  const Value owner = evaluate(*subscript.owner);
  location_ = bracket;
  if (const auto* list = owner.get_if<List>()) return subscript_list(**list, subscript);
  if (!is_tensor_value(owner)) {
    throw ScriptMistake(fmt::format(
        "only a list or a tensor can be indexed, found {}{}", describe_kind(owner),
        owner.get_if<DType>() != nullptr ? "; declare a tensor as in 'tensor x: f32[8]'" : ""));
  }
  std::vector<Value> items;
  for (const dsl::Expression& item : subscript.items) {
    items.push_back(evaluate(item));
    // The op would take these for a slice and for `...`.
    const bool is_lookalike =
        items.back().get_if<List>() != nullptr || items.back().get_if<std::string>() != nullptr;
    if (is_lookalike && !std::holds_alternative<dsl::Slice>(item.form) &&
        !std::holds_alternative<dsl::Ellipsis>(item.form)) {
      refuse_value("an index", "an integer, a slice, '...' or none", items.back());
    }
  }
  location_ = bracket;
  return call_op(subscript_definition(), {owner, make_list(std::move(items))});
}

// These two give the values that `subscript_definition` takes.
Value Interpreter::evaluate_form(const dsl::Slice& slice) {
  std::vector<Value> bounds;
  for (const dsl::ExpressionPtr* bound : {&slice.first, &slice.end, &slice.step}) {
    bounds.push_back(*bound ? evaluate(**bound) : Value{});
    if (!bounds.back().is_none()) expect_integer(bounds.back(), "a bound of a slice");
  }
  return make_list(std::move(bounds));
}

Value Interpreter::evaluate_form(dsl::Ellipsis /*ellipsis*/) { return {std::string("...")}; }

Value Interpreter::evaluate_form(const dsl::Attribute& attribute) {
  const Value owner = evaluate_owner(*attribute.owner, attribute.name);
  const TensorMember* member = is_tensor_value(owner) ? find_member(attribute.name) : nullptr;
  if (member != nullptr && !member->is_method()) return use_member(*member, {owner});
  throw ScriptMistake(explain_member(owner, attribute.name, false, scopes_));
}

}  // namespace benchc::elaborate
