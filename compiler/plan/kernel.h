#pragma once

// The contract between the compiler and the back ends. Lowering inserts whatever copies it takes
// to meet the layouts promised here, so a back end runs every kernel that it is given.
// `loop.h` has the loop. The operands of the other kernels share a dtype unless they say otherwise.
// They calculate in `arithmetic_dtype` and round once at the end, and their output overlaps no
// input. No kernel has a tensor of a packed dtype: `packing.h` makes bytes of those.

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "compiler/ir/device.h"
#include "compiler/ir/own_kernel.h"
#include "compiler/plan/loop.h"
#include "compiler/plan/tensor_ref.h"

namespace benchc {

/// `[B, M, K]` times `[B, K, N]` into row-major `[B, M, N]`. An input's batch stride may be 0.
/// Each input's matrix strides are exactly `{ld, 1}` with `ld` at least its columns, or else
/// `{1, ld}` with `ld` at least its rows, even where a size is 1. The output has either the
/// dtype of the factors or that of the accumulator. `epilogue.h` describes the epilogue.
struct MatmulKernel {
  LoopProgram epilogue;
  /// The second input never changes, and the mode allows packing it in set-up.
  bool frozen_weights = false;

  friend auto operator<=>(const MatmulKernel&, const MatmulKernel&) = default;
};

/// One side of a QuantizedMatmulKernel. Its elements are `(values - zero) * scale`.
struct QuantizedFactor {
  /// Of the values. If it is packed, their tensor is the `u8` bytes that hold them.
  DType dtype = DType::i8;
  /// Positions in `Kernel::inputs`. Only a quantised dtype has a scale, and only with it a zero.
  std::optional<std::size_t> scale;
  std::optional<std::size_t> zero;

  friend auto operator<=>(const QuantizedFactor&, const QuantizedFactor&) = default;
};

/// `[B, M, K]` times the transpose of `[B, N, K]` into row-major `[B, M, N]`. Those two inputs come
/// first. The right one is quantised, and the left one is too, or else is f32, f16 or bf16. A scale
/// or a zero point is `[B, rows, groups]`, with sizes that divide those of its values, and any
/// dtype that f32 holds. Every input has stride 1 in its last dimension, and may have batch stride
/// 0. No group of packed values starts within a byte.
///
/// The output is f32, f16 or bf16, to whose precision a back end may round the factors. From
/// integers without scales it may be `i32`, and is then exact.
struct QuantizedMatmulKernel {
  std::array<QuantizedFactor, 2> factors;

  friend auto operator<=>(const QuantizedMatmulKernel&, const QuantizedMatmulKernel&) = default;
};

/// Height, then width.
using Pair = std::array<std::int64_t, 2>;

/// The input is `[N, C, H, W]`, the weights `[K, C / groups, R, S]` and the output `[N, K, P, Q]`.
/// On the CPU the weights are row-major, and both images have exactly `channels_last_strides`, or
/// in f32 and f64 perhaps `row_major_strides`. On a GPU all three have exactly the one or the
/// other.
struct ConvKernel {
  Pair stride{1, 1};
  Pair padding{0, 0};
  Pair dilation{1, 1};
  std::int64_t groups = 1;
  LoopProgram epilogue;
  /// As for MatmulKernel. Without it, any repacking happens in every launch.
  bool frozen_weights = false;

  friend auto operator<=>(const ConvKernel&, const ConvKernel&) = default;
};

/// The gradient of a ConvKernel's input, from the gradient of its output and its weights; or else
/// that of its weights, from its input and the gradient of its output. The three tensors have that
/// kernel's shapes and layouts. For the weights, the input may have room for more windows.
struct ConvGradientKernel {
  enum class Of : std::uint8_t { images, filters };

  Of of = Of::images;
  Pair stride{1, 1};
  Pair padding{0, 0};
  Pair dilation{1, 1};
  std::int64_t groups = 1;

  friend auto operator<=>(const ConvGradientKernel&, const ConvGradientKernel&) = default;
};

/// Queries `[B, H, Q, D]`, keys `[B, G, S, D]` and values `[B, G, S, V]` into `[B, H, Q, V]`. Head
/// `h` uses group `h / (H / G)`. All four have stride 1 in the last dimension and any others.
/// Probabilities may be rounded to the dtype.
///
/// A fourth input is a mask `[B, H, Q, S]`, with stride 1 in the last dimension and any others, 0
/// included. One of `bool` hides the keys where it is false. One of the operands' dtype is added to
/// the scaled scores, and may hold minus infinity. A query that sees no key gives zeros.
///
/// A second output is row-major `[B, H, Q, 1]` in the arithmetic dtype: the log of the sum of the
/// exponentials of each query's scores, or 0 if it sees no key.
struct AttentionKernel {
  /// Query `i` sees keys up to `i + S - Q`, where `Q <= S`.
  bool causal = false;
  /// Only with `causal`, and below `S`: a query sees just the last so many of those keys.
  std::optional<std::int64_t> window;
  /// What scores are multiplied by, which is positive. If absent, it is `1 / sqrt(D)`.
  std::optional<double> scale;

