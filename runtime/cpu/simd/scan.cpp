#include "runtime/cpu/simd/scan.h"

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/simd/scan.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

/// Each round adds to a lane what lies twice as far before it.
template <class T>
HWY_INLINE Vector<T> running_sums_of_lanes(Vector<T> x) {
  const Tag<T> d;
  const hn::RebindToSigned<Tag<T>> di;
#pragma GCC unroll 4
  for (int distance = 1; distance < lanes<T>; distance *= 2) {
    const auto before = hn::And(hn::Iota(di, 0) - hn::Set(di, distance), hn::Set(di, lanes<T> - 1));
    x = x + hn::IfThenZeroElse(hn::FirstN(d, distance),
                               hn::TableLookupLanes(x, hn::IndicesFromVec(d, before)));
  }
  return x;
}

template <class T>
void scan_rows(Extent extent, const Plane& output, const Plane& input, std::byte* totals) {
  const Tag<T> d;
  const auto last = hn::IndicesFromVec(d, hn::Set(hn::RebindToSigned<Tag<T>>(), lanes<T> - 1));
  for (std::int64_t row = 0; row < extent.rows; ++row) {
    const T* const terms = row_of<T>(input, row);
    T* const sums = row_of<T>(output, row);
    const Vector<T> earlier = hn::Set(d, elements<T>(totals)[row]);
    Vector<T> own = hn::Zero(d);
    const std::int64_t whole = extent.columns / lanes<T> * lanes<T>;
    for_each_vector<T>(0, whole, [&](auto at) BENCHC_SIMD_LAMBDA {
      const Vector<T> within = running_sums_of_lanes<T>(at.read(terms));
      at.write(earlier + (own + within), sums);
      own = own + hn::TableLookupLanes(within, last);
    });
    T total = hn::GetLane(own);
    for (std::int64_t at = whole; at < extent.columns; ++at)
      sums[at] = hn::GetLane(earlier) + (total += terms[at]);
    elements<T>(totals)[row] += total;
  }
}

template <class T>
void scan_columns(Extent extent, const Plane& output, const Plane& input, std::byte* totals) {
  // No store can change a local copy, so its fields stay in registers.
  const Plane terms = input;
  const Plane sums = output;
  for_each_vector<T>(0, extent.columns, [&](auto at) BENCHC_SIMD_LAMBDA {
    const Vector<T> earlier = at.read(elements<T>(totals));
    Vector<T> own = hn::Zero(Tag<T>());
    const auto add = [&](Vector<T> term, std::int64_t row) BENCHC_SIMD_LAMBDA {
      own = own + term;
      at.write(earlier + own, row_of<T>(sums, row));
    };
    // Where rows are whole pages apart, a load would wait for the store to the row above it.
    constexpr int band = 4;
    std::int64_t top = 0;
    for (; top + band <= extent.rows; top += band) {
      Vector<T> loaded[band];
#pragma GCC unroll 4
      for (int row = 0; row < band; ++row) loaded[row] = at.read(row_of<T>(terms, top + row));
#pragma GCC unroll 4
      for (int row = 0; row < band; ++row) add(loaded[row], top + row);
    }
    for (; top < extent.rows; ++top) add(at.read(row_of<T>(terms, top)), top);
    at.write(earlier + own, elements<T>(totals));
  });
}

}  // namespace

BlockScan select_block_scan(DType arithmetic, bool down_columns) {
  return visit_arithmetic(arithmetic, [&]<class T>(T) -> BlockScan {
    return down_columns ? scan_columns<T> : scan_rows<T>;
  });
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_block_scan);

BlockScan block_scan(DType arithmetic, bool down_columns) {
  return HWY_DYNAMIC_DISPATCH(select_block_scan)(arithmetic, down_columns);
}

}  // namespace benchc::cpu
#endif
