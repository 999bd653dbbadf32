#include "compiler/codegen/loop/schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {
namespace {

constexpr std::int64_t largest_block = 1024;
constexpr std::int64_t block_registers = 65536;
/// More would leave a multiprocessor too few threads.
constexpr std::int64_t most_thread_registers = 128;
/// An allowance for addresses and temporaries, in f32.
constexpr std::int64_t working_registers = 24;
/// Loads into this many registers of each thread keep the memory busy.
constexpr std::int64_t most_loading_registers = 32;
constexpr std::int64_t largest_batch = 8;
constexpr std::int64_t register_bytes = 4;
/// The least that memory delivers.
constexpr std::int64_t sector_bytes = 32;

/// Bounds on a thread's steps: fewer do not pay for another launch, more pile up rounding error.
constexpr std::int64_t fewest_split_steps = 16;
constexpr std::int64_t most_steps = 512;
/// One thread is quicker over this many steps than several that must combine their results.
constexpr std::int64_t most_solitary_steps = 16;
/// Held rows are unrolled, so this bounds the size of the code.
constexpr std::int64_t most_held_steps = 32;
/// What each thread should take of its row.
constexpr std::int64_t steps_for_one_pass = 4;
constexpr std::int64_t points_for_several_passes = 16;
/// Below these, latency matters more than the work of each thread.
constexpr std::int64_t few_rows = 256;
constexpr std::int64_t few_points = 1 << 20;

bool runs_along_rows(const LoopAccesses& accesses) {
  if (element_count(accesses.rows) == 1) return true;
  const Strides& steps = accesses.lead.offset.steps;
  const std::int64_t to_next_column = steps[innermost_loop(accesses.columns)];
  const std::int64_t to_next_row = steps[innermost_loop(accesses.rows)];
  return to_next_column != 0 && (to_next_row == 0 || to_next_column < to_next_row);
}

class Scheduler {
 public:
  Scheduler(const Kernel& kernel, const LoopAccesses& accesses)
      : kernel_(kernel),
        accesses_(accesses),
        holding_(kernel, RowPasses::Reuse::hold),
        recomputing_(kernel, RowPasses::Reuse::recompute),
        value_registers_(size_of(loop_program(kernel).arithmetic) / register_bytes),
        rows_(element_count(accesses.rows)) {
    schedule_.along_rows = runs_along_rows(accesses);
    schedule_.lanes =
        choose_lanes(kernel, accesses, schedule_.along_rows ? accesses.columns : accesses.rows);
    vectors_ = element_count(accesses.columns) / schedule_.vector_columns();
  }

  TeamSchedule choose() && {
    if (holding_.stages.last == 0) {
      stream_points();
    } else if (!has_several_passes() || !hold_rows()) {
      stream_rows();
    }
    for (const RowPass& pass : passes().passes) schedule_.batches.push_back(batch_of(pass));
    return std::move(schedule_);
  }

 private:
  [[nodiscard]] bool has_several_passes() const { return holding_.passes.size() > 1; }
  [[nodiscard]] const RowPasses& passes() const {
    return schedule_.reuse == RowPasses::Reuse::hold ? holding_ : recomputing_;
  }

  /// Teams across rows leave room in their block for enough neighbours to read whole cache lines.
  [[nodiscard]] std::int64_t fewest_teams() const {
    if (schedule_.along_rows) return 1;
    const std::int64_t rows = has_several_passes() ? warp_threads : 2 * warp_threads;
    return power_of_two_covering(rows_, rows) / schedule_.lanes.count;
  }

  [[nodiscard]] std::int64_t wanted_team(std::int64_t largest_threads) const {
    const std::int64_t lanes = schedule_.lanes.count;
    const std::int64_t sector = sector_bytes / size_of(accesses_.lead.tensor.dtype);
    const bool reads_sectors =
        schedule_.along_rows && accesses_.columns[innermost_loop(accesses_.columns)] >= sector;
    if (!reads_sectors && vectors_ <= most_solitary_steps) return 1;
    std::int64_t steps = steps_for_one_pass;
    if (has_several_passes()) steps = rows_ < few_rows ? 1 : points_for_several_passes / lanes;
    return power_of_two_covering(
        std::max(divide_up(vectors_, steps), reads_sectors ? sector / lanes : 1),
        largest_threads / fewest_teams());
  }

  void set_team(std::int64_t team) {
    schedule_.team = team;
    schedule_.threads =
        std::max(team * fewest_teams(), has_several_passes() ? block_threads / 2 : block_threads);
    schedule_.steps = divide_up(vectors_, team);
  }

  /// It counts the registers of one step. What is held has its registers already.
  [[nodiscard]] std::int64_t loading_registers(const RowPass& pass) const {
    std::int64_t registers = 0;
    for (const auto& [slot, read] : accesses_.reads) {
      if (std::ranges::count(pass.fetched, slot) == 0 || passes().held.contains(slot)) continue;
      const std::int64_t moved = lanes_per_access(kernel_, accesses_, schedule_.lanes, read);
      registers += schedule_.lanes.count / moved *
                   divide_up(moved * size_of(read.tensor.dtype), register_bytes);
    }
    return std::max<std::int64_t>(registers, 1);
  }

