#pragma once

#include <fmt/format.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ops/op.h"
#include "compiler/ops/registry.h"

namespace benchc {

/// The arguments of one call, by parameter name. Every check throws ScriptMistake.
class OpCall {
 public:
  OpCall(Graph& graph, const OpDefinition& definition, const std::vector<Value>& arguments,
         Device device, Location location)
      : graph_(graph),
        definition_(definition),
        arguments_(arguments),
        device_(device),
        location_(location) {}

  [[nodiscard]] std::string_view op_name() const { return definition_.name; }
  [[nodiscard]] const Value& value(std::string_view parameter) const;
  [[nodiscard]] bool has(std::string_view parameter) const { return !value(parameter).is_none(); }

  /// A tensor of floats, of any dtype but a quantised one, of any at all, of integers, and of
  /// bools.
  [[nodiscard]] NodeId tensor(std::string_view parameter) const;
  [[nodiscard]] NodeId any_tensor(std::string_view parameter) const;
  [[nodiscard]] NodeId stored_tensor(std::string_view parameter) const;
  [[nodiscard]] NodeId indices(std::string_view parameter) const;
  [[nodiscard]] NodeId mask(std::string_view parameter) const;
  /// A list of at least one tensor.
  [[nodiscard]] std::vector<NodeId> tensors(std::string_view parameter) const;
  /// The argument that an op which draws random numbers gets after its own.
  [[nodiscard]] NodeId iteration_count() const;
  /// Which of `words` it is.
  [[nodiscard]] std::size_t choice(std::string_view parameter,
                                   const std::vector<std::string_view>& words) const;
  /// The arguments that are given and are not tensors.
  [[nodiscard]] std::vector<NamedValue> attributes() const;
  [[nodiscard]] bool boolean(std::string_view parameter) const;
  /// A finite number, unless there is no least one.
  [[nodiscard]] double number(std::string_view parameter, double least) const;
  [[nodiscard]] double number(std::string_view parameter) const;
  [[nodiscard]] std::int64_t integer(std::string_view parameter) const;
  [[nodiscard]] std::int64_t integer(std::string_view parameter, std::int64_t least) const;
  /// A list of integers, or one alone.
  [[nodiscard]] std::vector<std::int64_t> integers(std::string_view parameter) const;
  /// Counts a negative `dim` from the end.
  [[nodiscard]] std::size_t resolve_dim(std::int64_t dim, const TensorType& type) const;

  /// The argument `dim` as a dimension of `type`.
  [[nodiscard]] std::size_t dim_of(const TensorType& type) const {
    return resolve_dim(integer("dim"), type);
  }

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// By value, because adding a node moves the others.
  [[nodiscard]] TensorType type(NodeId id) const { return graph_[id].type; }

  void require_rank(std::string_view parameter, std::size_t least, std::size_t most) const;
  void require_unquantized(NodeId operand) const;
  void require_one_dtype(const std::vector<NodeId>& operands) const;
  /// Appends the argument to `inputs` if it is given, after checking that it is `[length]`.
  bool take_vector(std::string_view parameter, std::int64_t length,
                   std::vector<NodeId>& inputs) const;

  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> format,
                           Arguments&&... arguments) const {
    refuse_with(fmt::format(format, std::forward<Arguments>(arguments)...));
  }
  [[noreturn]] void refuse_kind(std::string_view parameter, std::string_view wanted) const;

  void place_on(Device device) { device_ = device; }
  void give_home(NodeId declaration, Device device) { graph_.give_home(declaration, device); }
  void allow_mixed_dtypes() { mixes_dtypes_ = true; }

  /// Calls another op as a script does. Arguments at the end may be left out.
  NodeId call(std::string_view name, std::vector<Value> arguments);

  template <class Kind>
  NodeId emit(Kind op, std::vector<NodeId> inputs, TensorType type) {
    return add_node(std::make_shared<const Kind>(std::move(op)), std::move(inputs),
                    std::move(type));
  }
  /// Gives the op that was emitted last one more result. A script gets its results as a list.
  void add_result(TensorType type);
  /// Has the call give this list of tensors. Returns the first.
  NodeId give_list(std::vector<NodeId> tensors);
  /// Has the call give that, whatever its definition returns.
  void give(Value value) { given_ = std::move(value); }
  /// What the call gives, once its definition has built `first`.
  [[nodiscard]] Value results(NodeId first) const;

 private:
  [[noreturn]] void refuse_with(const std::string& message) const;
  NodeId add_node(std::shared_ptr<const Op> op, std::vector<NodeId> inputs, TensorType type);

  Graph& graph_;
  const OpDefinition& definition_;
  const std::vector<Value>& arguments_;
  Device device_;
  Location location_;
  bool mixes_dtypes_ = false;
  std::vector<NodeId> list_;
  std::optional<Value> given_;
};

}  // namespace benchc
