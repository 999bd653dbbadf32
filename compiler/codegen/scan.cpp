// Running sums. A *line* is the elements that one sum runs along. A team of threads takes each
// line, or each split of a long one, and in each step every member takes a run of neighbours.

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {
namespace {

/// Of a thread: where they are not neighbours in memory, and at least where they are.
constexpr std::int64_t strided_scan_run = 8;
constexpr std::int64_t shortest_scan_run = 4;
/// Splits read the input twice, which a shorter line does not pay for.
constexpr std::int64_t fewest_steps_to_split_scan = 16;
constexpr std::int64_t fewest_steps_in_scan_split = 4;
/// Each member of a team adds up the totals of at most this many earlier splits.
constexpr std::int64_t most_gathered_splits = 16;

// A team that has no line goes over the first, since every thread must reach the barriers.
constexpr std::string_view scan_opening = R"(
  const Index member = threadIdx.x / width % team, split = blockIdx.x / line_blocks;
  const Index wanted = blockIdx.x % line_blocks * (threads / team) + threadIdx.x / (width * team) * width + threadIdx.x % width;
  const Index line = wanted < lines ? wanted : 0, start = line / inner * length * inner + line % inner;
  const auto position = [&](Index step) { return ((split * steps + step) * team + member) * run; };
  const auto fetch = [&](T* x, Index step) {
    EACH(i, run) x[i] = 0;
    EVERY(i, run, in_lanes) {
      const Index at = position(step) + i;
      if (step < steps && at < length) load<in_lanes>(x + i, in0 + (start + at * inner));
    }
  };
)";

constexpr std::string_view split_totals_body = R"(
  T total = 0;
#pragma unroll 4
  for (Index step = 0; step < steps; ++step) {
    T x[run];
    fetch(x, step);
    EACH(i, run - 1) x[i + 1] += x[i];
    total += x[run - 1];
  }
  total = team_reduce<team, width>(total, Sum{});
  if (wanted < lines && member == 0) scratch[split * lines + line] = total;
)";

constexpr std::string_view earlier_splits = R"(
  for (Index other = member; other < split; other += team) carry += scratch[other * lines + line];
  carry = team_reduce<team, width>(carry, Sum{});
)";

// The next step's loads are under way while the team adds up this one.
constexpr std::string_view scan_steps = R"(
#pragma unroll 1
  for (Index step = 0; step < steps; ++step) {
    T x[run];
    EACH(i, run) x[i] = next[i];
    fetch(next, step + 1);
    EACH(i, run - 1) x[i + 1] += x[i];
    const Prefix sums = team_scan<team, width>(x[run - 1]);
    EACH(i, run) x[i] += carry + sums.before;
    carry += sums.total;
    EVERY(i, run, out_lanes) {
      const Index at = position(step) + i;
      if (wanted < lines && at < length) store<out_lanes>(x + i, out + (start + at * inner));
    }
  }
)";

struct ScanLayout {
  std::int64_t lines = 1;
  /// The threads side by side that take neighbouring lines. A team's members are this far apart.
  std::int64_t width = 1;
  std::int64_t team = 1;
  std::int64_t run = 1;
  std::int64_t steps = 1;
  std::int64_t splits = 1;

  [[nodiscard]] std::int64_t line_blocks() const { return divide_up(lines, block_threads / team); }
};

ScanLayout lay_out_scan(const TensorRef& sums) {
  const std::int64_t length = sums.shape[1];
  const std::int64_t inner = sums.shape[2];
  ScanLayout layout{.lines = sums.shape[0] * inner};
  layout.width = power_of_two_covering(inner, warp_threads);
  layout.run = inner > 1 ? strided_scan_run
                         : std::max(shortest_scan_run, vector_bytes / size_of(sums.dtype));
  // With a team of one, a warp still reads whole cache lines if that many lines are neighbours.
  if (inner < warp_threads || layout.line_blocks() < multiprocessors) {
    layout.team =
        power_of_two_covering(divide_up(length, layout.run), block_threads / layout.width);
  }
  const std::int64_t whole = divide_up(length, layout.team * layout.run);
  layout.steps = whole;
  if (layout.line_blocks() < multiprocessors && whole >= fewest_steps_to_split_scan) {
    const std::int64_t splits = std::min(divide_up(wanted_blocks, layout.line_blocks()),
                                         most_gathered_splits * layout.team);
    layout.steps = std::max(divide_up(whole, splits), fewest_steps_in_scan_split);
    layout.splits = divide_up(whole, layout.steps);
  }
  return layout;
}

/// Integers are added as they are, which is exact.
DType scan_arithmetic(DType sums) { return is_float(sums) ? arithmetic_dtype(sums) : sums; }

CudaFunction write_scan(const Kernel& kernel, const ScanLayout& layout, std::string name,
                        std::string_view body) {
  const Shape& shape = kernel.output().shape;
  const auto lanes = [&](const TensorRef& tensor) {
    return shape[2] > 1 ? 1 : std::min(layout.run, aligned_lanes(tensor, shape[1]));
  };
  SourceWriter writer(kernel, scan_arithmetic(kernel.output().dtype), block_threads);
  writer.constant("length", shape[1]);
  writer.constant("inner", shape[2]);
  writer.constant("lines", layout.lines);
  writer.constant("line_blocks", layout.line_blocks());
  writer.constant("width", layout.width);
  writer.constant("team", layout.team);
  writer.constant("run", layout.run);
  writer.constant("steps", layout.steps);
  writer.constant("in_lanes", lanes(kernel.inputs[0]));
  writer.constant("out_lanes", lanes(kernel.output()));
  writer.team_reduction();
  writer.team_scan();
  return writer.finish(
      std::move(name),
      pointer_parameters(kernel) + (layout.splits > 1 ? ", T* __restrict__ scratch" : ""),
      fmt::format("{}{}", scan_opening, body), layout.line_blocks() * layout.splits);
}

}  // namespace

CudaProgram generate_scan(const Kernel& kernel) {
  const ScanLayout layout = lay_out_scan(kernel.output());
  CudaProgram program{.description = fmt::format("scan by {}", layout.team)};
  std::string body = "  T carry = 0, next[run];\n  fetch(next, 0);";
  if (layout.splits > 1) {
    program.functions.push_back(write_scan(kernel, layout, "split_totals", split_totals_body));
    program.description += fmt::format(" in {} splits", layout.splits);
    program.scratch_bytes =
        layout.lines * layout.splits * size_of(scan_arithmetic(kernel.output().dtype));
    body += earlier_splits;
  }
  body += scan_steps;
  program.functions.push_back(write_scan(kernel, layout, "scan", body));
  return program;
}

}  // namespace benchc::codegen
