#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/elaborate/interpreter.h"
#include "compiler/elaborate/kernel_clause.h"
#include "compiler/elaborate/name_hints.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/spelling.h"

namespace benchc::elaborate {
namespace {

std::vector<std::string_view> parameter_names(const std::vector<OpParameter>& parameters) {
  std::vector<std::string_view> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &OpParameter::name);
  return names;
}

[[noreturn]] void refuse_call(const dsl::Call& call, const std::vector<OpParameter>& parameters,
                              const std::string& problem) {
  throw ScriptMistake(fmt::format("{}({}) {}", dsl::abbreviate(call.function),
                                  fmt::join(parameter_names(parameters), ", "), problem));
}

std::size_t position_of_keyword(const dsl::Call& call, const std::vector<OpParameter>& parameters,
                                std::string_view keyword) {
  const auto found = std::ranges::find_if(parameters, [&](const OpParameter& parameter) {
    return parameter.name == keyword || std::ranges::count(parameter.aliases, keyword) != 0;
  });
  if (found != parameters.end()) return found - parameters.begin();
  refuse_call(call, parameters,
              fmt::format("has no argument '{}'{}", dsl::abbreviate(keyword),
                          dsl::did_you_mean(keyword, parameter_names(parameters))));
}

std::vector<Value> untraced(std::vector<TracedValue> arguments) {
  std::vector<Value> values;
  values.reserve(arguments.size());
  for (TracedValue& argument : arguments) values.push_back(std::move(argument.value));
  return values;
}

}  // namespace

std::vector<TracedValue> Interpreter::match_arguments(const dsl::Call& call,
                                                      const std::vector<OpParameter>& parameters,
                                                      const Value* owner) {
  const Location here = location_;
  const auto arguments =
      std::span(call.arguments).subspan(call.is_method && owner == nullptr ? 1 : 0);
  std::vector<TracedValue> values(parameters.size());
  std::vector<bool> given(parameters.size());
  bool after_keyword = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const dsl::Argument& argument = arguments[i];
    std::size_t position = i;
    location_ = argument.value->location;
    if (!argument.keyword.text.empty()) {
      location_ = argument.keyword.location;
      steps_.charge(parameters.size() * argument.keyword.text.size() / 256);
      position = position_of_keyword(call, parameters, argument.keyword.text);
      after_keyword = true;
    } else if (after_keyword) {
      throw ScriptMistake("a positional argument cannot follow a keyword argument");
    } else if (position >= parameters.size()) {
      refuse_call(call, parameters,
                  fmt::format("takes at most {} argument{}, found {}", parameters.size(),
                              parameters.size() == 1 ? "" : "s", arguments.size()));
    }
    if (given[position]) {
      refuse_call(call, parameters, fmt::format("is given '{}' twice", parameters[position].name));
    }
    given[position] = true;
    values[position] =
        i == 0 && owner != nullptr ? TracedValue{*owner} : evaluate_traced(*argument.value);
  }

  location_ = here;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (given[i]) continue;
    if (!parameters[i].default_value) {
      refuse_call(call, parameters, fmt::format("needs the argument '{}'", parameters[i].name));
    }
    steps_.charge_value(*parameters[i].default_value);
    values[i].value = *parameters[i].default_value;
  }
  return values;
}

Value Interpreter::gather_arguments(const dsl::Call& call,
                                    std::span<const dsl::Argument> arguments) {
  const Location here = location_;
  std::vector<Value> values;
  for (const dsl::Argument& argument : arguments) {
    if (!argument.keyword.text.empty()) {
      location_ = argument.keyword.location;
      throw ScriptMistake(fmt::format("{} takes no keywords here", call.function));
    }
    values.push_back(evaluate(*argument.value));
  }
  location_ = here;
  return make_list(std::move(values));
}

std::shared_ptr<const Function> Interpreter::find_def(const dsl::Call& call) const {
  if (!call.is_method) return scopes_.find_function(call.function);
  const auto* prefix = std::get_if<dsl::Name>(&call.arguments.front().value->form);
  const int library = script_->imports.library;
  if (library == 0 || prefix == nullptr || prefix->text != "nn" ||
      scopes_.find_value("nn") != nullptr) {
    return nullptr;
  }
  return scopes_.find_function(library, call.function);
}

Interpreter::Returned Interpreter::call(const dsl::Call& call) {
  steps_.charge(call.function.size() / 32);
  if (const auto function = find_def(call)) return call_def(*function, call);
  if (call.is_method) return call_method(call);
  if (const Builtin* builtin = find_builtin(call.function)) return call_builtin(*builtin, call);
  const OpDefinition* op = find_op(call.function);
  if (op == nullptr) throw ScriptMistake(explain_unknown_function(call.function, scopes_));
  return call_op(*op, untraced(match_arguments(call, op->parameters)));
}

Value Interpreter::call_op(const OpDefinition& op, const std::vector<Value>& arguments) {
  if (Returned number = calculate_op(op.name, arguments)) return *std::move(number);
  for (const Value& argument : arguments) {
    if (argument.get_if<List>() != nullptr) steps_.charge_value(argument);
  }
  return apply(op, arguments);
}

Value Interpreter::evaluate_owner(const dsl::Expression& owner, std::string_view member) {
  refuse_module(owner, member, scopes_);
  const Location here = location_;
  Value value = evaluate(owner);
  location_ = here;
  return value;
}

