#include <fmt/format.h>

#include <utility>

#include "compiler/elaborate/expect_value.h"
#include "compiler/elaborate/initializers.h"
#include "compiler/elaborate/interpreter.h"
#include "compiler/ir/overloaded.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::elaborate {
namespace {

/// A declaration or an output is kept for the whole case, so it costs more than a plain step.
constexpr std::uint64_t steps_per_kept_tensor = 16;

Role role_named(std::string_view word) {
  if (word == "tensor") return Role::tensor;
  return word == "weight" ? Role::weight : Role::buffer;
}

}  // namespace

void Interpreter::run(const dsl::Statement& statement) {
  guarded([&] { execute(statement); });
}

std::optional<TracedValue> Interpreter::value_of(const dsl::Expression& expression) {
  std::optional<TracedValue> result;
  guarded([&] { result = evaluate_traced(expression); });
  return result;
}

void Interpreter::enter_bench() {
  scopes_.open(0);
  draft_.settings.enter_bench();
  ops_allowed_ = true;
}

void Interpreter::guarded(const std::function<void()>& action) {
  const std::size_t scope = scopes_.current();
  const auto recover = [&] {
    scopes_.return_to(scope);
    calls_.clear();
    imports_.clear();
    draft_.graph.call_path().leave_all();
    draft_.graph.set_in_setup(false);
    depth_ = 0;
    placement_.reset();
  };
  try {
    action();
  } catch (const SkipSignal&) {
    recover();
  } catch (const ScriptMistake& mistake) {
    const dsl::Diagnostic diagnostic = locate(mistake.what());
    recover();
    throw dsl::Diagnostic(diagnostic);
  }
}

dsl::Diagnostic Interpreter::locate(const char* message) const {
  std::vector<dsl::Note> trail;
  for (auto active = calls_.rbegin(); active != calls_.rend(); ++active) {
    trail.push_back(
        {active->location,
         fmt::format("in this call of '{}'", dsl::abbreviate(active->definition->name.text))});
  }
  for (auto import = imports_.rbegin(); import != imports_.rend(); ++import) {
    trail.push_back({*import, "imported here"});
  }
  dsl::Diagnostic diagnostic(location_, message);
  diagnostic.add_trail(std::move(trail));
  return diagnostic;
}

Location Interpreter::script_location() const {
  Location location = location_;
  for (auto active = calls_.rbegin(); location.file != 0 && active != calls_.rend(); ++active) {
    location = active->location;
  }
  return location;
}

void Interpreter::descend() {
  if (++depth_ <= dsl::max_tree_height) return;
  throw ScriptMistake(
      fmt::format("the nesting of calls, blocks and expressions is past the limit of {} deep",
                  dsl::max_nesting));
}

Interpreter::Returned Interpreter::execute(const dsl::Block& block) {
  descend();
  Returned returned;
  for (auto statement = block.begin(); statement != block.end() && !returned; ++statement) {
    returned = execute(*statement);
  }
  --depth_;
  return returned;
}

Interpreter::Returned Interpreter::execute(const dsl::Statement& statement) {
  location_ = statement.location;
  steps_.charge();
  return std::visit(Overloaded{[](const dsl::Sweep&) { return Returned(); },
                               [](const dsl::Bench&) { return Returned(); },
                               [this](const auto& form) { return execute(form); }},
                    statement.form);
}

Interpreter::Returned Interpreter::execute(const dsl::Expression& expression) {
  const auto* invocation = std::get_if<dsl::Call>(&expression.form);
  if (invocation != nullptr && find_def(*invocation)) {
    call(*invocation);
    return {};
  }
  const std::int64_t ops_before = draft_.graph.op_count();
  evaluate(expression);
  if (draft_.graph.op_count() == ops_before) {
    throw ScriptMistake("this statement does nothing; bind its value, as in 'x = ...'");
  }
  return {};
}

void Interpreter::bind(std::string_view name, TracedValue value) {
  steps_.charge(name.size() / 32);
  scopes_.bind(name, std::move(value));
}

