#pragma once

// What a case is called, and where it ran.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/result/result.h"

namespace benchc {

/// A case together with the run that it came from.
struct Entry {
  const RunResult* run = nullptr;
  const CaseResult* result = nullptr;
};

std::vector<Entry> all_entries(Runs runs);

std::string_view to_string(Status status);

/// Strings go without quotes, so a value looks the same after it has been saved and read back.
std::string display_value(const Value& value);

/// Null if there is none.
const Value* find_value(const std::vector<NamedValue>& values, std::string_view name);
std::optional<double> numeric_setting(const CaseResult& result, std::string_view key);
/// Empty if the setting is not in force.
std::string setting_text(const CaseResult& result, std::string_view key);

/// FLOP per second, or bytes per second for a case that only moves data; 0 if it was not timed.
double headline_rate(const CaseResult& result);

bool has_transformed_step(const CaseResult& result);

/// Each kind comes once, in order.
std::vector<std::string> warning_kinds(const CaseResult& result);

/// Equal for the same names and values in any order, and for `2` and `2.0`.
std::string values_key(const std::vector<NamedValue>& values);
/// The same for the settings, apart from the device and `expect`, which do not shape the work.
std::string settings_key(const CaseResult& result, std::string_view also_ignored = "");

/// Joins the parts that are not empty.
std::string join_text(const std::vector<std::string>& parts, std::string_view separator);

/// `chain M=2048 dtype=f32`.
std::string case_label(const CaseResult& result);
/// `cpu+cuda:0`.
std::string devices_label(const CaseResult& result);
/// `node7 rank 3`.
std::string host_label(const Machine& machine);
/// The case's label with its devices, and its host and rank in a fleet.
std::string entry_label(const Entry& entry);

/// The models of the case's GPUs, or of the CPU if it has none; empty if they were not recorded.
std::string device_models(const Entry& entry);

}  // namespace benchc
