#include "runtime/cuda/kernels/staged_product.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "compiler/plan/loop_builder.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/views.h"
#include "runtime/cuda/device/queued_launch.h"
#include "runtime/cuda/kernels/library_scales.h"

namespace benchc::cuda {
namespace {

/// What tensor cores want of every address and leading dimension.
constexpr std::int64_t matrix_bytes = 16;

/// What is done about a kernel before and after the library multiplies.
struct Staging {
  /// The dtype that each factor is first written in, if it is.
  std::array<std::optional<DType>, 2> copies;
  std::int64_t depth = 0;
  /// The copies have their scales and zero points applied.
  bool widens = false;
  /// Absent if the scales are not the library's to apply.
  std::optional<std::array<ScaleMode, 2>> modes;
  /// The dtype that the library stores, if a loop follows it.
  std::optional<DType> sums;
};

class StagedProduct {
 public:
  StagedProduct(const Request& request, const Staging& staging)
      : factors_(factor_layouts(request.kernel)),
        kernel_{MatmulKernel{}, {}, request.kernel.outputs},
        operands_{{}, request.operands.outputs} {
    const Shape& shape = request.kernel.output().shape;
    std::int64_t bytes = staging.sums ? padded_bytes({*staging.sums, shape}) : 0;
    for (const std::size_t side : {0, 1}) {
      if (staging.copies.at(side)) bytes += padded_bytes(copy_type(staging, side));
    }
    // The library's own scratch memory may be the start of the same allocation.
    const std::int64_t reserved = product_workspace_bytes(request.context);
    free_ = memory_.emplace_back(request.context.workspace(reserved + bytes)).get() + reserved;

    for (const std::size_t side : {0, 1}) add_factor(request, staging, side);
    view_ = {.left = kernel_.inputs[0], .right = permuted(kernel_.inputs[1], {0, 2, 1})};
    kernel_.inputs[1] = view_.right;
    if (staging.modes) {
      view_.left_scale = library_scale(request, 0, staging.modes->front(), !staging.sums);
      view_.right_scale = library_scale(request, 1, staging.modes->back(), !staging.sums);
    }
    if (staging.sums) finish_sums(request, *staging.sums);
    emulated_ = staging.widens && is_quantized(factors_[0].dtype);
  }

  static std::vector<Candidate> candidates(const Request& request, const Staging& staging) {
    const auto staged = std::make_shared<const StagedProduct>(request, staging);
    const Request product{request.context, staged->kernel_, staged->operands_, request.costs,
                          request.filter};
    std::vector<Candidate> all;
    for (const Candidate& algorithm : product_groups(product, staged->view_).front().list()) {
      all.emplace_back([&request, staged, algorithm] {
        const std::shared_ptr<Launch> library = algorithm();
        return make_launch(request.context, staged->describe(library->info), [staged, library] {
          for (const auto& stage : staged->before_) stage->enqueue();
          library->enqueue();
          if (staged->after_) staged->after_->enqueue();
        });
      });
    }
    return all;
  }

 private:
  static std::int64_t padded_bytes(const TensorType& type) {
    return round_up(byte_count(type), buffer_alignment);
  }

  [[nodiscard]] TensorType copy_type(const Staging& staging, std::size_t side) const {
    const FactorLayout& factor = factors_.at(side);
    return {*staging.copies.at(side), {factor.values.shape[0], factor.rows, staging.depth}};
  }

  [[nodiscard]] LaunchInfo describe(LaunchInfo info) const {
    info.implementation += notes_;
    info.emulated = emulated_;
    info.extra_launches += before_.size() + (after_ ? 1 : 0);
    return info;
  }

  Address take(const TensorType& type) { return std::exchange(free_, free_ + padded_bytes(type)); }

