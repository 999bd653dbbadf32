// Top-k. A team of threads selects the best k of each tile of a row and sorts them. Later launches
// merge those sorted runs, keeping the best k, until one is left. No two entries compare equal,
// since their columns differ, so results repeat exactly.

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "compiler/codegen/source_writer.h"

namespace benchc::codegen {
namespace {

/// A whole tile of f64 keys and their places fits in static shared memory.
constexpr std::int64_t largest_ranked_tile = 4096;
constexpr std::int64_t most_keys_in_thread = largest_ranked_tile / block_threads;
/// Sorting all of a tile this small is quicker than selecting from it.
constexpr std::int64_t largest_unselected_tile = 64;
/// A merge searches every run of a group for each entry. Up to this many entries, that costs less
/// than another launch.
constexpr std::int64_t few_merged_entries = 1 << 16;
constexpr std::int64_t widest_merge_of_few = 32;
constexpr std::int64_t widest_merge_of_many = 8;

constexpr std::string_view entry_source = R"(
struct alignas(2 * sizeof(Key)) Entry { Key key, column; };
__device__ __forceinline__ bool precedes(Entry x, Entry y) {
  return x.key < y.key || (x.key == y.key && x.column < y.column);
}

// The more extreme value has the smaller key. Both zeros share one, and so does every NaN.
constexpr Key last_key = sign | (sign - 1);
__device__ __forceinline__ Key key_of(Key bits) {
  const Key size = bits & (sign - 1);
  const Key rising = size > infinite ? last_key : bits & sign ? sign - size : sign + size;
  return largest ? last_key - rising : rising;
}
)";

constexpr std::string_view final_result = R"(
  const auto keep = [&](Index row, Index rank, Entry entry) {
    out[row * kept_entries + rank] = in0[row * length + entry.column];
    out1[row * kept_entries + rank] = entry.column;
  };)";

constexpr std::string_view scratch_result = R"(
  const auto keep = [&](Index row, Index rank, Entry entry) { (scratch + destination)[row * kept_entries + rank] = entry; };)";

// Places beyond the row come last. A team that has no tile goes over the first, since every thread
// must reach the barriers.
constexpr std::string_view tile_keys = R"(
  constexpr Index teams = threads / team, own = tile / team, tiles = (length + tile - 1) / tile;
  __shared__ Key all_keys[teams][sorted];
  __shared__ unsigned short all_places[teams][sorted];
  Key* const keys = all_keys[threadIdx.x / team];
  unsigned short* const places = all_places[threadIdx.x / team];
  const Index member = threadIdx.x % team, wanted = blockIdx.x * teams + threadIdx.x / team;
  const Index which = wanted < rows * tiles ? wanted : 0, row = which / tiles, first = which % tiles * tile;
  const auto place = [&](Index j) { return (j / lanes * team + member) * lanes + j % lanes; };

  Key key[own];
  EVERY(j, own, lanes) {
    const bool inside = first + place(j) < length;
    const auto bits = *reinterpret_cast<const Vector<Bits, lanes>*>(in0 + (row * length + (inside ? first + place(j) : 0)));
    EACH(i, lanes) key[j + i] = inside ? key_of(bits.lane[i]) : last_key;
  }
)";

constexpr std::string_view take_whole_tile = R"(
  EACH(j, own) keys[place(j)] = key[j], places[place(j)] = place(j);
)";

// Radix selection, a bit at a time: of the key, and then of the place if equal keys straddle the
// bound. It stops once exactly `kept` entries are below the bound. A team is one warp or the whole
// block, so it can stop by itself.
constexpr std::string_view select_from_tile = R"(
  Entry bound = {0, 0};
  T taken = 0;
  const auto try_bound = [&](Entry trial) {
    T count = 0;
    EACH(j, own) count += precedes({key[j], Key(place(j))}, trial);
    count = team_reduce<team, 1>(count, Sum{});
    if (count <= T(kept)) bound = trial, taken = count;
  };
#pragma unroll 1
  for (Key bit = sign; bit != 0 && taken < T(kept); bit /= 2) try_bound({bound.key | bit, 0});
