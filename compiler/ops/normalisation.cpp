#include "compiler/ops/normalisation.h"

namespace benchc {
namespace {

RowStatistics gather_moments(Reference& reference, bool centred, std::int64_t first,
                             std::int64_t length, std::int64_t runs, std::int64_t spacing) {
  const auto for_each = [&](const auto& visit) {
    for (std::int64_t run = 0; run < runs; ++run)
      reference.for_each_input({0, first + run * spacing}, length, visit);
  };
  const Arithmetic arithmetic = reference.arithmetic();
  const Estimate share = arithmetic.constant(1 / static_cast<double>(runs * length));
  Moments moments;
  if (centred) {
    Sum sum = reference.new_sum();
    for_each([&](Estimate x) { sum.add(x); });
    moments.mean = arithmetic.multiply(sum.in_blocks(), share);
  }
  Sum squares = reference.new_sum();
  for_each([&](Estimate x) {
    const Estimate distance = arithmetic.subtract(x, moments.mean);
    squares.add_product(distance, distance);
  });
  moments.variance = arithmetic.multiply(squares.in_blocks(), share);
  return {moments.mean, moments.variance};
}

}  // namespace

Moments moments_of(Reference& reference, bool centred, std::int64_t first, std::int64_t length,
                   std::int64_t runs, std::int64_t spacing) {
  const auto [mean, variance] = reference.row_statistics(
      first, [&] { return gather_moments(reference, centred, first, length, runs, spacing); });
  return {mean, variance};
}

Estimate normalise(const Reference& reference, Estimate x, const Moments& moments, double epsilon,
                   Estimate weight, Estimate bias, const FoldedProduct* folded) {
  const Arithmetic arithmetic = reference.arithmetic();
  const Estimate deviation = arithmetic.add(moments.variance, arithmetic.constant(epsilon));
  static const ElementwiseFunction& rsqrt = elementwise_function("rsqrt");
  const Estimate scale = arithmetic.multiply(arithmetic.apply(rsqrt, deviation), weight);
  Estimate result =
      arithmetic.add(arithmetic.multiply(arithmetic.subtract(x, moments.mean), scale), bias);

  const DType dtype = folded != nullptr ? reference.dtype() : arithmetic_dtype(reference.dtype());
  const double shift = std::abs(moments.mean.value * scale.value) + std::abs(bias.value);
  result.error += 4 * arithmetic.roundoff() * (std::abs(x.value * scale.value) + shift) +
                  stored_as(dtype, {shift, arithmetic.roundoff() * shift}).error;
  if (folded != nullptr) {
    // Scaled weights can leave the dtype's range, though the result does not.
    result.error += folded->inputs * underflow_error(dtype);
    if (folded->largest_weight * std::abs(scale.value) > largest_finite(dtype))
      result.error = unbounded;
  }
  return result;
}

}  // namespace benchc
