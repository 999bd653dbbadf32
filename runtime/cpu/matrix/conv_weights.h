#pragma once

#include "runtime/cpu/context.h"
#include "runtime/cpu/matrix/panels.h"

namespace benchc::cpu {

/// A convolution's weights as one right matrix for each group: a column for each filter, and rows
/// in the order of a channels-last window.
class ConvWeights {
 public:
  /// Packs them now if they are `frozen`. It takes the context's scratch memory, and the inner.
  ConvWeights(const TensorRef& weights, Address address, std::int64_t groups, PanelWidth width,
              bool frozen, const Context& context);

  /// Packs them again, unless they are frozen.
  void refresh() const {
    if (!frozen_) pack();
  }
  [[nodiscard]] Panels of_group(std::int64_t group) const {
    return packer_.lay_out(extent_, memory_.get() + group * group_bytes_);
  }

 private:
  void pack() const;
  void pack_piece(std::int64_t group, std::int64_t column, std::int64_t channel, int thread) const;

  Address source_;
  std::int64_t groups_;
  bool frozen_;
  std::int64_t element_bytes_;
  std::int64_t channels_;
  std::int64_t taps_;
  Extent extent_;
  /// Channels that are transposed together.
  std::int64_t piece_channels_;
  PanelPacker packer_;
  BlockCopy copy_;
  std::int64_t group_bytes_;
  int threads_;
  Allocation memory_;
  Workspace workspace_;
  Workspace::Buffer transposed_ = 0;
};

}  // namespace benchc::cpu
