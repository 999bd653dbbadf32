#include "runtime/verify/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "runtime/verify/device_bytes.h"
#include "runtime/verify/verify.h"

namespace benchc {
namespace {

/// What the wrong elements have in common, gathered one element at a time.
class WrongElements {
 public:
  explicit WrongElements(const TensorType& type) : type_(type) {
    for (const std::int64_t size : type.shape) touched_.emplace_back(size);
  }

  void add(std::int64_t position, double found, Estimate expected, bool is_poison) {
    const double miss = found - expected.value;
    const double excess = std::isnan(miss) ? unbounded : std::abs(miss) / expected.error;
    if (count_ == 0 || excess > worst_excess_) {
      worst_excess_ = excess;
      worst_ = {position, expected};
      worst_found_ = found;
    }
    is_constant_ = count_++ == 0 || (is_constant_ && found == latest_found_);
    latest_found_ = found;
    poisoned_ += is_poison ? 1 : 0;
    for (std::size_t dim = touched_.size(); dim-- > 0; position /= type_.shape[dim])
      touched_[dim][position % type_.shape[dim]] = true;
    found_squares_ += found * found;
    right_squares_ += expected.value * expected.value;
    products_ += found * expected.value;
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

  /// `relative_error` is that of all the elements together.
  [[nodiscard]] std::string text(double relative_error) const {
    std::vector<std::string> patterns;
    for (std::size_t dim = 0; dim < touched_.size(); ++dim) {
      if (const std::optional<std::string> place = place_along(dim))
        patterns.push_back("only " + *place);
    }
    if (const std::optional<std::string> kind = kind_of_fault(relative_error, patterns.empty()))
      patterns.push_back(*kind);
    return fmt::format(
        "{} of {} elements {} wrong{}{}; at worst, {}", count_, element_count(type_.shape),
        count_ == 1 ? "is" : "are", patterns.empty() ? "" : ": ", fmt::join(patterns, ", "),
        describe_mismatch(unravel(worst_.position, type_.shape), worst_found_, worst_.estimate));
  }

 private:
  [[nodiscard]] std::optional<std::string> place_along(std::size_t dim) const {
    const std::vector<bool>& touched = touched_[dim];
    const std::int64_t count = std::count(touched.begin(), touched.end(), true);
    // A few wrong elements touch few places by chance.
    if (count == std::ssize(touched) || count_ == 1) return std::nullopt;
    const std::int64_t first = std::find(touched.begin(), touched.end(), true) - touched.begin();
    std::int64_t last = first;
    std::int64_t period = 0;
    for (std::int64_t at = first; at < std::ssize(touched); ++at) {
      if (touched[at]) period = std::gcd(period, (last = at) - first);
    }
    const std::size_t from_end = touched_.size() - dim;
    const std::string noun = from_end > 2           ? "place"
                             : touched_.size() == 1 ? "element"
                             : from_end == 1        ? "column"
                                                    : "row";
    const std::string tail = from_end > 2 ? fmt::format(" of dimension {}", dim) : "";
    if (period > 1)
      return count > 2 && count == (last - first) / period + 1
                 ? std::optional(
                       fmt::format("one {} in {}{}, from number {}", noun, period, tail, first))
                 : std::nullopt;
    if (last - first + 1 != count) return std::nullopt;
    const std::string some = count == 1 ? noun : fmt::format("{} {}s", count, noun);
    if (first == 0 || last + 1 == std::ssize(touched))
      return fmt::format("the {} {}{}", first == 0 ? "first" : "last", some, tail);
    return count == 1 ? fmt::format("{} {}{}", noun, first, tail)
                      : fmt::format("{}s {} to {}{}", noun, first, last, tail);
  }

  [[nodiscard]] std::optional<std::string> kind_of_fault(double relative_error,
                                                         bool is_everywhere) const {
    if (poisoned_ == count_) return "never written";
    if (is_constant_ && count_ > 1) return fmt::format("all {:.9g}", latest_found_);
    const double factor = products_ / right_squares_;
    const bool is_multiple = products_ * products_ > (1 - 1e-9) * found_squares_ * right_squares_;
    if (count_ > 8 && is_multiple && std::abs(factor - 1) > 0.01)
      return fmt::format("all {:.5g} times the right values", factor);
    for (const DType narrow : {DType::f32, DType::f16, DType::bf16}) {
      const double roundoff = unit_roundoff(narrow);
      const bool fits = relative_error > roundoff / 8 && relative_error < 2 * roundoff &&
                        roundoff > unit_roundoff(type_.dtype);
      if (fits && is_everywhere && is_float(type_.dtype))
        return fmt::format("as if computed in {}",
                           narrow == DType::f16 ? "f16 or tf32" : to_string(narrow));
    }
    return std::nullopt;
  }

  const TensorType& type_;
  /// For each dimension, the places that have a wrong element.
  std::vector<std::vector<bool>> touched_;
  std::int64_t count_ = 0;
  std::int64_t poisoned_ = 0;
  ExpectedElement worst_;
  double worst_found_ = 0;
  double worst_excess_ = 0;
  bool is_constant_ = false;
  double latest_found_ = 0;
  double found_squares_ = 0;
  double right_squares_ = 0;
  double products_ = 0;
};

}  // namespace

std::optional<std::string> diagnose(const TensorType& type, const std::byte* found,
                                    std::span<const Estimate> expected) {
  WrongElements wrong(type);
  double missed_squares = 0;
  double right_squares = 0;
  for (std::int64_t position = 0; position < std::ssize(expected); ++position) {
    const Estimate right = expected[position];
    if (!is_bounded(right)) continue;
    const std::byte* const element = found + byte_offset(type.dtype, position);
    const double value = load_result(type.dtype, element, position);
    if (std::isfinite(right.value)) {
      missed_squares += (value - right.value) * (value - right.value);
      right_squares += right.value * right.value;
    }
    if (is_within(value, right)) continue;
    wrong.add(position, value, right,
              std::all_of(element, element + size_of(type.dtype),
                          [](std::byte each) { return each == std::byte{0xFF}; }));
  }
  return wrong.empty() ? std::nullopt
                       : std::optional(wrong.text(std::sqrt(missed_squares / right_squares)));
}

bool says_too_little(std::span<const Estimate> expected) {
  std::int64_t vague = 0;
  std::int64_t telling = 0;
  for (const Estimate each : expected) {
    if (!is_bounded(each) || (each.value != 0 && each.error >= std::abs(each.value))) {
      ++vague;
    } else if (each.value != 0) {
      ++telling;
    }
  }
  return vague > telling;
}

}  // namespace benchc
