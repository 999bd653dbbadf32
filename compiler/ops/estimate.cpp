#include "compiler/ops/estimate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

namespace benchc {
namespace {

const ElementwiseFunction* const add_function = &elementwise_function("add");
const ElementwiseFunction* const sub_function = &elementwise_function("sub");
const ElementwiseFunction* const mul_function = &elementwise_function("mul");
const ElementwiseFunction* const div_function = &elementwise_function("div");
const ElementwiseFunction* const eq_function = &elementwise_function("eq");
const ElementwiseFunction* const ne_function = &elementwise_function("ne");
const ElementwiseFunction* const hash_function = &elementwise_function("hash");

/// The ends of the interval, and 0 if it is inside: every function's pole or kink is there.
class CriticalPoints {
 public:
  explicit CriticalPoints(Estimate x)
      : points_{x.value - x.error, x.value + x.error, 0},
        count_(x.error == 0                   ? 1
               : std::abs(x.value) <= x.error ? 3
                                              : 2) {}

  [[nodiscard]] const double* begin() const { return points_.data(); }
  [[nodiscard]] const double* end() const { return points_.data() + count_; }

 private:
  std::array<double, 3> points_;
  int count_;
};

/// How far `function` can move from `value` as its operands move within their bounds.
double spread_of(const ElementwiseFunction& function, double value, Estimate x, Estimate y) {
  if (function.oscillates) return std::min(x.error, 2.0);
  if (tests_equality(&function)) return std::abs(x.value - y.value) > x.error + y.error ? 0 : 1;
  double spread = 0;
  for (const double near_x : CriticalPoints(x)) {
    for (const double near_y : CriticalPoints(y)) {
      const double near = function.reference(near_x, near_y);
      if (near == value) continue;
      if (std::isnan(near - value)) return unbounded;
      spread = std::max(spread, std::abs(near - value));
    }
  }
  return spread;
}

bool can_be_hashed(Estimate x) {
  return x.error == 0 && x.value >= 0 && x.value < f32_whole_limit &&
         x.value == std::floor(x.value);
}

/// What storing in one dtype does to estimates.
class Storage {
 public:
  explicit Storage(DType dtype)
      : dtype_(dtype),
        is_float_(is_float(dtype)),
        roundoff_(is_float_ ? unit_roundoff(dtype) : 0),
        underflow_(underflow_error(dtype)),
        smallest_(is_float_ ? smallest_normal(dtype) : unbounded),
        largest_(largest_finite(dtype)),
        lost_bits_((std::uint64_t{1} << (52 - info_of(dtype).fraction_bits)) - 1) {}

  static const Storage& of(DType dtype) {
    static const std::vector<Storage> all(all_dtypes.begin(), all_dtypes.end());
    return all[static_cast<std::size_t>(dtype)];
  }

  [[nodiscard]] bool holds(double value) const {
    const double size = std::abs(value);
    if (size >= smallest_ && size <= largest_)
      return (std::bit_cast<std::uint64_t>(value) & lost_bits_) == 0;
    return size == 0 || round_to(dtype_, value) == value;
  }

  Estimate operator()(Estimate estimate) const {
    if (!is_float_) return as_whole_number(estimate);
    if (estimate.error == 0 && holds(estimate.value)) return estimate;
    double largest = std::abs(estimate.value) + estimate.error;
    if (is_quantized(dtype_) && is_bounded(estimate)) {
      estimate.value = std::clamp(estimate.value, -largest_, largest_);
      largest = std::min(largest, largest_);
    }
    if (!(largest <= largest_)) return {estimate.value, unbounded};
    return {estimate.value, estimate.error + roundoff_ * largest + underflow_};
  }

 private:
  [[nodiscard]] Estimate as_whole_number(Estimate estimate) const {
    const auto [value, error] = estimate;
    if (!std::isfinite(error) || !holds(value)) return {value, unbounded};
    if (dtype_ == DType::boolean) return {value, error < 1 ? 0.0 : 1.0};
    const double reach = std::floor(error);
    if (value + reach > largest_ || value - reach < lowest_finite(dtype_))
      return {value, unbounded};
    return {value, reach};
  }

