#pragma once

#include <string_view>
#include <vector>

#include "compiler/ir/settings.h"
#include "compiler/ir/value.h"

namespace benchc {

/// Every setting by its key alone (`mode`), in the manual's order. Quantities stay quantities, the
/// device is a Device, `window` is `[first, end]`, an automatic `warmup` is `"automatic"`, and a
/// setting that is not in force is `Value{}`.
std::vector<NamedValue> list_settings(const Settings& settings);

/// The words that a setting such as `mode` accepts; empty for settings of other kinds.
std::vector<std::string_view> setting_words(std::string_view key);

/// The seconds that a flag's `90s` or `2min` means. Throws UsageError.
double parse_duration(const std::string& flag, const std::string& text);

}  // namespace benchc
