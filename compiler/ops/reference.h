#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>

#include "compiler/ir/graph.h"
#include "compiler/ops/estimate.h"

namespace benchc {

/// Rounding that the written ops do not have, but that the step which replaced them may.
struct Leeway {
  bool folded_weights = false;
  /// Winograd or FFT.
  bool transformed = false;
  /// A GPU library's epilogue, which for 16-bit results may use the hardware's 11-bit tanh.
  bool hardware_tanh = false;
  /// A GPU's product of fp8 or fp4, whose tensor cores keep only about 14 bits of a partial sum.
  bool short_sums = false;
  /// A user's kernel, which may add the terms of a reduction one after another.
  bool any_order = false;
};

/// What a product tells the batch norm that was multiplied into its weights.
struct FoldedProduct {
  /// The sum of the magnitudes of the inputs.
  double inputs = 0;
  double largest_weight = 0;
};

/// Elements of one input at the row-major positions `first`, `first + step` and so on.
struct InputRun {
  std::size_t operand = 0;
  std::int64_t first = 0;
  std::int64_t step = 1;

  [[nodiscard]] InputRun from(std::int64_t skipped) const {
    return {operand, first + skipped * step, step};
  }
};

/// No run that an op is asked for, or asks for, is longer.
inline constexpr std::int64_t longest_run = 128;

/// What an op gathers from a whole row, such as a mean and a variance.
using RowStatistics = std::array<Estimate, 2>;

/// What an op sees while one element of its node is evaluated.
class Reference {
 public:
  Reference(const Graph& graph, const Node& node, Leeway leeway)
      : graph_(graph), node_(node), leeway_(leeway) {}
  virtual ~Reference() = default;

  /// The element of input number `operand` at row-major `position`.
  virtual Estimate input(std::size_t operand, std::int64_t position) = 0;
  /// The same for as many elements as `values` holds, which can be far quicker.
  virtual void inputs(InputRun run, std::span<Estimate> values);
  /// The same with positions in the node's own shape, which the input is broadcast to.
  virtual void broadcast_inputs(InputRun run, std::span<Estimate> values);
  /// What the product that was evaluated last has to tell.
  virtual FoldedProduct& folded_product() = 0;

  /// The element of an input that is repeated at `position` of the node's own shape.
  Estimate broadcast_input(std::size_t operand, std::int64_t position) {
    return input(operand, broadcast_position(position, shape(), input_shape(operand)));
  }

  /// Calls `gather` only the first time that it is asked for the node's row number `row`. Otherwise
  /// a reduction over a row that reads the row's statistics would take quadratic time.
  template <class Gather>
  RowStatistics row_statistics(std::int64_t row, const Gather& gather) {
    const auto known = statistics_.find(row);
    if (known != statistics_.end()) return known->second;
    return statistics_.emplace(row, gather()).first->second;
  }

  /// Calls `visit` with each of `count` elements.
  template <class Visit>
  void for_each_input(InputRun run, std::int64_t count, Visit visit) {
    for_each_piece(run, count, [&](std::span<const Estimate> piece) {
      for (const Estimate value : piece) visit(value);
    });
  }

  void add_inputs(Sum& sum, InputRun run, std::int64_t count) {
    for_each_piece(run, count, [&](std::span<const Estimate> piece) { sum.add(piece); });
  }

  /// Adds the products of `count` pairs of elements.
  void add_products(Sum& sum, InputRun left, InputRun right, std::int64_t count) {
    for_each_piece(left, count, [&](std::span<const Estimate> factors) {
      for_each_input(right, std::ssize(factors),
                     [&, x = factors.begin()](Estimate y) mutable { sum.add_product(*x++, y); });
      right = right.from(std::ssize(factors));
    });
  }

  [[nodiscard]] const Shape& input_shape(std::size_t operand) const {
    return graph_[node_.inputs[operand]].type.shape;
  }
  [[nodiscard]] DType input_dtype(std::size_t operand) const {
    return graph_[node_.inputs[operand]].type.dtype;
  }
  [[nodiscard]] std::size_t input_count() const { return node_.inputs.size(); }
  /// Which of its op's results the node is.
  [[nodiscard]] std::uint32_t result() const { return node_.result; }
  [[nodiscard]] const Shape& shape() const { return node_.type.shape; }
  [[nodiscard]] DType dtype() const { return node_.type.dtype; }
  [[nodiscard]] Leeway leeway() const { return leeway_; }
  [[nodiscard]] Sum new_sum() const { return Sum(dtype(), leeway_.any_order); }
  [[nodiscard]] Arithmetic arithmetic() const { return Arithmetic(dtype()); }

 private:
  template <class Visit>
  void for_each_piece(InputRun run, std::int64_t count, const Visit& visit) {
    std::array<Estimate, longest_run> values;
    for (std::int64_t done = 0; done < count; done += longest_run) {
      const std::span piece(values.data(), std::min(longest_run, count - done));
      inputs(run.from(done), piece);
      visit(piece);
    }
  }

  const Graph& graph_;
  const Node& node_;
  Leeway leeway_;
  std::unordered_map<std::int64_t, RowStatistics> statistics_;
};

}  // namespace benchc
