#pragma once

// What an op is written with when it is made of other ops.

#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/ir/settings.h"

namespace benchc {

/// Whether the mode allows working on the node in set-up: it is a `weight` or a `buffer` that is
/// never updated, perhaps permuted or narrowed. A script's reshape may be a copy, which must run in
/// each iteration.
bool is_frozen(const Graph& graph, NodeId id, Mode mode);

class Parts;

/// A tensor. It has the script's operators, and `x.op("mean", -1, true)` is `mean(x, -1, true)`.
class Part {
 public:
  Part(Parts& parts, NodeId node) : parts_(&parts), node_(node) {}

  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] TensorType type() const;
  [[nodiscard]] Shape shape() const { return type().shape; }
  [[nodiscard]] DType dtype() const { return type().dtype; }

  template <class... Arguments>
  [[nodiscard]] Part op(std::string_view name, const Arguments&... arguments) const {
    return call(name, {argument(*this), argument(arguments)...});
  }
  /// Each of these three is the part itself if that has the shape or the dtype already.
  [[nodiscard]] Part reshaped(const Shape& sizes) const;
  [[nodiscard]] Part expanded(const Shape& sizes) const {
    return sizes == shape() ? *this : op("expand", sizes);
  }
  [[nodiscard]] Part converted(DType to) const { return dtype() == to ? *this : op("cast", to); }
  /// A vector as a tensor of that rank, which broadcasts along `dim`.
  [[nodiscard]] Part along(std::size_t dim, std::size_t rank) const;

  friend Part operator+(Part left, const auto& right) { return left.op("add", right); }
  friend Part operator-(Part left, const auto& right) { return left.op("sub", right); }
  friend Part operator*(Part left, const auto& right) { return left.op("mul", right); }
  friend Part operator/(Part left, const auto& right) { return left.op("div", right); }
  friend Part operator-(Part part) { return part.op("neg"); }
  friend Part operator-(double left, Part right) {
    return right.call("sub", {argument(left), argument(right)});
  }
  friend Part operator/(double left, Part right) {
    return right.call("div", {argument(left), argument(right)});
  }

 private:
  static Value argument(Part part) { return {TensorValue{part.node_}}; }
  static Value argument(const std::vector<std::int64_t>& list) { return make_integer_list(list); }
  static Value argument(int number) { return {std::int64_t{number}}; }
  static Value argument(std::size_t dim) { return {static_cast<std::int64_t>(dim)}; }
  static Value argument(const std::optional<Part>& part) {
    return part ? argument(*part) : Value{};
  }
  static Value argument(const auto& other) { return {other}; }

  [[nodiscard]] Part call(std::string_view name, std::vector<Value> arguments) const;

  Parts* parts_;
  NodeId node_;
};

/// The shape in which a vector of that length runs along `dim` of a tensor of that rank.
Shape axis_shape(std::int64_t length, std::size_t dim, std::size_t rank);

/// Where a lookup is along one dimension of its source.
struct Coordinate {
  std::int64_t offset = 0;
  /// Dimensions of the result, each with the step that it takes.
  std::vector<std::pair<std::size_t, std::int64_t>> steps;
  /// Whole numbers to add, which broadcast to the result.
  std::optional<Part> plus;

  static Coordinate along(std::size_t dim) { return {.steps = {{dim, 1}}}; }
  static Coordinate at(Part positions) { return {.plus = positions}; }
  /// `along` each dimension in turn.
  static std::vector<Coordinate> same(std::size_t rank);
};

/// Adds the inner values of one op to a graph. They take operands of any float dtypes, and nothing
/// is rounded between them: a float has the arithmetic dtype, unless it comes from a view, a
/// lookup, a cast or a product.
class Parts {
 public:
  /// `whole` is the op's first node, whose inputs are in `graph`.
  Parts(Graph& graph, Node whole, Mode mode)
      : graph_(graph), whole_(std::move(whole)), mode_(mode), in_setup_(whole_.schedule.in_setup) {}

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Node& whole() const { return whole_; }
  [[nodiscard]] Part input(std::size_t operand) { return {*this, whole_.inputs[operand]}; }
  [[nodiscard]] std::optional<Part> input_if_given(std::size_t operand) {
    return operand < whole_.inputs.size() ? std::optional(input(operand)) : std::nullopt;
  }

  /// Calls an op as a script does. Arguments at the end may be left out.
  Part call(std::string_view name, std::vector<Value> arguments);
  /// An op that scripts cannot call.
  Part add(std::shared_ptr<const Op> op, const std::vector<Part>& inputs, TensorType type);
  /// Gives the op that was added last one more result.
  Part add_result(TensorType type);
  /// A constant with `element` at each row-major position. It is made in set-up.
  Part table(TensorType type, std::function<double(std::int64_t)> element);
  /// The same for whole numbers below `limit`, in the cheapest dtype that holds them.
  Part positions(Shape shape, std::int64_t limit,
                 std::function<std::int64_t(std::int64_t)> element);
  /// Takes each of `length` places along `dim` from the place of `x` that `source` names.
  Coordinate taken_from(Part x, std::size_t dim, std::int64_t length,
                        std::function<std::int64_t(std::int64_t)> source);
  /// The elements of `source` at one coordinate for each of its dimensions, or else `outside`.
  Part lookup(Part source, Shape shape, const std::vector<Coordinate>& coordinates,
              double outside = 0);
  /// The op of `whole` with other inputs.
  Part repeat_with(const std::vector<Part>& inputs);
  /// Changes the type of the part that was added last, to which its operands broadcast.
  Part with_type(Part part, TensorType type);

  [[nodiscard]] bool is_frozen(Part part) const {
    return benchc::is_frozen(graph_, part.node(), mode_);
  }
  /// Whether the parts that are added from now on are computed in set-up.
  void set_in_setup(bool in_setup) { in_setup_ = in_setup; }

  /// Makes `part` hold what `result` does, which is one of the op's nodes. It takes that node's
  /// type, which a view must have already.
  NodeId finish(Part part, const Node& result);

 private:
  Part adopt(NodeId first_new, NodeId part);

  Graph& graph_;
  Node whole_;
  Mode mode_;
  bool in_setup_;
};

}  // namespace benchc
