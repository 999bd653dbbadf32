#include "compiler/elaborate/overrides.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "compiler/elaborate/arithmetic.h"
#include "compiler/elaborate/expect_value.h"
#include "compiler/elaborate/interpreter.h"
#include "compiler/elaborate/limits.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/parser.h"
#include "dsl/spelling.h"
#include "dsl/unicode.h"

namespace benchc::elaborate {
namespace {

/// Splits the text at commas outside brackets and quotes.
std::vector<std::string> split_values(std::string_view text) {
  std::vector<std::string> values;
  std::size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (quote != 0) {
      if (letter == '\\') ++i;
      if (letter == quote) quote = 0;
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == ')' || letter == ']') {
      --depth;
    } else if (letter == ',' && depth == 0) {
      values.emplace_back(dsl::trim_blanks(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  values.emplace_back(dsl::trim_blanks(text.substr(start)));
  return values;
}

bool is_quoted(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

Value flag_value(const SettingOverride& flag, const ElaborateOptions& options) {
  const SettingDefinition* setting = find_setting(flag.key);
  if (setting == nullptr) throw UsageError(fmt::format("there is no setting '{}'", flag.key));
  const bool is_word = !setting->words.empty() || flag.key == "device" || flag.text == "automatic";
  const std::string name = "--" + flag.key;
  Value value = is_word && !is_quoted(flag.text)
                    ? Value{flag.text}
                    : evaluate_constant(flag.text, name + " " + flag.text, options);
  try {
    Settings trial;
    setting->set(trial, value, name);
  } catch (const ScriptMistake& mistake) {
    throw UsageError(mistake.what());
  }
  return value;
}

template <class Kind>
bool any_holds(const std::vector<Value>& values) {
  return std::ranges::any_of(values, [](const Value& value) { return value.get_if<Kind>(); });
}

std::vector<Value> every_combination(const std::vector<std::vector<Value>>& columns) {
  std::size_t count = 1;
  for (const std::vector<Value>& column : columns) {
    count *= column.size();
    if (count > max_cases) throw UsageError(too_many_cases);
  }
  std::vector<Value> rows;
  for (std::size_t row = 0; row < count; ++row) {
    std::vector<Value> items;
    std::size_t period = count;
    for (const std::vector<Value>& column : columns) {
      period /= column.size();
      items.push_back(column[row / period % column.size()]);
    }
    rows.push_back(make_list(std::move(items)));
  }
  return rows;
}

[[noreturn]] void refuse_unmatched(const std::vector<dsl::Name>& names,
                                   const std::vector<Value>& rows) {
  constexpr std::size_t most_rows_shown = 40;
  std::string heading;
  for (const dsl::Name& name : names) heading += (heading.empty() ? "" : ", ") + name.text;
  std::string message = fmt::format(
      "--set matches no row of the sweep over {}; choose one, or set every name to make a new one:",
      heading);
  for (std::size_t i = 0; i < std::min(rows.size(), most_rows_shown); ++i) {
    const std::string row = to_string(rows[i]);
    message += fmt::format("\n  ({})", dsl::abbreviate(row.substr(1, row.size() - 2), 200));
  }
  throw UsageError(rows.size() > most_rows_shown ? message + "\n  ..." : message);
}

}  // namespace

Value evaluate_constant(const std::string& text, const std::string& context,
                        const ElaborateOptions& options) {
  try {
    const dsl::Source in_working_folder;
    const ParsedScript script{&in_working_folder};
    const dsl::Expression expression = dsl::parse_expression(text);
    return Interpreter(options, script).value_of(expression).value().value;
  } catch (const dsl::Diagnostic& mistake) {
    throw UsageError(fmt::format("{}: {}", dsl::abbreviate(context), mistake.what()));
  }
}

Overrides::Overrides(const ElaborateOptions& options) : options_(&options) {
  for (const std::string& assignment : options.assignments) {
    const std::size_t equals = assignment.find('=');
    const std::string name(dsl::trim_blanks(std::string_view(assignment).substr(0, equals)));
    std::vector<std::string> values = split_values(assignment.substr(equals + 1));
    if (equals == std::string::npos || name.empty() || std::ranges::count(values, "") != 0) {
      throw UsageError(fmt::format("--set needs NAME=VALUE[,VALUE...], found '{}'",
                                   dsl::abbreviate(assignment)));
    }
    texts_[name] = std::move(values);
  }
  std::string_view stopping_rule;
  for (const SettingOverride& flag : options.settings) {
    flags_.push_back({flag.key, flag_value(flag, options)});
    if (!is_stopping_rule(flag.key)) continue;
    if (!stopping_rule.empty() && stopping_rule != flag.key) {
      throw UsageError(
          fmt::format("--{} and --{} are both stopping rules, and at most one may be given",
                      stopping_rule, flag.key));
    }
    stopping_rule = flag.key;
  }
}

void Overrides::require_known(const std::vector<std::string_view>& names) const {
  const std::set<std::string_view> known(names.begin(), names.end());
  for (const auto& [name, values] : texts_) {
    if (known.contains(name)) continue;
    std::string hint = dsl::did_you_mean(name, names);
    if (hint.empty() && !known.empty()) {
      hint = dsl::abbreviate(fmt::format("; there are {}", fmt::join(known, ", ")), 400);
    }
    throw UsageError(fmt::format("--set: no param or sweep is named '{}'{}", name, hint));
  }
}

std::vector<Value> Overrides::values_of(const std::string& name,
                                        const std::vector<Value>& held) const {
  const bool holds_strings = any_holds<std::string>(held);
  const bool holds_devices = any_holds<Device>(held);
  const bool holds_lists = any_holds<List>(held);
  std::vector<Value> values;
  for (const std::string& text : texts_.at(name)) {
    const std::optional<Device> device = holds_devices ? parse_device(text) : std::nullopt;
    if (device) {
      values.push_back({*device});
    } else if ((holds_strings && !is_quoted(text)) || (holds_devices && text == "all")) {
      values.push_back({text});
    } else {
      Value value = evaluate_constant(text, fmt::format("--set {}={}", name, text), *options_);
      // For a name that holds no lists, a list such as `range(1, 9)` can only mean its items.
      const List* items = holds_lists ? nullptr : value.get_if<List>();
      if (items == nullptr) values.push_back(value);
      if (items != nullptr) values.insert(values.end(), (*items)->begin(), (*items)->end());
    }
    if (values.size() > max_cases) throw UsageError(too_many_cases);
  }
  if (values.empty()) throw UsageError(fmt::format("--set {} is given no values", name));
  return values;
}

List Overrides::choose_rows(const std::vector<dsl::Name>& names, const List& rows) const {
  if (std::ranges::none_of(names, [&](const dsl::Name& name) { return sets(name.text); })) {
    return rows;
  }
  if (names.size() == 1) {
    return std::make_shared<const std::vector<Value>>(values_of(names.front().text, *rows));
  }

  const auto item_of = [](const Value& row, std::size_t i) { return (**row.get_if<List>())[i]; };
  std::vector<Value> kept = *rows;
  std::vector<std::vector<Value>> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!sets(names[i].text)) continue;
    std::vector<Value> held;
    for (const Value& row : *rows) held.push_back(item_of(row, i));
    columns.push_back(values_of(names[i].text, held));
    std::erase_if(kept, [&](const Value& row) {
      return std::ranges::none_of(
          columns.back(), [&](const Value& given) { return same_value(given, item_of(row, i)); });
    });
  }
  if (kept.empty() && columns.size() < names.size()) refuse_unmatched(names, *rows);
  return std::make_shared<const std::vector<Value>>(kept.empty() ? every_combination(columns)
                                                                 : kept);
}

}  // namespace benchc::elaborate
