#include "runtime/cpu/matrix/conv_weights.h"

#include "runtime/host/threads.h"

namespace benchc::cpu {

ConvWeights::ConvWeights(const TensorRef& weights, Address address, std::int64_t groups,
                         PanelWidth width, bool frozen, const Context& context)
    : source_(address),
      groups_(groups),
      frozen_(frozen),
      element_bytes_(size_of(weights.dtype)),
      channels_(weights.shape[1]),
      taps_(weights.shape[2] * weights.shape[3]),
      extent_{channels_ * taps_, weights.shape[0] / groups},
      piece_channels_(
          std::min(channels_, taps_ <= 16 ? round_up(64 / taps_, 16) : divide_up(128, taps_))),
      packer_(weights.dtype, weights.dtype, width),
      copy_(block_copy(weights.dtype, weights.dtype)),
      group_bytes_(packer_.packed_bytes(extent_)),
      threads_(useful_threads(0.5 * static_cast<double>(element_count(weights.shape)),
                              context.options.threads)) {
  transposed_ =
      workspace_.add(piece_channels_ * taps_ * of_group(0).panel_columns * element_bytes_);
  workspace_.commit(context.scratch.inner(), threads_);
  if (!frozen) {
    memory_ = context.scratch.reserve(groups * group_bytes_);
    return;
  }
  memory_ = context.packings.share(weights, std::pair{groups, width}, [&] {
    const CostTimer timer(context.costs.pack);
    memory_ = context.slabs.allocate(groups * group_bytes_);
    pack();
    return memory_;
  });
}

void ConvWeights::pack() const {
  const std::int64_t width = of_group(0).panel_columns;
  const std::int64_t panels = divide_up(extent_.columns, width);
  const std::int64_t pieces = divide_up(channels_, piece_channels_);
  parallel_ranges(threads_, groups_ * panels * pieces,
                  [&](std::int64_t begin, std::int64_t end, int thread) {
                    for (; begin < end; ++begin) {
                      pack_piece(begin / pieces / panels, begin / pieces % panels * width,
                                 begin % pieces * piece_channels_, thread);
                    }
                  });
}

/// Transposes whole filters, which are contiguous, and then sorts the rows by tap.
void ConvWeights::pack_piece(std::int64_t group, std::int64_t column, std::int64_t channel,
                             int thread) const {
  const Panels panels = of_group(group);
  const Extent piece{std::min(piece_channels_, channels_ - channel),
                     std::min(panels.panel_columns, extent_.columns - column)};
  const Plane filters = Plane{source_, 1, extent_.rows}.from(
      channel * taps_, group * extent_.columns + column, element_bytes_);
  if (taps_ == 1) {
    packer_.fill(panels.part(channel, column, piece), filters);
    return;
  }
  std::byte* const transposed = workspace_.at(transposed_, thread);
  copy_({piece.rows * taps_, piece.columns}, {transposed, piece.columns}, filters);
  for (std::int64_t tap = 0; tap < taps_; ++tap) {
    packer_.fill(panels.part(tap * channels_ + channel, column, piece),
                 {transposed + tap * piece.columns * element_bytes_, taps_ * piece.columns});
  }
}

}  // namespace benchc::cpu
