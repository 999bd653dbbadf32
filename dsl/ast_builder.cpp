#include "dsl/ast_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "dsl/literal.h"
#include "dsl/syntax_error.h"

namespace benchc::dsl {
namespace {

template <class Item>
void truncate_stack(std::vector<Item>& stack, std::size_t size) {
  while (stack.size() > size) stack.pop_back();
}

template <class Item>
std::vector<Item> take_from(std::vector<Item>& stack, std::size_t first) {
  std::vector<Item> items(std::make_move_iterator(stack.data() + first),
                          std::make_move_iterator(stack.data() + stack.size()));
  truncate_stack(stack, first);
  return items;
}

template <class Item>
Item take_last(std::vector<Item>& stack) {
  Item item = std::move(stack.back());
  stack.pop_back();
  return item;
}

ExpressionPtr boxed(Expression expression) {
  return std::make_unique<Expression>(std::move(expression));
}

struct TallestPart {
  static int of(const ExpressionPtr& part) { return part ? part->height : 0; }
  static int of(const std::vector<Expression>& parts) {
    int tallest = 0;
    for (const Expression& part : parts) tallest = std::max(tallest, part.height);
    return tallest;
  }

  int operator()(const DeviceLiteral& form) const { return of(form.index); }
  int operator()(const ListLiteral& form) const { return of(form.items); }
  int operator()(const Unary& form) const { return of(form.operand); }
  int operator()(const Chain& form) const { return of(form.operands); }
  int operator()(const Choice& form) const {
    return std::max({of(form.condition), of(form.when_true), of(form.when_false)});
  }
  int operator()(const Call& form) const {
    int tallest = 0;
    for (const Argument& argument : form.arguments) tallest = std::max(tallest, of(argument.value));
    return tallest;
  }
  int operator()(const Subscript& form) const { return std::max(of(form.owner), of(form.items)); }
  int operator()(const Slice& form) const {
    return std::max({of(form.first), of(form.end), of(form.step)});
  }
  int operator()(const Attribute& form) const { return of(form.owner); }
  int operator()(const auto& /*leaf*/) const { return 0; }
};

[[noreturn]] void refuse_nesting(Location location) {
  throw Diagnostic(location, fmt::format("nesting is past the limit of {} deep", max_nesting));
}

void require_first_mention(std::unordered_set<std::string_view>& seen, const Name& name) {
  if (!name.text.empty() && !seen.insert(name.text).second) {
    throw Diagnostic(name.location, fmt::format("'{}' is given twice", abbreviate(name.text)));
  }
}

std::vector<Argument> with_distinct_keywords(std::vector<Argument> arguments) {
  std::unordered_set<std::string_view> seen;
  for (const Argument& argument : arguments) require_first_mention(seen, argument.keyword);
  return arguments;
}

}  // namespace

AstBuilder::AstBuilder(std::string_view text, int file) : text_(text), locations_(text, file) {}

AstBuilder::Match AstBuilder::begin() const {
  return {{},
          expressions_.size(),
          operators_.size(),
          names_.size(),
          arguments_.size(),
          statements_.size(),
          blocks_.size()};
}

void AstBuilder::rewind(const Match& match) {
  truncate_stack(expressions_, match.expressions);
  truncate_stack(operators_, match.operators);
  truncate_stack(names_, match.names);
}

void AstBuilder::refuse_syntax(const char* position, std::string_view expected) const {
  SyntaxFailure failure{text_, static_cast<std::size_t>(position - text_.data()), expected};
  if (!open_brackets_.empty()) failure.open_bracket = open_brackets_.back() - text_.data();
  throw explain_syntax_error(failure, locations_);
}

void AstBuilder::descend(const char* position) {
  if (++depth_ > max_nesting) refuse_nesting(locate(position));
}

Location AstBuilder::locate(const char* position) const {
  return locations_.at(position - text_.data());
}

void AstBuilder::push_expression(Location location, Expression::Form form) {
  const int height = 1 + std::visit(TallestPart{}, form);
  if (height > max_tree_height) refuse_nesting(location);
  expressions_.push_back({location, std::move(form), height});
}

void AstBuilder::push_statement(const Match& match, Statement::Form form) {
  statements_.push_back({locate(match.text.data()), std::move(form)});
}

Expression AstBuilder::take_expression() { return take_last(expressions_); }
ExpressionPtr AstBuilder::take_boxed() { return boxed(take_expression()); }

std::vector<Name> AstBuilder::take_distinct_names(const Match& match) {
  std::vector<Name> names = take_from(names_, match.names);
  std::unordered_set<std::string_view> seen;
  for (const Name& each : names) require_first_mention(seen, each);
  return names;
}

void AstBuilder::name(const Match& match) {
  names_.push_back({std::string(match.text), locate(match.text.data())});
}

void AstBuilder::quoted_name(const Match& match) {
  const Location location = locate(match.text.data());
  names_.push_back({unquote(match.text, location), location});
}

void AstBuilder::operator_token(const Match& match) {
  operators_.push_back({parse_operator(match.text).value(), locate(match.text.data())});
}

void AstBuilder::number(const Match& match) {
  const Location location = locate(match.text.data());
  push_expression(location, number_literal(match.text, location));
}

void AstBuilder::string(const Match& match) {
  const Location location = locate(match.text.data());
  push_expression(location, StringLiteral{unquote(match.text, location)});
}

void AstBuilder::variable(const Match& match) {
  const Location location = locate(match.text.data());
  push_expression(location, Name{std::string(match.text), location});
}

void AstBuilder::device(const Match& match) {
  push_expression(locate(match.text.data()), DeviceLiteral{take_last(names_).text, take_boxed()});
}

void AstBuilder::list(const Match& match) {
  push_expression(locate(match.text.data()),
                  ListLiteral{take_from(expressions_, match.expressions)});
}

void AstBuilder::tuple(const Match& match) {
  const bool has_trailing_comma = names_.size() > match.names;
  truncate_stack(names_, match.names);
  if (has_trailing_comma || expressions_.size() != match.expressions + 1) list(match);
}

void AstBuilder::unary(const Match& /*match*/) {
  const OperatorToken token = take_last(operators_);
  push_expression(token.location, Unary{token.op, take_boxed()});
}

void AstBuilder::chain(const Match& match) {
  if (operators_.size() == match.operators) return;
  push_expression(locate(match.text.data()), Chain{take_from(expressions_, match.expressions),
                                                   take_from(operators_, match.operators)});
}

void AstBuilder::choice(const Match& match) {
  if (expressions_.size() == match.expressions + 1) return;
  Choice form;
  form.when_false = take_boxed();
  form.condition = take_boxed();
  form.when_true = take_boxed();
  push_expression(locate(match.text.data()), std::move(form));
}

void AstBuilder::argument(const Match& match) {
  arguments_.push_back({names_.size() > match.names ? take_last(names_) : Name{},
                        expressions_.size() > match.expressions ? take_boxed() : nullptr});
}

void AstBuilder::call(const Match& match) {
  push_expression(
      locate(match.text.data()),
      Call{take_last(names_).text, with_distinct_keywords(take_from(arguments_, match.arguments))});
}

// What follows each colon comes as an argument.
void AstBuilder::slice(const Match& match) {
  std::vector<Argument> bounds = take_from(arguments_, match.arguments);
  if (bounds.empty()) return;
  bounds.resize(2);
  push_expression(locate(match.text.data()),
                  Slice{expressions_.size() > match.expressions ? take_boxed() : nullptr,
                        std::move(bounds[0].value), std::move(bounds[1].value)});
}

void AstBuilder::ellipsis(const Match& match) {
  push_expression(locate(match.text.data()), Ellipsis{});
}

void AstBuilder::subscript(const Match& match) {
  std::vector<Expression> items = take_from(expressions_, match.expressions);
  push_expression(locate(match.text.data()), Subscript{take_boxed(), std::move(items)});
}

void AstBuilder::attribute(const Match& match) {
  Name member = take_last(names_);
  if (!match.text.ends_with(')')) {
    return push_expression(member.location, Attribute{take_boxed(), std::move(member.text)});
  }
  std::vector<Argument> arguments = with_distinct_keywords(take_from(arguments_, match.arguments));
  arguments.insert(arguments.begin(), Argument{{}, take_boxed()});
  push_expression(member.location, Call{std::move(member.text), std::move(arguments), true});
}

void AstBuilder::block(const Match& match) {
  blocks_.push_back(take_from(statements_, match.statements));
}

void AstBuilder::expression_statement(const Match& match) {
  push_statement(match, take_expression());
}

void AstBuilder::sweep(const Match& match) {
  push_statement(
      match, Sweep{match.text.starts_with("param"), take_distinct_names(match), take_expression()});
}

// The initializer and the device come as arguments whose keywords are `=` and `on`.
void AstBuilder::declare(const Match& match) {
  Declare form{.role = std::string(match.text.substr(0, std::string_view("tensor").size())),
               .names = take_distinct_names(match)};
  for (Argument& clause : take_from(arguments_, match.arguments)) {
    (clause.keyword.text == "=" ? form.initializer : form.device) = std::move(clause.value);
  }
  form.shape = take_boxed();
  form.dtype = take_expression();
  push_statement(match, std::move(form));
}

void AstBuilder::assign(const Match& match) {
  push_statement(match, Assign{take_from(names_, match.names), take_expression()});
}

void AstBuilder::augmented_assign(const Match& match) {
  const Name target = take_last(names_);
  expressions_.insert(expressions_.end() - 1, Expression{target.location, target});
  chain(match);
  push_statement(match, Assign{{target}, take_expression()});
}

void AstBuilder::update(const Match& match) {
  Expression value = take_expression();
  Update form{take_expression(), std::move(value)};
  if (operators_.size() > match.operators) form.combine = take_last(operators_);
  push_statement(match, std::move(form));
}

void AstBuilder::on(const Match& match) {
  push_statement(match, On{take_expression(), take_last(blocks_)});
}

void AstBuilder::layer(const Match& match) {
  push_statement(match, Layer{take_expression(), take_last(blocks_)});
}

void AstBuilder::setup(const Match& match) { push_statement(match, Setup{take_last(blocks_)}); }

void AstBuilder::def(const Match& match) {
  ExpressionPtr kernel;
  if (expressions_.size() > match.expressions) {
    kernel = std::make_unique<Expression>(take_expression());
    const auto* const call = std::get_if<Call>(&kernel->form);
    if (call == nullptr || call->is_method)
      throw Diagnostic(kernel->location, "expected kernel(file, name) after 'using'");
  }
  push_statement(
      match, Def{take_last(names_), with_distinct_keywords(take_from(arguments_, match.arguments)),
                 take_last(blocks_), std::move(kernel)});
}

void AstBuilder::return_statement(const Match& match) {
  push_statement(match, Return{expressions_.size() > match.expressions ? take_boxed() : nullptr});
}

void AstBuilder::for_statement(const Match& match) {
  push_statement(match, For{take_from(names_, match.names), take_expression(), take_last(blocks_)});
}

void AstBuilder::if_statement(const Match& match) {
  std::vector<Expression> conditions = take_from(expressions_, match.expressions);
  If form;
  for (Block& body : take_from(blocks_, match.blocks)) {
    const std::size_t index = form.branches.size();
    form.branches.push_back(
        {index < conditions.size() ? boxed(std::move(conditions[index])) : nullptr,
         std::move(body)});
  }
  push_statement(match, std::move(form));
}

void AstBuilder::output(const Match& match) {
  push_statement(match, Output{take_from(expressions_, match.expressions)});
}

void AstBuilder::skip(const Match& match) { push_statement(match, Skip{take_expression()}); }

void AstBuilder::assertion(const Match& match) {
  ExpressionPtr message = expressions_.size() > match.expressions + 1 ? take_boxed() : nullptr;
  push_statement(match, Assert{take_expression(), std::move(message)});
}

void AstBuilder::import_statement(const Match& match) {
  const bool is_library = match.text.find_first_of("\"'") == std::string_view::npos;
  push_statement(match, Import{take_last(names_), is_library});
}

void AstBuilder::bench(const Match& match) {
  push_statement(match, Bench{take_last(names_), take_last(blocks_)});
}

void AstBuilder::settings(const Match& match) {
  push_statement(match, SettingBlock{take_last(names_).text, with_distinct_keywords(take_from(
                                                                 arguments_, match.arguments))});
}

}  // namespace benchc::dsl