  friend auto operator<=>(const AttentionKernel&, const AttentionKernel&) = default;
};

/// The gradients of an attention's queries, keys and values, in that order. Every tensor has the
/// layout that it may have in that kernel. Probabilities and the gradients of scores may be rounded
/// to the dtype, and so may each head's part of a gradient that heads share.
struct AttentionGradientKernel {
  /// `result` and `log_totals` are the attention's outputs. The mask may be absent.
  enum Input : std::uint8_t { queries, keys, values, result, gradient, log_totals, mask };

  AttentionKernel forward;

  friend auto operator<=>(const AttentionGradientKernel&, const AttentionGradientKernel&) = default;
};

/// Adds row-major floats `[outer, count, inner]` to the zeros of row-major `[outer, size, inner]`,
/// each at the place along the middle dimension that the second input names. That is `i64`, with
/// the first one's shape and any strides, and a place out of range is left out. The output has the
/// arithmetic dtype, and its terms are added in their order.
struct ScatterKernel {
  friend auto operator<=>(const ScatterKernel&, const ScatterKernel&) = default;
};

/// Running sums along the middle dimension of `[outer, length, inner]`. Both tensors are row-major.
/// The output has the input's dtype if that is a float, and else is `i64`. The sums are kept in the
/// output's arithmetic dtype, and added in any order that is the same in each launch.
struct ScanKernel {
  friend auto operator<=>(const ScanKernel&, const ScanKernel&) = default;
};

/// From row-major floats `[rows, length]`, the `k` largest or smallest of each row, from the most
/// extreme on. Its outputs are the values `[rows, k]` and their `i64` columns, both row-major. Of
/// equal values the earlier comes first, and NaN is larger than any number.
struct TopKKernel {
  bool largest = true;

  friend auto operator<=>(const TopKKernel&, const TopKKernel&) = default;
};

/// Copies a dense vector between two devices, of which at least one is a GPU.
struct TransferKernel {
  Device source;
  Device destination;

  friend auto operator<=>(const TransferKernel&, const TransferKernel&) = default;
};

struct Kernel {
  std::variant<LoopKernel, MatmulKernel, QuantizedMatmulKernel, ConvKernel, ConvGradientKernel,
               AttentionKernel, AttentionGradientKernel, ScatterKernel, ScanKernel, TopKKernel,
               TransferKernel, OwnKernel>
      operation;
  std::vector<TensorRef> inputs;
  std::vector<TensorRef> outputs;

  [[nodiscard]] const TensorRef& output() const { return outputs.front(); }

  friend auto operator<=>(const Kernel&, const Kernel&) = default;
};

struct ProductTypes {
  DType operand = DType::f32;
  DType accumulator = DType::f32;
  DType result = DType::f32;
};

/// The kernel must multiply matrices.
ProductTypes product_types(const Kernel& kernel);

/// Whether it is a matmul of either kind, a convolution, an attention or the gradient of one: the
/// kernels that have several candidates.
bool multiplies_matrices(const Kernel& kernel);
/// Whether a matmul has one row or one column, so that no element of its matrix is used twice.
bool is_vector_product(const Kernel& kernel);
/// Whether it is an ungrouped convolution with stride and dilation 1, and filters of at least 3
/// by 3.
bool allows_winograd(const Kernel& kernel);

/// The tensors of a ConvGradientKernel, or their addresses, by their place in the convolution.
template <class Tensor>
struct ConvTensors {
  ConvTensors(const ConvGradientKernel& conv, const std::vector<Tensor>& inputs,
              const Tensor& output)
      : images(conv.of == ConvGradientKernel::Of::images ? output : inputs[0]),
        filters(conv.of == ConvGradientKernel::Of::images ? inputs[1] : output),
        results(conv.of == ConvGradientKernel::Of::images ? inputs[0] : inputs[1]) {}

  Tensor images;
  Tensor filters;
  Tensor results;
};

/// These three take an attention or its gradient. The mask is null if there is none.
const AttentionKernel& attention_of(const Kernel& kernel);
const TensorRef* attention_mask(const Kernel& kernel);
/// What the scores are multiplied by.
double attention_scale(const Kernel& kernel);

}  // namespace benchc
