#include "runtime/cpu/simd/gather.h"

#include <algorithm>
#include <span>

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/gather.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/row_copy-inl.h"
#include "runtime/cpu/simd/whole-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

using Offsets = Vector<std::int32_t>;
constexpr std::int64_t offset_lanes = lanes<std::int32_t>;

HWY_INLINE Offsets all_offsets(std::int64_t offset) {
  return hn::Set(Tag<std::int32_t>(), static_cast<std::int32_t>(offset));
}

void start_places(std::int64_t count, std::int64_t step, Places& places) {
  const Tag<std::int32_t> d;
  places.count = count;
  places.spread = Places::Spread::anywhere;
  for (std::int64_t at = 0; at < count; at += offset_lanes) {
    const Offsets columns = hn::Iota(d, 0) + all_offsets(at);
    hn::Store(
        hn::IfThenElse(columns < all_offsets(count), columns * all_offsets(step), all_offsets(-1)),
        d, &places.offsets[at]);
  }
}

template <class T>
void add_subscript(const SubscriptRun& subscript, Places& places) {
  const Tag<T> d;
  const I32Tag<Tag<T>> di;
  const auto all = [&](std::int64_t number) BENCHC_SIMD_LAMBDA {
    return hn::Set(di, static_cast<std::int32_t>(number));
  };
  const T* const values = elements<T>(subscript.values.data);
  const bool repeats = subscript.values.column_stride == 0;
  const auto far = hn::Set(d, static_cast<T>(2 * gather_limit));
  const auto size = all(subscript.size);
  const auto stride = all(subscript.stride);
  const auto leap = all(subscript.step * lanes<T>);
  auto position = hn::Iota(di, 0) * all(subscript.step) + all(subscript.first);
  for_each_vector<T>(0, places.count, [&](auto at) BENCHC_SIMD_LAMBDA {
    const Vector<T> value = repeats ? hn::Set(d, *values) : at.read(values);
    // Anything too large, and NaN, becomes a number that is out of every range.
    const auto whole = position + to_i32(d, hn::IfThenElse(hn::Abs(value) < far, value, far));
    std::int32_t* const offsets = &places.offsets[at.at];
    const auto before = hn::Load(di, offsets);
    const auto inside = hn::And(hn::Or(before, whole) > all(-1), whole < size);
    hn::Store(hn::IfThenElse(inside, before + whole * stride, all(-1)), di, offsets);
    position = position + leap;
  });
}

/// No window reaches past the last element that is wanted, which may end the tensor. The last
/// vector of columns overlaps the one before it.
void find_windows(Places& places) {
  const Tag<std::int32_t> d;
  const std::int64_t highest = std::ranges::max(std::span(places.offsets).first(places.count));
  if (std::min(highest + 1, places.count) < offset_lanes) return;
  const Offsets last_window = all_offsets(highest - offset_lanes + 1);
  const Offsets width = all_offsets(offset_lanes);
  bool needs_two = false;
  for (std::int64_t at = 0; at < places.count; at += offset_lanes) {
    const Offsets offsets =
        hn::LoadU(d, &places.offsets[std::min(at, places.count - offset_lanes)]);
    const auto window_over = [&](auto wanted) BENCHC_SIMD_LAMBDA {
      return hn::MinOfLanes(d, hn::IfThenElse(wanted, hn::Min(offsets, last_window), last_window));
    };
    const auto inside = offsets > all_offsets(-1);
    const Offsets first = window_over(inside);
    const auto beyond = hn::AndNot(offsets - first < width, inside);
    const Offsets second = window_over(beyond);
    if (!hn::AllFalse(d, hn::AndNot(offsets - second < width, beyond))) return;
    needs_two = needs_two || !hn::AllTrue(d, hn::AndNot(beyond, inside));
    places.windows[at] = {hn::GetLane(first), hn::GetLane(second)};
    hn::Store(hn::IfThenElse(beyond, offsets - second + width, offsets - first), d,
              &places.within[at]);
  }
  places.spread = needs_two ? Places::Spread::two_windows : Places::Spread::one_window;
}

void find_no_windows(Places& /*places*/) {}

template <class Bits>
HWY_INLINE const Bits* row_at(const std::byte* source, std::int64_t origin) {
  return reinterpret_cast<const Bits*>(source) + std::max<std::int64_t>(origin, 0);
}

template <class Bits>
void gather_one_by_one(const Places& places, std::span<const std::int64_t> origins,
                       const std::byte* source, const std::byte* outside,
                       const Plane& destination) {
  const std::int64_t count = places.count;
  const auto* const filler = reinterpret_cast<const Bits*>(outside);
  for (std::int64_t row = 0; row < std::ssize(origins); ++row) {
    const Bits* const from = row_at<Bits>(source, origins[row]);
    Bits* const to = row_of<Bits>(destination, row);
#pragma GCC unroll 4
    for (std::int64_t at = 0; at < count; ++at) {
      const std::int64_t offset = places.offsets[at];
      std::memcpy(to + at, offset < 0 ? filler : from + offset, sizeof(Bits));
    }
  }
}

