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

template <std::int64_t bytes>
void gather_one_by_one(const Places& places, const std::byte* source, const std::byte* outside,
                       std::byte* destination) {
  const std::int64_t count = places.count;
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < count; ++at) {
    const std::int64_t offset = places.offsets[at];
    std::memcpy(destination + at * bytes, offset < 0 ? outside : source + offset * bytes, bytes);
  }
}

/// Elements of up to 32 bits pass through the lanes of the offsets.
template <class Bits>
void gather_by_vectors(const Places& places, const std::byte* source, const std::byte* outside,
                       std::byte* destination) {
  const Tag<std::int32_t> d;
  const hn::Rebind<Bits, Tag<std::int32_t>> stored;
  constexpr bool fills_lanes = sizeof(Bits) == sizeof(std::int32_t);
  const auto* const all = reinterpret_cast<const Bits*>(source);
  Bits outside_bits = 0;
  std::memcpy(&outside_bits, outside, sizeof outside_bits);
  const Offsets filler = all_offsets(outside_bits);
  const auto pick = [&](std::int32_t window, Offsets within) BENCHC_SIMD_LAMBDA {
    const auto bits = hn::LoadU(stored, all + window);
    if constexpr (fills_lanes) {
      return hn::TableLookupLanes(bits, hn::IndicesFromVec(d, within));
    } else {
      return hn::TableLookupLanes(hn::PromoteTo(d, bits), hn::IndicesFromVec(d, within));
    }
  };
  const auto store_at = [&](std::int64_t at, Offsets picked) BENCHC_SIMD_LAMBDA {
    if constexpr (fills_lanes) {
      hn::StoreU(picked, stored, elements<Bits>(destination) + at);
    } else {
      hn::StoreU(hn::DemoteTo(stored, picked), stored, elements<Bits>(destination) + at);
    }
  };
  const auto store_all = [&](const auto& vector_at) BENCHC_SIMD_LAMBDA {
    const std::int64_t last = places.count - offset_lanes;
    std::int64_t at = 0;
    for (; at < last; at += offset_lanes) store_at(at, vector_at(at));
    store_at(last, vector_at(at));
  };
  if (places.spread == Places::Spread::one_window) {
    return store_all([&](std::int64_t at) BENCHC_SIMD_LAMBDA {
      return pick(places.windows[at][0], hn::Load(d, &places.within[at]));
    });
  }
  if (places.spread == Places::Spread::two_windows) {
    return store_all([&](std::int64_t at) BENCHC_SIMD_LAMBDA {
      const Offsets within = hn::Load(d, &places.within[at]);
      const Offsets lane = hn::And(within, all_offsets(offset_lanes - 1));
      const Offsets picked = hn::IfThenElse(within == lane, pick(places.windows[at][0], lane),
                                            pick(places.windows[at][1], lane));
      return hn::IfThenElse(within < hn::Zero(d), filler, picked);
    });
  }
  // Most cores take longer over a gather instruction than over its loads.
  gather_one_by_one<sizeof(Bits)>(places, source, outside, destination);
}

template <class Bits>
void gather_rows(Extent extent, const std::int64_t* origins, const std::byte* source,
                 const Plane& destination) {
  copy_rows<Bits>(extent, destination, [&](std::int64_t row) {
    return reinterpret_cast<const Bits*>(source) + std::max<std::int64_t>(origins[row], 0);
  });
}

template <class Bits>
GatherFunctions gather_functions_of(DType arithmetic) {
  const auto add = arithmetic == DType::f64 ? add_subscript<double> : add_subscript<float>;
  if constexpr (sizeof(Bits) == 8) {
    return {start_places, add, find_no_windows, gather_one_by_one<8>, gather_rows<Bits>};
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
