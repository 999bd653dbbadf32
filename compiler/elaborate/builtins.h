#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/elaborate/step_budget.h"
#include "compiler/ops/registry.h"

namespace benchc::elaborate {

struct BuiltinCall {
  /// One for each parameter.
  const std::vector<Value>& arguments;
  StepBudget& steps;
  /// What the paths of `load` are relative to.
  const std::string& folder;
  std::function<int()> gpu_count;
  std::function<Value()> weights;
};

/// A function that runs at compile time.
struct Builtin {
  std::string_view name;
  std::vector<OpParameter> parameters;
  Value (*run)(const BuiltinCall& call) = nullptr;
  /// Its positional arguments, however many, become one list.
  bool variadic = false;
};

const std::vector<Builtin>& all_builtins();
const Builtin* find_builtin(std::string_view name);

/// `true`, `none`, `inf`, a dtype or a device.
std::optional<Value> find_constant(std::string_view name);

/// An elementwise op on plain numbers, such as `sqrt(d)`; nothing for other ops and arguments.
std::optional<Value> calculate_op(std::string_view name, const std::vector<Value>& arguments);

}  // namespace benchc::elaborate
