// The probes of a loop are found by trial. Each design, which is a pattern for every input, is run
// on a few rows. The best is the first probe, and others follow only for what that cannot show.

#include <algorithm>
#include <compare>
#include <set>

#include "runtime/verify/probes/loop_patterns.h"
#include "runtime/verify/probes/loop_row.h"
#include "runtime/verify/probes/probes.h"
#include "runtime/verify/probes/program.h"

namespace benchc {
namespace {

using Design = std::vector<Pattern>;

/// How many of its chances a design took.
class Share {
 public:
  /// It does not matter if one in eight is missed, where `lenient`.
  explicit Share(bool lenient = false) : enough_(lenient ? 0.875 : 1) {}

  void count(bool taken) {
    taken_ += taken ? 1 : 0;
    ++chances_;
  }
  /// It lies between 0 and 1.
  [[nodiscard]] double score() const {
    return chances_ == 0 ? 1 : std::min(1.0, taken_ / (enough_ * chances_));
  }

 private:
  double enough_;
  double taken_ = 0;
  double chances_ = 0;
};

/// What a probe needs to show a wrong element, the most important first.
struct Quality {
  double bounded = 1;
  double not_zero = 1;
  /// The inputs that other values do not drown.
  double heard_inputs = 1;
  double differing_rows = 1;
  double differing_points = 1;

  friend auto operator<=>(const Quality&, const Quality&) = default;
};

/// Something that one of a loop's probes has to show, and that a single design may not.
struct Aim {
  enum class Kind : std::uint8_t {
    last_term,       ///< the loss of a reduction's last term
    both_branches,   ///< of a select or a comparison
    nonzero_store,   ///< an output that is nowhere zero, which `relu(x)` beside `relu(-x)` is not
    changing_store,  ///< an output whose neighbours differ
  };

  Kind kind = Kind::last_term;
  /// It numbers the instruction or the output.
  std::size_t number = 0;

  friend auto operator<=>(const Aim&, const Aim&) = default;
};

struct Trial {
  Design design;
  Quality quality;
  std::set<Aim> shown;

  /// A probe that shows more saves running another, but not at the price of its other terms.
  [[nodiscard]] std::pair<Quality, std::size_t> rank() const {
    const bool gentle = std::ranges::all_of(design, is_gentle, &Pattern::profile);
    return {quality, gentle ? shown.size() : 0};
  }
};

/// A walk through the classes of rows, in which each is a neighbour of the one before.
std::vector<Index> trial_rows(const LoopGrid& grid) {
  const Shape counts = grid.row_classes();
  const std::int64_t most = element_count(grid.term_classes()) > 1 ? 9 : 2 * phase_count + 1;
  Index row;
  for (std::size_t dim = 0; dim < counts.size(); ++dim)
    row.push_back(grid.axes[dim].repetition().head);
  std::vector<Index> rows{row};
  while (std::ssize(rows) < std::min(most, element_count(counts))) {
    const std::size_t dim = counts.size() - 1 - (rows.size() - 1) % counts.size();
    row[dim] = (row[dim] + 1) % counts[dim];
    rows.push_back(row);
  }
  return rows;
}

class DesignJudge {
 public:
  DesignJudge(const LoopGrid& grid, const LoopPatterns& patterns)
      : grid_(grid), patterns_(patterns), row_(grid), rows_(trial_rows(grid)) {
    for (const std::int64_t count : grid.row_classes()) last_row_.push_back(count - 1);
  }

  [[nodiscard]] std::int64_t work() const { return row_.work(); }

  Trial judge(const Design& design) {
    Trial trial{design};
    std::array<std::set<Aim>, 2> branches;
    std::vector<Outputs> results;
    for (const Index& row : rows_) {
      results.push_back(outputs_of(row, design));
      note_branches(branches);
    }
    std::ranges::set_intersection(branches[0], branches[1],
                                  std::inserter(trial.shown, trial.shown.end()));
    const std::size_t stores = grid_.kernel.outputs.size();
    trial.quality = quality_of(results, 0, stores);
    trial.quality.heard_inputs = heard_inputs(design, results);
    for (std::size_t store = 0; stores > 1 && store < stores; ++store) {
      const Quality own = quality_of(results, store, store + 1);
      if (own.not_zero == 1) trial.shown.insert({Aim::Kind::nonzero_store, store});
      if (own == Quality{}) trial.shown.insert({Aim::Kind::changing_store, store});
    }
    // Only the last window of a pooling holds the last element of its image.
    note_reductions(rows_.front(), results.front(), trial);
    if (grid_.program().has(Instruction::Kind::lookup))
      note_reductions(last_row_, outputs_of(last_row_, design), trial);
    return trial;
  }

 private:
  /// One row of each output.
  using Outputs = std::vector<std::vector<Estimate>>;

  static bool differ(Estimate x, Estimate y) {
    return std::abs(x.value - y.value) > x.error + y.error;
  }

