#pragma once

#include <cstddef>
#include <vector>

#include "compiler/plan/kernel.h"
#include "runtime/verify/periodic_tensor.h"

namespace benchc {

/// The number of values that a probe's inputs take in turn, and so the longest useful period.
inline constexpr std::int64_t phase_count = 17;

/// Where a subscript adds a value to the loop's coordinates, the grid holds for values up to this.
inline constexpr std::int64_t longest_shift = 2 * phase_count;

/// Whether the subscript depends on the loop's coordinates.
bool has_steps(const Subscript& subscript);

/// Sorts the points of a loop into a few classes, such that the program has the same values at all
/// points of a class if its inputs repeat as the grid says.
struct LoopGrid {
  struct Input {
    /// There is one for each of its dimensions.
    std::vector<Repetition> repetitions;
    /// The dimensions that a row runs through. The first and the last element of each stand apart.
    std::vector<bool> along_row;
  };

  explicit LoopGrid(const Kernel& original);

  [[nodiscard]] const LoopKernel& loop() const { return std::get<LoopKernel>(kernel.operation); }
  [[nodiscard]] const LoopProgram& program() const { return loop().program; }
  [[nodiscard]] std::vector<Repetition> repetitions() const;
  /// The number of classes in each kept dimension, and in each reduced one.
  [[nodiscard]] Shape row_classes() const;
  [[nodiscard]] Shape term_classes() const;
  /// Whether it is a reduced dimension along which a long window hangs over the edge of its input,
  /// so that its taps have many classes, but only a few in any one row.
  [[nodiscard]] bool is_long_window(std::size_t dim) const;
  /// The classes of such a dimension in the row whose kept coordinates are `point`. The last tap
  /// stays apart.
  [[nodiscard]] std::vector<Axis::Class> window_classes(std::size_t dim, const Index& point) const;
  /// Whether every class can be evaluated within a few seconds, in tables of modest size.
  [[nodiscard]] bool is_affordable() const;

  /// The same loop in the fewest dimensions: at least one kept, and then at least one reduced.
  Kernel kernel;
  std::size_t kept_rank = 0;
  /// One for each dimension of that loop.
  std::vector<Axis> axes;
  std::vector<Input> inputs;
};

}  // namespace benchc
