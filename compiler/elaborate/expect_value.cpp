#include "compiler/elaborate/expect_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/ir/script_mistake.h"
#include "dsl/diagnostic.h"

namespace benchc::elaborate {

std::string describe_value(const Value& value) {
  if (value.get_if<List>() != nullptr || value.get_if<TensorValue>() != nullptr) {
    return describe_kind(value);
  }
  return dsl::abbreviate(to_string(value));
}

void refuse_value(std::string_view what, std::string_view wanted, const Value& found) {
  throw ScriptMistake(fmt::format("{} must be {}, found {}", what, wanted, describe_value(found)));
}

std::int64_t expect_integer(const Value& value, std::string_view what) {
  if (const auto integer = as_integer(value)) return *integer;
  refuse_value(what, "an integer", value);
}

double expect_number(const Value& value, std::string_view what) {
  const std::optional<double> number = as_number(value);
  if (!number || !std::isfinite(*number)) refuse_value(what, number ? "finite" : "a number", value);
  return *number;
}

const std::string& expect_string(const Value& value, std::string_view what) {
  if (const auto* text = value.get_if<std::string>()) return *text;
  refuse_value(what, "a string", value);
}

const std::vector<Value>& expect_list(const Value& value, std::string_view what) {
  if (const auto* list = value.get_if<List>()) return **list;
  refuse_value(what, "a list, such as [1, 2] or range(4)", value);
}

const std::vector<Value>& expect_row(const Value& value, std::size_t count) {
  const auto* list = value.get_if<List>();
  if (list != nullptr && (*list)->size() == count) return **list;
  throw ScriptMistake(
      fmt::format("{0} names need {0} values, found {1}", count,
                  list != nullptr ? std::to_string((*list)->size()) : describe_kind(value)));
}

std::string dtype_names() {
  std::string names;
  for (const DType dtype : all_dtypes)
    names += fmt::format("{}{}", names.empty() ? "" : ", ", to_string(dtype));
  return names;
}

DType expect_dtype(const Value& value, std::string_view what) {
  if (const auto dtype = as_dtype(value)) return *dtype;
  refuse_value(what, fmt::format("a dtype ({})", dtype_names()), value);
}

Device expect_device(const Value& value, std::string_view what) {
  if (const auto device = as_device(value)) return *device;
  refuse_value(what, "a device, such as cpu, cuda:0 or auto", value);
}

bool is_true(const Value& value) {
  if (const auto* truth = value.get_if<bool>()) return *truth;
  if (const auto number = as_number(value)) return *number != 0;
  if (const auto* text = value.get_if<std::string>()) return !text->empty();
  if (const auto* list = value.get_if<List>()) return !(*list)->empty();
  if (value.is_none()) return false;
  if (value.get_if<TensorValue>() != nullptr) {
    throw ScriptMistake(
        "a condition must be true or false at compile time, found a tensor; choose elements with "
        "where(mask, a, b), and combine masks with '&', '|' and '~'");
  }
  refuse_value("a condition", "true or false at compile time", value);
}

bool holds_tensor(const Value& value) {
  const auto* list = value.get_if<List>();
  return list != nullptr ? std::ranges::any_of(**list, holds_tensor)
                         : value.get_if<TensorValue>() != nullptr;
}

}  // namespace benchc::elaborate