  void add_factor(const Request& request, const Staging& staging, std::size_t side) {
    const FactorLayout& factor = factors_.at(side);
    if (!staging.copies.at(side)) {
      const std::int64_t in_byte = is_packed(factor.dtype) ? 2 : 1;
      const Strides& strides = factor.values.strides;
      kernel_.inputs.push_back({0,
                                0,
                                factor.dtype,
                                {factor.values.shape[0], factor.rows, factor.depth},
                                {strides[0] * in_byte, strides[1] * in_byte, 1}});
      operands_.inputs.push_back(request.operands.inputs[side]);
      return;
    }
    const TensorType type = copy_type(staging, side);
    const TensorRef& copy = kernel_.inputs.emplace_back(row_major_ref(0, type));
    const Operands places{request.operands.inputs, {operands_.inputs.emplace_back(take(type))}};
    before_.push_back(
        prepare_generated({request.context, request.kernel, places, request.costs},
                          codegen::generate_widening(request.kernel, side, copy, staging.widens)));
    notes_ += type.dtype == factor.dtype
                  ? ", after aligning a factor"
                  : fmt::format(", after widening {} to {}", to_string(factor.dtype),
                                to_string(type.dtype));
  }

  /// Without `applies`, or without a scale, the library gets ones.
  FactorScale library_scale(const Request& request, std::size_t side, ScaleMode mode,
                            bool applies) {
    const FactorLayout& factor = factors_.at(side);
    const bool has_own = applies && factor.scale;
    if (!has_own && mode == ScaleMode::scalar) return {};
    const TensorRef scales =
        has_own ? factor.scale->tensor : TensorRef{0, 0, DType::f32, {1, 1, 1}, {0, 0, 0}};
    Address source =
        has_own ? request.operands.inputs[factor.scale->input] : allocate(request, sizeof(float));
    if (!has_own) enqueue_fill(request.context, source, DType::f32, 1, ConstantFill{1}, {});
    const Kernel arranging = arrange_scales(factor, scales, mode);
    const TensorRef& arranged = arranging.output();
    const bool is_arranged = scales.dtype == DType::f32 &&
                             alignment_of(source, matrix_bytes) == matrix_bytes &&
                             mode != ScaleMode::per_128_by_128 && mode != ScaleMode::e4m3_per_16 &&
                             has_strides(arranging.inputs[0], arranged.strides);
    if (is_arranged) return {source, mode};

    Address place =
        allocate(request, round_up(extent(arranged) * size_of(arranged.dtype), matrix_bytes));
    std::unique_ptr<Launch> loop = prepare_loop(request, arranging, {{source}, {place}});
    if (has_own) {
      before_.push_back(std::move(loop));
    } else {
      loop->enqueue();
    }
    return {place, mode};
  }

  /// A shared workspace would not keep its zeros.
  Address allocate(const Request& request, std::int64_t bytes) {
    Address first = memory_.emplace_back(request.context.allocate(bytes)).get();
    request.context.set_bytes(first, bytes, 0);
    return first;
  }

  static std::unique_ptr<Launch> prepare_loop(const Request& request, const Kernel& loop,
                                              const Operands& places) {
    return prepare_generated({request.context, loop, places, request.costs},
                             codegen::generate_loop(loop));
  }

  /// Each scale is that of whole rows, so it can follow the sums.
  void finish_sums(const Request& request, DType dtype) {
    const TensorRef& output = request.kernel.output();
    kernel_.outputs[0].dtype = dtype;
    kernel_.outputs[0].offset = 0;
    operands_.outputs[0] = take({dtype, output.shape});
    Shape shape{output.shape[0]};
    for (const FactorLayout& factor : factors_) {
      const std::int64_t tile = factor.scale ? factor.scale->rows : 1;
      shape.insert(shape.end(), {factor.rows / tile, tile});
    }
    LoopBuilder loop(shape);
    // Rounding the sums to f32 loses no more than the result does.
    loop.assume_small_integers();
    Operands places{operands_.outputs, request.operands.outputs};
    Slot value = loop.load(row_major_ref(0, {dtype, shape}));
    for (const BufferId side : {0, 1}) {
      const std::optional<GroupValues>& scale = factors_.at(side).scale;
      if (!scale) continue;
      TensorRef spread{side + 1, scale->tensor.offset, scale->tensor.dtype, shape,
                       Strides(shape.size())};
      spread.strides[0] = scale->tensor.strides[0];
      spread.strides[2 * side + 1] = scale->tensor.strides[1];
      value = loop.apply("mul", value, loop.load(spread));
      places.inputs.push_back(request.operands.inputs[scale->input]);
    }
    after_ = prepare_loop(request, std::move(loop).finish(value, reshaped(output, shape).value()),
                          places);
    notes_ += ", then scaling";
  }