#pragma unroll 1
  for (Key bit = tile / 2; bit != 0 && taken < T(kept); bit /= 2) try_bound({bound.key, bound.column | bit});

  T count = 0;
  EACH(j, own) count += precedes({key[j], Key(place(j))}, bound);
  T slot = team_scan<team, 1>(count).before;
  EACH(j, own) {
    if (precedes({key[j], Key(place(j))}, bound)) keys[slot] = key[j], places[slot++] = place(j);
  }
  for (Index at = kept + member; at < sorted; at += team) keys[at] = last_key, places[at] = tile;
)";

constexpr std::string_view bitonic_sort = R"(
  __syncthreads();
  for (Index size = 2; size <= sorted; size *= 2) {
    for (Index gap = size / 2; gap > 0; gap /= 2) {
      for (Index pair = member; pair < sorted / 2; pair += team) {
        const Index low = 2 * pair - (pair & (gap - 1)), high = low + gap;
        const Entry x = {keys[low], places[low]}, y = {keys[high], places[high]};
        if (precedes(y, x) != ((low & size) == 0)) continue;
        keys[low] = y.key, places[low] = y.column;
        keys[high] = x.key, places[high] = x.column;
      }
      __syncthreads();
    }
  }
  if (wanted >= rows * tiles) return;
  for (Index rank = member; rank < kept && first + rank < length; rank += team) {
    keep(row, which % tiles * kept + rank, {keys[rank], Key(first + places[rank])});
  }
)";

// An entry's rank in its group is the number of entries that precede it in each of the runs.
constexpr std::string_view merge_runs_body = R"(
  const Index at = blockIdx.x * threads + threadIdx.x, row = at / entries, group = at % entries / (merged * run);
  if (row >= rows) return;
  const Entry* const from = scratch + source + row * entries;
  const Entry mine = from[at % entries];
  Index rank = 0;
#pragma unroll 4
  for (Index other = 0; other < merged; ++other) {
    const Index begin = (group * merged + other) * run;
    Index before = 0;
#pragma unroll
    for (Index step = first_step; step > 0; step /= 2) {
      const Index last = before + step - 1;
      const bool inside = last < run && begin + last < entries;
      if (inside & precedes(from[inside ? begin + last : 0], mine)) before += step;
    }
    rank += before;
  }
  if (rank < kept) keep(row, group * kept + rank, mine);
)";

/// What a launch leaves of each row: sorted runs, of which the last may be shorter.
struct SortedRuns {
  std::int64_t entries = 0;
  std::int64_t run = 0;
  /// Where the first row's are in scratch memory, in entries.
  std::int64_t start = 0;

  [[nodiscard]] std::int64_t count() const { return divide_up(entries, run); }
};

class TopKWriter {
 public:
  explicit TopKWriter(const Kernel& kernel)
      : kernel_(kernel),
        input_(kernel.inputs[0]),
        rows_(input_.shape[0]),
        length_(input_.shape[1]),
        k_(kernel.output().shape[1]),
        key_bytes_(size_of(input_.dtype) > 4 || length_ > std::numeric_limits<int>::max() ? 8 : 4) {
  }

  CudaProgram write() && {
    const std::int64_t tile = power_of_two_covering(length_, largest_ranked_tile);
    SortedRuns runs = best_of_each(length_, tile);
    rank_tiles(tile, runs);
    // No launch leaves more than the one before it, so they take turns at two parts of the memory.
    const std::int64_t second_part = rows_ * runs.entries;
    while (runs.count() > 1) {
      program_.scratch_bytes =
          std::max(program_.scratch_bytes, (runs.start + rows_ * runs.entries) * 2 * key_bytes_);
      const bool are_few = rows_ * runs.entries <= few_merged_entries;
      const std::int64_t merged =
          std::min(runs.count(), are_few ? widest_merge_of_few : widest_merge_of_many);
      SortedRuns fewer = best_of_each(runs.entries, merged * runs.run);
      fewer.start = second_part - runs.start;
      merge_runs(runs, merged, fewer);
      runs = fewer;
    }
    if (length_ > tile)
      program_.description += fmt::format(" in {} tiles", divide_up(length_, tile));
    return std::move(program_);
  }

