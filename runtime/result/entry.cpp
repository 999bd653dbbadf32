#include "runtime/result/entry.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/result/json_fields.h"

namespace benchc {
namespace {

std::string comparable_value(const Value& value) {
  if (const std::optional<std::int64_t> whole = as_integer(value)) return std::to_string(*whole);
  const auto* list = value.get_if<List>();
  if (list == nullptr) return display_value(value);
  std::string text = "[";
  for (const Value& item : **list) text += comparable_value(item) + '\0';
  return text + ']';
}

}  // namespace

std::vector<Entry> all_entries(Runs runs) {
  std::vector<Entry> entries;
  for (const RunResult& run : runs) {
    for (const CaseResult& result : run.cases) entries.push_back({&run, &result});
  }
  return entries;
}

std::string_view to_string(Status status) { return status_names[static_cast<std::size_t>(status)]; }

std::string display_value(const Value& value) {
  if (const auto* text = value.get_if<std::string>()) return *text;
  const auto* list = value.get_if<List>();
  if (list == nullptr) return to_string(value);
  std::string text = "[";
  for (const Value& item : **list) text += (text.size() > 1 ? "," : "") + display_value(item);
  return text + ']';
}

const Value* find_value(const std::vector<NamedValue>& values, std::string_view name) {
  const auto found = std::ranges::find(values, name, &NamedValue::name);
  return found != values.end() ? &found->value : nullptr;
}

std::optional<double> numeric_setting(const CaseResult& result, std::string_view key) {
  const Value* value = find_value(result.settings, key);
  return value != nullptr ? as_number(*value) : std::nullopt;
}

std::string setting_text(const CaseResult& result, std::string_view key) {
  const Value* value = find_value(result.settings, key);
  return value != nullptr ? display_value(*value) : "";
}

double headline_rate(const CaseResult& result) {
  if (!result.measurement) return 0;
  return result.flop.total() > 0 ? result.measurement->flops : result.measurement->bytes_per_second;
}

bool has_transformed_step(const CaseResult& result) {
  return std::ranges::any_of(result.steps, &StepResult::transformed);
}

std::vector<std::string> warning_kinds(const CaseResult& result) {
  std::vector<std::string> kinds;
  for (const Warning& warning : result.warnings) {
    if (std::ranges::count(kinds, warning.kind) == 0) kinds.push_back(warning.kind);
  }
  return kinds;
}

std::string values_key(const std::vector<NamedValue>& values) {
  std::vector<std::string> parts;
  parts.reserve(values.size());
  for (const NamedValue& named : values) {
    parts.push_back(named.name + '=' + comparable_value(named.value));
  }
  std::ranges::sort(parts);
  return join_text(parts, std::string_view("\0", 1));
}

std::string settings_key(const CaseResult& result, std::string_view also_ignored) {
  std::vector<NamedValue> settings = result.settings;
  std::erase_if(settings, [&](const NamedValue& setting) {
    return setting.name == also_ignored || setting.name == "device" ||
           setting.name.starts_with("min_") || setting.name.starts_with("max_");
  });
  return values_key(settings);
}

std::string join_text(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty() && !text.empty()) text += separator;
    text += part;
  }
  return text;
}

std::string case_label(const CaseResult& result) {
  std::string label = result.bench;
  for (const NamedValue& param : result.params) {
    label += fmt::format(" {}={}", param.name, display_value(param.value));
  }
  return label;
}

std::string devices_label(const CaseResult& result) { return join_text(result.devices, "+"); }

std::string host_label(const Machine& machine) {
  return join_text({machine.host, machine.rank ? fmt::format("rank {}", *machine.rank) : ""}, " ");
}

std::string entry_label(const Entry& entry) {
  const Machine& machine = entry.run->machine;
  const std::string place =
      join_text({machine.rank ? host_label(machine) : "", devices_label(*entry.result)}, " ");
  return join_text({case_label(*entry.result), place}, " on ");
}

std::string device_models(const Entry& entry) {
  std::vector<std::string> gpus;
  std::string cpu;
  for (const DeviceInfo& info : entry.run->machine.devices) {
    if (std::ranges::count(entry.result->devices, to_string(info.device)) == 0) continue;
    if (info.device.is_cuda()) {
      gpus.push_back(info.name);
    } else {
      cpu = info.name;
    }
  }
  return gpus.empty() ? cpu : join_text(gpus, " + ");
}

}  // namespace benchc
