#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace benchc {

/// The functions that libraries can apply as the last part of a matmul or convolution.
enum class Activation : std::uint8_t { none, relu, gelu, gelu_tanh, sigmoid, tanh, silu };

/// The dtype of a function's result.
enum class Gives : std::uint8_t {
  floats,  ///< its operands' if they are floats, and else f32
  same,    ///< its operands'
  truth,   ///< bool
};

/// Everything about an elementwise op but its SIMD kernel, which the CPU back end finds by name.
struct ElementwiseFunction {
  std::string_view name;
  int arity = 1;
  /// For `benchc export`, with `{}` for each operand. It is empty if scripts cannot call it.
  std::string_view torch;
  /// A unary function ignores `y`.
  double (*reference)(double x, double y) = nullptr;
  /// CUDA C++ in `x` and `y`, which have the type `T`: `float` or `double`.
  std::string_view cuda;
  /// How far a kernel may be off, in units of the arithmetic's roundoff: `relative_error` times
  /// the result, plus `absolute_error` times the larger of 1 and `x`.
  double relative_error = 1;
  double absolute_error = 0;
  Activation activation = Activation::none;
  Gives gives = Gives::floats;
  /// It rises and falls between -1 and 1, so its values at the ends of an interval say nothing.
  bool oscillates = false;
};

/// The function `hash`, which is random to all appearances, of two whole numbers. All three are at
/// least 0 and below `f32_whole_limit`, so it is exact in every arithmetic.
constexpr std::uint32_t hash_of(std::uint32_t x, std::uint32_t y) {
  std::uint32_t bits = x * 0x9E3779B1U + y * 0x85EBCA6BU;
  bits = (bits ^ (bits >> 16U)) * 0x7FEB352DU + y;
  bits = (bits ^ (bits >> 15U)) * 0x846CA68BU;
  return bits >> 8U;
}

std::span<const ElementwiseFunction> elementwise_functions();

/// Both throw `std::logic_error` if there is none.
const ElementwiseFunction& elementwise_function(std::string_view name);
const ElementwiseFunction& elementwise_function(Activation activation);

}  // namespace benchc
