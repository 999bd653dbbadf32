#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/ops/op_call.h"

namespace benchc {

/// An einsum with a label for every dimension. Those that `...` stands for get digits.
struct EinsumEquation {
  std::vector<std::string> inputs;
  std::string output;
  std::map<char, std::int64_t> sizes;

  [[nodiscard]] Shape shape_of(const std::string& labels) const;
};

/// Reads the call's argument `equation`. A size of 1 broadcasts.
EinsumEquation read_equation(const OpCall& call, const std::vector<NodeId>& operands);

}  // namespace benchc
