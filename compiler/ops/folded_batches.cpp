#include "compiler/ops/folded_batches.h"

#include <algorithm>

namespace benchc {
namespace {

Shape with_rank(Shape shape, std::size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape joined_dims(std::initializer_list<Shape> lists) {
  Shape all;
  for (const Shape& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Shape sizes_at(const Shape& shape, const Shape& dims) {
  Shape sizes;
  for (const std::int64_t dim : dims) sizes.push_back(shape[dim]);
  return sizes;
}

}  // namespace

std::optional<Part> product_of_folded_batches(Part a, Part b) {
  if (std::min(a.shape().size(), b.shape().size()) < 2) return std::nullopt;
  const std::size_t rank = std::max(a.shape().size(), b.shape().size());
  const Shape left = with_rank(a.shape(), rank);
  const Shape right = with_rank(b.shape(), rank);
  const auto down = static_cast<std::int64_t>(rank - 2);
  const std::int64_t along = down + 1;
  Shape common;
  Shape only_left;
  Shape only_right;
  Shape result = left;
  result.back() = right.back();
  for (std::int64_t dim = 0; dim < down; ++dim) {
    (left[dim] == right[dim] ? common : left[dim] > 1 ? only_left : only_right).push_back(dim);
    result[dim] = std::max(left[dim], right[dim]);
  }
  const auto count = [&](const Shape& dims) { return element_count(sizes_at(result, dims)); };
  const auto size = [](const Shape& shape) { return static_cast<double>(element_count(shape)); };
  const Shape order = joined_dims({common, only_left, {down}, only_right, {along}});

  // One matrix that all batches share is not repeated, but a single column uses each element once.
  const auto repeats = [&](const Shape& shape, const Shape& lacked) {
    const bool is_shared = element_count(shape) == shape[down] * shape[along];
    return is_shared || lacked.empty() ? 0 : size(shape) * static_cast<double>(count(lacked));
  };
  const bool is_thin =
      count(only_right) >= 16 && right[along] == 1 && left[down] >= 16 && left[along] >= 16;
  const double copies =
      std::ranges::is_sorted(order) ? 0 : size(left) + size(right) + 2 * size(result);
  if (!is_thin && repeats(left, only_right) + repeats(right, only_left) <= copies)
    return std::nullopt;

  const Part rows = a.reshaped(left)
                        .op("permute", joined_dims({common, only_left, only_right, {down, along}}))
                        .reshaped({count(common), count(only_left) * left[down], left[along]});
  const Part columns =
      b.reshaped(right)
          .op("permute", order)
          .reshaped({count(common), right[down], count(only_right) * right[along]});
  Shape back(rank);
  for (std::size_t place = 0; place < rank; ++place)
    back[order[place]] = static_cast<std::int64_t>(place);
  return rows.op("matmul", columns).reshaped(sizes_at(result, order)).op("permute", back);
}

}  // namespace benchc