  /// Of the outputs from `first` up to `end`, in each of the trial's rows.
  [[nodiscard]] Quality quality_of(const std::vector<Outputs>& results, std::size_t first,
                                   std::size_t end) const {
    Share bounded;
    Share not_zero;
    Share rows(true);
    Share points(true);
    for (std::size_t row = 0; row < results.size(); ++row) {
      for (std::size_t output = first; output < end; ++output) {
        const std::vector<Estimate>& values = results[row][output];
        // Bools cannot all be true and all differ, so it is enough that they change every so often.
        const bool is_bool = grid_.kernel.outputs[output].dtype == DType::boolean;
        const std::size_t reach = is_bool ? 3 : 1;
        for (std::size_t point = 0; point < values.size(); ++point) {
          const Estimate value = values[point];
          bounded.count(is_bounded(value));
          not_zero.count(is_bool ? value.error == 0 : is_telling(value, 0));
          if (point < reach) continue;
          points.count(std::ranges::any_of(std::span(values).subspan(point - reach, reach),
                                           [&](Estimate other) { return differ(other, value); }));
        }
        if (row < reach) continue;
        rows.count(std::ranges::any_of(
            std::span(results).subspan(row - reach, reach), [&](const Outputs& other) {
              return !std::ranges::equal(values, other[output], std::not_fn(differ));
            }));
      }
    }
    return {.bounded = bounded.score(),
            .not_zero = not_zero.score(),
            .differing_rows = rows.score(),
            .differing_points = points.score()};
  }

  Outputs outputs_of(const Index& row, const Design& design, std::optional<Slot> cut_short = {}) {
    const auto inputs = [&](std::uint32_t input, const Index& index) {
      return patterns_.value(input, design[input], index);
    };
    row_.evaluate(row, inputs, cut_short);
    Outputs outputs(grid_.kernel.outputs.size());
    for (std::size_t output = 0; output < outputs.size(); ++output)
      row_.append_output(output, outputs[output]);
    return outputs;
  }

  [[nodiscard]] bool would_fail(const Outputs& right, const Outputs& wrong) const {
    for (std::size_t output = 0; output < right.size(); ++output) {
      const DType dtype = grid_.kernel.outputs[output].dtype;
      for (std::size_t point = 0; point < right[output].size(); ++point) {
        if (tells_apart(right[output][point], wrong[output][point].value, dtype)) return true;
      }
    }
    return false;
  }

  /// The terms of reductions are left out, since a norm is rightly deaf to their scale.
  double heard_inputs(const Design& design, const std::vector<Outputs>& results) {
    constexpr std::size_t most_rows = 4;
    Share heard;
    for (std::uint32_t input = 0; input < design.size(); ++input) {
      const LoopPatterns::Uses& uses = patterns_.uses(input);
      if (uses.as_terms || uses.as_condition || uses.subscripts > 0) continue;
      Design louder = design;
      louder[input].scale *= 1.25;
      bool fails = false;
      for (std::size_t row = 0; row < std::min(most_rows, rows_.size()) && !fails; ++row)
        fails = would_fail(results[row], outputs_of(rows_[row], louder));
      heard.count(fails);
    }
    return heard.score();
  }

  void note_branches(std::array<std::set<Aim>, 2>& branches) const {
    for (Slot slot = 0; const Instruction& instruction : grid_.program().instructions) {
      if (is_branch(instruction)) {
        const bool selects = instruction.kind == Instruction::Kind::select;
        for (const Estimate condition : row_.values(selects ? instruction.operands.front() : slot))
          branches.at(condition.value > 0 ? 1 : 0).insert({Aim::Kind::both_branches, slot});
      }
      ++slot;
    }
  }

  void note_reductions(const Index& row, const Outputs& right, Trial& trial) {
    for (Slot slot = 0; const Instruction& instruction : grid_.program().instructions) {
      if (instruction.kind == Instruction::Kind::reduce &&
          would_fail(right, outputs_of(row, trial.design, slot))) {
        trial.shown.insert({Aim::Kind::last_term, slot});
      }
      ++slot;
    }
  }