 private:
  [[nodiscard]] SortedRuns best_of_each(std::int64_t entries, std::int64_t group) const {
    const std::int64_t run = std::min(k_, group);
    return {entries / group * run + std::min(run, entries % group), run};
  }

  /// `T` counts entries.
  [[nodiscard]] SourceWriter start_source(std::int64_t threads, const SortedRuns& results) const {
    const DTypeInfo& format = info_of(input_.dtype);
    const auto unsigned_type = [](std::int64_t bytes) {
      return bytes == 8 ? "unsigned long long" : bytes == 4 ? "unsigned" : "unsigned short";
    };
    SourceWriter writer(kernel_, DType::i32, threads);
    writer.add(fmt::format("typedef {} Bits;\ntypedef {} Key;\n",
                           unsigned_type(size_of(input_.dtype)), unsigned_type(key_bytes_)));
    writer.add(fmt::format("constexpr Key sign = Key(1) << {}, infinite = Key({}) << {};\n",
                           format.bits - 1, 2 * format.exponent_bias + 1, format.fraction_bits));
    writer.flag("largest", std::get<TopKKernel>(kernel_.operation).largest);
    writer.constant("rows", rows_);
    writer.constant("length", length_);
    writer.constant("kept", results.run);
    writer.constant("kept_entries", results.entries);
    writer.constant("destination", results.start);
    writer.add(entry_source);
    return writer;
  }

  void finish(SourceWriter& writer, std::string name, const SortedRuns& results,
              std::string_view body, std::int64_t blocks) {
    const bool has_scratch = length_ > largest_ranked_tile;
    program_.functions.push_back(writer.finish(
        std::move(name), pointer_parameters(kernel_) + (has_scratch ? ", Entry* scratch" : ""),
        fmt::format("{}{}", results.count() > 1 ? scratch_result : final_result, body), blocks));
  }

  void rank_tiles(std::int64_t tile, const SortedRuns& results) {
    const std::int64_t sorted =
        tile > largest_unselected_tile ? power_of_two_covering(k_, tile) : tile;
    const bool selects = sorted < tile;
    const std::int64_t team = selects ? std::max(warp_threads, tile / most_keys_in_thread)
                                      : std::clamp<std::int64_t>(tile / 2, 1, block_threads);
    const std::int64_t threads = team > warp_threads ? team : block_threads / 2;
    SourceWriter writer = start_source(threads, results);
    writer.constant("tile", tile);
    writer.constant("sorted", sorted);
    writer.constant("team", team);
    writer.constant("lanes", std::min(tile / team, aligned_lanes(input_, length_)));
    if (selects) {
      writer.team_reduction();
      writer.team_scan();
    }
    finish(writer, "rank_tiles", results,
           fmt::format("{}{}{}", tile_keys, selects ? select_from_tile : take_whole_tile,
                       bitonic_sort),
           divide_up(rows_ * divide_up(length_, tile), threads / team));
    program_.description = fmt::format("top-k {} by {}", selects ? "selected" : "sorted", team);
  }

  void merge_runs(const SortedRuns& runs, std::int64_t merged, const SortedRuns& results) {
    SourceWriter writer = start_source(block_threads, results);
    writer.constant("source", runs.start);
    writer.constant("entries", runs.entries);
    writer.constant("run", runs.run);
    writer.constant("merged", merged);
    writer.constant("first_step", power_of_two_covering(runs.run + 1, 2 * runs.run) / 2);
    finish(writer, "merge_runs", results, merge_runs_body,
           divide_up(rows_ * runs.entries, block_threads));
  }

  const Kernel& kernel_;
  const TensorRef& input_;
  std::int64_t rows_;
  std::int64_t length_;
  std::int64_t k_;
  /// A column has the type of a key.
  std::int64_t key_bytes_;
  CudaProgram program_;
};

}  // namespace

CudaProgram generate_top_k(const Kernel& kernel) { return TopKWriter(kernel).write(); }

}  // namespace benchc::codegen
