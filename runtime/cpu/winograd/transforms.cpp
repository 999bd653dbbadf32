#include "runtime/cpu/winograd/transforms.h"

#include "runtime/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/cpu/winograd/transforms.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace benchc::cpu::HWY_NAMESPACE {
namespace {

using Floats = Vector<float>;

HWY_INLINE Floats times_plus(float factor, Floats x, Floats y) {
  return hn::MulAdd(hn::Set(Tag<float>(), factor), x, y);
}

/// Row `i` has the coefficients of the polynomial that is zero at every finite point but `i`.
template <int points>
HWY_INLINE void transform_inputs(Floats (&x)[points]) {
  if constexpr (points == 4) {
    const Floats middle = x[1];
    x[0] = x[2] - x[0];
    x[3] = x[3] - middle;
    x[1] = x[2] + middle;
    x[2] = x[2] - middle;
  } else {
    constexpr float inner = inner_point * inner_point;
    constexpr float outer = outer_point * outer_point;
    const Floats inner_even = times_plus(-outer, x[2], x[4]);
    const Floats inner_odd = times_plus(-outer, x[1], x[3]);
    const Floats outer_even = times_plus(-inner, x[2], x[4]);
    const Floats outer_odd = times_plus(-inner, x[1], x[3]);
    x[0] = times_plus(inner * outer, x[0], times_plus(-inner - outer, x[2], x[4]));
    x[5] = times_plus(inner * outer, x[1], times_plus(-inner - outer, x[3], x[5]));
    x[1] = times_plus(inner_point, inner_odd, inner_even);
    x[2] = times_plus(-inner_point, inner_odd, inner_even);
    x[3] = times_plus(outer_point, outer_odd, outer_even);
    x[4] = times_plus(-outer_point, outer_odd, outer_even);
  }
}

/// Output `j` is the sum of each value times its point to the power `j`. Infinity adds to the last.
template <int points, int outputs>
HWY_INLINE void transform_outputs(Floats (&x)[points]) {
  const Floats inner[2] = {x[1] + x[2], x[1] - x[2]};
  if constexpr (points == 4) {
    x[0] = x[0] + inner[0];
    x[1] = inner[1] + x[3];
  } else {
    const Floats outer[2] = {x[3] + x[4], x[3] - x[4]};
    x[0] = x[0] + inner[0] + outer[0];
    float inner_power = 1;
    float outer_power = 1;
#pragma GCC unroll 4
    for (int j = 1; j < outputs; ++j) {
      inner_power *= inner_point;
      outer_power *= outer_point;
      const Floats first = j + 1 == outputs ? times_plus(inner_power, inner[j % 2], x[5])
                                            : hn::Set(Tag<float>(), inner_power) * inner[j % 2];
      x[j] = times_plus(outer_power, outer[j % 2], first);
    }
  }
}

template <int points>
void transform_input_tile(const InputTile& tile) {
  const std::int64_t stride = tile.point_stride;
  float* const transformed = tile.transformed;
  for_each_vector<float>(0, tile.channels, [&](auto at) BENCHC_SIMD_LAMBDA {
    Floats halfway[points][points];
    Floats line[points];
    for (int column = 0; column < points; ++column) {
#pragma GCC unroll 6
      for (int row = 0; row < points; ++row)
        line[row] = at.read(tile.pixels[row * points + column]);
      transform_inputs(line);
#pragma GCC unroll 6
      for (int row = 0; row < points; ++row) halfway[row][column] = line[row];
    }
    for (int row = 0; row < points; ++row) {
#pragma GCC unroll 6
      for (int column = 0; column < points; ++column) line[column] = halfway[row][column];
      transform_inputs(line);
#pragma GCC unroll 6
      for (int column = 0; column < points; ++column) {
        at.write(line[column], transformed + (row * points + column) * stride);
      }
    }
  });
}

template <int points, int outputs>
void transform_output_tile(const OutputTile& given) {
  const OutputTile tile = given;  // A copy, which the stores below cannot alias.
  const auto ceiling = splat<Floats>(tile.relu_ceiling.value_or(0));
  for_each_vector<float>(0, tile.channels, [&](auto at) BENCHC_SIMD_LAMBDA {
    Floats halfway[outputs][points];
    Floats line[points];
    for (int column = 0; column < points; ++column) {
#pragma GCC unroll 6
      for (int row = 0; row < points; ++row) {
        line[row] = at.read(tile.transformed + (row * points + column) * tile.point_stride);
      }
      transform_outputs<points, outputs>(line);
#pragma GCC unroll 4
      for (int row = 0; row < outputs; ++row) halfway[row][column] = line[row];
    }
    const Floats bias = tile.bias != nullptr ? at.read(tile.bias) : hn::Zero(Tag<float>());
    for (int row = 0; row < tile.rows; ++row) {
#pragma GCC unroll 6
      for (int column = 0; column < points; ++column) line[column] = halfway[row][column];
      transform_outputs<points, outputs>(line);
#pragma GCC unroll 4
      for (int column = 0; column < outputs; ++column) {
        if (column == tile.columns) break;
        const std::int64_t pixel = row * tile.row_stride + column * tile.column_stride;
        Floats value = line[column] + bias;
        if (tile.residual != nullptr) value += at.read(tile.residual + pixel);
        at.write(tile.relu_ceiling ? at_most(relu(value), ceiling) : value, tile.output + pixel);
      }
    }
  });
}

template <int taps>
HWY_INLINE Floats weighted_taps(const float* factors, const Floats (&x)[taps]) {
  Floats sum = hn::Set(Tag<float>(), factors[0]) * x[0];
#pragma GCC unroll 4
  for (int tap = 1; tap < taps; ++tap) sum = times_plus(factors[tap], x[tap], sum);
  return sum;
}

template <int points, int taps>
void transform_filter_tile(const FilterTile& tile) {
  const float* const matrix = tile.matrix;
  float* const transformed = tile.transformed;
  const std::int64_t stride = tile.point_stride;
  for_each_vector<float>(0, tile.filters, [&](auto at) BENCHC_SIMD_LAMBDA {
    Floats halfway[points][taps];
    for (int column = 0; column < taps; ++column) {
      Floats line[taps];
#pragma GCC unroll 5
      for (int row = 0; row < taps; ++row) line[row] = at.read(tile.taps[row * taps + column]);
#pragma GCC unroll 6
      for (int row = 0; row < points; ++row)
        halfway[row][column] = weighted_taps(matrix + row * taps, line);
    }
    for (int row = 0; row < points; ++row) {
#pragma GCC unroll 6
      for (int column = 0; column < points; ++column) {
        at.write(weighted_taps(matrix + column * taps, halfway[row]),
                 transformed + (row * points + column) * stride);
      }
    }
  });
}

template <int points, int outputs>
constexpr TileTransforms transforms_for{transform_input_tile<points>,
                                        transform_output_tile<points, outputs>,
                                        transform_filter_tile<points, points - outputs + 1>};

}  // namespace

TileTransforms select_tile_transforms(int points, int outputs) {
  if (points == 4) return transforms_for<4, 2>;
  if (outputs == 2) return transforms_for<6, 2>;
  return outputs == 3 ? transforms_for<6, 3> : transforms_for<6, 4>;
}

}  // namespace benchc::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace benchc::cpu {

HWY_EXPORT(select_tile_transforms);

TileTransforms tile_transforms(int points, int outputs) {
  return HWY_DYNAMIC_DISPATCH(select_tile_transforms)(points, outputs);
}

}  // namespace benchc::cpu
#endif
