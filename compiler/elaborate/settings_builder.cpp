#include "compiler/elaborate/settings_builder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/ir/script_mistake.h"
#include "dsl/diagnostic.h"
#include "dsl/spelling.h"

namespace benchc::elaborate {
namespace {

std::string_view slot_of(std::string_view key) { return is_stopping_rule(key) ? "stop" : key; }

}  // namespace

const SettingDefinition& expect_setting(std::string_view group, std::string_view key) {
  const SettingDefinition* setting = find_setting(key);
  if (setting != nullptr && setting->group == group) return *setting;
  if (setting != nullptr) {
    throw ScriptMistake(
        fmt::format("'{}' belongs in '{} {{ }}', not in '{}'", key, setting->group, group));
  }
  std::vector<std::string_view> keys;
  for (const SettingDefinition& each : all_settings()) {
    if (each.group == group) keys.push_back(each.key);
  }
  const std::string hint = dsl::did_you_mean(key, keys);
  throw ScriptMistake(
      fmt::format("unknown setting '{}.{}'{}", group, dsl::abbreviate(key),
                  hint.empty() ? fmt::format("; there are {}", fmt::join(keys, ", ")) : hint));
}

void SettingsBuilder::set(const SettingDefinition& setting, const TracedValue& value,
                          Location location) {
  if (is_stopping_rule(setting.key)) {
    if (!stopping_rule_of_layer_.empty() && stopping_rule_of_layer_ != setting.key) {
      throw ScriptMistake(
          fmt::format("'{}' and '{}' are both stopping rules, and at most one may be given",
                      stopping_rule_of_layer_, setting.key));
    }
    stopping_rule_of_layer_ = setting.key;
  }
  store(setting, value.value, {setting.key, location, value.swept_name});
}

void SettingsBuilder::store(const SettingDefinition& setting, const Value& value,
                            const Origin& origin) {
  setting.set(settings_, value, fmt::format("{}.{}", setting.group, setting.key));
  if (setting.key == "device") on_all_devices_ = means_all_devices(value);
  origins_[slot_of(setting.key)] = origin;
}

void SettingsBuilder::finish(const std::vector<NamedValue>& flags) {
  for (const NamedValue& flag : flags) {
    const SettingDefinition& setting = *find_setting(flag.name);
    const Origin& origin = origins_[slot_of(setting.key)];
    if (!origin.swept_name.empty()) {
      const auto* truth = flag.value.get_if<bool>();
      const std::string typed = (truth != nullptr && !*truth ? "no-" : "") + flag.name;
      throw UsageError(fmt::format(
          "--{0} cannot override {1}.{2}, which the script takes from the sweep over '{3}'; choose "
          "its values with --set {3}=VALUE",
          typed, setting.group, origin.key, origin.swept_name));
    }
    store(setting, flag.value, {setting.key});
  }

  settings_.report.items_given = origins_.contains("items");
  if (settings_.expect.max_p99 && settings_.time.sync != Sync::each) {
    throw dsl::Diagnostic(location_of("max_p99"),
                          "expect.max_p99 needs the time of every iteration; add "
                          "'time { sync = \"each\" }'");
  }

  // A flag may cut a run short of its window, as in a quick trial; the script itself may not.
  const std::optional<Window>& window = settings_.time.window;
  const auto* iterations = std::get_if<IterationCount>(&settings_.time.stop);
  if (window && iterations != nullptr && location_of("iterations").line != 0 &&
      (window->end - 1) / settings_.time.repeat >= iterations->count) {
    throw dsl::Diagnostic(location_of("window"),
                          fmt::format("time.window ends at iteration {}, but only {} are timed",
                                      window->end, iterations->count * settings_.time.repeat));
  }
}

Location SettingsBuilder::location_of(std::string_view key) const {
  const auto origin = origins_.find(slot_of(key));
  return origin == origins_.end() ? Location{} : origin->second.location;
}

}  // namespace benchc::elaborate
