#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compiler/ir/settings.h"
#include "compiler/ir/value.h"

namespace benchc::elaborate {

/// Everything about one setting.
struct SettingDefinition {
  std::string_view group;
  std::string_view key;
  /// Throws ScriptMistake. `what` names the setting, as the user wrote it.
  void (*set)(Settings& settings, const Value& value, std::string_view what) = nullptr;
  Value (*get)(const Settings& settings) = nullptr;
  /// The strings that it accepts, if it accepts nothing else.
  std::span<const std::string_view> words;
};

/// The settings come in the manual's order.
const std::vector<SettingDefinition>& all_settings();
/// No two groups share a key.
const SettingDefinition* find_setting(std::string_view key);

bool is_stopping_rule(std::string_view key);
/// `"all"`, which `plan.device` takes besides devices.
bool means_all_devices(const Value& value);

}  // namespace benchc::elaborate
