#include "compiler/elaborate/step_budget.h"

#include <fmt/format.h>

#include "compiler/elaborate/limits.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/ast.h"

namespace benchc::elaborate {

void StepBudget::charge(std::uint64_t steps) {
  if (steps > max_steps - used_) {
    used_ = max_steps;
    throw ScriptMistake(too_many_steps);
  }
  used_ += steps;
}

void StepBudget::charge_value(const Value& value, int depth) {
  if (const auto* text = value.get_if<std::string>()) return charge_text(*text);
  if (const auto* initializer = value.get_if<Initializer>()) {
    if (const auto* file = std::get_if<FileFill>(initializer)) {
      charge_text(file->tensor);
      return charge_text(file->path);
    }
  }
  charge();
  const auto* list = value.get_if<List>();
  if (list == nullptr) return;
  if (depth >= dsl::max_nesting) {
    throw ScriptMistake(
        fmt::format("the nesting of lists is past the limit of {} deep", dsl::max_nesting));
  }
  for (const Value& item : **list) charge_value(item, depth + 1);
}

}  // namespace benchc::elaborate
