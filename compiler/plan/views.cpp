#include "compiler/plan/views.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace benchc {

DimOrder row_major_order(std::size_t rank) {
  DimOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

DimOrder channels_last_order() { return {0, 2, 3, 1}; }

DimOrder order_of(const TensorRef& ref) {
  DimOrder order = row_major_order(ref.shape.size());
  if (is_row_major(ref)) return order;
  // The stride of a dimension of size 1 means nothing, so it keeps its usual place.
  if (order.size() == 4 && is_channels_last(ref)) {
    return channels_last_order();
  }
  DimOrder longer = order;
  std::erase_if(longer, [&](std::size_t dim) { return ref.shape[dim] == 1; });
  std::ranges::stable_sort(longer, std::greater{},
                           [&](std::size_t dim) { return ref.strides[dim]; });
  auto next = longer.begin();
  for (std::size_t& dim : order) {
    if (ref.shape[dim] != 1) dim = *next++;
  }
  return order;
}

Strides strides_in_order(const Shape& shape, const DimOrder& order) {
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (auto dim = order.rbegin(); dim != order.rend(); ++dim) {
    strides[*dim] = stride;
    stride *= shape[*dim];
  }
  return strides;
}

TensorRef permuted(const TensorRef& ref, const std::vector<std::size_t>& dims) {
  TensorRef result = ref;
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    result.shape[dim] = ref.shape[dims[dim]];
    result.strides[dim] = ref.strides[dims[dim]];
  }
  return result;
}

TensorRef narrowed(TensorRef ref, std::size_t dim, std::int64_t start, std::int64_t length) {
  ref.offset += start * ref.strides[dim];
  ref.shape[dim] = length;
  return ref;
}

std::optional<TensorRef> reshaped(const TensorRef& ref, const Shape& shape) {
  TensorRef result{ref.buffer, ref.offset, ref.dtype, shape, Strides(shape.size())};
  // From the innermost outwards, cut each new dimension from a run of evenly spaced elements.
  std::size_t source = ref.shape.size();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    while (run % shape[dim] != 0) {
      --source;
      if (ref.shape[source] == 1) continue;
      if (run == 1) stride = ref.strides[source];
      if (ref.strides[source] != stride * run) return std::nullopt;
      run *= ref.shape[source];
    }
    result.strides[dim] = stride;
    stride *= shape[dim];
    run /= shape[dim];
  }
  return result;
}

bool are_disjoint(const TensorRef& first, const TensorRef& second) {
  // By stride, how many steps an element of the first can be behind and ahead of one of the second.
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>, std::greater<>> reach;
  for (std::size_t dim = 0; dim < first.shape.size(); ++dim)
    reach[first.strides[dim]].second += first.shape[dim] - 1;
  for (std::size_t dim = 0; dim < second.shape.size(); ++dim)
    reach[second.strides[dim]].first += second.shape[dim] - 1;
  reach.erase(0);
  std::int64_t behind = extent(second) - 1;
  std::int64_t ahead = extent(first) - 1;
  std::set<std::int64_t> distances{second.offset - first.offset};
  for (const auto& [stride, steps] : reach) {
    behind -= steps.first * stride;
    ahead -= steps.second * stride;
    std::set<std::int64_t> rest;
    for (const std::int64_t distance : distances) {
      // Only these steps leave a distance that the smaller strides can make up.
      const std::int64_t last = std::min(steps.second, (distance + behind) / stride + 1);
      for (std::int64_t step = std::max(-steps.first, (distance - ahead) / stride - 1);
           step <= last; ++step) {
        const std::int64_t left = distance - step * stride;
        if (left >= -behind && left <= ahead) rest.insert(left);
        // Views that interleave in so many ways are not worth telling apart.
        if (rest.size() > 64) return false;
      }
    }
    distances = std::move(rest);
  }
  return !distances.contains(0);
}

TensorRef spread_along(const TensorRef& vector, const Shape& shape, std::size_t dim) {
  TensorRef result{vector.buffer, vector.offset, vector.dtype, shape, Strides(shape.size(), 0)};
  result.strides[dim] = vector.strides[0];
  return result;
}

}  // namespace benchc
