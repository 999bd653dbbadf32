// A loop without reductions, in tiles that follow its first output through memory.

#include "runtime/cpu/loop/schedules.h"
#include "runtime/cpu/loop/tile_machine.h"
#include "runtime/cpu/loop/tiling.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

/// Moving to a smaller tile takes longer than its work does.
constexpr std::int64_t fewest_tile_elements = 128;
/// One core moves about this much through its second-level cache.
constexpr double cached_bytes_per_cycle = 20;

/// The loop along which a tensor is contiguous although the first output is not. One that would
/// make tiny tiles does not count.
std::optional<std::size_t> transposed_loop(const LoopNest& nest) {
  for (const Strides& strides : nest.strides) {
    const std::size_t loop = std::ranges::find(strides, 1) - strides.begin();
    if (strides.back() <= 1 || loop == strides.size()) continue;
    if (loop + 2 == strides.size() || nest.sizes[loop] * nest.sizes.back() >= fewest_tile_elements)
      return loop;
  }
  return std::nullopt;
}

/// The loop that the rows of the tiles follow. Where they would be tiny, it is the longest.
std::size_t row_loop(const LoopNest& nest) {
  const std::size_t rows = transposed_loop(nest).value_or(nest.sizes.size() - 2);
  if (nest.sizes.size() < 3) return rows;
  const std::size_t longest =
      std::max_element(nest.sizes.begin(), nest.sizes.end() - 1) - nest.sizes.begin();
  // So few columns are turned quickly only if no other loop lies between the rows.
  const bool is_torn = nest.sizes.back() < 4 && rows + 2 < nest.sizes.size();
  if (is_torn && nest.sizes[nest.sizes.size() - 2] >= 16) return nest.sizes.size() - 2;
  const std::int64_t elements = nest.sizes[rows] * nest.sizes.back();
  const bool turns = transposed_loop(nest).has_value();
  // Squares of four turn a small tile sooner than any larger one is copied element by element.
  if (turns && elements >= 49 && std::min(nest.sizes[rows], nest.sizes.back()) >= 4) return rows;
  const bool is_tiny = elements < (turns ? 1 : 4) * fewest_tile_elements;
  return is_tiny && nest.sizes[longest] >= 4 * nest.sizes[rows] ? longest : rows;
}

/// Whether turning each tile costs less than a vector that is mostly empty for each of its rows
/// and steps. Rows of up to four elements turn especially fast.
bool is_better_turned(const LoopNest& nest, const TileProgram& program) {
  if (nest.sizes.size() < 2 || transposed_loop(nest) || nest.sizes[row_loop(nest)] < 32)
    return false;
  return nest.sizes.back() <= (program.stages.front().pass.size() < 3 ? 4 : 15);
}

/// Its columns follow what would be the loop of the rows.
Tiling turned_tiling(LoopNest nest) {
  make_innermost(nest, row_loop(nest));
  return {nest, nest.sizes.size() - 2};
}

/// Elements in a tile, where each thread has `share` of them. One step has nothing to keep in the
/// cache. Out of memory, a small tile lets the loads of the next overlap its arithmetic.
std::int64_t tile_elements(const TileProgram& program, const Tracks& tracks, std::int64_t share) {
  const auto fills_tile = [](const TileStep& step) { return !step.repeats.any(); };
  if (std::ranges::count_if(program.stages.front().pass, fills_tile) == 1)
    return std::clamp<std::int64_t>(share / 16, 4096, 32768);
  if (program.arithmetic == DType::boolean) return 4096;
  // The rows of a tile share the work of finding places.
  if (!program.lookups.empty()) return 2048;
  return std::ranges::any_of(tracks.all, &Track::streams) ? 512 : 1024;
}

/// Whether the places of some lookup may be the same in all rows, which then share the work of
/// finding them.
bool may_share_places(const TileProgram& program, const Tracks& tracks) {
  return !program.lookups.empty() && std::ranges::any_of(tracks.all, [](const Track& track) {
    return track.first != nullptr && track.layout.row_stride == 0 &&
           track.layout.column_stride != 0;
  });
}

