#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>

#include "compiler/passes/free_space.h"
#include "compiler/plan/views.h"

namespace benchc {
namespace {

std::int64_t pick(std::int64_t first, std::int64_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, end));
}

std::vector<std::int64_t> addresses(const TensorRef& tensor) {
  std::vector<std::int64_t> all;
  for (std::int64_t position = 0; position < element_count(tensor.shape); ++position) {
    const Index index = unravel(position, tensor.shape);
    all.push_back(tensor.offset);
    for (std::size_t dim = 0; dim < index.size(); ++dim)
      all.back() += index[dim] * tensor.strides[dim];
  }
  return all;
}

TensorRef any_view() {
  Shape shape(pick(1, 5));
  for (std::int64_t& size : shape) size = pick(1, 7);
  DimOrder order = row_major_order(shape.size());
  std::swap(order.front(), order[pick(0, std::ssize(order))]);
  const TensorRef view = permuted(row_major_ref(0, {DType::f32, shape}), order);
  const std::int64_t dim = pick(0, std::ssize(shape));
  const std::int64_t start = pick(0, view.shape[dim]);
  return narrowed(view, dim, start, view.shape[dim] - start);
}

Shape any_shape_of(std::int64_t count) {
  Shape shape;
  for (int dim = 0; dim < 3; ++dim) {
    const std::int64_t size = pick(1, 7);
    if (count % size != 0) continue;
    shape.push_back(size);
    count /= size;
  }
  shape.insert(shape.begin() + pick(0, std::ssize(shape) + 1), count);
  return shape;
}

TEST(Views, AReshapeIsAViewExactlyWhenStridesExist) {
  EXPECT_TRUE(rc::check([] {
    const TensorRef view = any_view();
    const std::vector<std::int64_t> wanted = addresses(view);
    const Shape shape = any_shape_of(std::ssize(wanted));
    // The only strides that could work are the distances to each dimension's second element.
    TensorRef guess{0, view.offset, DType::f32, shape, row_major_strides(shape)};
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      guess.strides[dim] = shape[dim] > 1 ? wanted[guess.strides[dim]] - wanted[0] : 0;
    }
    const auto found = reshaped(view, shape);
    RC_ASSERT(found.has_value() == (addresses(guess) == wanted));
    if (found) RC_ASSERT(addresses(*found) == wanted);
  }));
}

TEST(FreeSpaces, RangesNeverOverlapAndAllComesBack) {
  EXPECT_TRUE(rc::check([] {
    FreeSpace space;
    std::map<std::int64_t, std::int64_t> taken;
    for (int turn = 0; turn < 40; ++turn) {
      if (!taken.empty() && pick(0, 2) == 0) {
        const auto range = std::next(taken.begin(), pick(0, std::ssize(taken)));
        space.give_back(range->first, range->second);
        taken.erase(range);
        continue;
      }
      const std::int64_t bytes = pick(1, 20);
      const std::int64_t alignment = pick(0, 2) == 0 ? 1 : 8;
      const std::int64_t offset = space.take(bytes, alignment);
      RC_ASSERT(offset % alignment == 0);
      RC_ASSERT(offset + bytes <= space.size());
      for (const auto& range : taken) {
        RC_ASSERT(offset + bytes <= range.first || range.first + range.second <= offset);
      }
      taken[offset] = bytes;
    }
    for (const auto& range : taken) space.give_back(range.first, range.second);
    const std::int64_t size = space.size();
    RC_ASSERT(space.take(size) == 0);
    RC_ASSERT(space.size() == size);
  }));
}

}  // namespace
}  // namespace benchc
