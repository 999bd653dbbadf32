#include "runtime/cpu/loop/lookup.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "compiler/ir/shape.h"

namespace benchc::cpu {
namespace {

/// Anything too large for a subscript, and NaN, becomes a number that is out of every range.
template <class T>
std::int64_t whole_number(T value) {
  constexpr std::int64_t limit = std::int64_t{1} << 60;
  return std::abs(value) < static_cast<T>(limit) ? static_cast<std::int64_t>(value) : -limit;
}

/// One tile of a lookup, which takes it in the largest parts that are evenly spaced in the input.
template <class T>
class TileFetch {
 public:
  TileFetch(const TileLookup& lookup, const Plane& output, const Plane* planes,
            const std::int64_t* origins)
      : lookup_(lookup),
        output_(output),
        planes_(planes),
        origins_(origins),
        layout_(planes[lookup.track]),
        input_bytes_(size_of(lookup.dtype)),
        result_bytes_(size_of(lookup.result)) {}

  void run(Extent extent) const {
    const auto holds_tile = [&](const Bound& bound) {
      return !bound.value && position(bound, 0, 0) >= 0 &&
             position(bound, extent.rows - 1, extent.columns - 1) < bound.size;
    };
    const auto scatters = [&](const Bound& bound) { return values_of(bound).column_stride != 0; };
    const auto cuts_rows = [&](const Bound& bound) { return moves_along(bound); };
    const auto picks_rows = [&](const Bound& bound) { return values_of(bound).row_stride != 0; };
    if (std::ranges::all_of(lookup_.bounds, holds_tile)) {
      lookup_.copy(extent, output_, source_at(place(0, 0)));
    } else if (std::ranges::none_of(lookup_.bounds, cuts_rows) &&
               std::ranges::any_of(lookup_.bounds, picks_rows)) {
      fetch_whole_rows(extent);
    } else if (std::ranges::none_of(lookup_.bounds, scatters)) {
      fetch_runs(extent);
    } else if (suits_gathers(extent)) {
      for (std::int64_t column = 0; column < extent.columns; column += Places::capacity) {
        fetch_scattered({extent.rows, std::min(Places::capacity, extent.columns - column)}, column);
      }
    } else {
      fetch_one_by_one(extent);
    }
  }

 private:
  using Bound = TileLookup::Bound;
  static constexpr std::int64_t origin_batch = 64;

  /// The columns of a row that are in range, and what the values add to their places.
  struct Run {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t shift = 0;

    friend bool operator==(const Run&, const Run&) = default;
  };

  [[nodiscard]] std::int64_t track_at(PlaneId track, std::int64_t row, std::int64_t column) const {
    return origins_[track] + row * planes_[track].row_stride +
           column * planes_[track].column_stride;
  }
  /// Both leave out the values.
  [[nodiscard]] std::int64_t position(const Bound& bound, std::int64_t row,
                                      std::int64_t column) const {
    return bound.offset + track_at(bound.track, row, column);
  }
  [[nodiscard]] std::int64_t place(std::int64_t row, std::int64_t column) const {
    return lookup_.offset + track_at(lookup_.track, row, column);
  }

  [[nodiscard]] Plane values_of(const Bound& bound) const {
    static T zero = 0;
    return bound.value ? planes_[*bound.value] : Plane{reinterpret_cast<std::byte*>(&zero), 0, 0};
  }
  [[nodiscard]] std::int64_t value_at(const Bound& bound, std::int64_t row,
                                      std::int64_t column) const {
    if (!bound.value) return 0;
    return whole_number(
        *reinterpret_cast<const T*>(planes_[*bound.value].from(row, column, sizeof(T)).data));
  }
  [[nodiscard]] bool moves_along(const Bound& bound) const {
    return planes_[bound.track].column_stride != 0 || values_of(bound).column_stride != 0;
  }
  [[nodiscard]] bool moves_down(const Bound& bound) const {
    return planes_[bound.track].row_stride != 0 || values_of(bound).row_stride != 0;
  }

  [[nodiscard]] Plane source_at(std::int64_t element) const {
    return {lookup_.input + element * input_bytes_, layout_.row_stride, layout_.column_stride};
  }
  [[nodiscard]] Plane output_at(std::int64_t row, std::int64_t column) const {
    return output_.from(row, column, result_bytes_);
  }
  void fill_outside(Extent extent, std::int64_t row, std::int64_t column) const {
    if (extent.columns == 0) return;
    alignas(double) auto outside = lookup_.outside;
    lookup_.fill(extent, output_at(row, column), {outside.data(), 0, 0});
  }