void Interpreter::bind(const std::vector<dsl::Name>& names, const TracedValue& value) {
  if (names.size() == 1) return bind(names.front().text, value);
  const std::vector<Value>& items = expect_row(value.value, names.size());
  steps_.charge_value(value.value);
  for (std::size_t i = 0; i < names.size(); ++i) bind(names[i].text, {items[i], value.swept_name});
}

Interpreter::Returned Interpreter::execute(const dsl::Assign& assign) {
  const std::int64_t ops_before = draft_.graph.op_count();
  const TracedValue result = evaluate_traced(assign.value);
  bind(assign.names, result);
  for (const dsl::Name& name : assign.names) {
    const Value& value = scopes_.find_value(name.text)->value;
    // A list is searched for tensors to name only if it may hold new ones.
    if (value.get_if<List>() != nullptr) {
      if (draft_.graph.op_count() == ops_before) continue;
      steps_.charge_value(value);
    }
    draft_.graph.name(value, name.text);
  }
  return {};
}

Interpreter::Returned Interpreter::execute(const dsl::Update& update) {
  require_ops_allowed();
  // As in Python, the value comes before the place that it goes to.
  Value value = evaluate(update.value);
  const Value target = evaluate(update.target);
  const auto* tensor = target.get_if<TensorValue>();
  if (tensor == nullptr) refuse_value("what is updated", "a weight or a buffer", target);
  if (update.combine) value = apply_operator(update.combine->op, target, value);
  draft_.graph.update(tensor->node, value, placement_.value_or(Device{}), script_location());
  return {};
}

Shape Interpreter::evaluate_shape(const dsl::Expression& sizes) {
  Shape shape;
  const auto add_size = [&](const Value& size) {
    shape.push_back(expect_integer(size, "a size"));
    if (shape.back() < 1) refuse_value("a size", "at least 1", size);
  };
  for (const dsl::Expression& item : std::get<dsl::ListLiteral>(sizes.form).items) {
    const Value value = evaluate(item);
    if (const auto* list = value.get_if<List>()) {
      steps_.charge((*list)->size());
      for (const Value& size : **list) add_size(size);
    } else {
      add_size(value);
    }
  }
  location_ = sizes.location;
  return shape;
}

Interpreter::Returned Interpreter::execute(const dsl::Declare& declare) {
  require_tensors_allowed();
  const TensorType type{expect_dtype(evaluate(declare.dtype), "the type of a declaration"),
                        evaluate_shape(*declare.shape)};
  const Role role = role_named(declare.role);
  const Initializer written =
      declare.initializer ? expect_initializer(evaluate(*declare.initializer), type, *options_)
                          : default_initializer(role, type);
  std::optional<Device> device = placement_;
  if (declare.device) device = expect_device(evaluate(*declare.device), "what follows 'on'");

  for (const dsl::Name& name : declare.names) {
    location_ = name.location;
    steps_.charge(steps_per_kept_tensor);
    const std::optional<std::string> path = role == Role::tensor && options_->find_input
                                                ? options_->find_input(name.text)
                                                : std::nullopt;
    const Initializer initializer =
        path ? expect_initializer({Initializer{FileFill{*path}}}, type, *options_) : written;
    steps_.charge_value({initializer});
    const Value tensor{
        TensorValue{draft_.graph.declare({role, name.text, initializer, device.has_value()}, type,
                                         device.value_or(Device{}), script_location())}};
    draft_.graph.name(tensor, name.text);
    bind(name.text, {tensor});
  }
  return {};
}

Interpreter::Returned Interpreter::execute(const dsl::On& on) {
  const Device device = expect_device(evaluate(on.device), "what follows 'on'");
  const std::optional<Device> outer = std::exchange(placement_, device);
  Returned returned = execute(on.body);
  placement_ = outer;
  return returned;
}

Interpreter::Returned Interpreter::execute(const dsl::Layer& layer) {
  const Value name = evaluate(layer.name);
  if (expect_string(name, "a layer's name").empty())
    throw ScriptMistake("a layer's name must not be empty");
  steps_.charge_value(name);
  draft_.graph.call_path().enter_layer(*name.get_if<std::string>());
  Returned returned = execute(layer.body);
  draft_.graph.call_path().leave();
  return returned;
}

