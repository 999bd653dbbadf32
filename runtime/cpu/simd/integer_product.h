#pragma once

// The inner loops of products of 8-bit and 4-bit integers.
//
// A *word* is 32 bits of a row of the right factor. Masks and shifts split it into *units*, each of
// which one instruction multiplies by 32 bits of the left factor. The units hold the values plus a
// bias, and each sum starts at what takes that off again. Rows are cut into *blocks* of words, and
// those into *segments*, over which integers are summed before they meet their scales.

#include <cstdint>
#include <vector>

#include "runtime/cpu/simd/block.h"

namespace benchc::cpu {

inline constexpr std::int64_t block_words = 128;
inline constexpr std::int64_t word_bytes = 4;

/// The instructions that multiply.
enum class DotProduct : std::uint8_t {
  words,   ///< pairs of 16 bits, which every CPU has
  halves,  ///< pairs of bytes into 16 bits, which cannot overflow if one side has 4 bits
  bytes,   ///< four bytes at once: VNNI, or NEON's `sdot`
};

/// Those that this CPU has for such factors, with the fastest first.
std::vector<DotProduct> dot_products_for(DType left, DType right);

/// One block of one left row is planes of `block_words`: one for each unit, then the start of each
/// segment's sum, and then its f32 scale.
inline std::int64_t left_block_words(int units) { return (units + 2) * block_words; }

/// Some rows of the right factor, where they lie.
struct IntegerRows {
  const std::byte* first = nullptr;
  std::int64_t row_bytes = 0;
  std::int64_t rows = 0;
  /// So many bytes of each row are to be read.
  std::int64_t bytes = 0;
};

/// Rows of the left factor times one panel, over one block.
struct IntegerTile {
  const std::int32_t* left = nullptr;
  std::int64_t rows = 0;
  const std::int32_t* panel = nullptr;
  /// A row of `panel_columns` for each segment.
  const float* scales = nullptr;
  std::int64_t segments = 0;
  std::int64_t segment_words = 0;
  /// What the results are added to: f32, or `int32_t` in an exact product.
  Plane sums;
};

/// One row of the left factor, whose segments are single words, times rows that are read in place.
struct IntegerVectorProduct {
  const std::int32_t* left = nullptr;
  /// This is the distance from one of its blocks to the next.
  std::int64_t left_stride = 0;
  IntegerRows right;
  /// In f32, with a column for each group, and a vector of finite numbers after the last.
  Plane scales;
  /// It divides `lanes`, or is a multiple of it.
  std::int64_t group_words = 0;
  /// One for each row, of the same kind as a tile's.
  std::byte* results = nullptr;
};

struct IntegerFunctions {
  std::int64_t lanes = 1;
  std::int64_t panel_columns = 1;
  std::int64_t tile_rows = 1;
  int units = 1;
  /// The longest segment whose sum cannot overflow.
  std::int64_t most_segment_words = block_words;

  /// Fills the units and starts of a left block from a byte for each element.
  void (*prepare_left)(const std::byte* elements, bool is_signed, std::int64_t segment_words,
                       std::int32_t* block) = nullptr;
  /// Turns a block of up to `panel_columns` rows, so that a vector has one unit of each row.
  void (*pack)(const IntegerRows& rows, std::int32_t* panel) = nullptr;
  void (*multiply_tile)(const IntegerTile& tile) = nullptr;
  void (*multiply_vector)(const IntegerVectorProduct& product) = nullptr;
};

/// An `exact` product has no scales, and sums in `int32_t`.
IntegerFunctions integer_functions(DotProduct dot, DType right, bool exact);

/// Multiplies bytes in registers as fast as the CPU can, and returns how many FLOP that counts for.
double run_integer_multiply_adds(std::int64_t rounds);

}  // namespace benchc::cpu
