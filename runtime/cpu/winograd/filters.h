#pragma once

#include <cstdint>
#include <vector>

#include "runtime/cpu/context.h"
#include "runtime/cpu/simd/block.h"
#include "runtime/cpu/winograd/scheme.h"
#include "runtime/cpu/winograd/transforms.h"

namespace benchc::cpu {

/// Transformed filters, in the order that a task reads them: by group, by point, by panel.
class WinogradFilters {
 public:
  /// The kernel is in f32, and `weights` are its second input. Frozen ones are transformed here.
  WinogradFilters(const WinogradScheme& scheme, const Kernel& kernel, Address weights,
                  const Context& context);

  /// Transforms weights that are not frozen.
  void refresh() const {
    if (!frozen_) transform_all();
  }

  /// A matrix with a row for each of the scheme's `depth`, and `width(first)` columns from filter
  /// `first` of the group. The next panel follows it in memory.
  [[nodiscard]] float* panel(std::int64_t group, std::int64_t point, std::int64_t first) const;
  [[nodiscard]] std::int64_t width(std::int64_t first) const;
  [[nodiscard]] const float* end() const { return panel(scheme_.groups, 0, 0); }

 private:
  void transform_all() const;
  /// Some channels of the filters of the panel that starts with filter number `first`.
  void transform_piece(std::int64_t first, std::int64_t channel, int thread) const;

  WinogradScheme scheme_;
  Shape shape_;
  Strides strides_;
  Address weights_;
  bool frozen_;
  std::int64_t panel_columns_;
  std::vector<float> matrix_;
  std::vector<float> zeros_;
  TileTransforms transforms_;
  BlockCopy copy_;
  int threads_;
  Workspace workspace_;
  Workspace::Buffer turned_;
  Allocation memory_;
};

}  // namespace benchc::cpu
