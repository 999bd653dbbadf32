#pragma once

// The attributes and methods of a tensor, besides the ops, which are all methods too.

#include <functional>
#include <string_view>
#include <vector>

#include "compiler/ops/registry.h"

namespace benchc::elaborate {

struct MemberCall {
  /// One for each parameter, of which the tensor is the first.
  const std::vector<Value>& arguments;
  TensorType type;
  Device device;
  /// Applies an op to the tensor and one more argument.
  std::function<Value(std::string_view op, Value argument)> apply;
};

struct TensorMember {
  std::string_view name;
  /// Empty for an attribute, which is written without parentheses.
  std::vector<OpParameter> parameters;
  Value (*run)(const MemberCall& call) = nullptr;

  [[nodiscard]] bool is_method() const { return !parameters.empty(); }
};

const std::vector<TensorMember>& all_members();
const TensorMember* find_member(std::string_view name);

/// Whether the method's list may be written as its items, as in `x.view(2, -1)`.
bool takes_loose_sizes(std::string_view method);

}  // namespace benchc::elaborate
