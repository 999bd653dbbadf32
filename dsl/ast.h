#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "dsl/location.h"

namespace benchc::dsl {

/// Of brackets, blocks, signs and powers in the text, and of calls and lists when it runs.
inline constexpr int max_nesting = 200;
/// Of the tree itself, where one level of nesting can take several nodes. It bounds the stack.
inline constexpr int max_tree_height = 5 * max_nesting;

enum class Operator : std::uint8_t {
  logical_or,
  logical_and,
  logical_not,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  member,
  not_member,
  bit_or,
  bit_and,
  invert,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  matmul,
  power,
};

std::string_view to_string(Operator op);
std::optional<Operator> parse_operator(std::string_view text);

constexpr bool is_comparison(Operator op) {
  return op >= Operator::equal && op <= Operator::not_member;
}

constexpr bool is_bitwise(Operator op) { return op == Operator::bit_or || op == Operator::bit_and; }

struct OperatorToken {
  Operator op = Operator::add;
  Location location;
};

struct Name {
  std::string text;
  Location location;
};

struct Expression;
using ExpressionPtr = std::unique_ptr<Expression>;

struct QuantityLiteral {
  double amount = 0;
  /// Without a prefix: `s`, `FLOP`, `FLOPS` or `B/s`.
  std::string_view unit;
};

struct StringLiteral {
  std::string text;
};

/// `cuda:1` or `/CPU:0`. A plain `cuda` is a Name.
struct DeviceLiteral {
  std::string kind;
  ExpressionPtr index;
};

struct ListLiteral {
  std::vector<Expression> items;
};

struct Unary {
  Operator op = Operator::subtract;
  ExpressionPtr operand;
};

/// Operators of one precedence, kept flat so that a long sum is not a deep tree.
struct Chain {
  std::vector<Expression> operands;
  std::vector<OperatorToken> operators;
};

/// `when_true if condition else when_false`.
struct Choice {
  ExpressionPtr condition;
  ExpressionPtr when_true;
  ExpressionPtr when_false;
};

struct Argument {
  /// Empty for a positional argument.
  Name keyword;
  ExpressionPtr value;
};

struct Call {
  std::string function;
  std::vector<Argument> arguments;
  /// Written as `x.f(a)`, so that the first argument is `x`.
  bool is_method = false;
};

struct Subscript {
  ExpressionPtr owner;
  std::vector<Expression> items;
};

/// `first:end:step`, of which any may be null. It stands only among a Subscript's items.
struct Slice {
  ExpressionPtr first;
  ExpressionPtr end;
  ExpressionPtr step;
};

/// `...`, likewise.
struct Ellipsis {};

struct Attribute {
  ExpressionPtr owner;
  std::string name;
};

struct Expression {
  using Form =
      std::variant<std::int64_t, double, QuantityLiteral, StringLiteral, DeviceLiteral, Name,
                   ListLiteral, Unary, Chain, Choice, Call, Subscript, Slice, Ellipsis, Attribute>;

  Location location;
  Form form;
  /// The longest path down from here, in nodes.
  int height = 1;
};

struct Statement;
using Block = std::vector<Statement>;

/// A `param` is a sweep over its one value.
struct Sweep {
  bool is_param = false;
  std::vector<Name> names;
  Expression values;
};

struct Declare {
  /// `tensor`, `weight` or `buffer`.
  std::string role;
  std::vector<Name> names;
  Expression dtype;
  ExpressionPtr shape;
  /// Both may be null.
  ExpressionPtr initializer;
  ExpressionPtr device;
};

/// `x += y` is held as `x = x + y`.
struct Assign {
  std::vector<Name> names;
  Expression value;
};

struct Update {
  Expression target;
  Expression value;
  /// The `+` of `update w += x`.
  std::optional<OperatorToken> combine;
};

struct On {
  Expression device;
  Block body;
};

struct Layer {
  Expression name;
  Block body;
};

struct Setup {
  Block body;
};

struct Def {
  Name name;
  /// Each value is the default, or null.
  std::vector<Argument> parameters;
  Block body;
  /// The call after `using`, or null.
  ExpressionPtr kernel;
};

struct Return {
  /// May be null.
  ExpressionPtr value;
};

struct For {
  std::vector<Name> names;
  Expression items;
  Block body;
};

struct Branch {
  /// Null for `else`.
  ExpressionPtr condition;
  Block body;
};

struct If {
  std::vector<Branch> branches;
};

struct Output {
  std::vector<Expression> values;
};

struct Skip {
  Expression reason;
};

struct Assert {
  Expression condition;
  /// May be null.
  ExpressionPtr message;
};

struct Import {
  /// A path, or the name of the built-in library.
  Name target;
  bool is_library = false;
  /// The `Location::file` of what it names, once that has been read.
  int file = 0;
};

struct Bench {
  Name name;
  Block body;
};

struct SettingBlock {
  /// `plan`, `time`, `report` or `expect`.
  std::string group;
  std::vector<Argument> entries;
};

struct Statement {
  using Form = std::variant<Expression, Sweep, Declare, Assign, Update, On, Layer, Setup, Def,
                            Return, For, If, Output, Skip, Assert, Import, Bench, SettingBlock>;

  Location location;
  Form form;
};

}  // namespace benchc::dsl