Interpreter::Returned Interpreter::execute(const dsl::Setup& setup) {
  const bool outer = draft_.graph.set_in_setup(true);
  Returned returned = execute(setup.body);
  draft_.graph.set_in_setup(outer);
  return returned;
}

Interpreter::Returned Interpreter::execute(const dsl::Def& def) {
  Function function{&def, {}, scopes_.current()};
  steps_.charge_text(def.name.text);
  for (const dsl::Argument& parameter : def.parameters) {
    steps_.charge();
    function.parameters.push_back({parameter.keyword.text});
    if (parameter.value) function.parameters.back().default_value = evaluate(*parameter.value);
  }
  scopes_.define(def.name.text, std::move(function));
  return {};
}

Interpreter::Returned Interpreter::execute(const dsl::Return& statement) {
  return statement.value ? evaluate(*statement.value) : Value{};
}

Interpreter::Returned Interpreter::execute(const dsl::For& loop) {
  const TracedValue items = evaluate_traced(loop.items);
  for (const Value& item : expect_list(items.value, "what follows 'in'")) {
    location_ = loop.items.location;
    steps_.charge_value(item);
    bind(loop.names, {item, items.swept_name});
    if (Returned returned = execute(loop.body)) return returned;
  }
  return {};
}

Interpreter::Returned Interpreter::execute(const dsl::If& choice) {
  for (const dsl::Branch& branch : choice.branches) {
    if (!branch.condition || is_true(evaluate(*branch.condition))) return execute(branch.body);
  }
  return {};
}

void Interpreter::add_outputs(const Value& value, std::string_view name) {
  steps_.charge(steps_per_kept_tensor + name.size() / 32);
  if (const auto* list = value.get_if<List>()) {
    for (const Value& item : **list) add_outputs(item, name);
    return;
  }
  const auto* tensor = value.get_if<TensorValue>();
  if (tensor == nullptr) refuse_value("an output", "a tensor", value);
  draft_.graph.add_output(tensor->node, name);
}

Interpreter::Returned Interpreter::execute(const dsl::Output& output) {
  for (const dsl::Expression& expression : output.values) {
    const Value value = evaluate(expression);
    const auto* name = std::get_if<dsl::Name>(&expression.form);
    add_outputs(value, name != nullptr ? name->text : std::string_view());
  }
  return {};
}

Interpreter::Returned Interpreter::execute(const dsl::Skip& skip) {
  const Value reason = evaluate(skip.reason);
  if (expect_string(reason, "the reason to skip").empty()) {
    throw ScriptMistake("the reason to skip must not be empty");
  }
  if (!draft_.skip_reason) draft_.skip_reason = *reason.get_if<std::string>();
  throw SkipSignal{};
}

Interpreter::Returned Interpreter::execute(const dsl::Assert& assertion) {
  if (is_true(evaluate(assertion.condition))) return {};
  const Value message = assertion.message ? evaluate(*assertion.message) : Value{std::string()};
  const std::string& text = expect_string(message, "the message of an assert");
  location_ = assertion.condition.location;
  throw ScriptMistake(text.empty() ? "assertion failed" : "assertion failed: " + text);
}

Interpreter::Returned Interpreter::execute(const dsl::Import& import) {
  const std::size_t importer = scopes_.current();
  if (scopes_.open_file(import.file)) {
    imports_.push_back(import.target.location);
    execute(script_->imports.statements[import.file - 1]);
    imports_.pop_back();
    scopes_.return_to(importer);
  }
  location_ = import.target.location;
  steps_.charge(scopes_.bring_in(import.file));
  return {};
}

Interpreter::Returned Interpreter::execute(const dsl::SettingBlock& block) {
  for (const dsl::Argument& entry : block.entries) {
    location_ = entry.keyword.location;
    const SettingDefinition& setting = expect_setting(block.group, entry.keyword.text);
    const TracedValue value = evaluate_traced(*entry.value);
    steps_.charge_value(value.value);
    draft_.settings.set(setting, value, location_);
  }
  return {};
}

}  // namespace benchc::elaborate
