#include "compiler/elaborate/baselines.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/script_mistake.h"
#include "dsl/spelling.h"

namespace benchc::elaborate {
namespace {

std::vector<ChosenValue> with_first_row(std::vector<ChosenValue> chosen, std::string_view name) {
  const auto named = std::ranges::find(chosen, name, &ChosenValue::name);
  if (named == chosen.end()) {
    std::vector<std::string_view> names(chosen.size());
    std::ranges::transform(chosen, names.begin(), &ChosenValue::name);
    throw ScriptMistake(fmt::format("report.baseline must be a swept name, and '{}' is not{}",
                                    dsl::abbreviate(name), dsl::did_you_mean(name, names)));
  }
  for (ChosenValue& each : chosen) {
    if (each.statement == named->statement) each.value = each.first;
  }
  return chosen;
}

std::string swept_values_key(const std::vector<ChosenValue>& chosen) {
  std::string key;
  for (const ChosenValue& each : chosen) {
    if (each.swept) key += to_string(each.value) + '\n';
  }
  return key;
}

}  // namespace

std::vector<NamedValue> params_of(const std::vector<ChosenValue>& chosen) {
  std::vector<NamedValue> params;
  params.reserve(chosen.size());
  for (const ChosenValue& each : chosen) params.push_back({std::string(each.name), each.value});
  return params;
}

void Baselines::add_case(const std::vector<ChosenValue>& chosen, std::string_view name) {
  std::string key = swept_values_key(chosen);
  if (key == swept_values_key(with_first_row(chosen, name))) {
    params_by_swept_values_.emplace(std::move(key), params_of(chosen));
  }
}

std::vector<NamedValue> Baselines::params_for(const std::vector<ChosenValue>& chosen,
                                              std::string_view name) const {
  const std::vector<ChosenValue> baseline = with_first_row(chosen, name);
  const auto found = params_by_swept_values_.find(swept_values_key(baseline));
  return found != params_by_swept_values_.end() ? found->second : params_of(baseline);
}

}  // namespace benchc::elaborate
