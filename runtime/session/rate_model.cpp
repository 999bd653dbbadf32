#include "runtime/session/rate_model.h"

#include <cmath>

namespace benchc {

void RateModel::add(const Place& place, double rate) {
  log_rates_.emplace_back(&place, std::log(rate));
  for (std::size_t axis = 0; axis < place.size(); ++axis) ++factors_[{axis, place[axis]}].trials;
  if (log_rates_.size() > fitted_trials_ + fitted_trials_ / 16) refit();
}

/// Each axis in turn takes up the mean of what the others leave unexplained.
void RateModel::refit() {
  constexpr int sweeps = 4;
  fitted_trials_ = log_rates_.size();
  const std::size_t axes = factors_.rbegin()->first.first + 1;
  for (std::size_t turn = 0; turn < sweeps * axes; ++turn) {
    const std::size_t axis = turn % axes;
    std::map<std::uint32_t, double> unexplained;
    for (auto [place, rest] : log_rates_) {
      if (axis >= place->size()) continue;
      for (std::size_t each = 0; each < place->size(); ++each)
        rest -= factors_[{each, (*place)[each]}].logarithm;
      unexplained[(*place)[axis]] += rest;
    }
    for (const auto& [coordinate, sum] : unexplained) {
      Factor& factor = factors_[{axis, coordinate}];
      factor.logarithm += sum / factor.trials;
    }
  }
}

double RateModel::promise(const Place& place) const {
  constexpr double doubt = 0.05;
  double sum = 0;
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    const auto found = factors_.find({axis, place[axis]});
    const Factor factor = found != factors_.end() ? found->second : Factor{};
    sum += factor.logarithm + doubt / std::sqrt(factor.trials + 0.25);
  }
  return sum;
}

}  // namespace benchc
