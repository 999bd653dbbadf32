#pragma once

// The script that a model becomes, as calls that are not yet text. Each call is also made for real,
// on the sizes of the import, so the ops themselves check it and give its type.

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/import/term.h"
#include "compiler/ir/graph.h"

namespace benchc::importer {

class Draft;
struct Argument;
struct Call;

/// The result of a call, or a declaration. Everything that adds a call throws ScriptMistake.
class Tensor {
 public:
  Tensor(Draft& draft, std::size_t number) : draft_(&draft), number_(number) {}

  [[nodiscard]] Draft& draft() const { return *draft_; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] const Call& call() const;
  /// Null unless that op made it.
  [[nodiscard]] const Call* made_by(std::string_view op) const;

  [[nodiscard]] DType dtype() const;
  /// It holds for the sizes that the import was made with.
  [[nodiscard]] const Shape& example_shape() const;
  [[nodiscard]] std::int64_t rank() const { return std::ssize(example_shape()); }
  /// Both count a negative dimension from the end.
  [[nodiscard]] std::int64_t dim(std::int64_t axis) const;
  [[nodiscard]] Term size(std::int64_t axis) const;
  [[nodiscard]] const Terms& sizes() const;
  [[nodiscard]] bool has_fixed_shape() const;
  [[nodiscard]] const std::optional<Terms>& items() const;
  /// Its one element if that is known and can broadcast to `rank` as a number, and else itself.
  [[nodiscard]] Argument or_number(std::int64_t rank) const;

  /// `x.op("sum", 1)` is `sum(x, 1)`, or a larger op if this call completes one.
  template <class... Arguments>
  [[nodiscard]] Tensor op(std::string_view name, const Arguments&... arguments) const;
  [[nodiscard]] Tensor converted(DType to) const;
  [[nodiscard]] Tensor reshaped(const Terms& sizes) const;
  /// The elements from `start` up to `stop`.
  [[nodiscard]] Tensor sliced(std::int64_t axis, const Term& start, const Term& stop,
                              const Term& step = 1) const;
  /// A vector as a tensor of that rank which runs along `axis`.
  [[nodiscard]] Tensor along(std::int64_t axis, std::int64_t rank) const;

  friend bool operator==(const Tensor&, const Tensor&) = default;

 private:
  Draft* draft_;
  std::size_t number_;
};

/// Text may mention a tensor before that has a name, as its number between these two.
inline constexpr char mention_start = '\x01';
inline constexpr char mention_end = '\x02';

// NOLINTBEGIN(google-explicit-constructor)
struct Argument {
  Argument(const Tensor& operand);
  Argument(const std::optional<Tensor>& operand)
      : Argument(operand ? Argument(*operand) : Argument(Value{}, "none")) {}
  Argument(const std::vector<Tensor>& operands);
  Argument(const Term& term);
  Argument(const Terms& terms);
  Argument(const Shape& whole) : Argument(as_terms(whole)) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Argument(Number given) : Argument(Term(given)) {}
  Argument(bool truth) : Argument(Value{truth}, to_string(Value{truth})) {}
  Argument(DType dtype) : Argument(Value{dtype}, "") {}
  Argument(const std::string& word) : Argument(Value{word}, to_string(Value{word})) {}
  Argument(Value value, std::string spelling)
      : example(std::move(value)), text(std::move(spelling)) {}

  Value example;
  /// It is empty for a dtype, which may be the script's param.
  std::string text;
  std::vector<Tensor> tensors;
  std::optional<Term> number;
  /// Those of a list of numbers.
  Terms numbers;
  bool is_fixed = true;
};
// NOLINTEND(google-explicit-constructor)

struct Call {
  /// It is empty for a declaration.
  std::string op;
  /// A declaration has its sizes.
  std::vector<Argument> arguments;
  /// The calls for the results of one op are neighbours.
  std::size_t result = 0;
  NodeId node = 0;
  TensorType type;
  /// The outermost comes first.
  std::vector<std::string> layers;
  /// It follows from weights and sizes alone.
  bool is_constant = true;
  Terms sizes;
  /// Its elements in row-major order, if it is small and they follow from constants and sizes.
  std::optional<Terms> items;

  // These describe a declaration.
  Role role = Role::buffer;
  std::string name;
  std::string initializer;

  [[nodiscard]] std::optional<Tensor> tensor(std::size_t argument) const;
  [[nodiscard]] std::optional<Term> number(std::size_t argument) const;
  /// The tensors of all its arguments.
  [[nodiscard]] std::vector<Tensor> operands() const;
};

class Draft {
 public:
  /// Tensors of this dtype follow the script's param `dtype`.
  explicit Draft(DType main_dtype) : main_dtype_(main_dtype) {}

  [[nodiscard]] DType main_dtype() const { return main_dtype_; }
  [[nodiscard]] const std::deque<Call>& calls() const { return calls_; }
  /// What is added from now on belongs to these layers.
  void enter(std::vector<std::string> layers) { layers_ = std::move(layers); }

  Tensor declare(Role role, std::string name, DType dtype, const Terms& sizes,
                 std::string initializer, std::optional<Terms> items = {});
  Tensor filled(DType dtype, const Terms& sizes, const Term& value);
  Tensor vector(DType dtype, const Terms& items);
  Tensor arange(const Term& count, DType dtype = DType::i64) {
    return call("arange", {0, count, 1, dtype});
  }
  /// Arguments at the end may be left out. A second result is the next tensor.
  Tensor call(std::string_view op, std::vector<Argument> arguments);
  /// The same without looking for a larger op.
  Tensor call_as_written(std::string_view op, std::vector<Argument> arguments);

  /// `x[...]`, where each item is a Term, or else a slice's start, stop and step.
  Tensor subscript(Tensor x, const std::vector<Terms>& items);

  /// Makes an input that leads to `indices` random within `size`.
  void use_as_indices(Tensor indices, const Term& size);

  /// Notes that `larger` stands for the call `written`, and computes the costly `inner` itself.
  void note_absorbed(Tensor larger, Tensor inner, const Call& written);
  /// Goes back to the written call wherever the inner tensor would otherwise be computed twice.
  void undo_repeated_work(const std::function<bool(std::size_t)>& is_used);

 private:
  struct Absorption {
    std::size_t larger;
    std::size_t inner;
    Call written;
  };

  Tensor add(Call call);

  DType main_dtype_;
  Graph graph_;
  std::deque<Call> calls_;
  std::vector<Absorption> absorptions_;
  std::vector<std::string> layers_;
};

/// A larger constant is only ever a tensor.
inline constexpr std::int64_t most_known_items = 64;

/// A bound of a slice that stands for the end of any dimension.
inline constexpr std::int64_t open_end = std::int64_t{1} << 53;

template <class... Arguments>
Tensor Tensor::op(std::string_view name, const Arguments&... arguments) const {
  return draft_->call(name, {Argument(*this), Argument(arguments)...});
}

inline Tensor operator+(const Tensor& x, const auto& y) { return x.op("add", y); }
inline Tensor operator-(const Tensor& x, const auto& y) { return x.op("sub", y); }
inline Tensor operator*(const Tensor& x, const auto& y) { return x.op("mul", y); }
inline Tensor operator/(const Tensor& x, const auto& y) { return x.op("div", y); }

}  // namespace benchc::importer
