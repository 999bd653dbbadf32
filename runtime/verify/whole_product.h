#pragma once

#include <vector>

#include "compiler/ops/reference.h"
#include "runtime/verify/whole_reference.h"

namespace benchc {

/// The terms of every element of a `matmul` or a `linear`, added up by the CPU's own products.
class WholeProduct {
 public:
  WholeProduct(const Graph& graph, const Node& node, const Estimates& left, const Estimates& right,
               const HostWorkers& workers);

  /// What the op's own `evaluate` gives.
  [[nodiscard]] Estimate at(Reference& reference, std::int64_t position) const;

 private:
  std::int64_t depth_ = 0;
  std::int64_t columns_ = 0;
  std::vector<double> totals_;
  std::vector<double> magnitudes_;
  /// It is empty if both factors are exact.
  std::vector<double> inherited_;
};

}  // namespace benchc
