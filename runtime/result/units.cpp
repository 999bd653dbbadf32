#include "runtime/result/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace benchc {
namespace {

/// The least number that four significant digits round to 1000.
constexpr double rounds_to_thousand = 999.95;

std::string four_digits(double number) {
  const double size = std::abs(number);
  if (size == 0) return "0";
  if (size < 0.001 || size >= 1e6 || !std::isfinite(size)) return fmt::format("{:.3e}", number);
  int decimals = 0;
  for (double limit = rounds_to_thousand; size < limit; limit /= 10) ++decimals;
  return fmt::format("{:.{}f}", number, decimals);
}

}  // namespace

std::string format_si(double amount, std::string_view unit) {
  static constexpr std::array prefixes{"", "K", "M", "G", "T", "P", "E"};
  std::size_t step = 0;
  for (; std::abs(amount) >= rounds_to_thousand && step + 1 < prefixes.size(); ++step) {
    amount /= 1000;
  }
  const bool exact = step == 0 && amount == std::trunc(amount);
  const std::string digits = exact ? fmt::format("{}", amount) : four_digits(amount);
  return step == 0 && unit.empty() ? digits : fmt::format("{} {}{}", digits, prefixes[step], unit);
}

std::optional<double> parse_si(std::string_view text, std::string_view unit) {
  double amount = 0;
  const char* const end = text.data() + text.size();
  std::string_view rest(std::from_chars(text.data(), end, amount).ptr, end);
  if (rest.starts_with(' ')) rest.remove_prefix(1);
  if (rest.size() == unit.size() + 1) {
    const std::size_t power = std::string_view("KMGTP").find(rest.front());
    if (power == std::string_view::npos) return std::nullopt;
    amount *= std::pow(1000.0, static_cast<double>(power + 1));
    rest.remove_prefix(1);
  }
  return rest == unit && std::isfinite(amount) && amount > 0 ? std::optional(amount) : std::nullopt;
}

std::string format_seconds(double seconds) {
  if (seconds >= 3600) return four_digits(seconds / 3600) + " h";
  if (seconds >= 600) return four_digits(seconds / 60) + " min";
  static constexpr std::array units{" s", " ms", " us", " ns"};
  std::size_t step = 0;
  for (; seconds != 0 && seconds * 1000 < rounds_to_thousand && step + 1 < units.size(); ++step) {
    seconds *= 1000;
  }
  return four_digits(seconds) + units[step];
}

std::string format_percent(double fraction) {
  return std::abs(fraction) < 1e4 ? fmt::format("{:.1f}%", fraction * 100)
                                  : four_digits(fraction * 100) + '%';
}

std::string format_reach(double low, double estimate, double high) {
  const double down = 1 - low / estimate;
  const double up = high / estimate - 1;
  const double further = std::max(down, up);
  if (further < 0.1 || further < 2 * std::min(down, up)) return "±" + format_percent(further);
  return fmt::format("-{} +{}", format_percent(down), format_percent(up));
}

std::string format_ratio(double ratio) {
  return ratio >= 0.1 && ratio < 1e4 ? fmt::format("{:.2f}x", ratio)
                                     : fmt::format("{:.2g}x", ratio);
}

std::string format_count(std::int64_t count) {
  std::string text = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = text.size(); end > sign + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace benchc