  DType dtype_;
  bool is_float_;
  double roundoff_;
  double underflow_;
  double smallest_;
  double largest_;
  /// The bits of a normal double that the dtype has no room for.
  std::uint64_t lost_bits_;
};

}  // namespace

double hardware_tanh_error(Activation activation, DType dtype, double operand) {
  if (!is_half(dtype) || activation == Activation::none || activation == Activation::relu) return 0;
  // The others multiply their operand by the tanh.
  const bool stands_alone = activation == Activation::tanh || activation == Activation::sigmoid;
  return 0x1p-11 * (stands_alone ? 1 : std::max(1.0, std::abs(operand)));
}

double underflow_error(DType dtype) {
  if (!is_float(dtype)) return 0;
  // Hardware may flush subnormals to zero only in the dtypes that have the range of f32 or more.
  const bool keeps_subnormals = dtype == DType::f16 || is_quantized(dtype);
  return smallest_normal(dtype) * (keeps_subnormals ? unit_roundoff(dtype) : 1);
}

Estimate stored_as(DType dtype, Estimate estimate) { return Storage::of(dtype)(estimate); }

void store_all_as(DType dtype, std::span<Estimate> estimates) {
  std::ranges::transform(estimates, estimates.begin(), Storage::of(dtype));
}

bool is_addition(const ElementwiseFunction* function) {
  return function == add_function || function == sub_function;
}

bool is_sum_or_product(const ElementwiseFunction* function) {
  return is_addition(function) || function == mul_function;
}

bool tests_equality(const ElementwiseFunction* function) {
  return function == eq_function || function == ne_function;
}

std::optional<double> exact_result(const ElementwiseFunction& function, DType dtype, Estimate x,
                                   Estimate y) {
  const bool multiplies = &function == mul_function;
  if (x.error != 0 || y.error != 0 || !is_sum_or_product(&function)) return std::nullopt;
  const double value = function.reference(x.value, y.value);
  const double addend = &function == sub_function ? -y.value : y.value;
  const bool lost_nothing = multiplies ? std::fma(x.value, y.value, -value) == 0
                                       : value - x.value == addend && value - addend == x.value;
  const bool may_flush = value != 0 && std::abs(value) < smallest_normal(dtype);
  if (!lost_nothing || may_flush || !Storage::of(dtype).holds(value)) return std::nullopt;
  return value;
}

Estimate larger(Estimate left, Estimate right) {
  const bool first = left.value > right.value || std::isnan(left.value);
  return {first ? left.value : right.value, std::max(left.error, right.error)};
}

Estimate Arithmetic::apply(const ElementwiseFunction& function, Estimate x, Estimate y) const {
  const double value = function.reference(x.value, y.value);
  // A kernel may hold a NaN there, which not even a function that saturates gets rid of.
  if (std::isinf(x.error) || std::isinf(y.error)) return {value, unbounded};
  if (&function == hash_function && !(can_be_hashed(x) && can_be_hashed(y)))
    return {value, unbounded};
  const double spread = x.error != 0 || y.error != 0 ? spread_of(function, value, x, y) : 0;
  if (std::isinf(spread)) return {value, unbounded};
  if (std::isinf(x.value) || std::isinf(y.value)) [[unlikely]] {
    // A mask's infinity stays exact through plain arithmetic, and `exp` makes a number of it again.
    if (std::isfinite(value)) return with_own_error(function, {value, spread}, 0);
    const bool is_plain = function.gives == Gives::same || &function == div_function;
    return {value, is_plain && !std::isnan(value) ? 0 : unbounded};
  }
  const bool keeps_zero =
      is_sum_or_product(&function) || (&function == div_function && x.value == 0);
  if (keeps_zero && value == 0 && spread == 0) return {value};
  return with_own_error(function, {value, spread}, x.value);
}

void Arithmetic::apply(const ElementwiseFunction& function, std::span<Estimate> x,
                       std::span<const Estimate> y) const {
  // A copy stays in registers. The reference rounds too, which matters when the kernel is f64.
  Arithmetic both = *this;
  both.roundoff_ += std::numeric_limits<double>::epsilon();
  const auto for_all = [&](const auto& operation) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Estimate result = operation(x[i], y[i]);
      x[i] = std::isinf(result.value) ? apply(function, x[i], y[i]) : result;
    }
  };
  if (&function == add_function) {
    for_all([both](Estimate a, Estimate b) { return both.add(a, b); });
  } else if (&function == sub_function) {
    for_all([both](Estimate a, Estimate b) { return both.subtract(a, b); });
  } else if (&function == mul_function) {
    for_all([both](Estimate a, Estimate b) { return both.multiply(a, b); });
  } else if (function.arity == 2) {
    for_all([&](Estimate a, Estimate b) { return apply(function, a, b); });
  } else {
    for (Estimate& each : x) each = apply(function, each);
  }
}

Estimate Arithmetic::with_own_error(const ElementwiseFunction& function, Estimate result,
                                    double x) const {
  const auto [value, spread] = result;
  if (function.relative_error == 0) return result;
  // The reference rounds too, which matters when the kernel is f64.
  const double roundoff = roundoff_ + std::numeric_limits<double>::epsilon();
  double own = function.relative_error * (std::abs(value) + spread);
  if (function.absolute_error != 0) own += function.absolute_error * std::max(1.0, std::abs(x));
  return {value, spread + roundoff * own + underflow_};
}

Estimate Sum::with_error(double roundoffs) const {
  const DType arithmetic = arithmetic_dtype(dtype_);
  const double total = std::isfinite(total_) ? total_ + lost_ : total_;
  // A partial sum may overflow although the total would not.
  if (!(magnitude_ <= largest_finite(arithmetic))) return {total, unbounded};
  if (magnitude_ == 0 && inherited_error_ == 0) return {};
  const double flushed =
      (count_ * (1 + largest_right_) + left_magnitude_) * smallest_normal(arithmetic);
  return {total, inherited_error_ + unit_roundoff(arithmetic) * roundoffs + flushed};
}

// In both bounds the first term is for errors of random sign. The second is for errors that all
// lean one way, as with equal terms or with hardware that truncates.
Estimate Sum::in_blocks() const {
  if (any_order_)
    return with_error((32 + 4 * std::sqrt(count_)) * magnitude_ +
                      (256 + count_ / 2) * std::abs(total_));
  return with_error(std::min(count_ + 1, 32.0) * magnitude_ +
                    std::min(count_, 256.0) * std::abs(total_));
}

Estimate Sum::as_product() const {
  Estimate sum = with_error(4 * std::sqrt(count_) * magnitude_ + count_ / 2 * std::abs(total_));
  // Both factors are cut to 10 bits.
  if (dtype_ == DType::tf32) sum.error += 0x1p-9 * magnitude_;
  return sum;
}

double Sum::rounded_factor_error() const {
  const double likely = 4 * std::sqrt(squares_) + std::abs(total_);
  return unit_roundoff(dtype_) * std::min(magnitude_, likely);
}

}  // namespace benchc
