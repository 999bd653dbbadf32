// Computes an operation graph, one whole row-major tensor at a time.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "tests/fake_cuda/cudnn/graph.h"

namespace fake_cuda {
namespace {

using Values = std::vector<double>;
using Operands = std::vector<const Values*>;

/// For each element of `sizes` in row-major order, its offset under `strides`.
Sizes element_offsets(const Sizes& sizes, const Sizes& strides) {
  Sizes offsets{0};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    Sizes finer;
    finer.reserve(offsets.size() * sizes[axis]);
    for (const std::int64_t base : offsets) {
      for (std::int64_t at = 0; at < sizes[axis]; ++at) finer.push_back(base + at * strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

/// For each element of `large`, the element of `small` that is broadcast to it.
Sizes broadcast_offsets(const Sizes& small, const Sizes& large) {
  Sizes strides(small.size());
  std::int64_t stride = 1;
  for (std::size_t axis = small.size(); axis-- > 0; stride *= small[axis]) {
    strides[axis] = small[axis] == 1 ? 0 : stride;
  }
  return element_offsets(large, strides);
}

/// The same, where each size of `small` divides that of `large` and neighbours go together.
Sizes reduction_targets(const Sizes& small, const Sizes& large) {
  Sizes targets{0};
  for (std::size_t axis = 0; axis < large.size(); ++axis) {
    Sizes finer;
    for (const std::int64_t base : targets) {
      for (std::int64_t at = 0; at < large[axis]; ++at)
        finer.push_back(base * small[axis] + at / (large[axis] / small[axis]));
    }
    targets = std::move(finer);
  }
  return targets;
}

struct PointwiseRule {
  std::int64_t mode;
  std::size_t arity;
  double (*apply)(double x, double b, double t);
};

#define FAKE_MODE(mode, arity, value)                                                         \
  {                                                                                           \
    CUDNN_POINTWISE_##mode, arity,                                                            \
        []([[maybe_unused]] double x, [[maybe_unused]] double b, [[maybe_unused]] double t) { \
          return static_cast<double>(value);                                                  \
        }                                                                                     \
  }
constexpr PointwiseRule pointwise_rules[] = {
    FAKE_MODE(ADD, 2, x + b),
    FAKE_MODE(SUB, 2, x - b),
    FAKE_MODE(MUL, 2, (x * b)),
    FAKE_MODE(DIV, 2, x / b),
    FAKE_MODE(IDENTITY, 1, x),
    FAKE_MODE(GEN_INDEX, 1, x),
    FAKE_MODE(EXP, 1, std::exp(x)),
    FAKE_MODE(LOG, 1, std::log(x)),
    FAKE_MODE(RELU_FWD, 1, x < 0 ? 0 : x),
    FAKE_MODE(TANH_FWD, 1, std::tanh(x)),
    FAKE_MODE(SIGMOID_FWD, 1, 1 / (1 + std::exp(-x))),
    FAKE_MODE(SWISH_FWD, 1, x / (1 + std::exp(-x))),
    FAKE_MODE(GELU_FWD, 1, x / 2 * std::erfc(-x / std::numbers::sqrt2)),
    FAKE_MODE(GELU_APPROX_TANH_FWD, 1, gelu_by_tanh(x, Number::f32)),
    FAKE_MODE(CMP_GE, 2, x >= b),
    FAKE_MODE(CMP_GT, 2, x > b),
    FAKE_MODE(CMP_LE, 2, x <= b),
    FAKE_MODE(CMP_LT, 2, x < b),
    FAKE_MODE(BINARY_SELECT, 3, t != 0 ? x : b),
};
#undef FAKE_MODE

Values apply_pointwise(const GraphOperation& operation, const Operands& operands) {
  const Sizes& sizes = operation.output.sizes;
  if (operation.mode == CUDNN_POINTWISE_GEN_INDEX) {
    Sizes strides(sizes.size());
    strides[operation.axis] = 1;
    const Sizes indices = element_offsets(sizes, strides);
    return {indices.begin(), indices.end()};
  }
  std::vector<Sizes> offsets;
  for (const GraphTensor& input : operation.inputs) {
    offsets.push_back(broadcast_offsets(input.sizes, sizes));
  }
  const auto apply =
      std::ranges::find(pointwise_rules, operation.mode, &PointwiseRule::mode)->apply;
  Values result(operation.output.count());
  for (std::size_t index = 0; index < result.size(); ++index) {
    std::array<double, 3> values{};
    for (std::size_t input = 0; input < operands.size(); ++input) {
      values[input] = (*operands[input])[offsets[input][index]];
    }
    result[index] =
        round_to(operation.compute,
                 apply(operation.alpha * values[0], operation.second_alpha * values[1], values[2]));
  }
  return result;
}

Values apply_reduction(const GraphOperation& operation, const Values& input) {
  const bool adds = operation.mode == CUDNN_REDUCE_TENSOR_ADD;
  const double lowest = -std::numeric_limits<double>::infinity();
  Values result(operation.output.count(), adds ? 0.0 : lowest);
  const Sizes targets = reduction_targets(operation.output.sizes, operation.inputs[0].sizes);
  for (std::size_t index = 0; index < input.size(); ++index) {
    double& total = result[targets[index]];
    total = adds ? total + input[index] : std::max(total, input[index]);
  }
  return result;
}

Values apply_matmul(const GraphOperation& operation, const Operands& operands) {
  const Sizes& a = operation.inputs[0].sizes;
  const Sizes& b = operation.inputs[1].sizes;
  const auto matrix = [](const Values& values, const Sizes& sizes, std::int64_t number) {
    return load_matrix(Number::f64, Number::f64, &values[number * sizes[2] * sizes[3]], sizes[2],
                       sizes[3], sizes[3], 1);
  };
  Values result;
  for (std::int64_t head = 0; head < a[0] * a[1]; ++head) {
    const Matrix product =
        multiply(matrix(*operands[0], a, head), matrix(*operands[1], b, head / (a[1] / b[1])),
                 operation.compute);
    result.insert(result.end(), product.values.begin(), product.values.end());
  }
  return result;
}

/// Calls `visit(weight, position, pixel)` for each weight of a filter and each output position at
/// which that weight meets a pixel of one group's channels.
template <class Visit>
void for_each_meeting(const GraphOperation& operation, const Sizes& x, const Sizes& w,
                      const Sizes& y, const Visit& visit) {
  const bool flipped = operation.mode == CUDNN_CONVOLUTION;
  const std::int64_t taps = w[2] * w[3];
  for (std::int64_t weight = 0; weight < w[1] * taps; ++weight) {
    const std::int64_t tap = flipped ? taps - 1 - weight % taps : weight % taps;
    const std::int64_t top = tap / w[3] * operation.dilations[0] - operation.padding[0];
    const std::int64_t left = tap % w[3] * operation.dilations[1] - operation.padding[1];
    for (std::int64_t p = 0; p < y[2]; ++p) {
      const std::int64_t row = top + p * operation.strides[0];
      for (std::int64_t q = 0; q < y[3]; ++q) {
        const std::int64_t column = left + q * operation.strides[1];
        if (row < 0 || row >= x[2] || column < 0 || column >= x[3]) continue;
        visit(weight, p * y[3] + q, (weight / taps * x[2] + row) * x[3] + column);
      }
    }
  }
}

/// One row for each weight of a filter, and one column for each output position.
Matrix unfold_image(const GraphOperation& operation, const Sizes& w, const Sizes& y,
                    const double* image) {
  Matrix unfolded(w[1] * w[2] * w[3], y[2] * y[3]);
  for_each_meeting(operation, operation.inputs[0].sizes, w, y,
                   [&](std::int64_t weight, std::int64_t position, std::int64_t pixel) {
                     unfolded.at(weight, position) = image[pixel];
                   });
  return unfolded;
}

Values apply_convolution(const GraphOperation& operation, const Operands& operands, bool tf32) {
  const Sizes& x = operation.inputs[0].sizes;
  const Sizes& w = operation.inputs[1].sizes;
  const std::int64_t groups = x[1] / w[1];
  const std::int64_t filters = w[0] / groups;
  const std::int64_t weights = w[1] * w[2] * w[3];
  Values result;
  for (std::int64_t slice = 0; slice < x[0] * groups; ++slice) {
    Matrix image = unfold_image(operation, w, operation.output.sizes,
                                &(*operands[0])[slice * w[1] * x[2] * x[3]]);
    if (tf32) {
      for (double& value : image.values) value = round_to(Number::tf32, value);
    }
    const Matrix bank = load_matrix(Number::f64, tf32 ? Number::tf32 : Number::f64,
                                    &(*operands[1])[slice % groups * filters * weights], filters,
                                    weights, weights, 1);
    const Matrix product = multiply(bank, image, operation.compute);
    for (const double value : product.values) result.push_back(operation.alpha * value);
  }
  return result;
}

Values apply_data_gradient(const GraphOperation& operation, const Operands& operands, bool tf32) {
  const Sizes& y = operation.inputs[0].sizes;
  const Sizes& w = operation.inputs[1].sizes;
  const Sizes& x = operation.output.sizes;
  const std::int64_t groups = x[1] / w[1];
  const std::int64_t filters = w[0] / groups;
  const std::int64_t weights = w[1] * w[2] * w[3];
  const std::int64_t pixels = y[2] * y[3];
  const Number read_as = tf32 ? Number::tf32 : Number::f64;
  Values result(operation.output.count());
  for (std::int64_t slice = 0; slice < x[0] * groups; ++slice) {
    Matrix unfolded = multiply(
        load_matrix(Number::f64, read_as, &(*operands[1])[slice % groups * filters * weights],
                    weights, filters, 1, weights),
        load_matrix(Number::f64, read_as, &(*operands[0])[slice * filters * pixels], filters,
                    pixels, pixels, 1),
        operation.compute);
    for_each_meeting(operation, x, w, y,
                     [&](std::int64_t weight, std::int64_t position, std::int64_t pixel) {
                       result[slice * w[1] * x[2] * x[3] + pixel] +=
                           operation.alpha * unfolded.at(weight, position);
                     });
  }
  return result;
}

Values apply_filter_gradient(const GraphOperation& operation, const Operands& operands, bool tf32) {
  const Sizes& x = operation.inputs[0].sizes;
  const Sizes& y = operation.inputs[1].sizes;
  const Sizes& w = operation.output.sizes;
  const std::int64_t groups = x[1] / w[1];
  const std::int64_t pixels = y[2] * y[3];
  const Number read_as = tf32 ? Number::tf32 : Number::f64;
  Values result(operation.output.count());
  for (std::int64_t slice = 0; slice < x[0] * groups; ++slice) {
    const Matrix image = unfold_image(operation, w, y, &(*operands[0])[slice * w[1] * x[2] * x[3]]);
    const Matrix product = multiply(
        load_matrix(Number::f64, read_as, &(*operands[1])[slice * w[0] / groups * pixels],
                    w[0] / groups, pixels, pixels, 1),
        load_matrix(Number::f64, read_as, image.values.data(), pixels, image.rows, 1, pixels),
        operation.compute);
    double* sum = &result[slice % groups * product.values.size()];
    for (const double value : product.values) *sum++ += operation.alpha * value;
  }
  return result;
}

Values apply_reshape(const GraphOperation& operation, const Values& input) {
  const Sizes& sizes = operation.output.sizes;
  Values result;
  for (const std::int64_t offset :
       element_offsets(sizes, {sizes[1] * sizes[2] * sizes[3], sizes[2] * sizes[3], 1, sizes[2]})) {
    result.push_back(input[offset]);
  }
  return result;
}

Values apply_operation(const GraphOperation& operation, const Operands& operands, bool tf32) {
  switch (operation.kind) {
    case GraphOperation::Kind::convolution:
      return apply_convolution(operation, operands, tf32);
    case GraphOperation::Kind::data_gradient:
      return apply_data_gradient(operation, operands, tf32);
    case GraphOperation::Kind::filter_gradient:
      return apply_filter_gradient(operation, operands, tf32);
    case GraphOperation::Kind::reshape:
      return apply_reshape(operation, *operands[0]);
    case GraphOperation::Kind::matmul:
      return apply_matmul(operation, operands);
    case GraphOperation::Kind::reduction:
      return apply_reduction(operation, *operands[0]);
    case GraphOperation::Kind::pointwise:
      break;
  }
  return apply_pointwise(operation, operands);
}

std::int64_t flop_per_output(const GraphOperation& operation) {
  if (operation.kind == GraphOperation::Kind::matmul) return 2 * operation.inputs[0].sizes[3];
  if (operation.kind == GraphOperation::Kind::filter_gradient)
    return 2 * operation.inputs[1].count() / operation.inputs[1].sizes[1];
  if (operation.kind == GraphOperation::Kind::data_gradient)
    return 2 * operation.inputs[1].count() / operation.output.sizes[1];
  if (operation.kind != GraphOperation::Kind::convolution) return 0;
  return 2 * operation.inputs[1].count() / operation.inputs[1].sizes[0];
}

}  // namespace

std::size_t pointwise_arity(std::int64_t mode) {
  const auto* rule = std::ranges::find(pointwise_rules, mode, &PointwiseRule::mode);
  return rule == std::end(pointwise_rules) ? 0 : rule->arity;
}

double evaluate_graph(const OperationGraph& graph, const std::map<std::int64_t, void*>& pointers,
                      bool tf32) {
  std::map<std::int64_t, Values> known;
  std::int64_t flop = 0;
  for (const GraphOperation& operation : graph.operations) {
    Operands operands;
    for (const GraphTensor& input : operation.inputs) {
      Values& values = known[input.id];
      operands.push_back(&values);
      if (!values.empty()) continue;
      const void* first = pointers.at(input.id);
      for (const std::int64_t offset : element_offsets(input.sizes, input.strides)) {
        values.push_back(load(input.type, first, offset));
      }
    }

    const GraphTensor& output = operation.output;
    Values& result = known[output.id] = apply_operation(operation, operands, tf32);
    for (double& value : result) value = round_to(output.type, value);
    flop += output.count() * flop_per_output(operation);
    if (output.is_virtual) continue;
    void* first = pointers.at(output.id);
    const Sizes offsets = element_offsets(output.sizes, output.strides);
    for (std::size_t index = 0; index < result.size(); ++index) {
      store(output.type, first, offsets[index], result[index]);
    }
  }
  return static_cast<double>(flop);
}

}  // namespace fake_cuda