Extent choose_tile(const Tiling& tiling, const Tracks& tracks, const TileProgram& program,
                   std::int64_t share) {
  const Extent whole = tiling.whole();
  const bool transposes = std::ranges::any_of(tracks.all, &Track::is_transposed);
  std::int64_t elements = tile_elements(program, tracks, share);
  std::int64_t least_rows = 1;
  if (transposes) {
    // A transposing tile spans whole cache lines in both directions.
    elements = 2048;
    least_rows = 32;
  } else if (may_share_places(program, tracks)) {
    elements = std::ranges::count(program.buffers, Capacity::tile) > 0 ? 8192 : 32768;
    least_rows = 32;
  }
  least_rows = std::min(whole.rows, least_rows);
  const std::int64_t columns =
      std::min(even_part(whole.columns, elements / least_rows, 32), whole.columns);
  const std::int64_t rows = std::max(elements / round_up(columns, 16), least_rows);
  return {even_part(whole.rows, rows, transposes ? 32 : 1), columns};
}

class ElementwiseWork {
 public:
  ElementwiseWork(const Kernel& kernel, Tracks tracks, const Context& context)
      : ElementwiseWork(kernel, tracks, make_loop_nest(kernel.output().shape, tracks.strides()),
                        context) {}

  void operator()() const {
    parallel_ranges(
        threads_, tiling_.count(),
        [this](std::int64_t begin, std::int64_t end, int thread) { run(begin, end, thread); });
  }

 private:
  ElementwiseWork(const Kernel& kernel, Tracks& tracks, const LoopNest& nest,
                  const Context& context)
      : tiling_(nest, row_loop(nest)) {
    const auto compile = [&] {
      for (std::size_t at = 0; at < tracks.all.size(); ++at)
        tracks.all[at].layout = tiling_.layout(at);
      tracks.choose_streams(tiling_.whole().columns, context.caches.last_level_bytes);
      return compile_tile_program(kernel, tracks, {.tall = tiling_.whole().rows > 1});
    };
    TileProgram program = compile();
    if (is_better_turned(nest, program)) {
      tiling_ = turned_tiling(nest);
      program = compile();
    }

    const std::int64_t elements = element_count(kernel.output().shape);
    const double moving = static_cast<double>(tracks.bytes()) / cached_bytes_per_cycle;
    threads_ = useful_threads(std::max(static_cast<double>(elements) * program.cycles, moving),
                              context.options.threads);
    tiling_.set_tile_extent(choose_tile(tiling_, tracks, program, elements / threads_));
    // A few tall tiles would leave some threads with far more work than others.
    if (const std::int64_t count = tiling_.count();
        threads_ > 1 && count < 8 * threads_ && count % threads_ != 0) {
      const Extent tile = tiling_.tile_extent();
      const std::int64_t parts = round_up(divide_up(tiling_.whole().rows, tile.rows), threads_);
      if (!program.lookups.empty())
        tiling_.set_tile_extent({divide_up(tiling_.whole().rows, parts), tile.columns});
    }
    machine_.emplace(std::move(program), tracks, TileSizes{tiling_.tile_extent()}, threads_,
                     context);

    if (tracks.bytes() <= 2 * context.caches.core_bytes * threads_) return;
    for (PlaneId at = tracks.outputs; at < tracks.all.size(); ++at) {
      const Track& track = tracks.all[at];
      if (track.is_transposed() &&
          track.layout.column_stride * track.element_bytes > cache_line_bytes)
        prefetched_.emplace_back(at, track.element_bytes);
    }
  }

  void run(std::int64_t begin, std::int64_t end, int number) const {
    const TileMachine::Thread thread(*machine_, number);
    const std::span steps(machine_->program().stages.front().pass);
    for (Tiling::Tile tile = tiling_.tile(begin); begin < end; ++begin, tiling_.advance(tile)) {
      thread.move_to([&](PlaneId track) { return tiling_.offset_of(tile, track); });
      const Extent extent = tiling_.extent_of(tile);
      for (const auto& [input, element_bytes] : prefetched_) {
        prefetch_block({extent.columns, extent.rows}, thread.plane(input).transposed(),
                       element_bytes);
      }
      thread.run(steps, extent);
    }
    machine_->finish();
  }

  Tiling tiling_;
  int threads_ = 1;
  std::optional<TileMachine> machine_;
  /// Transposed inputs, whose many short runs the hardware does not fetch ahead, and the size of
  /// their elements.
  std::vector<std::pair<PlaneId, std::int64_t>> prefetched_;
};

}  // namespace

std::unique_ptr<Launch> prepare_elementwise(const Kernel& kernel, const Operands& operands,
                                            const Context& context) {
  const bool copies = std::get<LoopKernel>(kernel.operation).program.instructions.back().kind ==
                      Instruction::Kind::load;
  return make_launch_of<ElementwiseWork>(simd_info(copies ? "copy" : "elementwise"), kernel,
                                         Tracks(kernel, operands), context);
}

}  // namespace benchc::cpu
