#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "compiler/ops/definition.h"

namespace benchc {

/// The dimensions that an op combines its first input over, from the arguments `dim` and `keepdim`.
class ReducedDims {
 public:
  ReducedDims(const OpCall& call, const TensorType& input);

  /// The dimensions are in ascending order.
  [[nodiscard]] const std::vector<std::int64_t>& dims() const { return dims_; }
  [[nodiscard]] bool are_kept() const { return kept_; }
  [[nodiscard]] Shape result_shape() const;
  /// The input's shape with size 1 in each reduced dimension.
  [[nodiscard]] Shape kept_shape() const;
  /// The input's shape with size 1 in the other dimensions.
  [[nodiscard]] Shape row_shape() const;
  /// How many elements each result is made of.
  [[nodiscard]] std::int64_t count() const;

  /// Calls `visit` with runs, and their length, that hold the elements of the result at `position`.
  void for_each_run(std::int64_t position,
                    const std::function<void(InputRun, std::int64_t)>& visit) const;

 private:
  Shape input_;
  std::vector<std::int64_t> dims_;
  bool kept_;
};

}  // namespace benchc
