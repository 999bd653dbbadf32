#pragma once

// The whole grammar. Only parser.cpp includes it, as PEGTL is slow to compile. Alternatives are
// told apart by their first tokens, so time stays linear. Only the condition of an `assert` can be
// parsed twice, and no expression holds a statement.

#include "dsl/grammar_tools.h"

namespace benchc::dsl::grammar {

using B = AstBuilder;

// Tokens. Each takes the space after it.

struct Comment : seq<one<'#'>, star<not_one<'\n'>>> {};
struct Space : star<sor<one<' ', '\t', '\f'>, Comment, string<'\\', '\n'>, BracketedNewline>> {};
struct Newlines : star<one<'\n'>, Space> {};

template <class Rule>
struct Token : seq<Rule, Space> {};
template <Text text>
struct Symbol : Token<Exact<text>> {};
template <Text text>
struct Keyword : Token<Word<text>> {};

struct EqualSign : seq<one<'='>, not_at<one<'='>>> {};
struct Equals : Token<EqualSign> {};
struct Comma : Symbol<","> {};
/// Leaves its text for the action of the rule around it.
template <class Rule>
struct Kept : Token<Build<&B::name, Rule>> {};
struct Identifier : Kept<identifier> {};
template <class... Spellings>
struct OperatorOf : Token<Build<&B::operator_token, sor<Spellings...>>> {};

struct Digits : seq<digit, star<opt<one<'_'>>, digit>> {};
struct Mantissa : sor<seq<Digits, opt<one<'.'>, opt<Digits>>>, seq<one<'.'>, Digits>> {};
struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, Digits> {};
struct TimeUnit
    : sor<Word<"ns">, Word<"us">, Word<"\u00B5s">, Word<"ms">, Word<"s">, Word<"min">, Word<"h">> {
};
struct PrefixedUnit : seq<opt<one<'K', 'M', 'G', 'T', 'P'>>,
                          sor<Word<"FLOPS">, Word<"FLOP/s">, Word<"FLOP">, Word<"B/s">>> {};
struct Number
    : Build<&B::number, Mantissa, opt<Exponent>, opt<star<blank>, sor<TimeUnit, PrefixedUnit>>> {};

template <char quote>
struct QuotedBy : seq<one<quote>, star<sor<seq<one<'\\'>, not_one<'\n'>>, not_one<quote, '\n'>>>,
                      Need<one<quote>, "a closing quote">> {};
struct Quoted : sor<QuotedBy<'"'>, QuotedBy<'\''>> {};

/// Ends at the closing bracket, without the space after it.
template <char open, class Inside, char close, Text expected>
struct Brackets : seq<Enclosed<open, seq<Space, Inside, Need<one<close>, expected>>>> {};

/// Any number of items, with commas between them and perhaps after the last.
template <class Item>
struct Items : opt<Item, star<Comma, Item>, opt<Comma>> {};

// Expressions, from the tightest binding to the loosest.

struct Expr;
struct Atom;
struct Signed;
struct Negated;
template <class Rule>
struct Operand : Need<Rule, "an expression"> {};

struct AtKeywordArgument : at<identifier, Space, EqualSign> {};
struct CallArgument
    : Build<&B::argument, sor<seq<AtKeywordArgument, Identifier, Equals, Operand<Expr>>, Expr>> {};
struct CallArguments : Brackets<'(', Items<CallArgument>, ')', "',' or ')'"> {};
struct FunctionCall : Build<&B::call, at<identifier, Space, one<'('>>, Identifier, CallArguments> {
};

struct DeviceKind
    : sor<istring<'c', 'u', 'd', 'a'>, istring<'g', 'p', 'u'>, istring<'c', 'p', 'u'>> {};
struct IndexedDevice : Build<&B::device, opt<one<'/'>>, Build<&B::name, DeviceKind>, one<':'>,
                             Nested<Need<Atom, "a device number">>> {};

struct SquareList : Build<&B::list, Brackets<'[', Items<Expr>, ']', "',' or ']'">> {};
struct TupleItems : opt<Expr, star<Comma, Expr>, opt<Kept<one<','>>>> {};
struct Parenthesized : Build<&B::tuple, Brackets<'(', TupleItems, ')', "',' or ')'">> {};

struct Atom : Token<sor<Number, Build<&B::string, Quoted>, SquareList, Parenthesized, IndexedDevice,
                        FunctionCall, Build<&B::variable, identifier>>> {};

struct Bound : Build<&B::argument, Kept<one<':'>>, opt<Expr>> {};
struct Bounds : seq<Bound, opt<Bound>> {};
struct Index : sor<Token<Build<&B::ellipsis, Exact<"...">>>,
                   Build<&B::slice, sor<Bounds, seq<Expr, opt<Bounds>>>>> {};
struct Indices : seq<Operand<Index>, star<Comma, Index>, opt<Comma>> {};
struct Subscripting : Token<Build<&B::subscript, Brackets<'[', Indices, ']', "',' or ']'">>> {};
struct Member : Token<Build<&B::attribute, one<'.'>, Need<Build<&B::name, identifier>, "a name">,
                            opt<CallArguments>>> {};
struct Postfix : seq<Atom, star<sor<Subscripting, Member>>> {};

struct Power : Build<&B::chain, Postfix, opt<OperatorOf<Exact<"**">>, Nested<Operand<Signed>>>> {};
struct Signed
    : sor<Build<&B::unary, OperatorOf<one<'-', '+', '~'>>, Nested<Operand<Signed>>>, Power> {};

template <class Term, class... Spellings>
struct ChainOf : Build<&B::chain, Term, star<OperatorOf<Spellings...>, Operand<Term>>> {};

struct Product : ChainOf<Signed, Exact<"//">, one<'*', '/', '%', '@'>> {};
struct Sum : ChainOf<Product, one<'+', '-'>> {};
/// `&&` and `||` are left for a message of their own.
template <char sign>
struct Single : seq<one<sign>, not_at<one<sign>>> {};
struct Intersection : ChainOf<Sum, Single<'&'>> {};
struct Union : ChainOf<Intersection, Single<'|'>> {};
struct Comparison : ChainOf<Union, seq<one<'=', '!', '<', '>'>, one<'='>>, one<'<', '>'>,
                            Word<"in">, seq<Word<"not">, plus<blank>, Word<"in">>> {};
struct Negated
    : sor<Build<&B::unary, OperatorOf<Word<"not">>, Nested<Operand<Negated>>>, Comparison> {};
struct Conjunction : ChainOf<Negated, Word<"and">> {};
struct Disjunction : ChainOf<Conjunction, Word<"or">> {};
struct Expr : Build<&B::choice, Disjunction,
                    opt<Keyword<"if">, Operand<Disjunction>, Need<Keyword<"else">, "'else'">,
                        Nested<Operand<Expr>>>> {};

struct Exprs : seq<Expr, star<Comma, Operand<Expr>>> {};
struct BareTuple : Build<&B::tuple, Exprs> {};

// Statements. Their words are contextual, so an assignment is tried first.

struct Statements;
struct Body
    : seq<Newlines,
          Need<Token<Build<&B::block, Brackets<'{', Statements, '}', "a statement">>>, "'{'">> {};

struct Names : seq<Identifier, star<Comma, Need<Identifier, "a name">>> {};
struct PlainNames : list<Token<identifier>, Comma> {};
struct Targets : sor<Names, Token<Brackets<'(', Need<Names, "a name">, ')', "',' or ')'">>> {};
struct AtAssignment : at<sor<PlainNames, seq<Symbol<"(">, PlainNames, Symbol<")">>>, EqualSign> {};
struct Assignment : Build<&B::assign, AtAssignment, Targets, Equals, Operand<BareTuple>> {};

struct CombiningSign : sor<Exact<"**">, Exact<"//">, one<'+', '-', '*', '/', '%', '@', '&', '|'>> {
};
struct AtCombining : at<CombiningSign, EqualSign> {};
struct Combining : seq<AtCombining, OperatorOf<CombiningSign>, Equals> {};
struct AugmentedAssignment : Build<&B::augmented_assign, at<identifier, Space, AtCombining>,
                                   Identifier, Combining, Operand<Expr>> {};

// A script may also have a value or a function named `update` or `assert`.
struct InfixWord : sor<Word<"if">, Word<"and">, Word<"or">, Word<"in">,
                       seq<Word<"not">, plus<blank>, Word<"in">>> {};
struct UpdateStatement
    : Build<&B::update, Keyword<"update">, not_at<InfixWord>, at<identifier>, Operand<Postfix>,
            Need<sor<Equals, Combining>, "'=' and the new value">, Operand<Expr>> {};

// In `assert (a + b) > 0, "why"`, only the comma shows that nothing is called.
struct AssertAsName : Build<&B::expression_statement,
                            at<Keyword<"assert">, sor<one<'(', '[', '-', '+'>, InfixWord>>, Expr,
                            not_at<one<','>>> {};
struct AssertStatement
    : Build<&B::assertion, Keyword<"assert">, Expr, opt<Comma, Need<Expr, "a message in quotes">>> {
};

struct ImportStatement
    : Token<Build<&B::import_statement, Keyword<"import">,
                  sor<Build<&B::name, Word<"nn">>, Build<&B::quoted_name, Quoted>>>> {};

struct ParamStatement : Build<&B::sweep, Keyword<"param">, Identifier,
                              Need<Equals, "'=' and a default value">, Operand<Expr>> {};
struct TargetsIn : seq<Targets, Need<Keyword<"in">, "'in'">, Operand<Expr>> {};
struct SweepStatement : Build<&B::sweep, Keyword<"sweep">, TargetsIn> {};

// In `dtypes[0][M, K]`, only the last brackets hold the shape.
struct AtInnerSubscript : at<one<'['>, star<not_one<'[', ']', '\n'>>, one<']'>, one<'['>> {};
struct ElementType : seq<Atom, star<sor<Member, seq<AtInnerSubscript, Subscripting>>>> {};
template <class Introducer>
struct Clause : opt<Build<&B::argument, Kept<Introducer>, Operand<Expr>>> {};
struct Declaration
    : Build<&B::declare, sor<Keyword<"tensor">, Keyword<"weight">, Keyword<"buffer">>, Names,
            Need<Symbol<":">, "':' and a type, as in 'tensor a: f32[8, 8]'">,
            Need<ElementType, "a dtype, such as f32">,
            Need<Token<SquareList>, "a shape, as in f32[8, 8]">, Clause<EqualSign>,
            Clause<Word<"on">>> {};

struct Parameter : Build<&B::argument, Identifier, opt<Equals, Operand<Expr>>> {};
struct Definition
    : Build<&B::def, Keyword<"def">, Identifier,
            Need<Token<Brackets<'(', Items<Parameter>, ')', "a name, ',' or ')'">>, "'('">,
            opt<Newlines, Keyword<"using">,
                Need<seq<at<Word<"kernel">>, Expr>, "kernel(file, name)">>,
            Body> {};

struct Else : seq<Newlines, not_at<AtAssignment>, Keyword<"else">> {};
struct IfStatement : Build<&B::if_statement, Keyword<"if">, Operand<Expr>, Body,
                           star<Else, Keyword<"if">, Operand<Expr>, Body>, opt<Else, Body>> {};

struct Setting : Build<&B::argument, Identifier, Need<Equals, "'='">, Operand<Expr>> {};
struct SettingSeparators : plus<Token<one<',', '\n', ';'>>> {};
struct SettingList
    : seq<opt<SettingSeparators>,
          star<Setting, Need<sor<SettingSeparators, at<one<'}'>>>, "',', a new line or '}'">>> {};
struct SettingStatement
    : Build<&B::settings, Kept<sor<Word<"plan">, Word<"time">, Word<"report">, Word<"expect">>>,
            Newlines, Token<Brackets<'{', SettingList, '}', "a setting or '}'">>> {};

struct BenchStatement
    : Build<&B::bench, Keyword<"bench">,
            Need<sor<Identifier, Token<Build<&B::quoted_name, Quoted>>>, "a name">, Body> {};

// A script may also have a value or a function named `layer` or `setup`.
struct LayerStatement : Build<&B::layer, Keyword<"layer">, not_at<InfixWord>,
                              at<sor<one<'"', '\''>, identifier>>, Operand<Expr>, Body> {};
struct SetupStatement : Build<&B::setup, Keyword<"setup">, at<one<'{'>>, Body> {};

struct AnyStatement
    : sor<Assignment, AugmentedAssignment, Declaration, UpdateStatement, AssertAsName,
          AssertStatement, ImportStatement, ParamStatement, SweepStatement, Definition, IfStatement,
          SettingStatement, BenchStatement, LayerStatement, SetupStatement,
          Build<&B::for_statement, Keyword<"for">, Need<TargetsIn, "a name">, Body>,
          Build<&B::on, Keyword<"on">, Need<Expr, "a device">, Body>,
          Build<&B::return_statement, Keyword<"return">, opt<BareTuple>>,
          Build<&B::output, Keyword<"output">, Need<Exprs, "a tensor">>,
          Build<&B::skip, Keyword<"skip">, Need<Expr, "a reason in quotes">>,
          Build<&B::expression_statement, Expr>> {};

struct Separators : plus<Token<one<'\n', ';'>>> {};
struct StatementEnd : Need<sor<Separators, at<sor<one<'}'>, eof>>>, "the end of the statement"> {};
struct Statements : seq<opt<Separators>, star<AnyStatement, StatementEnd>> {};

struct WholeScript : seq<Space, Statements, Need<eof, "a statement">> {};
struct WholeExpression : seq<Space, Operand<Expr>, Need<eof, "the end of the value">> {};

}  // namespace benchc::dsl::grammar
