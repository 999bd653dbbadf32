#pragma once

#include <limits>

#include "compiler/ops/reference.h"

namespace benchc {

/// The reference's softmax of one row, which it never has to hold.
class SoftmaxRow {
 public:
  /// `for_each` calls its argument with every element of the row.
  template <class ForEach>
  SoftmaxRow(const Reference& reference, const ForEach& for_each) : arithmetic_(reference.dtype()) {
    // Any shift gives the same result, so the largest value needs no error of its own.
    for_each([&](Estimate x) { largest_ = std::max(largest_, x.value); });
    Sum sum = reference.new_sum();
    for_each([&](Estimate x) { sum.add(power(x)); });
    share_ = arithmetic_.apply(elementwise_function("div"), {1, 0}, sum.in_blocks());
  }
  SoftmaxRow(DType dtype, const RowStatistics& statistics)
      : arithmetic_(dtype), largest_(statistics[0].value), share_(statistics[1]) {}

  [[nodiscard]] RowStatistics statistics() const { return {Estimate{largest_}, share_}; }

  Estimate operator()(Estimate x) const { return arithmetic_.multiply(power(x), share_); }

 private:
  [[nodiscard]] Estimate power(Estimate x) const {
    if (x.value == -std::numeric_limits<double>::infinity()) return {0, x.error};
    Estimate shifted = arithmetic_.subtract(x, {largest_, 0});
    // Kernels scale by log2(e), and blocked ones rescale as the largest value grows.
    shifted.error += 2 * arithmetic_.roundoff() * (std::abs(x.value) + std::abs(largest_) + 8);
    // The exponential is steepest above, so one end of the interval gives its spread.
    const double value = std::exp(shifted.value);
    const double spread = std::exp(shifted.value + shifted.error) - value;
    static const ElementwiseFunction& exponential = elementwise_function("exp");
    return arithmetic_.with_own_error(exponential, {value, spread}, shifted.value);
  }

  Arithmetic arithmetic_;
  double largest_ = -std::numeric_limits<double>::infinity();
  Estimate share_;
};

}  // namespace benchc