  /// An estimate of what is left for loads.
  [[nodiscard]] std::int64_t spare_registers(const RowPass& pass) const {
    const std::int64_t points = schedule_.steps * schedule_.lanes.count + schedule_.edge_steps();
    // The allowance covers one reduction, and the values of one row.
    const std::int64_t totals = std::max<std::int64_t>(std::ssize(pass.reductions) - 1, 0);
    const std::int64_t values = working_registers + points * passes().most_held +
                                totals * schedule_.lanes.count +
                                (schedule_.team_rows() - 1) * (holding_.stages.last + 1);
    return std::min(most_thread_registers, block_registers / schedule_.threads) -
           values * value_registers_;
  }

  [[nodiscard]] bool fits_registers() const {
    return std::ranges::all_of(passes().passes, [&](const RowPass& pass) {
      return loading_registers(pass) <= spare_registers(pass);
    });
  }

  [[nodiscard]] std::int64_t batch_of(const RowPass& pass) const {
    const std::int64_t steps = schedule_.steps;
    const std::int64_t registers = std::min(most_loading_registers, spare_registers(pass));
    const std::int64_t most =
        std::clamp<std::int64_t>(registers / loading_registers(pass), 1, largest_batch);
    // The batches of a split must not reach into the next one.
    if (schedule_.splits > 1) return std::gcd(steps, std::bit_floor<std::uint32_t>(most));
    // NVRTC takes vectors apart if it sees the same one loaded twice, so such passes stay loops.
    const bool reads_again = has_several_passes() && !schedule_.is_unrolled();
    // Even batches overshoot the end least.
    return divide_up(steps, std::max<std::int64_t>(divide_up(steps, most), reads_again ? 2 : 1));
  }

  /// Without reductions, the one row is split among as many blocks as it takes.
  void stream_points() {
    set_team(block_threads);
    // Narrow accesses need several in flight to saturate memory.
    const std::int64_t lanes = schedule_.lanes.count;
    const std::int64_t bytes = lanes * size_of(accesses_.lead.tensor.dtype);
    schedule_.steps = vectors_ * lanes < few_points ? 1 : divide_up(vector_bytes, bytes);
    schedule_.splits = divide_up(vectors_, schedule_.steps * schedule_.team);
  }

  bool hold_rows() {
    schedule_.reuse = RowPasses::Reuse::hold;
    // The largest block has the fewest registers for each thread, so it may fail where half fits.
    for (const std::int64_t threads : {largest_block, largest_block / 2}) {
      for (std::int64_t team = wanted_team(threads); team * fewest_teams() <= threads; team *= 2) {
        set_team(team);
        if (schedule_.steps <= most_held_steps && fits_registers()) return true;
      }
    }
    schedule_.reuse = RowPasses::Reuse::recompute;
    return false;
  }

  void stream_rows() {
    set_team(wanted_team(block_threads));
    const std::int64_t blocks = schedule_.row_blocks(rows_);
    const bool fills_gpu = blocks >= (has_several_passes() ? multiprocessors : wanted_blocks);
    if (schedule_.steps >= 2 * fewest_split_steps && (!fills_gpu || schedule_.steps > most_steps)) {
      return split_rows(blocks);
    }
    if (!has_several_passes()) return;
    // With larger blocks fewer rows are under way, so the later passes find more in the cache.
    for (std::int64_t threads = largest_block; threads >= block_threads; threads /= 2) {
      set_team(wanted_team(threads));
      if (fits_registers()) break;
    }
  }

  void split_rows(std::int64_t blocks) {
    const std::int64_t whole = schedule_.steps;
    std::int64_t steps = std::clamp(divide_up(whole, divide_up(wanted_blocks, blocks)),
                                    fewest_split_steps, most_steps);
    if (has_several_passes()) {
      // Each block of a later pass reads the results of all splits, which must stay the lesser
      // work.
      steps = std::max<std::int64_t>(steps, std::llround(std::sqrt(2 * whole / schedule_.team)));
    }
    schedule_.steps = round_up(steps, fewest_split_steps);
    schedule_.splits = divide_up(whole, schedule_.steps);
  }

  const Kernel& kernel_;
  const LoopAccesses& accesses_;
  RowPasses holding_;
  RowPasses recomputing_;
  std::int64_t value_registers_;
  std::int64_t rows_;
  /// The most in one row.
  std::int64_t vectors_ = 1;
  TeamSchedule schedule_;
};

}  // namespace

std::int64_t TeamSchedule::edge_steps() const {
  return lanes.leaves_edges() ? divide_up(2 * (lanes.count - 1), team) : 0;
}

std::int64_t TeamSchedule::row_blocks(std::int64_t rows) const {
  return divide_up(rows / team_rows(), threads / team);
}

TeamSchedule choose_schedule(const Kernel& kernel, const LoopAccesses& accesses) {
  return Scheduler(kernel, accesses).choose();
}

TeamSchedule closing_schedule(const LoopAccesses& accesses, std::int64_t splits) {
  return {.lanes = single_lane(accesses.columns),
          .threads = block_threads,
          .team = power_of_two_covering(divide_up(splits, steps_for_one_pass), block_threads)};
}

}  // namespace benchc::codegen
