#include "compiler/ir/value.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "compiler/ir/overloaded.h"
#include "dsl/literal.h"

namespace benchc {
namespace {

std::string float_literal(double number) {
  std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

std::string quantity_literal(const Quantity& quantity) {
  double amount = quantity.amount;
  std::size_t step = 0;
  if (quantity.unit == Quantity::Unit::seconds) {
    static constexpr std::array units{"s", "ms", "us", "ns"};
    for (; amount != 0 && std::abs(amount) < 1 && step + 1 < units.size(); ++step) amount *= 1000;
    return fmt::format("{:.15g} {}", amount, units[step]);
  }
  static constexpr std::array prefixes{"", "K", "M", "G", "T", "P"};
  static constexpr std::array units{"s", "FLOP", "FLOPS", "B/s"};
  for (; std::abs(amount) >= 1000 && step + 1 < prefixes.size(); ++step) amount /= 1000;
  return fmt::format("{:.15g} {}{}", amount, prefixes[step],
                     units[static_cast<std::size_t>(quantity.unit)]);
}

std::string initializer_literal(const Initializer& initializer) {
  return std::visit(
      Overloaded{
          [](const NormalFill& fill) {
            return fmt::format("normal({}, {})", fill.mean, fill.deviation);
          },
          [](const UniformFill& fill) {
            return fmt::format("uniform({}, {})", fill.low, fill.high);
          },
          [](const IntegerFill& fill) {
            return fmt::format("randint({}, {})", fill.low, fill.high);
          },
          [](const ConstantFill& fill) { return fmt::format("full({})", fill.value); },
          [](const FileFill& fill) {
            return fmt::format("load({}{})", dsl::quote(fill.path),
                               fill.tensor.empty() ? "" : ", " + dsl::quote(fill.tensor));
          },
      },
      initializer);
}

std::string list_literal(const List& list) {
  std::string text = "[";
  for (const Value& item : *list) text += (text.size() > 1 ? ", " : "") + to_string(item);
  return text + "]";
}

}  // namespace

Value make_list(std::vector<Value> items) {
  return {std::make_shared<const std::vector<Value>>(std::move(items))};
}

Value make_integer_list(const std::vector<std::int64_t>& integers) {
  std::vector<Value> items;
  items.reserve(integers.size());
  for (const std::int64_t integer : integers) items.push_back({integer});
  return make_list(std::move(items));
}

std::optional<std::int64_t> as_integer(const Value& value) {
  if (const auto* integer = value.get_if<std::int64_t>()) return *integer;
  const auto* number = value.get_if<double>();
  if (number == nullptr || std::trunc(*number) != *number || std::abs(*number) >= 0x1p63) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(*number);
}

std::optional<DType> as_dtype(const Value& value) {
  if (const auto* dtype = value.get_if<DType>()) return *dtype;
  const auto* text = value.get_if<std::string>();
  return text != nullptr ? parse_dtype(*text) : std::nullopt;
}

std::optional<Device> as_device(const Value& value) {
  if (const auto* device = value.get_if<Device>()) return *device;
  const auto* text = value.get_if<std::string>();
  return text != nullptr ? parse_device(*text) : std::nullopt;
}

std::optional<double> as_number(const Value& value) {
  if (const auto* integer = value.get_if<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* number = value.get_if<double>()) return *number;
  return std::nullopt;
}

std::string to_string(const Value& value) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return std::string("none"); },
          [](bool truth) { return std::string(truth ? "true" : "false"); },
          [](std::int64_t integer) { return std::to_string(integer); },
          [](double number) { return float_literal(number); },
          [](const Quantity& quantity) { return quantity_literal(quantity); },
          [](const std::string& text) { return dsl::quote(text); },
          [](const List& list) { return list_literal(list); },
          [](DType dtype) { return std::string(to_string(dtype)); },
          [](Device device) { return to_string(device); },
          [](const Initializer& initializer) { return initializer_literal(initializer); },
          [](TensorValue tensor) { return fmt::format("%{}", tensor.node); },
      },
      value.data);
}

std::string describe_kind(const Value& value) {
  static constexpr std::array<const char*, std::variant_size_v<decltype(Value::data)>> kinds{
      "nothing", "a bool",  "an integer", "a float",        "a quantity", "a string",
      "a list",  "a dtype", "a device",   "an initializer", "a tensor"};
  if (const auto* const dtype = value.get_if<DType>())
    return fmt::format("the dtype {}", to_string(*dtype));
  return kinds[value.data.index()];
}

}  // namespace benchc
