#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace benchc {

/// Hands out ranges of an arena that grows when no gap fits. Each call takes logarithmic time.
class FreeSpace {
 public:
  /// Gives an offset that is a multiple of `alignment`, in the smallest gap that is sure to fit.
  std::int64_t take(std::int64_t bytes, std::int64_t alignment = 1);
  /// Past everything handed out so far, so never a range that was used before.
  std::int64_t take_unused(std::int64_t bytes);
  void give_back(std::int64_t offset, std::int64_t bytes);

  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  void remove_gap(std::int64_t offset, std::int64_t bytes);

  std::int64_t size_ = 0;
  std::map<std::int64_t, std::int64_t> bytes_by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> bytes_and_offset_;
};

}  // namespace benchc
