// A loop that reduces. Each stage makes a pass over the pieces of a group of rows, and folds the
// results of the pieces pairwise.

#include <fmt/format.h>

#include "runtime/cpu/loop/row_schedule.h"
#include "runtime/cpu/loop/schedules.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// One thread's work on one group of rows.
class GroupRun {
 public:
  GroupRun(const RowSchedule& schedule, const TileMachine& machine, const Tiling::Tile& group,
           int thread)
      : schedule_(schedule),
        machine_(machine),
        thread_(machine, thread),
        number_(thread),
        group_(group),
        rows_(schedule.groups.extent_of(group).columns) {
    thread_.move_to([&](PlaneId track) { return schedule.groups.offset_of(group, track); });
  }

  void run_prologue() const { thread_.run(machine_.program().prologue, schedule_.largest_tile()); }

  void run_row_steps(const TileStage& stage) const { thread_.run(stage.row_steps, {1, rows_}); }

  /// Rows of one piece need no partial results, and no plane moves between their passes.
  void run_whole() const {
    const Extent extent = schedule_.extent_of(rows_, schedule_.pieces.whole().columns);
    for (const TileStage& stage : machine_.program().stages) {
      run_row_steps(stage);
      thread_.run(stage.pass, extent);
    }
  }

  /// Leaves the results of the pieces from `begin` up to `end` in the set `base` of each reduction.
  /// The sets above it are a stack, on which two results merge once they cover equally many pieces.
  void run_pass(const TileStage& stage, std::int64_t begin, std::int64_t end,
                std::int64_t base) const {
    if (stage.pass.empty()) return;
    const Tiling& pieces = schedule_.pieces;
    std::int64_t top = base;
    Tiling::Tile piece = pieces.tile(begin);
    for (std::int64_t done = 0; done < end - begin; pieces.advance(piece)) {
      thread_.move_to([&](PlaneId track) {
        return schedule_.groups.offset_of(group_, track) + pieces.offset_of(piece, track);
      });
      for (const PlaneId plane : machine_.piece_planes())
        thread_.plane(plane).data = machine_.part_of(plane, done, number_);
      for (const TileReduction& reduction : stage.reductions) {
        thread_.plane(reduction.partial).data = machine_.part_of(reduction.partial, top, number_);
      }
      thread_.run(stage.pass, schedule_.extent_of(rows_, pieces.extent_of(piece).columns));
      ++top;
      for (std::int64_t count = ++done; count % 2 == 0; count /= 2) merge_down(stage, --top);
    }
    while (--top > base) merge_down(stage, top);
  }

  /// Folds set 1 of each sharer into this thread's set 0, in an order that is the same for all.
  void gather_shares(const TileStage& stage) const {
    const int leader = number_ - number_ % schedule_.sharers;
    for (const TileReduction& reduction : stage.reductions) {
      const Plane total{machine_.part_of(reduction.partial, 0, number_)};
      const Plane first{machine_.part_of(reduction.partial, 1, leader)};
      for (int sharer = 1; sharer < schedule_.sharers; ++sharer) {
        const Plane share{machine_.part_of(reduction.partial, 1, leader + sharer)};
        reduction.merge({1, rows_}, total, {sharer == 1 ? &first : &total, &share});
      }
    }
  }

 private:
  void merge_down(const TileStage& stage, std::int64_t set) const {
    for (const TileReduction& reduction : stage.reductions) {
      const Plane lower{machine_.part_of(reduction.partial, set - 1, number_)};
      const Plane upper{machine_.part_of(reduction.partial, set, number_)};
      reduction.merge({1, rows_}, lower, {&lower, &upper});
    }
  }

  const RowSchedule& schedule_;
  const TileMachine& machine_;
  TileMachine::Thread thread_;
  int number_;
  Tiling::Tile group_;
  std::int64_t rows_;
};

class RowWork {
 public:
  RowWork(const Kernel& kernel, const Tracks& tracks, RowSchedule schedule, const Context& context)
      : schedule_(std::move(schedule)),
        machine_(compile_tile_program(kernel, tracks, schedule_.form), tracks, schedule_.sizes(),
                 schedule_.threads, context) {}

  void operator()() const {
    const std::int64_t whole_groups = schedule_.groups.count() - schedule_.split_groups;
    parallel_ranges(schedule_.threads, whole_groups,
                    [this](std::int64_t begin, std::int64_t end, int thread) {
                      run_groups(begin, end, thread);
                    });
    if (schedule_.split_groups > 0) run_split(whole_groups);
  }

 private:
  void run_groups(std::int64_t begin, std::int64_t end, int thread) const {
    const std::int64_t pieces = schedule_.pieces.count();
    Tiling::Tile group = schedule_.groups.tile(begin);
    for (std::int64_t number = begin; number < end; ++number, schedule_.groups.advance(group)) {
      const GroupRun run(schedule_, machine_, group, thread);
      if (number == begin) run.run_prologue();
      if (pieces == 1) {
        run.run_whole();
        continue;
      }
      for (const TileStage& stage : machine_.program().stages) {
        run.run_row_steps(stage);
        run.run_pass(stage, 0, pieces, 0);
      }
    }
  }

  /// Every sharer computes the values for each row by itself, and the first stores them.
  void run_split(std::int64_t first_group) const {
    const std::vector<TileStage>& stages = machine_.program().stages;
    const int sharers = schedule_.sharers;
    const auto run_stage = [&](std::size_t at, int thread) {
      const GroupRun run(schedule_, machine_, schedule_.groups.tile(first_group + thread / sharers),
                         thread);
      if (at > 0) run.gather_shares(stages[at - 1]);
      run.run_row_steps(stages[at]);
      const std::int64_t pieces = schedule_.pieces.count();
      run.run_pass(stages[at], share_start(pieces, sharers, thread % sharers),
                   share_start(pieces, sharers, thread % sharers + 1), 1);
    };
    const auto groups = static_cast<int>(schedule_.split_groups);
    for (std::size_t at = 0; at + 1 < stages.size(); ++at)
      on_threads(groups * sharers, [&](int thread) { run_stage(at, thread); });
    on_threads(groups, [&](int group) { run_stage(stages.size() - 1, group * sharers); });
  }

  RowSchedule schedule_;
  TileMachine machine_;
};

}  // namespace

std::unique_ptr<Launch> prepare_rows(const Kernel& kernel, const Operands& operands,
                                     const Context& context) {
  Tracks tracks(kernel, operands);
  RowSchedule schedule(kernel, tracks, context);
  const std::string name =
      fmt::format("reduction {} {}rows", schedule.form.across_rows ? "across" : "along",
                  schedule.split_groups > 0 ? "split " : "");
  return make_launch_of<RowWork>(simd_info(name), kernel, tracks, std::move(schedule), context);
}

}  // namespace benchc::cpu
