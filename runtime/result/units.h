#pragma once

// Numbers for people: four significant digits, and prefixes that are powers of 1000.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace benchc {

/// `137.4 GFLOP` for the unit `FLOP`, and `1.814 G` for none.
std::string format_si(double amount, std::string_view unit);
/// Reads `80GB` for the unit `B`. The result is absent unless the amount is above 0.
std::optional<double> parse_si(std::string_view text, std::string_view unit);
/// `610.0 ms`, `30.00 s`, `1.500 h`.
std::string format_seconds(double seconds);
/// `12.5%` for 0.125.
std::string format_percent(double fraction);
/// How far an interval reaches from its estimate: `±2.5%` by its further end, or `-3.0% +240.0%`
/// if it is wide and lopsided.
std::string format_reach(double low, double estimate, double high);
/// `2.50x`.
std::string format_ratio(double ratio);
/// `137,438,953,472`.
std::string format_count(std::int64_t count);
/// `1 case`, `1,200 cases`.
std::string format_count(std::int64_t count, std::string_view noun);

}  // namespace benchc