  /// Of `count` columns that share the values of `column`. No step is negative, so those that are
  /// in range are neighbours.
  [[nodiscard]] Run run_of(std::int64_t row, std::int64_t column, std::int64_t count) const {
    Run run{0, count};
    for (const Bound& bound : lookup_.bounds) {
      const std::int64_t value = value_at(bound, row, column);
      const std::int64_t first = position(bound, row, column) + value;
      const std::int64_t step = planes_[bound.track].column_stride;
      const std::int64_t last = first + (count - 1) * step;
      if (last < 0 || first >= bound.size) return {};
      const auto steps = [step](std::int64_t way) { return step > 1 ? divide_up(way, step) : way; };
      if (first < 0) run.begin = std::max(run.begin, steps(-first));
      if (last >= bound.size) run.end = std::min(run.end, steps(bound.size - first));
      run.shift += value * bound.stride;
    }
    return run.begin < run.end ? run : Run{};
  }

  void fetch_block(Extent extent, std::int64_t row, std::int64_t column, const Run& run) const {
    fill_outside({extent.rows, run.begin}, row, column);
    if (run.begin < run.end) {
      lookup_.copy({extent.rows, run.end - run.begin}, output_at(row, column + run.begin),
                   source_at(place(row, column + run.begin) + run.shift));
    }
    fill_outside({extent.rows, extent.columns - run.end}, row, column + run.end);
  }

  /// The first row after this one whose run may be another.
  [[nodiscard]] std::int64_t next_change(std::int64_t row) const {
    std::int64_t rows = gather_limit;
    for (const Bound& bound : lookup_.bounds) {
      if (!moves_down(bound)) continue;
      if (bound.value || moves_along(bound)) return row + 1;
      const std::int64_t at = position(bound, row, 0);
      if (at >= bound.size) continue;
      rows = std::min(rows,
                      divide_up(at < 0 ? -at : bound.size - at, planes_[bound.track].row_stride));
    }
    return row + rows;
  }

  /// Neighbouring rows with the same run make one block.
  void fetch_runs(Extent extent) const {
    Run run = run_of(0, 0, extent.columns);
    std::int64_t top = 0;
    for (std::int64_t row = next_change(0); row < extent.rows; row = next_change(row)) {
      const Run next = run_of(row, 0, extent.columns);
      if (next == run) continue;
      fetch_block({row - top, extent.columns}, top, 0, run);
      run = next;
      top = row;
    }
    fetch_block({extent.rows - top, extent.columns}, top, 0, run);
  }

  void fetch_whole_rows(Extent extent) const {
    const bool are_plain =
        lookup_.result == lookup_.dtype && layout_.column_stride == 1 && output_.column_stride == 1;
    std::array<std::int64_t, origin_batch> origins;
    for (std::int64_t top = 0; top < extent.rows; top += origin_batch) {
      const std::int64_t count = std::min(origin_batch, extent.rows - top);
      find_row_origins(top, 0, std::span(origins).first(count));
      if (are_plain) {
        lookup_.gather.gather_rows({count, extent.columns}, origins.data(), lookup_.input,
                                   output_at(top, 0));
        if (std::reduce(origins.begin(), origins.begin() + count, std::int64_t{0}, std::bit_or()) >=
            0)
          continue;
      }
      for (std::int64_t row = 0; row < count; ++row) {
        if (origins[row] < 0) {
          fill_outside({1, extent.columns}, top + row, 0);
        } else if (!are_plain) {
          lookup_.copy({1, extent.columns}, output_at(top + row, 0), source_at(origins[row]));
        }
      }
    }
  }

  void fetch_one_by_one(Extent extent) const {
    for (std::int64_t row = 0; row < extent.rows; ++row) {
      for (std::int64_t column = 0; column < extent.columns; ++column) {
        fetch_block({1, 1}, row, column, run_of(row, column, 1));
      }
    }
  }

  /// Gathers count in 32 bits.
  [[nodiscard]] bool suits_gathers(Extent extent) const {
    std::int64_t span = extent.columns * layout_.column_stride;
    for (const Bound& bound : lookup_.bounds) {
      if (!moves_along(bound)) continue;
      span += (bound.size - 1) * bound.stride;
      if (std::max({bound.size, -position(bound, 0, 0),
                    position(bound, extent.rows, extent.columns)}) >= gather_limit) {
        return false;
      }
    }
    return span < gather_limit;
  }

