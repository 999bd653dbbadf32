#include "compiler/passes/free_space.h"

#include <iterator>

#include "compiler/ir/shape.h"

namespace benchc {

std::int64_t FreeSpace::take(std::int64_t bytes, std::int64_t alignment) {
  const auto skipped_at = [&](std::int64_t offset) {
    return (alignment - offset % alignment) % alignment;
  };
  auto fit = bytes_and_offset_.lower_bound({bytes, 0});
  if (fit != bytes_and_offset_.end() && fit->first - bytes < skipped_at(fit->second))
    fit = bytes_and_offset_.lower_bound({checked_add(bytes, alignment - 1), 0});
  if (fit != bytes_and_offset_.end()) {
    const auto [gap, offset] = *fit;
    const std::int64_t skipped = skipped_at(offset);
    remove_gap(offset, gap);
    if (skipped > 0) give_back(offset, skipped);
    if (gap > skipped + bytes) give_back(offset + skipped + bytes, gap - skipped - bytes);
    return offset + skipped;
  }
  if (!bytes_by_offset_.empty()) {
    const auto [offset, gap] = *bytes_by_offset_.rbegin();
    if (offset + gap == size_) {
      remove_gap(offset, gap);
      size_ = offset;
    }
  }
  if (const std::int64_t skipped = skipped_at(size_); skipped > 0)
    give_back(take_unused(skipped), skipped);
  return take_unused(bytes);
}

std::int64_t FreeSpace::take_unused(std::int64_t bytes) {
  return std::exchange(size_, checked_add(size_, bytes));
}

void FreeSpace::give_back(std::int64_t offset, std::int64_t bytes) {
  if (const auto next = bytes_by_offset_.find(offset + bytes); next != bytes_by_offset_.end()) {
    bytes += next->second;
    remove_gap(next->first, next->second);
  }
  if (const auto after = bytes_by_offset_.lower_bound(offset); after != bytes_by_offset_.begin()) {
    const auto [previous_offset, previous_bytes] = *std::prev(after);
    if (previous_offset + previous_bytes == offset) {
      remove_gap(previous_offset, previous_bytes);
      offset = previous_offset;
      bytes += previous_bytes;
    }
  }
  bytes_by_offset_.emplace(offset, bytes);
  bytes_and_offset_.emplace(bytes, offset);
}

void FreeSpace::remove_gap(std::int64_t offset, std::int64_t bytes) {
  bytes_by_offset_.erase(offset);
  bytes_and_offset_.erase({bytes, offset});
}

}  // namespace benchc
