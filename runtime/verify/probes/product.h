#pragma once

// What the probes of a matmul and a convolution share.

#include <array>

#include "compiler/plan/epilogue.h"
#include "runtime/verify/probes/probes.h"

namespace benchc {

inline constexpr std::int64_t batch_period = 3;
inline constexpr std::int64_t row_period = 5;
inline constexpr std::int64_t column_period = 7;

/// Both factors of a term have this sign, so a kernel that pairs the wrong factors goes wrong.
inline constexpr std::int64_t sign_period = 3;
inline double term_sign(std::int64_t position) { return position % sign_period == 2 ? -1 : 1; }
/// `term_sign` times `balanced_term` repeats in this way.
inline constexpr Repetition weight_repetition{sign_period * balance_period, 1};

/// The inputs of a product's epilogue, and the result that follows from them.
class EpilogueProbe {
 public:
  /// `output_repetitions` hold for the sums. `largest` is the greatest sum with whole weights.
  EpilogueProbe(const Kernel& kernel, std::vector<Repetition> output_repetitions, double largest);

  /// The power of two, with a sign, to multiply whole weights by, so that nothing saturates.
  [[nodiscard]] double weight_unit() const { return units_.front(); }

  /// `factors` are the two main inputs, and `sum_at` gives their product. Winograd's algorithm or
  /// an FFT may be off by `transform_error` more.
  [[nodiscard]] Probe finish(std::vector<PeriodicTensor> factors,
                             const std::function<Estimate(const Index&)>& sum_at,
                             double transform_error = 0) const;

 private:
  /// How many results have a bound, are also not zero, show a change in the product, and show one
  /// in each other input.
  using Score = std::array<int, 4>;

  [[nodiscard]] std::vector<double> choose_units(double largest) const;
  [[nodiscard]] Score score(const std::vector<double>& units, double largest) const;
  /// The value at one of a few levels of the epilogue's input with that number.
  [[nodiscard]] Estimate operand_value(std::size_t input, double unit, std::int64_t phase) const;
  /// `inputs` are those of the epilogue's program, so the first is the product.
  [[nodiscard]] Estimate apply(std::vector<Estimate> inputs) const;

  const Kernel& kernel_;
  const LoopProgram& program_;
  LibraryEpilogue library_part_;
  std::vector<Repetition> repetitions_;
  /// What the weights and each later input are whole multiples of.
  std::vector<double> units_;
};

}  // namespace benchc