Value Interpreter::call_method(const dsl::Call& call) {
  const Value owner = evaluate_owner(*call.arguments.front().value, call.function);
  const auto* tensor = owner.get_if<TensorValue>();
  const TensorMember* member = tensor != nullptr ? find_member(call.function) : nullptr;
  const OpDefinition* op = find_op(call.function);
  if (member != nullptr ? !member->is_method() : op == nullptr) {
    throw ScriptMistake(explain_member(owner, call.function, true, scopes_));
  }
  std::vector<Value> arguments{owner};
  if (call.arguments.size() > 2 && takes_loose_sizes(call.function)) {
    arguments.push_back(gather_arguments(call, std::span(call.arguments).subspan(1)));
  } else {
    arguments = untraced(
        match_arguments(call, op != nullptr ? op->parameters : member->parameters, &owner));
  }
  if (op == nullptr) return use_member(*member, arguments);
  // In PyTorch's `x.where(condition, y)`, the tensor comes before its condition.
  if (op->name == "where" && tensor != nullptr &&
      draft_.graph.type_of(tensor->node).dtype != DType::boolean) {
    std::swap(arguments[0], arguments[1]);
  }
  return call_op(*op, arguments);
}

Value Interpreter::use_member(const TensorMember& member, const std::vector<Value>& arguments) {
  const Value& tensor = arguments.front();
  const NodeId node = tensor.get_if<TensorValue>()->node;
  return member.run({arguments, draft_.graph.type_of(node), draft_.graph.device_of(node),
                     [&](std::string_view op, Value argument) {
                       return call_op(*find_op(op), {tensor, std::move(argument)});
                     }});
}

Interpreter::Returned Interpreter::call_def(const Function& function, const dsl::Call& call) {
  std::vector<TracedValue> arguments = match_arguments(call, function.parameters);
  if (std::ranges::find(calls_, function.definition, &ActiveCall::definition) != calls_.end()) {
    throw ScriptMistake(fmt::format("'{}' calls itself, and recursion is not allowed; use 'for'",
                                    dsl::abbreviate(call.function)));
  }
  if (calls_.size() == dsl::max_nesting) {
    throw ScriptMistake(
        fmt::format("the nesting of calls is past the limit of {} deep", dsl::max_nesting));
  }

  const std::size_t caller = scopes_.current();
  scopes_.open(function.scope);
  const int library = script_->imports.library;
  const bool is_in_library = library != 0 && function.definition->name.location.file == library;
  std::vector<NamedValue> kept;
  // A kernel's body only says what it computes, so any kernel that the body calls is no matter.
  const bool has_kernel =
      function.definition->kernel && std::ranges::none_of(calls_, [](const ActiveCall& active) {
        return active.definition->kernel != nullptr;
      });
  const std::vector<Value> given = has_kernel ? untraced(arguments) : std::vector<Value>();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (is_in_library)
      kept.push_back({std::string(function.parameters[i].name), arguments[i].value});
    bind(function.parameters[i].name, std::move(arguments[i]));
  }
  calls_.push_back({function.definition, location_});
  draft_.graph.call_path().enter(function.definition->name.text, std::move(kept));
  Returned returned =
      has_kernel ? call_kernel(*function.definition, given) : execute(function.definition->body);
  draft_.graph.call_path().leave();
  calls_.pop_back();
  scopes_.return_to(caller);
  return returned;
}

Value Interpreter::call_kernel(const dsl::Def& definition, const std::vector<Value>& arguments) {
  const Location called = script_location();
  const Location clause = location_ = definition.kernel->location;
  const dsl::Source& source = script_->source->file(clause.file);
  OwnKernel kernel = expect_kernel(
      untraced(match_arguments(std::get<dsl::Call>(definition.kernel->form), kernel_parameters())),
      source.folder);
  kernel.origin = dsl::quote_line(source, clause);
  steps_.charge_text(kernel.origin);
  if (options_->check_kernel) options_->check_kernel(kernel.path);
  const auto begun = draft_.graph.begin_kernel(arguments);
  const Value result = execute(definition.body).value_or(Value{});
  location_ = clause;
  return draft_.graph.end_kernel(begun, dsl::abbreviate(definition.name.text), std::move(kernel),
                                 result, called);
}

Value Interpreter::call_builtin(const Builtin& builtin, const dsl::Call& call) {
  const std::vector<Value> arguments = builtin.variadic
                                           ? std::vector{gather_arguments(call, call.arguments)}
                                           : untraced(match_arguments(call, builtin.parameters));
  return builtin.run({arguments, steps_, script_->source->file(location_.file).folder,
                      [this] {
                        draft_.asked_for_gpus = true;
                        return options_->gpu_count();
                      },
                      [this] { return draft_.graph.weights(); }});
}

void Interpreter::require_tensors_allowed() const {
  if (imports_.empty()) return;
  throw ScriptMistake("the constants of an imported file cannot be tensors; make them in a def");
}

void Interpreter::require_ops_allowed() const {
  require_tensors_allowed();
  if (ops_allowed_) return;
  throw ScriptMistake("in a file with 'bench' blocks, ops must stand inside them");
}

Value Interpreter::apply(const OpDefinition& op, const std::vector<Value>& arguments) {
  require_ops_allowed();
  return draft_.graph.apply(op, arguments, placement_.value_or(Device{}), script_location());
}

}  // namespace benchc::elaborate
