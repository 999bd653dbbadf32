#include "compiler/elaborate/builtins.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

#include "compiler/elaborate/arithmetic.h"
#include "compiler/elaborate/expect_value.h"
#include "compiler/ir/elementwise_function.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ir/text.h"

namespace benchc::elaborate {
namespace {

constexpr double infinite_number = std::numeric_limits<double>::infinity();

Value builtin_range(const BuiltinCall& call) {
  const bool has_start = !call.arguments[1].is_none();
  const std::int64_t start = has_start ? expect_integer(call.arguments[0], "range: 'start'") : 0;
  const std::int64_t stop = expect_integer(call.arguments[has_start ? 1 : 0], "range: 'stop'");
  const std::int64_t step = expect_integer(call.arguments[2], "range: 'step'");
  if (step == 0) throw ScriptMistake("range: 'step' must not be 0");
  if (step > 0 ? start >= stop : start <= stop) return make_list({});

  // Unsigned, as the distance between two integers may not fit a signed one.
  const auto first = static_cast<std::uint64_t>(start);
  const auto end = static_cast<std::uint64_t>(stop);
  const auto stride = static_cast<std::uint64_t>(step);
  const std::uint64_t count =
      1 + (step > 0 ? (end - first - 1) / stride : (first - end - 1) / -stride);
  call.steps.charge(count);
  std::vector<Value> items(count);
  for (std::uint64_t i = 0; i < count; ++i) {
    items[i].data = static_cast<std::int64_t>(first + i * stride);
  }
  return make_list(std::move(items));
}

Value builtin_len(const BuiltinCall& call) {
  const Value& list = call.arguments[0];
  if (list.get_if<TensorValue>() != nullptr) {
    throw ScriptMistake("len takes a list; for a tensor, write x.shape[0] or x.ndim");
  }
  return {static_cast<std::int64_t>(expect_list(list, "the argument of len").size())};
}

Value builtin_zip(const BuiltinCall& call) {
  const std::vector<Value>& lists = expect_list(call.arguments[0], "the argument");
  std::vector<Value> rows;
  std::size_t length = lists.empty() ? 0 : std::numeric_limits<std::size_t>::max();
  for (const Value& list : lists)
    length = std::min(length, expect_list(list, "an argument of zip").size());
  for (std::size_t i = 0; i < length; ++i) {
    std::vector<Value> row;
    row.reserve(lists.size());
    for (const Value& list : lists) row.push_back((**list.get_if<List>())[i]);
    rows.push_back(make_list(std::move(row)));
    call.steps.charge_value(rows.back(), 1);
  }
  return make_list(std::move(rows));
}

Value builtin_enumerate(const BuiltinCall& call) {
  const Value start{expect_integer(call.arguments[1], "enumerate: 'start'")};
  std::vector<Value> rows;
  for (const Value& item : expect_list(call.arguments[0], "the argument of enumerate")) {
    rows.push_back(
        make_list({calculate(dsl::Operator::add, start, {std::ssize(rows)}, call.steps), item}));
    call.steps.charge_value(rows.back(), 1);
  }
  return make_list(std::move(rows));
}

Value builtin_float(const BuiltinCall& call) {
  const Value& given = call.arguments[0];
  if (const std::optional<double> number = as_number(given)) return {*number};
  if (const auto* text = given.get_if<std::string>()) {
    const bool has_sign = text->starts_with('-') || text->starts_with('+');
    const std::string word = to_lower_ascii(text->substr(has_sign ? 1 : 0));
    if (word == "inf" || word == "infinity")
      return {text->starts_with('-') ? -infinite_number : infinite_number};
  }
  if (given.get_if<TensorValue>() != nullptr)
    throw ScriptMistake("float takes a number; for a tensor, write x.float()");
  refuse_value("the argument of float", R"(a number, "inf" or "-inf")", given);
}

Value builtin_gpus(const BuiltinCall& call) {
  std::vector<Value> devices(call.gpu_count());
  for (std::size_t i = 0; i < devices.size(); ++i) {
    devices[i].data = Device::cuda(static_cast<int>(i));
  }
  return make_list(std::move(devices));
}

template <dsl::Operator better>
Value builtin_extreme(const BuiltinCall& call) {
  if (holds_tensor(call.arguments[0])) {
    throw ScriptMistake(
        "min and max take numbers; for tensors, use minimum, maximum, amin or amax");
  }
  const std::vector<Value>* items = &expect_list(call.arguments[0], "the argument");
  if (items->size() == 1) items = &expect_list(items->front(), "a lone argument of min or max");
  if (items->empty()) throw ScriptMistake("min and max need at least one value");
  const Value* best = &items->front();
  for (const Value& item : *items) {
    if (compare(better, item, *best, call.steps)) best = &item;
  }
  return *best;
}

Value builtin_normal(const BuiltinCall& call) {
  const NormalFill fill{expect_number(call.arguments[0], "normal: 'mean'"),
                        expect_number(call.arguments[1], "normal: 'std'")};
  if (fill.deviation < 0) refuse_value("normal: 'std'", "at least 0", call.arguments[1]);
  return {Initializer{fill}};
}

Value builtin_uniform(const BuiltinCall& call) {
  const UniformFill fill{expect_number(call.arguments[0], "uniform: 'low'"),
                         expect_number(call.arguments[1], "uniform: 'high'")};
  if (fill.high < fill.low) {
    throw ScriptMistake(
        fmt::format("uniform: 'low' ({}) is above 'high' ({})", fill.low, fill.high));
  }
  return {Initializer{fill}};
}

Value builtin_randint(const BuiltinCall& call) {
  const bool has_low = !call.arguments[1].is_none();
  const IntegerFill fill{has_low ? expect_integer(call.arguments[0], "randint: 'low'") : 0,
                         expect_integer(call.arguments[has_low ? 1 : 0], "randint: 'high'")};
  if (fill.high <= fill.low) {
    throw ScriptMistake(
        fmt::format("randint: 'high' ({}) must be above 'low' ({})", fill.high, fill.low));
  }
  return {Initializer{fill}};
}

template <int value>
Value builtin_constant_fill(const BuiltinCall& /*call*/) {
  return {Initializer{ConstantFill{value}}};
}

Value builtin_full(const BuiltinCall& call) {
  const std::optional<double> number = as_number(call.arguments[0]);
  if (!number) refuse_value("full: 'v'", "a number", call.arguments[0]);
  return {Initializer{ConstantFill{*number}}};
}

Value builtin_weights(const BuiltinCall& call) {
  Value weights = call.weights();
  call.steps.charge_value(weights);
  return weights;
}

Value builtin_load(const BuiltinCall& call) {
  const std::string& path = expect_string(call.arguments[0], "load: 'path'");
  return {Initializer{FileFill{(std::filesystem::path(call.folder) / path).string(),
                               expect_string(call.arguments[1], "load: 'name'")}}};
}

}  // namespace

const std::vector<Builtin>& all_builtins() {
  static const std::vector<Builtin> builtins{
      {"range", {{"start"}, {"stop", Value{}}, {"step", Value{std::int64_t{1}}}}, builtin_range},
      {"len", {{"list"}}, builtin_len},
      {"min", {{"values"}}, builtin_extreme<dsl::Operator::less>, true},
      {"max", {{"values"}}, builtin_extreme<dsl::Operator::greater>, true},
      {"zip", {{"lists"}}, builtin_zip, true},
      {"enumerate", {{"list"}, {"start", Value{std::int64_t{0}}}}, builtin_enumerate},
      {"float", {{"x"}}, builtin_float},
      {"gpus", {}, builtin_gpus},
      {"weights", {}, builtin_weights},
      {"normal", {{"mean", Value{0.0}}, {"std", Value{1.0}}}, builtin_normal},
      {"uniform", {{"low", Value{0.0}}, {"high", Value{1.0}}}, builtin_uniform},
      {"randint", {{"low"}, {"high", Value{}}}, builtin_randint},
      {"zeros", {}, builtin_constant_fill<0>},
      {"ones", {}, builtin_constant_fill<1>},
      {"full", {{"v", {}, {"fill_value"}}}, builtin_full},
      {"load", {{"path"}, {"name", Value{std::string()}}}, builtin_load},
  };
  return builtins;
}

const Builtin* find_builtin(std::string_view name) {
  const auto found = std::ranges::find(all_builtins(), name, &Builtin::name);
  return found == all_builtins().end() ? nullptr : &*found;
}

std::optional<Value> find_constant(std::string_view name) {
  if (name == "true" || name == "True") return Value{true};
  if (name == "false" || name == "False") return Value{false};
  if (name == "none" || name == "None") return Value{};
  if (name == "inf") return Value{infinite_number};
  if (const auto dtype = parse_dtype(name)) return Value{*dtype};
  if (const auto device = parse_device(name)) return Value{*device};
  return std::nullopt;
}

std::optional<Value> calculate_op(std::string_view name, const std::vector<Value>& arguments) {
  const auto is_plain_number = [](const Value& value) { return as_number(value).has_value(); };
  if (!std::ranges::all_of(arguments, is_plain_number)) return std::nullopt;
  const auto functions = elementwise_functions();
  const auto function = std::ranges::find(functions, name, &ElementwiseFunction::name);
  if (function == functions.end()) return std::nullopt;
  const double result = function->reference(as_number(arguments.front()).value(),
                                            as_number(arguments.back()).value());
  if (function->gives == Gives::truth) return Value{result != 0};
  if (!std::isfinite(result))
    throw ScriptMistake(fmt::format("{}: the result is not finite", name));
  return Value{result};
}

}  // namespace benchc::elaborate
