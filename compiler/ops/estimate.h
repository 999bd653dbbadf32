#pragma once

// Running error bounds: each f64 value travels with how far a correct kernel may be from it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "compiler/ir/dtype.h"
#include "compiler/ir/elementwise_function.h"

namespace benchc {

struct Estimate {
  double value = 0;
  /// Infinite when nothing can be promised.
  double error = 0;
};

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// An infinity with no error is one that the script wrote, as in a mask, or that was read.
inline bool is_exact_infinity(Estimate estimate) {
  return std::isinf(estimate.value) && estimate.error == 0;
}

inline bool is_bounded(Estimate estimate) {
  return (std::isfinite(estimate.value) && std::isfinite(estimate.error)) ||
         is_exact_infinity(estimate);
}

inline bool is_within(double found, Estimate expected) {
  return found == expected.value || std::abs(found - expected.value) <= expected.error;
}

/// Whether comparing with it could show a fault: its bound is under its own size, or under `scale`
/// where it is rightly near zero.
inline bool is_telling(Estimate estimate, double scale) {
  return is_bounded(estimate) && estimate.error < std::max(std::abs(estimate.value), scale);
}

/// What a GPU library's activation of `operand` may lose by using the hardware's 11-bit tanh.
double hardware_tanh_error(Activation activation, DType dtype, double operand);

/// The most that storing a number too small to be normal can lose.
double underflow_error(DType dtype);

/// After storing in `dtype`. What is exact and representable stays exact. An integer or a bool can
/// only be off by a whole number, so a bound under 1 makes it exact.
Estimate stored_as(DType dtype, Estimate estimate);
void store_all_as(DType dtype, std::span<Estimate> estimates);

/// Whether it is `add` or `sub`.
bool is_addition(const ElementwiseFunction* function);
/// Whether it is one of those, or `mul`.
bool is_sum_or_product(const ElementwiseFunction* function);

/// Whether it is `eq` or `ne`.
bool tests_equality(const ElementwiseFunction* function);

/// The sum, difference or product of exact operands, if no kernel that calculates in `dtype` has to
/// round it.
std::optional<double> exact_result(const ElementwiseFunction& function, DType dtype, Estimate x,
                                   Estimate y);

/// The larger value, or NaN if either is.
Estimate larger(Estimate left, Estimate right);

/// Operations as a kernel does them for tensors of one dtype.
class Arithmetic {
 public:
  explicit Arithmetic(DType dtype)
      : roundoff_(unit_roundoff(arithmetic_dtype(dtype))),
        underflow_(smallest_normal(arithmetic_dtype(dtype))) {}

  [[nodiscard]] double roundoff() const { return roundoff_; }

  [[nodiscard]] Estimate add(Estimate x, Estimate y) const {
    return rounded(x.value + y.value, x.error + y.error);
  }
  [[nodiscard]] Estimate subtract(Estimate x, Estimate y) const {
    return add(x, {-y.value, y.error});
  }
  [[nodiscard]] Estimate multiply(Estimate x, Estimate y) const {
    return rounded(x.value * y.value,
                   std::abs(x.value) * y.error + std::abs(y.value) * x.error + x.error * y.error);
  }
  /// A number of the script, such as an epsilon or `1 / count`.
  [[nodiscard]] Estimate constant(double value) const { return rounded(value, 0); }

  [[nodiscard]] Estimate apply(const ElementwiseFunction& function, Estimate x,
                               Estimate y = {}) const;
  /// The same for many elements, whose results replace `x`. A unary function ignores `y`.
  void apply(const ElementwiseFunction& function, std::span<Estimate> x,
             std::span<const Estimate> y) const;
  /// Adds what a kernel's `function` of `x` may be off by to the error that `result` inherits.
  [[nodiscard]] Estimate with_own_error(const ElementwiseFunction& function, Estimate result,
                                        double x) const;

 private:
  [[nodiscard]] Estimate rounded(double value, double error) const {
    // An exact zero has to stay one, or a square root of it would have no bound.
    if (value == 0 && error == 0) return {value};
    return {value, error + roundoff_ * (std::abs(value) + error) + underflow_};
  }

  double roundoff_;
  double underflow_;
};

/// A sum of many terms, in an order that only the kernel knows.
class Sum {
 public:
  /// With `any_order`, even `in_blocks` allows for adding one term after another.
  explicit Sum(DType dtype, bool any_order = false) : dtype_(dtype), any_order_(any_order) {}
  /// Of `count` products that were added up elsewhere, as were their magnitudes and their errors.
  Sum(DType dtype, double count, Estimate total, double magnitude)
      : dtype_(dtype),
        count_(count),
        total_(total.value),
        magnitude_(magnitude),
        inherited_error_(total.error) {}

  void add(Estimate term) {
    // Knuth's two-sum finds what the addition loses, without a branch.
    const double total = total_ + term.value;
    const double taken = total - total_;
    lost_ += (total_ - (total - taken)) + (term.value - taken);
    total_ = total;
    count_ += 1;
    magnitude_ += std::abs(term.value);
    squares_ += term.value * term.value;
    inherited_error_ += term.error;
  }
  void add(std::span<const Estimate> terms) {
    // A copy stays in registers, since the terms cannot be part of it.
    Sum sum = *this;
    for (const Estimate term : terms) sum.add(term);
    *this = sum;
  }
  void add_repeated(Estimate term, double times) {
    add({term.value * times, term.error * times});
    count_ += times - 1;
    squares_ -= term.value * term.value * times * (times - 1);
  }
  void add_product(Estimate x, Estimate y) {
    left_magnitude_ += std::abs(x.value);
    largest_right_ = std::max(largest_right_, std::abs(y.value));
    add({x.value * y.value,
         std::abs(x.value) * y.error + std::abs(y.value) * x.error + x.error * y.error});
  }

  /// For benchc's own reductions, which add in blocks.
  [[nodiscard]] Estimate in_blocks() const;
  /// For a library's matrix product, which may add one term after another, and in TF32.
  [[nodiscard]] Estimate as_product() const;
  /// The further error if one factor of each product was first rounded to the dtype.
  [[nodiscard]] double rounded_factor_error() const;

  /// The sum of the terms' absolute values.
  [[nodiscard]] double magnitude() const { return magnitude_; }
  /// These are the magnitudes of the products' factors.
  [[nodiscard]] double left_magnitude() const { return left_magnitude_; }
  [[nodiscard]] double largest_right() const { return largest_right_; }

 private:
  [[nodiscard]] Estimate with_error(double roundoffs) const;

  DType dtype_;
  bool any_order_ = false;
  double count_ = 0;
  double total_ = 0;
  /// What rounding has taken from `total_`, so that the reference is better than an f64 kernel.
  double lost_ = 0;
  double magnitude_ = 0;
  double squares_ = 0;
  double left_magnitude_ = 0;
  double largest_right_ = 0;
  double inherited_error_ = 0;
};

}  // namespace benchc
