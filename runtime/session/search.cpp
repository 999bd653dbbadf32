#include "runtime/session/search.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "runtime/session/rate_model.h"

namespace benchc {
namespace {

constexpr double trial_seconds = 0.01;
constexpr double retrial_seconds = 0.04;
/// The rest of the time goes to trying the leaders again.
constexpr double exploring_share = 0.8;
/// Cases are drawn at random for this share of the time at first, and of the trials after that.
constexpr double random_share = 0.25;
constexpr std::size_t retried_leaders = 3 * search_finalists;

class Search {
 public:
  Search(const SearchTask& task, Clock& clock)
      : task_(task),
        clock_(clock),
        random_(task.seed),
        shuffled_(task.coordinates.size()),
        is_tried_(task.coordinates.size()) {
    std::iota(shuffled_.begin(), shuffled_.end(), 0);
    std::ranges::shuffle(shuffled_, random_);
  }

  SearchOutcome run() {
    explore();
    retry_leaders();
    SearchOutcome outcome{.summary = {std::ssize(is_tried_),
                                      std::ssize(ranked_) + std::ssize(failed_),
                                      std::ssize(failed_)}};
    for (const Trial& trial : ranked_) outcome.finalists.push_back(trial.number);
    if (ranked_.empty()) outcome.finalists = failed_;
    outcome.finalists.resize(std::min(outcome.finalists.size(), search_finalists));
    return outcome;
  }

 private:
  struct Trial {
    std::size_t number = 0;
    double rate = 0;
  };

  bool has_time(double until) { return clock_.now() < until && !task_.interrupted(); }

  void explore() {
    const double start = clock_.now();
    const double seconds = exploring_share * (task_.deadline - start);
    do {
      const bool wanders = ranked_.empty() || clock_.now() < start + random_share * seconds ||
                           std::bernoulli_distribution(random_share)(random_);
      std::optional<std::size_t> number = wanders ? std::nullopt : find_variant();
      if (!number) number = draw_untried();
      if (!number) return;
      is_tried_[*number] = true;
      if (const std::optional<double> rate = task_.try_case(*number, trial_seconds)) {
        ranked_.insert(std::ranges::upper_bound(ranked_, *rate, std::greater{}, &Trial::rate),
                       {*number, *rate});
        if (*rate > 0) model_.add(task_.coordinates[*number], *rate);
      } else {
        failed_.push_back(*number);
      }
    } while (has_time(start + seconds));
  }

  /// A disturbance only ever lowers a rate, but a short trial can miss a fall in the clock, so the
  /// two trials count alike.
  void retry_leaders() {
    if (ranked_.size() <= search_finalists) return;
    const std::size_t leaders = std::min(ranked_.size(), retried_leaders);
    for (std::size_t place = 0; place < leaders && has_time(task_.deadline); ++place) {
      Trial& trial = ranked_[place];
      trial.rate = (trial.rate + task_.try_case(trial.number, retrial_seconds).value_or(0)) / 2;
    }
    std::ranges::stable_sort(ranked_, std::greater{}, &Trial::rate);
  }

  std::optional<std::size_t> draw_untried() {
    while (!shuffled_.empty() && is_tried_[shuffled_.back()]) shuffled_.pop_back();
    return shuffled_.empty() ? std::nullopt : std::optional(shuffled_.back());
  }

  std::size_t below(std::size_t count) {
    return std::uniform_int_distribution<std::size_t>(0, count - 1)(random_);
  }

  const std::vector<std::uint32_t>& some_leader() {
    constexpr double chance_of_best = 0.2;
    const std::size_t place = std::geometric_distribution<std::size_t>(chance_of_best)(random_);
    return task_.coordinates[ranked_[place % ranked_.size()].number];
  }

  /// A leader with one coordinate changed: by a step, or to that of another leader or of any case.
  /// It takes the one that the model likes best among several such variants.
  std::optional<std::size_t> find_variant() {
    constexpr int attempts = 30;
    const auto& all = task_.coordinates;
    std::optional<std::size_t> best;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      std::vector<std::uint32_t> place = some_leader();
      const std::size_t axis = below(place.size());
      const std::size_t move = below(6);
      const std::vector<std::uint32_t>& donor = move < 4 ? some_leader() : all[below(all.size())];
      if (move < 2) {
        place[axis] = move == 0 ? place[axis] + 1 : place[axis] - 1;
      } else if (axis < donor.size()) {
        place[axis] = donor[axis];
      }
      // Cases are numbered in the order of their coordinates.
      const auto found = std::ranges::lower_bound(all, place);
      const auto number = static_cast<std::size_t>(found - all.begin());
      if (found == all.end() || *found != place || is_tried_[number]) continue;
      if (!best || model_.promise(place) > model_.promise(all[*best])) best = number;
    }
    return best;
  }

  const SearchTask& task_;
  Clock& clock_;
  std::mt19937_64 random_;
  std::vector<std::size_t> shuffled_;
  std::vector<bool> is_tried_;
  /// The fastest comes first.
  std::vector<Trial> ranked_;
  std::vector<std::size_t> failed_;
  RateModel model_;
};

}  // namespace

SearchOutcome find_finalists(const SearchTask& task, Clock& clock) {
  return Search(task, clock).run();
}

}  // namespace benchc
