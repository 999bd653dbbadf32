#include "dsl/literal.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "dsl/diagnostic.h"

namespace benchc::dsl {
namespace {

QuantityLiteral in_base_unit(double amount, std::string_view unit) {
  // Dividing keeps `500 ms` exactly equal to `0.5 s`.
  if (unit == "ns") return {amount / 1e9, "s"};
  if (unit == "us" || unit == "\u00B5s") return {amount / 1e6, "s"};
  if (unit == "ms") return {amount / 1e3, "s"};
  if (unit == "s") return {amount, "s"};
  if (unit == "min") return {amount * 60, "s"};
  if (unit == "h") return {amount * 3600, "s"};

  static constexpr std::array scales{1e3, 1e6, 1e9, 1e12, 1e15};
  const std::size_t prefix = std::string_view("KMGTP").find(unit.front());
  if (prefix != std::string_view::npos) amount *= scales[prefix];
  if (unit.ends_with("FLOP")) return {amount, "FLOP"};
  return {amount, unit.ends_with("B/s") ? "B/s" : "FLOPS"};
}

[[noreturn]] void refuse_number(std::string_view text, Location location) {
  throw Diagnostic(location,
                   fmt::format("the number {} is past the limit of 64 bits", abbreviate(text)));
}

}  // namespace

Expression::Form number_literal(std::string_view text, Location location) {
  const std::size_t length = text.find_last_of("0123456789.") + 1;
  std::string digits(text.substr(0, length));
  std::erase(digits, '_');
  const char* const end = digits.data() + digits.size();

  if (length == text.size() && digits.find_first_of(".eE") == std::string::npos) {
    std::int64_t integer = 0;
    if (std::from_chars(digits.data(), end, integer).ec != std::errc{}) {
      refuse_number(text, location);
    }
    return integer;
  }
  double number = 0;
  if (std::from_chars(digits.data(), end, number).ec != std::errc{}) refuse_number(text, location);
  if (length == text.size()) return number;

  const QuantityLiteral quantity =
      in_base_unit(number, text.substr(text.find_first_not_of(" \t", length)));
  if (!std::isfinite(quantity.amount)) refuse_number(text, location);
  return quantity;
}

std::string unquote(std::string_view text, Location location) {
  static constexpr std::string_view escapes = "nt\\\"'";
  static constexpr std::string_view meanings = "\n\t\\\"'";
  std::string value;
  for (std::size_t offset = 1; offset + 1 < text.size(); ++offset) {
    if (text[offset] != '\\') {
      value += text[offset];
      continue;
    }
    const std::size_t escape = escapes.find(text[++offset]);
    if (escape == std::string_view::npos) {
      throw Diagnostic(
          location, R"(unknown escape in this string; write \\ for a backslash, or / in a path)");
    }
    value += meanings[escape];
  }
  return value;
}

std::string quote(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') literal += '\\';
    literal += letter == '\n' ? 'n' : letter;
  }
  return literal + '"';
}

}  // namespace benchc::dsl
