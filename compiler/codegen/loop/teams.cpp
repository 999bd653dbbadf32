#include "compiler/codegen/loop/teams.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/loop/pass_writer.h"

namespace benchc::codegen {
namespace {

constexpr std::string_view total_source = R"(
// One thread's share of a reduction, in each of `n` lanes.
template <class Combine, Index n>
struct Total {
  T lane[n];

  __device__ __forceinline__ Total() { EACH(i, n) lane[i] = Combine::identity(); }
  __device__ __forceinline__ void add(Index i, T x) { lane[i] = Combine{}(lane[i], x); }
  template <Index wider>
  __device__ __forceinline__ void add(Total<Combine, wider> part) {
    EACH(i, wider - n) part.add(i % n, part.lane[n + i]);
    EACH(i, n) add(i, part.lane[i]);
  }
  __device__ __forceinline__ T of_team(Index i) const {
    return team_reduce<team, along_rows ? 1 : threads / team>(lane[i], Combine{});
  }
};
)";

constexpr std::string_view gather_source = R"(
// Gives a thread its share of what the splits of its rows left in scratch memory.
template <class Combine>
__device__ __forceinline__ void gather(Total<Combine, team_rows>& total, const T* from, Index member) {
  constexpr Index turns = (partials + team - 1) / team, batch = turns < 4 ? turns : 4;
#pragma unroll 1
  for (Index done = 0; done < turns; done += batch) {
    Total<Combine, team_rows> part;
    EACH(j, batch) {
      const Index at = (done + j) * team + member;
      EACH(i, team_rows) part.add(i, at < partials ? from[at * split_step + i * row_step] : Combine::identity());
    }
    total.add(part);
  }
}
)";

// A team that has no row goes over the first, since every thread must reach the barriers.
constexpr std::string_view team_opening = R"(
  constexpr Index teams = threads / team;
  const Index member = along_rows ? threadIdx.x % team : threadIdx.x / teams;
  const Index which = along_rows ? threadIdx.x / team : threadIdx.x % teams;
  const Index split = splits > 1 ? blockIdx.x / row_blocks : 0;
  const Index wanted = ((splits > 1 ? blockIdx.x % row_blocks : blockIdx.x) * teams + which) * team_rows;
  const bool has_row = rows % (teams * team_rows) == 0 || wanted < rows;
  const Index row = has_row ? wanted : 0;
)";

/// Where the splits of each row leave their results for later launches. Unlike atomics, that gives
/// the same sums every time.
struct Partials {
  std::vector<Slot> reductions;
  std::int64_t rows = 1;
  std::int64_t splits = 1;
  /// Whether those of one row are neighbours, rather than those of one split.
  bool by_row = true;

  [[nodiscard]] std::string of_row(Slot reduction) const {
    const auto before = std::ranges::find(reductions, reduction) - reductions.begin();
    return fmt::format("scratch + {}u + row * row_step", before * rows * splits);
  }
};

/// Writes one launch. Without partials it makes every pass. With them it makes only pass `first`,
/// if there is one, and gathers the results of the earlier ones.
struct LaunchWriter {
  PassWriter code;
  const Partials* partials = nullptr;
  int first = 0;

  [[nodiscard]] CudaFunction write() const {
    const bool reduces = code.passes.stages.last > 0;
    SourceWriter writer = start_loop_source(code.kernel, code.schedule.threads);
    write_constants(writer);
    if (reduces) {
      writer.team_reduction();
      writer.add(total_source);
    }
    if (first > 0) writer.add(gather_source);
    return writer.finish(
        reduces ? "reduce" : "elementwise",
        pointer_parameters(code.kernel) + (partials != nullptr ? ", T* scratch" : ""), body(),
        code.schedule.row_blocks(element_count(code.accesses.rows)) * code.schedule.splits);
  }

 private:
  [[nodiscard]] const LoopProgram& program() const { return loop_program(code.kernel); }

  void write_constants(SourceWriter& writer) const {
    const TeamSchedule& schedule = code.schedule;
    const std::int64_t rows = element_count(code.accesses.rows);
    const std::int64_t columns = element_count(code.accesses.columns);
    writer.constant("rows", rows);
    writer.constant("columns", columns);
    writer.flag("along_rows", schedule.along_rows);
    writer.constant("team_rows", schedule.team_rows());
    writer.constant("vector_columns", schedule.vector_columns());
    writer.constant("team", schedule.team);
    writer.constant("steps", schedule.steps);
    writer.constant("splits", schedule.splits);
    writer.constant("row_blocks", schedule.row_blocks(rows));
    const auto overshoots = [&](std::int64_t batch) { return schedule.steps % batch != 0; };
    const std::int64_t covered =
        schedule.splits * schedule.steps * schedule.team * schedule.vector_columns();
    writer.flag("ragged", covered != columns || schedule.lanes.leaves_edges() ||
                              std::ranges::any_of(schedule.batches, overshoots));
    if (partials == nullptr) return;
    writer.constant("partials", partials->splits);
    writer.constant("row_step", partials->by_row ? partials->splits : 1);
    writer.constant("split_step", partials->by_row ? 1 : rows);
  }

