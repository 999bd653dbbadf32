#include "runtime/cpu/winograd/scheme.h"

#include <algorithm>

#include "runtime/cpu/simd/product.h"
#include "runtime/host/topology.h"

namespace benchc::cpu {
namespace {

// Rough costs, in the time of one vector multiply-add.
constexpr double transform_cost_per_vector = 7;
constexpr double cached_bytes_per_step = 16;
constexpr double uncached_bytes_per_step = 5;

/// It is the cost of multiplying `rows` by weights, using `weights` floats out of `all_weights`.
double product_cost(double rows, double weights, double all_weights) {
  const auto lanes = static_cast<double>(product_functions(DType::f32).lanes);
  // A network's layers share the cache, so only a small one can expect to stay there.
  const bool cached = all_weights * 4 * 16 < static_cast<double>(cache_sizes().last_level_bytes);
  const double fetching = weights * 4 / (cached ? cached_bytes_per_step : uncached_bytes_per_step);
  return std::max(rows * weights / lanes, fetching);
}

/// Fills in the blocks and groups.
void share_out(WinogradScheme& scheme, std::int64_t filters, int threads) {
  const ProductFunctions product = product_functions(DType::f32);
  const std::int64_t point_bytes = std::int64_t{4} * scheme.points * scheme.points;
  const std::int64_t cache = cache_sizes().core_bytes;
  // Each block reads all weights again, so weights from far away call for long blocks.
  const std::int64_t least = point_bytes * scheme.depth * filters > 2 * cache ? 8 : 3;
  const std::int64_t fitting = cache / 3 / (point_bytes * (scheme.depth + filters));
  const std::int64_t rows =
      std::clamp<std::int64_t>(fitting / product.tile_rows, least, 16) * product.tile_rows;

  scheme.blocks = divide_up(scheme.tiles, rows);
  if (scheme.blocks >= threads) scheme.blocks = round_up(scheme.blocks, threads);
  const std::int64_t wanted_groups = std::max<std::int64_t>(threads / scheme.blocks, 1);
  scheme.group_filters = round_up(divide_up(filters, wanted_groups), product.lanes);
  scheme.groups = divide_up(filters, scheme.group_filters);
}

double scheme_cost(const WinogradScheme& scheme, int threads) {
  const auto lanes = product_functions(DType::f32).lanes;
  const double points = scheme.points * scheme.points;
  const auto rows = static_cast<double>(scheme.block_tiles());
  const double weights = points * static_cast<double>(scheme.depth * scheme.group_filters);
  const std::int64_t pieces = scheme.pieces[0] * scheme.pieces[1];
  const std::int64_t vectors =
      pieces * divide_up(scheme.depth / pieces, lanes) + scheme.group_filters / lanes;
  const double task = product_cost(rows, weights, weights * static_cast<double>(scheme.groups)) +
                      rows * points * static_cast<double>(vectors) * transform_cost_per_vector;
  return task * static_cast<double>(divide_up(scheme.blocks * scheme.groups, threads));
}

}  // namespace

std::vector<WinogradScheme> winograd_schemes(const Kernel& kernel, int threads) {
  if (!allows_winograd(kernel)) return {};
  const Shape& filter = kernel.inputs[1].shape;
  const Shape& output = kernel.output().shape;
  const auto weights = static_cast<double>(element_count(filter));
  const auto pixels = static_cast<double>(output[0] * output[2] * output[3]);
  const double direct = product_cost(pixels, weights / threads, weights);

  std::vector<WinogradScheme> schemes;
  for (const auto& [points, outputs] : {std::pair{6, 4}, {6, 3}, {6, 2}, {4, 2}}) {
    WinogradScheme scheme{points, outputs};
    scheme.pieces = {divide_up(filter[2], scheme.taps()), divide_up(filter[3], scheme.taps())};
    scheme.depth = scheme.pieces[0] * scheme.pieces[1] * filter[1];
    scheme.grid = {divide_up(output[2], outputs), divide_up(output[3], outputs)};
    scheme.tiles = output[0] * scheme.grid[0] * scheme.grid[1];
    share_out(scheme, filter[0], threads);
    double cost = scheme_cost(scheme, threads);
    if (!std::get<ConvKernel>(kernel.operation).frozen_weights) {
      // Transforming the filters costs about as much as multiplying a few tiles by them.
      const auto transformed = static_cast<double>(filter[0] * scheme.depth * points * points);
      cost += product_cost(transform_cost_per_vector, transformed / threads, transformed);
    }
    scheme.relative_cost = cost / direct;
    schemes.push_back(scheme);
  }
  std::ranges::sort(schemes, {}, &WinogradScheme::relative_cost);
  return schemes;
}

}  // namespace benchc::cpu
