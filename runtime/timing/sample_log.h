#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace benchc {

/// Samples in the order taken, in bounded memory. Once full it keeps one sample, chosen at random,
/// from every 2 in a row, then from every 4, and so on. Averaging neighbours instead would pull the
/// median towards the mean.
class SampleLog {
 public:
  static constexpr std::size_t capacity = 1024;

  void add(double sample);

  [[nodiscard]] const std::vector<double>& kept() const { return kept_; }
  /// These cover every sample that was added.
  [[nodiscard]] double min() const { return min_; }
  [[nodiscard]] double max() const { return max_; }

 private:
  void halve();
  std::uint64_t random_below(std::uint64_t bound);

  std::vector<double> kept_;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = 0;
  std::uint64_t stride_ = 1;
  std::uint64_t place_in_stride_ = 0;
  std::uint64_t chosen_place_ = 0;
  std::uint64_t random_state_ = 0;
};

}  // namespace benchc
