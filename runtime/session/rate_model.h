#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace benchc {

/// Guesses a case's rate as a product with one factor for each of its coordinates, which is how
/// sizes that suit a kernel's tiles mostly act.
class RateModel {
 public:
  using Place = std::vector<std::uint32_t>;

  /// The place must outlive the model, and the rate be above 0.
  void add(const Place& place, double rate);
  /// On a logarithmic scale. A coordinate that has seldom been tried gets the benefit of the doubt.
  [[nodiscard]] double promise(const Place& place) const;

 private:
  struct Factor {
    double logarithm = 0;
    double trials = 0;
  };

  void refit();

  std::vector<std::pair<const Place*, double>> log_rates_;
  /// The key is an axis and a coordinate.
  std::map<std::pair<std::size_t, std::uint32_t>, Factor> factors_;
  std::size_t fitted_trials_ = 0;
};

}  // namespace benchc