  [[nodiscard]] std::string body() const {
    std::string text = std::string(team_opening) + code.opening();
    const int last = partials != nullptr ? first : code.passes.stages.last;
    for (int stage = 0; stage <= last; ++stage) {
      text += row_values(stage);
      if (stage < std::ssize(code.passes.passes)) text += terms(stage);
    }
    return text + (last == code.passes.stages.last ? row_stores() : "");
  }

  /// Computes what is the same along a row, and is known from this stage on.
  [[nodiscard]] std::string row_values(int stage) const {
    const LoopStages& stages = code.passes.stages;
    const PointWriter point = code.row_writer();
    std::string text;
    for (Slot slot = 0; slot < stages.stage.size(); ++slot) {
      if (!stages.per_row[slot] || stages.stage[slot] != stage) continue;
      text +=
          fmt::format("  T r{}[team_rows];\n  {}\n", slot,
                      program().instructions[slot].kind == Instruction::Kind::reduce
                          ? fmt::format("EACH(i, team_rows) r{0}[i] = total{0}.of_team(i);", slot)
                          : point.compute(slot));
    }
    return text;
  }

  /// Makes a pass, or gathers what an earlier launch made of it.
  [[nodiscard]] std::string terms(int pass) const {
    const std::vector<Slot>& reductions = code.passes.passes[pass].reductions;
    std::string text;
    for (const Slot slot : reductions) {
      text += fmt::format("  Total<{}, team_rows> total{};\n",
                          combiner_of(program().instructions[slot]), slot);
      if (pass < first) {
        text += fmt::format("  gather(total{}, {}, member);\n", slot, partials->of_row(slot));
      }
    }
    if (pass < first) return text;
    text += code.pass(pass);
    if (partials == nullptr) return text;
    for (const Slot slot : reductions) {
      text += fmt::format(
          "  EACH(i, team_rows) {{\n    const T partial = total{}.of_team(i);\n"
          "    if (has_row && member == 0) ({})[split * split_step + i * row_step] = partial;\n"
          "  }}\n",
          slot, partials->of_row(slot));
    }
    return text;
  }

  [[nodiscard]] std::string row_stores() const {
    std::string text;
    for (std::size_t output = 0; output < code.kernel.outputs.size(); ++output) {
      if (has_every_point(code.kernel, output)) continue;
      text += fmt::format("  if (has_row && member == 0 && split == 0) {}\n",
                          code.row_writer().store(output));
    }
    return text;
  }
};

std::string describe_teams(const TeamSchedule& schedule, const RowPasses& passes) {
  if (passes.stages.last == 0) return fmt::format("elementwise x{}", schedule.lanes.count);
  std::string manner;
  if (schedule.splits > 1) {
    manner = fmt::format(" in {} splits", schedule.splits);
  } else if (passes.passes.size() > 1) {
    manner = schedule.reuse == RowPasses::Reuse::hold ? " held" : " streamed";
  }
  return fmt::format("reduce x{} {} rows by {}{}", schedule.lanes.count,
                     schedule.along_rows ? "along" : "across", schedule.team, manner);
}

}  // namespace

CudaProgram generate_teams(const Kernel& kernel, const LoopAccesses& accesses,
                           const TeamSchedule& schedule) {
  const RowPasses passes(kernel, schedule.reuse);
  const PassWriter code{kernel, accesses, schedule, passes};
  CudaProgram program{.description = describe_teams(schedule, passes)};
  if (schedule.splits == 1 || passes.stages.last == 0) {
    program.functions = {LaunchWriter{code}.write()};
    return program;
  }

  Partials partials{.rows = element_count(accesses.rows),
                    .splits = schedule.splits,
                    .by_row = schedule.along_rows || passes.passes.size() == 1};
  for (const RowPass& pass : passes.passes) {
    partials.reductions.insert(partials.reductions.end(), pass.reductions.begin(),
                               pass.reductions.end());
  }
  const TeamSchedule closing = closing_schedule(accesses, schedule.splits);
  for (int stage = 0; stage <= passes.stages.last; ++stage) {
    const TeamSchedule& chosen = stage < std::ssize(passes.passes) ? schedule : closing;
    program.functions.push_back(
        LaunchWriter{{kernel, accesses, chosen, passes}, &partials, stage}.write());
  }
  program.scratch_bytes = std::ssize(partials.reductions) * partials.rows * partials.splits *
                          size_of(loop_program(kernel).arithmetic);
  return program;
}

}  // namespace benchc::codegen