  const LoopGrid& grid_;
  const LoopPatterns& patterns_;
  LoopRow row_;
  std::vector<Index> rows_;
  Index last_row_;
};

/// Calls `visit` with the likeliest designs first, until it returns false.
void for_each_design(const LoopGrid& grid, const LoopPatterns& patterns,
                     const std::function<bool(const Design&)>& visit) {
  constexpr std::array heavy_profiles{Profile::heavy_square, Profile::heavy_power,
                                      Profile::heavy_term, Profile::overflowing};
  const std::size_t inputs = grid.inputs.size();
  std::vector<std::uint32_t> terms;
  for (std::uint32_t input = 0; input < inputs; ++input) {
    if (patterns.uses(input).as_terms) terms.push_back(input);
  }
  // One input at a time has the profile, as two heavy terms may cancel. Without terms, none has.
  const auto visit_leads = [&](const std::vector<double>& scales, Profile profile, bool mixed) {
    Design ramps;
    for (std::uint32_t input = 0; input < inputs; ++input)
      ramps.push_back({scales[input], Profile::ramp, mixed && patterns.uses(input).as_condition});
    if (terms.empty()) return visit(ramps);
    return std::ranges::all_of(terms, [&](std::uint32_t lead) {
      Design design = ramps;
      design[lead].profile = profile;
      return visit(design);
    });
  };

  // The mean of very many balanced terms needs the larger scale, or it underflows in f16.
  for (const double scale : {1.0, 512.0}) {
    if (!terms.empty() && !visit_leads(std::vector(inputs, scale), Profile::balanced, false))
      return;
  }
  bool has_conditions = false;
  for (std::uint32_t input = 0; input < inputs; ++input)
    has_conditions = has_conditions || patterns.uses(input).as_condition;
  for (std::size_t attempt = 0; attempt < scale_attempts; ++attempt) {
    const std::vector<double> scales = scales_to_try(attempt, inputs);
    for (const Profile profile : std::span(heavy_profiles).first(terms.empty() ? 1 : 4)) {
      if (has_conditions && !visit_leads(scales, profile, true)) return;
      if (!visit_leads(scales, profile, false)) return;
    }
  }
}

/// The best comes first.
std::vector<Trial> run_trials(const LoopGrid& grid, const LoopPatterns& patterns) {
  // The first is some milliseconds of work, and the second about a hundred.
  constexpr std::int64_t work_to_improve = 1 << 16;
  constexpr std::int64_t work_to_find = 1 << 19;
  constexpr std::size_t fewest_trials = 12;
  const std::size_t stores = grid.kernel.outputs.size();
  const std::size_t to_show =
      (stores > 1 ? 2 * stores : 0) +
      std::ranges::count_if(grid.program().instructions, [](const Instruction& each) {
        return each.kind == Instruction::Kind::reduce || is_branch(each);
      });
  DesignJudge judge(grid, patterns);
  std::vector<Trial> trials;
  std::set<Aim> shown;
  Quality best{0};
  for_each_design(grid, patterns, [&](const Design& design) {
    const Trial& trial = trials.emplace_back(judge.judge(design));
    shown.insert(trial.shown.begin(), trial.shown.end());
    best = std::max(best, trial.quality);
    if (best == Quality{} && shown.size() == to_show) return false;
    const bool is_usable = best.bounded == 1 && best.not_zero == 1;
    return trials.size() < fewest_trials ||
           judge.work() < (is_usable ? work_to_improve : work_to_find);
  });
  std::ranges::stable_sort(trials, std::greater{}, &Trial::rank);
  return trials;
}

Probe probe_with(const LoopGrid& grid, const LoopPatterns& patterns, const Design& design) {
  Probe probe;
  for (std::uint32_t input = 0; input < design.size(); ++input) {
    probe.inputs.emplace_back(
        grid.kernel.inputs[input], grid.inputs[input].repetitions,
        [&](const Index& index) { return patterns.value(input, design[input], index); });
  }
  const InputValues inputs = [&](std::uint32_t input, const Index& index) {
    return probe.inputs[input].at(index);
  };
  std::vector<std::vector<Estimate>> tables(grid.kernel.outputs.size());
  LoopRow row(grid);
  const Shape counts = grid.row_classes();
  Index classes(counts.size());
  do {
    row.evaluate(classes, inputs);
    for (std::size_t output = 0; output < tables.size(); ++output)
      row.append_output(output, tables[output]);
  } while (advance_index(classes, counts));
  for (std::size_t output = 0; output < tables.size(); ++output)
    probe.outputs.emplace_back(grid.kernel.outputs[output], grid.repetitions(),
                               std::move(tables[output]));
  return probe;
}

}  // namespace

std::vector<Probe> probe_loop(const Kernel& kernel) {
  constexpr std::size_t most_probes = 4;
  const LoopGrid grid(kernel);
  if (!grid.is_affordable()) return {};
  const LoopPatterns patterns(grid);
  const std::vector<Trial> trials = run_trials(grid, patterns);

  // A design may fail in a row that its trial did not visit.
  std::vector<Probe> probes(1);
  std::set<Aim> shown;
  for (const Trial& trial : std::span(trials).first(std::min(most_probes, trials.size()))) {
    Probe probe = probe_with(grid, patterns, trial.design);
    const bool telling = is_telling(probe.outputs);
    if (telling || &trial == trials.data()) {
      probes.front() = std::move(probe);
      shown = trial.shown;
    }
    if (telling) break;
  }

  const auto gain = [&](const Trial& trial) {
    return std::ranges::count_if(trial.shown, [&](Aim aim) { return !shown.contains(aim); });
  };
  while (probes.size() < most_probes) {
    const Trial& next = *std::ranges::max_element(trials, {}, gain);
    if (gain(next) == 0) break;
    probes.push_back(probe_with(grid, patterns, next.design));
    shown.insert(next.shown.begin(), next.shown.end());
  }
  return probes;
}

}  // namespace benchc
