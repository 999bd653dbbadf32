#include "runtime/report/html/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace benchc::html {
namespace {

constexpr double wanted_ticks = 7;
/// Beyond these, an axis's arithmetic could overflow.
constexpr double largest_placed = 1e60;
constexpr double smallest_placed = 1e-60;

/// The least of 1, 2 or 5 times a power of ten that is at least `size`.
double round_step(double size) {
  const double power = std::pow(10, std::floor(std::log10(size)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= size * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Scale::Scale(const std::vector<double>& values, Spacing spacing, double from, double to)
    : spacing_(spacing), from_(from), to_(to) {
  bool first = true;
  for (const double value : values) {
    if (!can_place(value)) continue;
    low_ = first ? value : std::min(low_, value);
    high_ = first ? value : std::max(high_, value);
    first = false;
  }
  if (spacing == Spacing::logarithmic) {
    fit_logarithmic();
  } else {
    fit_linear();
  }
}

void Scale::fit_linear() {
  if (spacing_ == Spacing::linear_from_zero) low_ = std::min(low_, 0.0);
  const double least_span = std::max(std::abs(low_), std::abs(high_)) / 100;
  if (high_ - low_ <= std::max(least_span, smallest_placed)) {
    const double margin = least_span > smallest_placed ? least_span : 1;
    if (low_ != 0) low_ -= margin;
    high_ += margin;
  }
  const double step = round_step((high_ - low_) / wanted_ticks);
  const auto first = static_cast<int>(std::floor(low_ / step + 1e-9));
  const auto last = static_cast<int>(std::ceil(high_ / step - 1e-9));
  for (int i = first; i <= last; ++i) ticks_.push_back(i * step);
  low_ = std::min(low_, ticks_.front());
  high_ = std::max(high_, ticks_.back());
}

void Scale::fit_logarithmic() {
  const double margin = std::max(std::pow(high_ / low_, 0.04), std::sqrt(6 * low_ / high_));
  low_ /= margin;
  high_ *= margin;
  const double decades = std::log10(high_ / low_);
  const int stride = 1 + static_cast<int>(decades / (wanted_ticks + 2));
  const auto first = static_cast<int>(std::floor(std::log10(low_)));
  for (int exponent = first; exponent <= std::log10(high_); exponent += stride) {
    for (const double factor : {1, 2, 5}) {
      const double tick = factor * std::pow(10, exponent);
      if (tick >= low_ && tick <= high_ && (factor == 1 || decades < 3)) ticks_.push_back(tick);
    }
  }
}

bool Scale::can_place(double value) const {
  return std::abs(value) <= largest_placed &&
         (spacing_ != Spacing::logarithmic || value >= smallest_placed);
}

double Scale::position(double value) const {
  const double inside = std::isnan(value) ? low_ : std::clamp(value, low_, high_);
  const double share = spacing_ == Spacing::logarithmic
                           ? std::log(inside / low_) / std::log(high_ / low_)
                           : (inside - low_) / (high_ - low_);
  return from_ + share * (to_ - from_);
}

bool Scale::have_room(const std::vector<double>& sorted) const {
  constexpr double label_width = 44;
  const auto crowded = [&](double left, double right) {
    return std::abs(position(right) - position(left)) < label_width;
  };
  return std::ranges::adjacent_find(sorted, crowded) == sorted.end();
}

void Scale::prefer_ticks(std::vector<double> values) {
  std::erase_if(values, [&](double value) { return !can_place(value); });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (have_room(values)) ticks_ = std::move(values);
}

void Scale::thin_ticks() {
  while (!have_room(ticks_)) {
    std::vector<double> kept;
    for (std::size_t i = 0; i < ticks_.size(); i += 2) kept.push_back(ticks_[i]);
    ticks_ = std::move(kept);
  }
}

std::string tick_label(double value) {
  const double size = std::abs(value);
  const bool is_exact_size = size < 1e6 && std::fmod(size, 1000) > 1e-3 && size == std::round(size);
  if (size < 1e4 || size >= 1e21 || is_exact_size) return fmt::format("{:.6g}", value);
  static constexpr std::array prefixes{"", "K", "M", "G", "T", "P", "E"};
  const auto step = static_cast<std::size_t>(std::log10(size) / 3 + 1e-9);
  return fmt::format("{:.4g} {}", value / std::pow(1000, step),
                     prefixes[std::min(step, prefixes.size() - 1)]);
}

}  // namespace benchc::html
