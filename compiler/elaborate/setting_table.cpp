#include "compiler/elaborate/setting_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>

#include "compiler/elaborate/expect_value.h"
#include "compiler/ir/script_mistake.h"
#include "compiler/ir/shape.h"
#include "dsl/spelling.h"

namespace benchc::elaborate {
namespace {

using What = std::string_view;

constexpr std::int64_t max_threads = 4096;

// The words are in the order of their enums.
constexpr std::array<What, 3> mode_words{"eager", "fused", "frozen"};
constexpr std::array<What, 2> host_memory_words{"pinned", "pageable"};
constexpr std::array<What, 2> sync_words{"batch", "each"};
constexpr std::array<What, 2> cache_words{"warm", "cold"};
constexpr std::array<What, 2> inputs_words{"fixed", "fresh"};

std::size_t expect_word(const Value& value, What what, std::span<const What> words) {
  const auto* text = value.get_if<std::string>();
  const auto found = text != nullptr ? std::ranges::find(words, *text) : words.end();
  if (found != words.end()) return found - words.begin();
  throw ScriptMistake(
      fmt::format(R"({} must be one of "{}", found {}{})", what, fmt::join(words, R"(", ")"),
                  describe_value(value),
                  text != nullptr ? dsl::did_you_mean(*text, {words.begin(), words.end()}) : ""));
}

std::int64_t expect_count(const Value& value, What what, std::int64_t least = 1,
                          std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
  const std::int64_t count = expect_integer(value, what);
  if (count < least) refuse_value(what, fmt::format("at least {}", least), value);
  if (count > most) refuse_value(what, fmt::format("at most {}", most), value);
  return count;
}

double expect_amount(const Value& value, What what, Quantity::Unit unit) {
  static constexpr std::array examples{
      "a duration, such as 30s or 500 ms", "an amount of work, such as 100 TFLOP",
      "a rate, such as 600 TFLOPS", "a bandwidth, such as 200 GB/s"};
  const auto* quantity = value.get_if<Quantity>();
  if (quantity == nullptr || quantity->unit != unit) {
    refuse_value(what, examples[static_cast<std::size_t>(unit)], value);
  }
  if (quantity->amount <= 0) refuse_value(what, "above 0", value);
  return quantity->amount;
}

double expect_fraction(const Value& value, What what) {
  const double fraction = expect_number(value, what);
  if (fraction < 0 || fraction > 1) refuse_value(what, "a fraction, such as 0.05 for 5%", value);
  return fraction;
}

Value seconds_value(double seconds) { return {Quantity{seconds, Quantity::Unit::seconds}}; }

template <auto group, auto field, const auto& words>
SettingDefinition word_setting(What group_name, What key) {
  return {group_name, key,
          [](Settings& settings, const Value& value, What what) {
            auto& target = settings.*group.*field;
            target = static_cast<std::decay_t<decltype(target)>>(expect_word(value, what, words));
          },
          [](const Settings& settings) {
            return Value{std::string(words[static_cast<std::size_t>(settings.*group.*field)])};
          },
          words};
}

template <auto field>
SettingDefinition switch_setting(What key) {
  return {"plan", key,
          [](Settings& settings, const Value& value, What what) {
            if (value.get_if<bool>() == nullptr) refuse_value(what, "true or false", value);
            settings.plan.*field = *value.get_if<bool>();
          },
          [](const Settings& settings) {
            const std::optional<bool> on = settings.plan.*field;
            return on ? Value{*on} : Value{};
          }};
}

template <auto group, auto field>
SettingDefinition count_setting(What group_name, What key) {
  return {group_name, key,
          [](Settings& settings, const Value& value, What what) {
            settings.*group.*field = expect_count(value, what);
          },
          [](const Settings& settings) { return Value{settings.*group.*field}; }};
}

template <class Rule, auto field, Quantity::Unit unit>
SettingDefinition budget_setting(What key) {
  return {"time", key,
          [](Settings& settings, const Value& value, What what) {
            settings.time.stop = Rule{expect_amount(value, what, unit)};
          },
          [](const Settings& settings) {
            const auto* rule = std::get_if<Rule>(&settings.time.stop);
            return rule != nullptr ? Value{Quantity{rule->*field, unit}} : Value{};
          }};
}

template <auto field, Quantity::Unit unit>
SettingDefinition expectation(What key) {
  return {"expect", key,
          [](Settings& settings, const Value& value, What what) {
            settings.expect.*field = expect_amount(value, what, unit);
          },
          [](const Settings& settings) {
            const std::optional<double>& amount = settings.expect.*field;
            return amount ? Value{Quantity{*amount, unit}} : Value{};
          }};
}

void set_device(Settings& settings, const Value& value, What what) {
  settings.plan.device = means_all_devices(value) ? Device{} : expect_device(value, what);
}

void set_threads(Settings& settings, const Value& value, What what) {
  settings.plan.threads = static_cast<int>(expect_count(value, what, 1, max_threads));
}

Value get_threads(const Settings& settings) {
  return settings.plan.threads ? Value{std::int64_t{*settings.plan.threads}} : Value{};
}

void set_iterations(Settings& settings, const Value& value, What what) {
  settings.time.stop = IterationCount{expect_count(value, what)};
}

Value get_iterations(const Settings& settings) {
  const auto* rule = std::get_if<IterationCount>(&settings.time.stop);
  return rule != nullptr ? Value{rule->count} : Value{};
}

void set_noise(Settings& settings, const Value& value, What what) {
  settings.time.noise = expect_fraction(value, what);
  if (settings.time.noise == 0) refuse_value(what, "above 0", value);
}

void set_timeout(Settings& settings, const Value& value, What what) {
  settings.time.timeout_seconds = expect_amount(value, what, Quantity::Unit::seconds);
}

void set_warmup(Settings& settings, const Value& value, What what) {
  const auto* text = value.get_if<std::string>();
  const auto* device = value.get_if<Device>();
  const auto* quantity = value.get_if<Quantity>();
  if ((text != nullptr && (*text == "automatic" || *text == "auto")) ||
      (device != nullptr && device->is_auto())) {
    settings.time.warmup = Automatic{};
  } else if (quantity != nullptr && quantity->unit == Quantity::Unit::seconds) {
    if (quantity->amount < 0) refuse_value(what, "at least 0", value);
    settings.time.warmup = Duration{quantity->amount};
  } else if (as_integer(value)) {
    settings.time.warmup = IterationCount{expect_count(value, what, 0)};
  } else {
    refuse_value(what, R"(a count, a duration or "automatic")", value);
  }
}

Value get_warmup(const Settings& settings) {
  const Warmup& warmup = settings.time.warmup;
  if (const auto* rule = std::get_if<IterationCount>(&warmup)) return {rule->count};
  if (const auto* rule = std::get_if<Duration>(&warmup)) return seconds_value(rule->seconds);
  return {std::string("automatic")};
}

void set_window(Settings& settings, const Value& value, What what) {
  constexpr What wanted = "one or more iterations in a row, such as range(50, 70)";
  const auto* list = value.get_if<List>();
  if (list == nullptr || (*list)->empty()) refuse_value(what, wanted, value);
  const std::int64_t first = as_integer((*list)->front()).value_or(-1);
  std::int64_t end = first;
  for (const Value& item : **list) {
    if (first < 0 || as_integer(item) != end) refuse_value(what, wanted, value);
    end = checked_add(end, 1);
  }
  settings.time.window = Window{first, end};
}

Value get_window(const Settings& settings) {
  const std::optional<Window>& window = settings.time.window;
  return window ? make_integer_list({window->first, window->end}) : Value{};
}

void set_baseline(Settings& settings, const Value& value, What what) {
  if (value.get_if<std::string>() == nullptr) refuse_value(what, "a swept name in quotes", value);
  settings.report.baseline = *value.get_if<std::string>();
}

Value get_baseline(const Settings& settings) {
  return settings.report.baseline ? Value{*settings.report.baseline} : Value{};
}

void set_unit(Settings& settings, const Value& value, What what) {
  const auto* const word = value.get_if<std::string>();
  if (word == nullptr || word->empty())
    refuse_value(what, R"(a word in quotes, such as "tokens")", value);
  settings.report.unit = *word;
}

Value get_unit(const Settings& settings) {
  return settings.report.unit ? Value{*settings.report.unit} : Value{};
}

void set_max_spread(Settings& settings, const Value& value, What what) {
  settings.expect.max_spread = expect_fraction(value, what);
}

Value get_max_spread(const Settings& settings) {
  return settings.expect.max_spread ? Value{*settings.expect.max_spread} : Value{};
}

}  // namespace

const std::vector<SettingDefinition>& all_settings() {
  using enum Quantity::Unit;
  constexpr auto plan = &Settings::plan;
  constexpr auto time = &Settings::time;
  static const std::vector<SettingDefinition> table{
      {"plan", "device", set_device, [](const Settings& all) { return Value{all.plan.device}; }},
      word_setting<plan, &PlanSettings::mode, mode_words>("plan", "mode"),
      switch_setting<&PlanSettings::graph>("graph"),
      switch_setting<&PlanSettings::autotune>("autotune"),
      switch_setting<&PlanSettings::kernels>("kernels"),
      {"plan", "threads", set_threads, get_threads},
      word_setting<plan, &PlanSettings::host_memory, host_memory_words>("plan", "host_memory"),
      {"time", "iterations", set_iterations, get_iterations},
      budget_setting<Duration, &Duration::seconds, seconds>("duration"),
      budget_setting<WorkBudget, &WorkBudget::flop, flop>("work"),
      {"time", "noise", set_noise, [](const Settings& all) { return Value{all.time.noise}; }},
      {"time", "timeout", set_timeout,
       [](const Settings& all) { return seconds_value(all.time.timeout_seconds); }},
      {"time", "warmup", set_warmup, get_warmup},
      count_setting<time, &TimeSettings::repeat>("time", "repeat"),
      word_setting<time, &TimeSettings::sync, sync_words>("time", "sync"),
      word_setting<time, &TimeSettings::cache, cache_words>("time", "cache"),
      word_setting<time, &TimeSettings::inputs, inputs_words>("time", "inputs"),
      {"time", "window", set_window, get_window},
      {"report", "baseline", set_baseline, get_baseline},
      count_setting<&Settings::report, &ReportSettings::items>("report", "items"),
      {"report", "unit", set_unit, get_unit},
      expectation<&ExpectSettings::min_rate, flop_per_second>("min_rate"),
      expectation<&ExpectSettings::min_bandwidth, bytes_per_second>("min_bandwidth"),
      expectation<&ExpectSettings::max_time, seconds>("max_time"),
      expectation<&ExpectSettings::max_p99, seconds>("max_p99"),
      {"expect", "max_spread", set_max_spread, get_max_spread},
  };
  return table;
}

const SettingDefinition* find_setting(std::string_view key) {
  const auto found = std::ranges::find(all_settings(), key, &SettingDefinition::key);
  return found == all_settings().end() ? nullptr : &*found;
}

bool is_stopping_rule(std::string_view key) {
  return key == "iterations" || key == "duration" || key == "work";
}

bool means_all_devices(const Value& value) {
  const auto* text = value.get_if<std::string>();
  return text != nullptr && *text == "all";
}

}  // namespace benchc::elaborate