  std::array<FactorLayout, 2> factors_;
  Kernel kernel_;
  Operands operands_;
  ProductView view_;
  std::vector<Allocation> memory_;
  Address free_ = nullptr;
  std::vector<std::unique_ptr<Launch>> before_;
  std::unique_ptr<Launch> after_;
  std::string notes_;
  bool emulated_ = false;
};

bool fits_cublaslt(const Kernel& kernel) {
  const Shape& shape = kernel.output().shape;
  return std::max({shape[1], shape[2], 2 * kernel.inputs[0].shape[2]}) <=
         std::numeric_limits<std::int32_t>::max();
}

bool has_aligned_rows(const FactorLayout& factor) {
  const TensorRef& values = factor.values;
  return (values.offset | values.strides[0] | values.strides[1] | values.shape[2]) % matrix_bytes ==
         0;
}

bool have_instructions(const FactorLayout& left, const FactorLayout& right, int capability) {
  if (left.zero || right.zero || left.dtype == DType::u8 || right.dtype == DType::u8) return false;
  if (is_integer(left.dtype))
    return is_integer(right.dtype) && capability >= 75 && right.rows % 4 == 0;
  if (is_integer(right.dtype) || !is_quantized(left.dtype)) return false;
  if (is_packed(left.dtype) || is_packed(right.dtype))
    return left.dtype == right.dtype && has_aligned_rows(left) && has_aligned_rows(right);
  return left.dtype != DType::f8e5m2 || right.dtype != DType::f8e5m2;
}

}  // namespace

std::vector<Candidate> native_product_candidates(const Request& request) {
  const std::array factors = factor_layouts(request.kernel);
  const auto& [left, right] = factors;
  const int capability = request.context.gpu.capability;
  if (!fits_cublaslt(request.kernel) || !have_instructions(left, right, capability)) return {};

  const DType result = request.kernel.output().dtype;
  Staging staging{.depth = round_up(left.depth, matrix_bytes)};
  for (const std::size_t side : {0, 1}) {
    const FactorLayout& factor = factors.at(side);
    if (factor.dtype == DType::i4 || !has_aligned_rows(factor))
      staging.copies.at(side) = unpacked_dtype(factor.dtype);
  }
  if (is_float(left.dtype)) staging.modes = scale_modes(factors, capability);
  if (!staging.modes && result != DType::i32) {
    if (left.group() != left.depth || right.group() != right.depth) return {};
    staging.sums = is_integer(left.dtype) ? DType::i32 : DType::f32;
    if (left.dtype == DType::f4e2m1) {
      if (left.values.shape[0] > 1) return {};
      staging.modes = {ScaleMode::e4m3_per_16, ScaleMode::e4m3_per_16};
    }
  }
  if (right.rows * size_of(staging.sums.value_or(result)) % matrix_bytes != 0) return {};
  return StagedProduct::candidates(request, staging);
}

std::vector<Candidate> widened_product_candidates(const Request& request) {
  const auto [left, right] = factor_layouts(request.kernel);
  const DType dtype = is_quantized(left.dtype) ? request.kernel.output().dtype : left.dtype;
  const bool lacks_dtype = dtype == DType::bf16 && request.context.gpu.capability < 80;
  if (!fits_cublaslt(request.kernel) || !is_float(dtype) || lacks_dtype) return {};
  Staging staging{.copies = {std::nullopt, dtype}, .depth = left.depth, .widens = true};
  if (is_quantized(left.dtype)) staging.copies[0] = dtype;
  return StagedProduct::candidates(request, staging);
}

}  // namespace benchc::cuda