  /// Where each row from `top` on would start if the subscripts that move along it were 0. It is
  /// negative if one of the others is out of range.
  void find_row_origins(std::int64_t top, std::int64_t column,
                        std::span<std::int64_t> origins) const {
    std::int64_t first = place(top, column);
    std::int64_t step = layout_.row_stride;
    for (const Bound& bound : lookup_.bounds) {
      first -= position(bound, top, column) * bound.stride;
      step -= planes_[bound.track].row_stride * bound.stride;
    }
    for (std::int64_t& origin : origins) origin = std::exchange(first, first + step);
    for (const Bound& bound : lookup_.bounds) {
      if (moves_along(bound)) continue;
      const Plane values = values_of(bound).from(top, column, sizeof(T));
      const T* value = reinterpret_cast<const T*>(values.data);
      // No store can change a local copy, so its fields stay in registers.
      const Bound own = bound;
      const std::int64_t down = planes_[bound.track].row_stride;
      std::int64_t start = position(bound, top, column);
      for (std::int64_t& origin : origins) {
        const std::int64_t at = start + whole_number(*value);
        const bool is_inside = (at | origin) >= 0 && at < own.size;
        origin = is_inside ? origin + at * own.stride : -1;
        start += down;
        value += values.row_stride;
      }
    }
  }

  /// They count from the origin of their row.
  void find_places(std::int64_t row, std::int64_t column, std::int64_t count,
                   Places& places) const {
    std::int64_t step = layout_.column_stride;
    for (const Bound& bound : lookup_.bounds)
      step -= planes_[bound.track].column_stride * bound.stride;
    lookup_.gather.start(count, step, places);
    for (const Bound& bound : lookup_.bounds) {
      if (!moves_along(bound)) continue;
      lookup_.gather.add(
          {values_of(bound).from(row, column, sizeof(T)), position(bound, row, column),
           planes_[bound.track].column_stride, bound.size, bound.stride},
          places);
    }
  }

  void gather_rows(const Places& places, std::span<const std::int64_t> origins,
                   const Plane& results) const {
    if (lookup_.result == lookup_.dtype) {
      lookup_.gather.gather(places, origins, lookup_.input, lookup_.outside.data(), results);
      return;
    }
    for (std::int64_t row = 0; row < std::ssize(origins); ++row)
      gather_and_convert(places, origins[row], results.from(row, 0, result_bytes_));
  }

  /// The input's dtype may be unable to hold the result for a subscript out of range.
  void gather_and_convert(const Places& places, std::int64_t origin, const Plane& results) const {
    alignas(64) std::array<std::byte, Places::capacity * sizeof(double)> gathered;
    constexpr std::array<std::byte, sizeof(double)> zero{};
    lookup_.gather.gather(places, {&origin, 1}, lookup_.input, zero.data(), {gathered.data()});
    lookup_.copy({1, places.count}, results, {gathered.data()});
    if (lookup_.outside == zero) return;
    for (std::int64_t at = 0; at < places.count; ++at) {
      if (places.offsets[at] >= 0) continue;
      std::memcpy(results.from(0, at, sizeof(T)).data, lookup_.outside.data(), sizeof(T));
    }
  }

  void fetch_scattered(Extent extent, std::int64_t column) const {
    const bool rows_differ = std::ranges::any_of(lookup_.bounds, [&](const Bound& bound) {
      return moves_along(bound) && moves_down(bound);
    });
    Places places;
    if (!rows_differ) find_places(0, column, extent.columns, places);
    if (!rows_differ && extent.rows > 2) lookup_.gather.find_windows(places);
    std::array<std::int64_t, origin_batch> room;
    for (std::int64_t top = 0; top < extent.rows; top += origin_batch) {
      const std::span origins = std::span(room).first(std::min(origin_batch, extent.rows - top));
      find_row_origins(top, column, origins);
      if (!rows_differ) gather_rows(places, origins, output_at(top, column));
      for (std::int64_t row = 0; row < std::ssize(origins); ++row) {
        if (origins[row] < 0) {
          fill_outside({1, extent.columns}, top + row, column);
        } else if (rows_differ) {
          find_places(top + row, column, extent.columns, places);
          gather_rows(places, origins.subspan(row, 1), output_at(top + row, column));
        }
      }
    }
  }

  const TileLookup& lookup_;
  Plane output_;
  const Plane* planes_;
  const std::int64_t* origins_;
  Plane layout_;
  std::int64_t input_bytes_;
  std::int64_t result_bytes_;
};

}  // namespace

void TileLookup::give(DType as, double otherwise) {
  result = as;
  copy = block_copy(dtype, as);
  fill = block_copy(as, as);
  gather = gather_functions(dtype, arithmetic);
  store_element(as, round_to(arithmetic, otherwise), outside.data());
}

void TileLookup::run(Extent extent, const Plane& output, const Plane* planes,
                     const std::int64_t* origins) const {
  if (arithmetic == DType::f64) {
    TileFetch<double>(*this, output, planes, origins).run(extent);
  } else {
    TileFetch<float>(*this, output, planes, origins).run(extent);
  }
}

}  // namespace benchc::cpu
