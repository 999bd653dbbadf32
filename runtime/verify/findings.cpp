#include "runtime/verify/findings.h"

#include <fmt/format.h>

#include <algorithm>

namespace benchc {

std::string step_and_line(const Step& step) {
  return fmt::format("{} at line {}{}{}", step.name, step.location.line,
                     step.scope.empty() ? "" : " in ", step.scope);
}

void add_note(std::vector<StepNote>& notes, const Step& step, std::string text) {
  if (std::ranges::find(notes, &step, &StepNote::step) != notes.end()) return;
  notes.push_back({&step, std::move(text)});
}

WrongResult::WrongResult(const Step& step, const std::string& implementation,
                         const std::string& mismatch)
    : std::runtime_error(fmt::format("wrong result from {} on {} ({}): {}", step_and_line(step),
                                     to_string(step.device), implementation, mismatch)),
      step_(&step),
      fault_(implementation + ": " + mismatch) {}

}  // namespace benchc
