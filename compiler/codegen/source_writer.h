#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/codegen/generate.h"

namespace benchc::codegen {

inline constexpr std::int64_t warp_threads = 32;
inline constexpr std::int64_t block_threads = 256;
/// Enough blocks to fill the largest GPUs, and enough to give nearly every multiprocessor one.
inline constexpr std::int64_t wanted_blocks = 1024;
inline constexpr std::int64_t multiprocessors = 128;
/// The widest load or store of one thread.
inline constexpr std::int64_t vector_bytes = 16;

/// Builds a translation unit: a prelude, then this kernel's constants, then code that uses them.
///
/// The prelude has `T`, the arithmetic type; `Index`, wide enough for every position; the storage
/// types, which are named like the dtypes; `widen` and `narrow<S>`; `load` and `store`, which move
/// an array of `T` from and to aligned, consecutive elements; and `EACH(i, n)`, an unrolled loop.
class SourceWriter {
 public:
  SourceWriter(const Kernel& kernel, DType arithmetic, std::int64_t threads);
  /// It writes code that has no Kernel, and in which `Index` has 64 bits.
  SourceWriter(DType storage, std::int64_t threads);

  void constant(std::string_view name, std::int64_t value);
  void flag(std::string_view name, bool value);
  /// Defines `Index name(Index position)`: see `offset_expression`.
  void offset_function(std::string_view name, const Shape& sizes, const Strides& strides);
  /// Defines `team_reduce<team, spacing>(value, combine)`, and `Sum` and `Max` to combine with.
  void team_reduction();
  /// Defines `team_scan<team, spacing>(value)`, which gives the sums `before` and `total`.
  void team_scan();
  void add(std::string_view code) { text_ += code; }

  /// Adds the `__global__` function, whose `body` has no outer braces.
  CudaFunction finish(std::string name, std::string_view parameters, std::string_view body,
                      std::int64_t blocks);

 private:
  void write_prelude(const std::vector<DType>& stored, DType arithmetic, bool wide_index);

  std::string text_;
  std::int64_t threads_;
};

std::string_view storage_type(DType dtype);

std::string input_pointer(std::size_t input);
std::string output_pointer(std::size_t output);

/// `const f32* in0, const f32* in1, f32* out, f32* out1`. They are `__restrict__` except in a loop,
/// whose outputs may be its inputs.
std::string pointer_parameters(const Kernel& kernel);

/// An expression of type `T`.
std::string literal(double value);

/// The offset of the element at `position`, a row-major count over `sizes`.
std::string offset_expression(std::string_view position, const Shape& sizes,
                              const Strides& strides);

/// Over a loop of this shape, leaving out the subscript's value.
std::int64_t highest_position(const Subscript& subscript, const Shape& shape);

/// The most elements, up to `vector_bytes`, that one aligned access to `tensor` can move along a
/// dimension of stride 1 and this `length`, given the strides of the other dimensions.
std::int64_t aligned_lanes(const TensorRef& tensor, std::int64_t length,
                           const Strides& other_strides = {});

/// The least power of two that is at least `value`, but no more than `limit`.
std::int64_t power_of_two_covering(std::int64_t value, std::int64_t limit);

}  // namespace benchc::codegen
