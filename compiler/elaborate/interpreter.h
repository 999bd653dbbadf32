#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/elaborate/benchmark.h"
#include "compiler/elaborate/builtins.h"
#include "compiler/elaborate/graph_builder.h"
#include "compiler/elaborate/members.h"
#include "compiler/elaborate/options.h"
#include "compiler/elaborate/scopes.h"
#include "compiler/elaborate/settings_builder.h"
#include "compiler/elaborate/step_budget.h"
#include "dsl/ast.h"
#include "dsl/diagnostic.h"

namespace benchc::elaborate {

/// What running a script has made so far.
struct CaseDraft {
  GraphBuilder graph;
  SettingsBuilder settings;
  std::optional<std::string> skip_reason;
  bool asked_for_gpus = false;
};

/// Runs the statements of one case, other than `param`, `sweep` and `bench`. A copy goes on
/// independently, which is how a sweep forks. Public members throw dsl::Diagnostic.
class Interpreter {
 public:
  /// Both must outlive it, and `options.gpu_count` must be set.
  Interpreter(const ElaborateOptions& options, const ParsedScript& script)
      : options_(&options), script_(&script) {}

  void run(const dsl::Statement& statement);
  /// Nothing if the expression skipped the case.
  std::optional<TracedValue> value_of(const dsl::Expression& expression);

  /// In a file with benchmarks, no op may come before `enter_bench`.
  void forbid_ops() { ops_allowed_ = false; }
  void enter_bench();

  Scopes& scopes() { return scopes_; }
  CaseDraft& draft() { return draft_; }

 private:
  struct SkipSignal {};
  struct ActiveCall {
    const dsl::Def* definition = nullptr;
    Location location;
  };
  /// Absent until a `return`.
  using Returned = std::optional<Value>;

  // statements.cpp
  /// Turns a ScriptMistake into a Diagnostic at `location_`, and recovers from it and from `skip`.
  void guarded(const std::function<void()>& action);
  [[nodiscard]] dsl::Diagnostic locate(const char* message) const;
  /// `location_`, or within an imported function the script's own call that led there.
  [[nodiscard]] Location script_location() const;
  void descend();
  Returned execute(const dsl::Block& block);
  Returned execute(const dsl::Statement& statement);
  Returned execute(const dsl::Expression& expression);
  Returned execute(const dsl::Assign& assign);
  Returned execute(const dsl::Update& update);
  Returned execute(const dsl::Declare& declare);
  Returned execute(const dsl::On& on);
  Returned execute(const dsl::Layer& layer);
  Returned execute(const dsl::Setup& setup);
  Returned execute(const dsl::Def& def);
  Returned execute(const dsl::Return& statement);
  Returned execute(const dsl::For& loop);
  Returned execute(const dsl::If& choice);
  Returned execute(const dsl::Output& output);
  Returned execute(const dsl::Skip& skip);
  Returned execute(const dsl::Assert& assertion);
  Returned execute(const dsl::Import& import);
  Returned execute(const dsl::SettingBlock& block);
  void bind(std::string_view name, TracedValue value);
  void bind(const std::vector<dsl::Name>& names, const TracedValue& value);
  Shape evaluate_shape(const dsl::Expression& sizes);
  void add_outputs(const Value& value, std::string_view name);

  // expressions.cpp. Each leaves `location_` at the expression that it was given.
  Value evaluate(const dsl::Expression& expression);
  TracedValue evaluate_traced(const dsl::Expression& expression);
  Value evaluate_form(std::int64_t integer) { return {integer}; }
  Value evaluate_form(double number) { return {number}; }
  Value evaluate_form(const dsl::QuantityLiteral& literal);
  Value evaluate_form(const dsl::StringLiteral& literal);
  Value evaluate_form(const dsl::DeviceLiteral& literal);
  Value evaluate_form(const dsl::Name& name);
  Value evaluate_form(const dsl::ListLiteral& literal);
  Value evaluate_form(const dsl::Unary& unary);
  Value evaluate_form(const dsl::Chain& chain);
  Value evaluate_form(const dsl::Choice& choice);
  Value evaluate_form(const dsl::Call& call);
  Value evaluate_form(const dsl::Subscript& subscript);
  Value evaluate_form(const dsl::Slice& slice);
  Value evaluate_form(dsl::Ellipsis ellipsis);
  Value evaluate_form(const dsl::Attribute& attribute);
  Value subscript_list(const std::vector<Value>& list, const dsl::Subscript& subscript);
  Value apply_operator(dsl::Operator op, const Value& left, const Value& right);
  void refuse_slash_comment(const dsl::OperatorToken& token, const dsl::Expression& divisor);

  // calls.cpp
  /// Nothing if a def returned nothing.
  Returned call(const dsl::Call& call);
  /// The def that a call names, or null.
  std::shared_ptr<const Function> find_def(const dsl::Call& call) const;
  Returned call_def(const Function& function, const dsl::Call& call);
  Value call_kernel(const dsl::Def& definition, const std::vector<Value>& arguments);
  Value call_builtin(const Builtin& builtin, const dsl::Call& call);
  Value call_op(const OpDefinition& op, const std::vector<Value>& arguments);
  Value call_method(const dsl::Call& call);
  Value use_member(const TensorMember& member, const std::vector<Value>& arguments);
  Value evaluate_owner(const dsl::Expression& owner, std::string_view member);
  /// The values of arguments without keywords, as one list.
  Value gather_arguments(const dsl::Call& call, std::span<const dsl::Argument> arguments);
  /// `owner` is the value of a method's first argument. Without it, that is the prefix `nn`.
  std::vector<TracedValue> match_arguments(const dsl::Call& call,
                                           const std::vector<OpParameter>& parameters,
                                           const Value* owner = nullptr);
  void require_tensors_allowed() const;
  void require_ops_allowed() const;
  Value apply(const OpDefinition& op, const std::vector<Value>& arguments);

  const ElaborateOptions* options_;
  const ParsedScript* script_;
  Scopes scopes_;
  CaseDraft draft_;
  StepBudget steps_;
  bool ops_allowed_ = true;

  // None of these is restored by unwinding, so they still describe the place of a mistake.
  Location location_;
  std::vector<ActiveCall> calls_;
  /// The imports whose files are being run.
  std::vector<Location> imports_;
  int depth_ = 0;
  /// That of the innermost `on` block.
  std::optional<Device> placement_;
  /// A swept name that the expression being traced has read.
  std::string_view swept_name_;
};

}  // namespace benchc::elaborate
