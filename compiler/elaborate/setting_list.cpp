#include "compiler/elaborate/setting_list.h"

#include "compiler/elaborate/overrides.h"
#include "compiler/elaborate/setting_table.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/errors.h"

namespace benchc {

std::vector<NamedValue> list_settings(const Settings& settings) {
  std::vector<NamedValue> list;
  list.reserve(elaborate::all_settings().size());
  for (const elaborate::SettingDefinition& setting : elaborate::all_settings()) {
    list.push_back({std::string(setting.key), setting.get(settings)});
  }
  return list;
}

double parse_duration(const std::string& flag, const std::string& text) {
  const Value value = elaborate::evaluate_constant(text, flag + " " + text, {});
  Settings settings;
  try {
    elaborate::find_setting("duration")->set(settings, value, flag);
  } catch (const ScriptMistake& mistake) {
    throw UsageError(mistake.what());
  }
  return std::get<Duration>(settings.time.stop).seconds;
}

std::vector<std::string_view> setting_words(std::string_view key) {
  const elaborate::SettingDefinition* setting = elaborate::find_setting(key);
  if (setting == nullptr) return {};
  return {setting->words.begin(), setting->words.end()};
}

}  // namespace benchc
