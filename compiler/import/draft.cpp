#include "compiler/import/draft.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compiler/import/folding.h"
#include "compiler/import/patterns.h"
#include "compiler/import/size_rules.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ops/op.h"
#include "compiler/ops/registry.h"
#include "compiler/ops/strided.h"

namespace benchc::importer {
namespace {

constexpr std::size_t max_draft_calls = 400'000;

std::string mention_of(const Tensor& tensor) {
  return fmt::format("{}{}{}", mention_start, tensor.number(), mention_end);
}

Argument list_of(const std::vector<Argument>& items) {
  std::vector<Value> examples;
  std::vector<std::string> texts;
  Argument list(Value{}, "");
  for (const Argument& item : items) {
    examples.push_back(item.example);
    texts.push_back(item.text);
    list.tensors.insert(list.tensors.end(), item.tensors.begin(), item.tensors.end());
    list.is_fixed = list.is_fixed && item.is_fixed;
  }
  list.example = make_list(std::move(examples));
  list.text = fmt::format("[{}]", fmt::join(texts, ", "));
  return list;
}

/// A script's numbers have no NaN, and a Term has already rounded an integer past 2^53.
bool is_exact(double number, DType dtype) {
  return is_integer(dtype) ? std::abs(number) < 0x1p53 : !std::isnan(number);
}

}  // namespace

const Call& Tensor::call() const { return draft_->calls()[number_]; }
const Call* Tensor::made_by(std::string_view op) const {
  return call().op == op ? &call() : nullptr;
}
DType Tensor::dtype() const { return call().type.dtype; }
const Shape& Tensor::example_shape() const { return call().type.shape; }

std::int64_t Tensor::dim(std::int64_t axis) const {
  if (axis < -rank() || axis >= rank())
    throw ScriptMistake(fmt::format("{} has no axis {}", to_string(call().type), axis));
  return axis < 0 ? axis + rank() : axis;
}

Term Tensor::size(std::int64_t axis) const { return sizes()[dim(axis)]; }
const Terms& Tensor::sizes() const { return call().sizes; }
bool Tensor::has_fixed_shape() const { return std::ranges::all_of(sizes(), &Term::is_fixed); }
const std::optional<Terms>& Tensor::items() const { return call().items; }

Argument Tensor::or_number(std::int64_t other_rank) const {
  const bool is_number = items() && items()->size() == 1 && rank() <= other_rank &&
                         dtype() != DType::boolean && is_exact(items()->front().value, dtype());
  return is_number ? Argument(items()->front()) : Argument(*this);
}

Tensor Tensor::converted(DType to) const {
  if (dtype() == to) return *this;
  const Call& own = call();
  // A weight is converted as it is loaded.
  const bool widens = is_float(to) && !is_quantized(to) && is_float(dtype()) &&
                      info_of(to).bits > info_of(dtype()).bits;
  if (own.op.empty() && own.is_constant && widens && own.initializer.starts_with("load("))
    return draft_->declare(own.role, own.name, to, sizes(), own.initializer, own.items);
  return op("cast", to);
}

Tensor Tensor::reshaped(const Terms& sizes) const {
  const bool is_fixed = has_fixed_shape() && std::ranges::all_of(sizes, &Term::is_fixed);
  if (std::ranges::equal(sizes, this->sizes(), {}, &Term::text, &Term::text)) return *this;
  const Tensor view = op("reshape", sizes);
  const Call& own = call();
  if (!own.op.empty() || !own.is_constant || !is_fixed) return view;
  return draft_->declare(own.role, own.name, dtype(), view.sizes(), own.initializer, own.items);
}

Tensor Tensor::sliced(std::int64_t axis, const Term& start, const Term& stop,
                      const Term& step) const {
  if (start.is(0) && step.is(1) && (stop.integer() == open_end || stop.text() == size(axis).text()))
    return *this;
  std::vector<Terms> items(dim(axis), {0, open_end, 1});
  items.push_back({start, stop.is_fixed() ? stop.integer() : stop, step});
  return draft_->subscript(*this, items);
}

Tensor Tensor::along(std::int64_t axis, std::int64_t rank) const {
  Terms shape(rank - axis, 1);
  shape.front() = -1;
  return reshaped(shape);
}

Argument::Argument(const Tensor& operand)
    : example{TensorValue{operand.call().node}},
      text(mention_of(operand)),
      tensors{operand},
      is_fixed(operand.has_fixed_shape()) {}

Argument::Argument(const std::vector<Tensor>& operands)
    : Argument(list_of({operands.begin(), operands.end()})) {}

Argument::Argument(const Term& term)
    : example(static_cast<double>(term.integer()) == term.value ? Value{term.integer()}
                                                                : Value{term.value}),
      text(term.text()),
      number(term),
      is_fixed(term.is_fixed()) {}

Argument::Argument(const Terms& terms) : Argument(list_of({terms.begin(), terms.end()})) {
  numbers = terms;
}

std::optional<Tensor> Call::tensor(std::size_t argument) const {
  const bool is_one =
      argument < arguments.size() && arguments[argument].example.get_if<TensorValue>() != nullptr;
  return is_one ? std::optional(arguments[argument].tensors.front()) : std::nullopt;
}

std::optional<Term> Call::number(std::size_t argument) const {
  return argument < arguments.size() ? arguments[argument].number : std::nullopt;
}

std::vector<Tensor> Call::operands() const {
  std::vector<Tensor> all;
  for (const Argument& argument : arguments)
    all.insert(all.end(), argument.tensors.begin(), argument.tensors.end());
  return all;
}

Tensor Draft::declare(Role role, std::string name, DType dtype, const Terms& sizes,
                      std::string initializer, std::optional<Terms> items) {
  const TensorType type{dtype, examples_of(sizes)};
  return add({.arguments = {sizes},
              .node = graph_.declare({}, type, {}, {}),
              .type = type,
              .is_constant = role != Role::tensor,
              .sizes = sizes,
              .items = std::move(items),
              .role = role,
              .name = std::move(name),
              .initializer = std::move(initializer)});
}

Tensor Draft::filled(DType dtype, const Terms& sizes, const Term& value) {
  const Tensor tensor =
      declare(Role::buffer, "constant", dtype, sizes, fmt::format("full({})", value.text()));
  const std::int64_t count = element_count(tensor.example_shape());
  if (tensor.has_fixed_shape() && count <= most_known_items)
    calls_.back().items = Terms(count, value);
  return tensor;
}

Tensor Draft::vector(DType dtype, const Terms& items) {
  std::vector<Tensor> parts;
  parts.reserve(items.size());
  for (const Term& item : items) parts.push_back(filled(dtype, {1}, item));
  return parts.size() == 1 ? parts.front() : call("concat", {parts, 0});
}

Tensor Draft::call(std::string_view op, std::vector<Argument> arguments) {
  const Tensor written = call_as_written(op, std::move(arguments));
  return recognise(written).value_or(written);
}

Tensor Draft::call_as_written(std::string_view op, std::vector<Argument> arguments) {
  const OpDefinition* const definition = op == "[]" ? &subscript_definition() : find_op(op);
  if (definition == nullptr) throw ScriptMistake(fmt::format("there is no op {}", op));
  Call call{.op = std::string(op), .arguments = std::move(arguments)};
  std::vector<Value> examples;
  for (const Argument& argument : call.arguments) {
    examples.push_back(argument.example);
    for (const Tensor& operand : argument.tensors)
      call.is_constant = call.is_constant && operand.call().is_constant;
  }
  while (examples.size() < definition->parameters.size())
    examples.push_back(definition->parameters[examples.size()].default_value.value());
  const Value given = apply_op(graph_, *definition, examples, {}, {});
  const auto* const several = given.get_if<List>();
  const Tensor first(*this, calls_.size());
  for (const Value& result : several != nullptr ? **several : std::vector{given}) {
    call.node = result.get_if<TensorValue>()->node;
    call.type = graph_[call.node].type;
    call.sizes = sizes_of(call, graph_[call.node], mention_of({*this, calls_.size()}));
    call.items = items_of(call, graph_);
    add(call);
    ++call.result;
  }
  return first;
}

Tensor Draft::subscript(Tensor x, const std::vector<Terms>& items) {
  Argument all = list_of({items.begin(), items.end()});
  std::vector<Value> examples;
  std::vector<std::string> texts;
  for (const Terms& item : items) {
    const auto unless = [&](std::size_t place, double usual) {
      return item[place].is(usual) ? "" : item[place].text();
    };
    examples.push_back(item.size() == 1 ? Argument(item[0]).example : Argument(item).example);
    texts.push_back(item.size() == 1 ? item[0].text()
                                     : fmt::format("{}:{}{}{}", unless(0, 0), unless(1, open_end),
                                                   item[2].is(1) ? "" : ":", unless(2, 1)));
  }
  all.example = make_list(std::move(examples));
  all.text = fmt::format("[{}]", fmt::join(texts, ", "));
  return call("[]", {x, all});
}

void Draft::use_as_indices(Tensor indices, const Term& size) {
  const auto only_moves = [&](const Call& call) {
    return call.op == "cast" || is_kind(graph_[call.node], OpTraits::Kind::view);
  };
  while (only_moves(indices.call())) indices = indices.call().tensor(0).value();
  Call& input = calls_[indices.number()];
  if (!input.op.empty() || input.role != Role::tensor || !is_integer(input.type.dtype) ||
      !size.is_fixed())
    return;
  // An input that indexes several tables must suit the smallest.
  input.arguments.resize(2, size);
  if (size.value <= input.number(1)->value) input.arguments[1] = size;
  input.initializer = fmt::format("randint({})", input.arguments[1].text);
}

void Draft::note_absorbed(Tensor larger, Tensor inner, const Call& written) {
  absorptions_.push_back({larger.number(), inner.number(), written});
}

void Draft::undo_repeated_work(const std::function<bool(std::size_t)>& is_used) {
  for (const auto& [larger, inner, written] : absorptions_) {
    if (is_used(inner)) calls_[larger] = written;
  }
}

Tensor Draft::add(Call call) {
  if (calls_.size() == max_draft_calls)
    throw ScriptMistake("the model is past the limit of 400,000 ops");
  call.layers = layers_;
  calls_.push_back(std::move(call));
  return {*this, calls_.size() - 1};
}

}  // namespace benchc::importer
