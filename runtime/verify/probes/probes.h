#pragma once

// The probe of each kind of kernel, and the sequences that they are built from.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "runtime/verify/probe.h"

namespace benchc {

std::vector<Probe> probe_loop(const Kernel& kernel);
Probe probe_matmul(const Kernel& kernel);
/// There is none for a depth of millions, or for a few huge tiles of scales.
std::vector<Probe> probe_quantized_matmul(const Kernel& kernel);
Probe probe_convolution(const Kernel& kernel);
Probe probe_conv_gradient(const Kernel& kernel);
Probe probe_attention(const Kernel& kernel);
Probe probe_attention_gradient(const Kernel& kernel);
/// There is none for many millions of terms or places.
std::vector<Probe> probe_scatter(const Kernel& kernel);
Probe probe_scan(const Kernel& kernel);
/// There is none for a `k` of millions.
std::vector<Probe> probe_top_k(const Kernel& kernel);

inline Estimate exactly(double value) { return {value, 0}; }

/// Counts from 1 to `period`, again and again.
inline double cycle(std::int64_t position, std::int64_t period) {
  return static_cast<double>(1 + position % period);
}

/// Kernels deal out terms in powers of two and small multiples of them. None deals them out in
/// multiples of this, which would give an accumulator only terms of one sign.
inline constexpr std::int64_t balance_period = 13;

/// One of `count` whole numbers that add up to `total`. Partial sums stay small, so the total is
/// exact in any order, and any twelve or fewer after the first change it if they are left out.
inline double balanced_term(std::int64_t position, std::int64_t count, double total) {
  if (position == 0) return total - static_cast<double>((count - 1) % balance_period);
  return position % balance_period == 0 ? 1 - balance_period : 1;
}

inline constexpr double heaviest_term = 0x1p16;
/// Keeps the heaviest term within the range of f16.
inline constexpr double light_unit = 0x1p-6;

/// Where terms cannot cancel, the last of a long sum weighs about as much as all the others, so
/// that its loss shows in 16 bits.
inline double last_term_weight(std::int64_t count) {
  constexpr std::int64_t fewest_terms = 16;
  if (count < fewest_terms) return 1;
  return std::min(std::ldexp(1, std::ilogb(count)), heaviest_term);
}

/// A result of operations on positive numbers that may round this many times, then stored.
inline Estimate after_roundings(DType dtype, double value, double roundings) {
  return stored_as(dtype,
                   {value, std::abs(value) * roundings * unit_roundoff(arithmetic_dtype(dtype))});
}

}  // namespace benchc