/// Narrow elements pass through the lanes of the offsets, unless one shuffle of bytes covers them.
template <class D>
HWY_INLINE auto pick_lanes(D stored, const hn::TFromD<D>* window, Offsets lane) {
  const Tag<std::int32_t> d;
  const auto bits = hn::LoadU(stored, window);
  if constexpr (sizeof(*window) == sizeof(std::int32_t)) {
    return hn::TableLookupLanes(bits, hn::IndicesFromVec(d, lane));
  } else if constexpr (sizeof(*window) == 2 && offset_lanes == 8) {
    const auto bytes =
        hn::DemoteTo(stored, lane) * hn::Set(stored, 0x0202) + hn::Set(stored, 0x0100);
    return hn::TableLookupBytes(bits, bytes);
  } else {
    return hn::TableLookupLanes(hn::PromoteTo(d, bits), hn::IndicesFromVec(d, lane));
  }
}

/// The mask is one of offsets, whose lanes may be wider.
template <class V>
HWY_INLINE V choose_lanes(hn::Mask<Tag<std::int32_t>> mask, V yes, V no) {
  if constexpr (std::is_same_v<V, Offsets>) {
    return hn::IfThenElse(mask, yes, no);
  } else {
    const hn::DFromV<V> d;
    const auto narrow =
        hn::DemoteTo(hn::RebindToSigned<decltype(d)>(), hn::VecFromMask(Tag<std::int32_t>(), mask));
    return hn::IfThenElse(hn::MaskFromVec(hn::BitCast(d, narrow)), yes, no);
  }
}

/// The `rows` share the work of reading the places.
template <class Bits, int rows, bool has_two_windows>
HWY_INLINE void gather_from_windows(const Places& places, const std::int64_t* origins,
                                    const std::byte* source, Bits filler, Plane destination) {
  const Tag<std::int32_t> d;
  const hn::Rebind<Bits, Tag<std::int32_t>> stored;
  const Bits* from[rows];
#pragma GCC unroll 4
  for (int row = 0; row < rows; ++row) from[row] = row_at<Bits>(source, origins[row]);
  const std::int64_t count = places.count;
  for (std::int64_t at = 0; at < count; at += offset_lanes) {
    const auto [first, second] = places.windows[at];
    const Offsets within = hn::Load(d, &places.within[at]);
    const Offsets lane = has_two_windows ? hn::And(within, all_offsets(offset_lanes - 1)) : within;
    const auto is_first = within == lane;
    const auto is_outside = within < hn::Zero(d);
#pragma GCC unroll 4
    for (int row = 0; row < rows; ++row) {
      auto picked = pick_lanes(stored, from[row] + first, lane);
      if constexpr (has_two_windows) {
        picked = choose_lanes(is_first, picked, pick_lanes(stored, from[row] + second, lane));
        picked = choose_lanes(is_outside, hn::Set(hn::DFromV<decltype(picked)>(), filler), picked);
      }
      Bits* const to = row_of<Bits>(destination, row) + std::min(at, count - offset_lanes);
      if constexpr (sizeof(hn::TFromV<decltype(picked)>) == sizeof(Bits)) {
        hn::StoreU(hn::BitCast(stored, picked), stored, to);
      } else {
        hn::StoreU(hn::DemoteTo(stored, picked), stored, to);
      }
    }
  }
}

template <class Bits>
void gather_by_vectors(const Places& places, std::span<const std::int64_t> origins,
                       const std::byte* source, const std::byte* outside,
                       const Plane& destination) {
  // Most cores take longer over a gather instruction than over its loads.
  if (places.spread == Places::Spread::anywhere)
    return gather_one_by_one<Bits>(places, origins, source, outside, destination);
  Bits filler = 0;
  std::memcpy(&filler, outside, sizeof filler);
  std::int64_t top = 0;
  const auto take_rows = [&](auto rows) BENCHC_SIMD_LAMBDA {
    for (; top + rows <= std::ssize(origins); top += rows) {
      const Plane to = destination.from(top, 0, sizeof(Bits));
      if (places.spread == Places::Spread::one_window) {
        gather_from_windows<Bits, rows, false>(places, &origins[top], source, filler, to);
      } else {
        gather_from_windows<Bits, rows, true>(places, &origins[top], source, filler, to);
      }
    }
  };
  take_rows(std::integral_constant<int, 4>());
  take_rows(std::integral_constant<int, 1>());
}

template <class Bits>
void gather_rows(Extent extent, const std::int64_t* origins, const std::byte* source,
                 const Plane& destination) {
  copy_rows<Bits>(extent, destination,
                  [&](std::int64_t row) { return row_at<Bits>(source, origins[row]); });
}

template <class Bits>
GatherFunctions gather_functions_of(DType arithmetic) {
  const auto add = arithmetic == DType::f64 ? add_subscript<double> : add_subscript<float>;
  if constexpr (sizeof(Bits) == 8) {
    return {start_places, add, find_no_windows, gather_one_by_one<Bits>, gather_rows<Bits>};
  } else {
    return {start_places, add, find_windows, gather_by_vectors<Bits>, gather_rows<Bits>};
  }
}

}  // namespace

GatherFunctions select_gather_functions(DType elements, DType arithmetic) {
  if (size_of(elements) == 1) return gather_functions_of<std::uint8_t>(arithmetic);
  if (size_of(elements) == 2) return gather_functions_of<std::uint16_t>(arithmetic);
  if (size_of(elements) == 8) return gather_functions_of<std::uint64_t>(arithmetic);
  return gather_functions_of<std::int32_t>(arithmetic);
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_gather_functions);

GatherFunctions gather_functions(DType elements, DType arithmetic) {
  return HWY_DYNAMIC_DISPATCH(select_gather_functions)(elements, arithmetic);
}

}  // namespace benchc::cpu
#endif
