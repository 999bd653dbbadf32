#include "runtime/cpu/winograd/filters.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/winograd/transforms.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {
namespace {

constexpr std::int64_t piece_channels = 16;

/// A row of `taps` for each point: its powers, over its distances from the other finite points.
std::vector<float> filter_matrix(int points, int taps) {
  const std::vector<double> finite = finite_points(points);
  std::vector<float> matrix;
  for (const double point : finite) {
    double distances = 1;
    for (const double other : finite) distances *= other == point ? 1 : point - other;
    for (int tap = 0; tap < taps; ++tap)
      matrix.push_back(static_cast<float>(std::pow(point, tap) / distances));
  }
  matrix.resize(matrix.size() + static_cast<std::size_t>(taps));
  matrix.back() = 1;
  return matrix;
}

}  // namespace

WinogradFilters::WinogradFilters(const WinogradScheme& scheme, const Kernel& kernel,
                                 Address weights, const Context& context)
    : scheme_(scheme),
      shape_(kernel.inputs[1].shape),
      strides_(kernel.inputs[1].strides),
      weights_(weights),
      frozen_(std::get<ConvKernel>(kernel.operation).frozen_weights),
      panel_columns_(product_functions(DType::f32).panel_columns),
      matrix_(filter_matrix(scheme.points, scheme.taps())),
      zeros_(panel_columns_),
      transforms_(tile_transforms(scheme.points, scheme.outputs)),
      copy_(block_copy(DType::f32, DType::f32)),
      threads_(useful_threads(static_cast<double>(element_count(shape_)), context.options.threads)),
      turned_(workspace_.add(piece_channels * shape_[2] * shape_[3] * panel_columns_ * 4)) {
  // No tile is under way while the filters are transformed.
  workspace_.commit(context.scratch, threads_);
  const std::int64_t bytes =
      scheme_.groups * scheme_.points * scheme_.points * scheme_.depth * scheme_.group_filters * 4;
  if (!frozen_) {
    memory_ = context.scratch.inner().reserve(bytes);
    return;
  }
  const std::tuple layout{scheme.points, scheme.outputs, scheme.group_filters};
  memory_ = context.packings.share(kernel.inputs[1], layout, [&] {
    const CostTimer timer(context.costs.pack);
    memory_ = context.slabs.allocate(bytes);
    transform_all();
    return memory_;
  });
}

void WinogradFilters::transform_all() const {
  const std::int64_t panels = divide_up(scheme_.group_filters, panel_columns_);
  const std::int64_t pieces = divide_up(shape_[1], piece_channels);
  parallel_ranges(threads_, scheme_.groups * panels * pieces,
                  [&](std::int64_t piece, std::int64_t end, int thread) {
                    for (; piece < end; ++piece) {
                      const std::int64_t panel = piece / pieces;
                      const std::int64_t first =
                          panel / panels * scheme_.group_filters + panel % panels * panel_columns_;
                      if (first < shape_[0])
                        transform_piece(first, piece % pieces * piece_channels, thread);
                    }
                  });
}

float* WinogradFilters::panel(std::int64_t group, std::int64_t point, std::int64_t first) const {
  const std::int64_t matrix = group * scheme_.points * scheme_.points + point;
  return reinterpret_cast<float*>(memory_.get()) +
         (matrix * scheme_.group_filters + first) * scheme_.depth;
}

std::int64_t WinogradFilters::width(std::int64_t first) const {
  return std::min(panel_columns_, scheme_.group_filters - first);
}

void WinogradFilters::transform_piece(std::int64_t first, std::int64_t channel, int thread) const {
  const std::int64_t in_group = first % scheme_.group_filters;
  const std::int64_t area = shape_[2] * shape_[3];
  const std::int64_t channels = std::min(piece_channels, shape_[1] - channel);
  FilterTile tile{.filters = std::min(width(in_group), shape_[0] - first),
                  .matrix = matrix_.data(),
                  .point_stride = scheme_.group_filters * scheme_.depth};
  std::byte* const turned = workspace_.at(turned_, thread);
  // Where the channels of a filter are neighbours, they are all one copy.
  const std::int64_t together = strides_[1] == area ? channels : 1;
  for (std::int64_t at = 0; at < channels; at += together) {
    copy_({together * area, tile.filters}, Plane{turned, panel_columns_}.from(at * area, 0, 4),
          Plane{weights_, 1, strides_[0]}.from((channel + at) * strides_[1], first, 4));
  }
  const int taps = scheme_.taps();
  for (std::int64_t square = 0; square < scheme_.pieces[0] * scheme_.pieces[1]; ++square) {
    const std::int64_t top = square / scheme_.pieces[1] * taps;
    const std::int64_t left = square % scheme_.pieces[1] * taps;
    for (std::int64_t at = 0; at < channels; ++at) {
      const float* const filters = reinterpret_cast<float*>(turned) + at * area * panel_columns_;
      for (std::int64_t r = top, tap = 0; r < top + taps; ++r) {
        for (std::int64_t s = left; s < left + taps; ++s) {
          const std::int64_t place = r * shape_[3] + s;
          const bool is_inside = r < shape_[2] && s < shape_[3];
          tile.taps.at(tap++) =
              is_inside ? filters + (scheme_.flips ? area - 1 - place : place) * panel_columns_
                        : zeros_.data();
        }
      }
      tile.transformed = panel(first / scheme_.group_filters, 0, in_group) +
                         (square * shape_[1] + channel + at) * width(in_group);
      transforms_.filter(tile);
    }
  }
}

}  // namespace benchc::cpu
