#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "dsl/ast.h"
#include "dsl/diagnostic.h"

namespace benchc::dsl {

/// The grammar's actions. Each takes the parts that its rule left on the stacks, and leaves the
/// whole in their place.
class AstBuilder {
 public:
  /// What one rule matched, and the sizes of the stacks before it.
  struct Match {
    std::string_view text;
    std::size_t expressions = 0;
    std::size_t operators = 0;
    std::size_t names = 0;
    std::size_t arguments = 0;
    std::size_t statements = 0;
    std::size_t blocks = 0;
  };

  AstBuilder(std::string_view text, int file);

  [[nodiscard]] Match begin() const;
  /// Drops what a rule left before it failed.
  void rewind(const Match& match);

  [[noreturn]] void refuse_syntax(const char* position, std::string_view expected) const;
  void descend(const char* position);
  void ascend() { --depth_; }
  void open_bracket(const char* position) { open_brackets_.push_back(position); }
  void close_bracket() { open_brackets_.pop_back(); }
  /// Inside `( )` and `[ ]`.
  [[nodiscard]] bool newline_is_space() const {
    return !open_brackets_.empty() && *open_brackets_.back() != '{';
  }

  Block take_script() { return std::move(statements_); }
  Expression take_expression();

  /// Also leaves the punctuation that tells a rule's optional parts apart.
  void name(const Match& match);
  void quoted_name(const Match& match);
  void operator_token(const Match& match);
  void number(const Match& match);
  void string(const Match& match);
  void variable(const Match& match);
  void device(const Match& match);
  void list(const Match& match);
  /// A list, unless it is one expression with no comma after it.
  void tuple(const Match& match);
  void unary(const Match& match);
  void chain(const Match& match);
  void choice(const Match& match);
  void argument(const Match& match);
  void call(const Match& match);
  /// A slice, unless it is one expression with no colon after it.
  void slice(const Match& match);
  void ellipsis(const Match& match);
  /// These two also take the expression before the match.
  void subscript(const Match& match);
  void attribute(const Match& match);

  void block(const Match& match);
  void expression_statement(const Match& match);
  void sweep(const Match& match);
  void declare(const Match& match);
  void assign(const Match& match);
  void augmented_assign(const Match& match);
  void update(const Match& match);
  void on(const Match& match);
  void layer(const Match& match);
  void setup(const Match& match);
  void def(const Match& match);
  void return_statement(const Match& match);
  void for_statement(const Match& match);
  void if_statement(const Match& match);
  void output(const Match& match);
  void skip(const Match& match);
  void assertion(const Match& match);
  void import_statement(const Match& match);
  void bench(const Match& match);
  void settings(const Match& match);

 private:
  [[nodiscard]] Location locate(const char* position) const;
  void push_expression(Location location, Expression::Form form);
  void push_statement(const Match& match, Statement::Form form);
  ExpressionPtr take_boxed();
  std::vector<Name> take_distinct_names(const Match& match);

  std::string_view text_;
  LocationIndex locations_;
  int depth_ = 0;
  std::vector<const char*> open_brackets_;

  std::vector<Expression> expressions_;
  std::vector<OperatorToken> operators_;
  std::vector<Name> names_;
  std::vector<Argument> arguments_;
  Block statements_;
  std::vector<Block> blocks_;
};

}  // namespace benchc::dsl
