#pragma once

// What the file of an op is written with. The build finds each function of this folder that is
// declared as `std::vector<OpDefinition> NAME()`, and `all_ops` joins what they return.

#include "compiler/lower/step_builder.h"
#include "compiler/ops/backward.h"
#include "compiler/ops/op_call.h"
#include "compiler/ops/reference.h"
#include "compiler/ops/torch_call.h"

namespace benchc {

/// For ops that also take fewer dimensions than they work in: `x` with leading sizes of 1 added or
/// removed.
NodeId with_rank(OpCall& call, NodeId x, std::size_t rank);

/// The op of an elementwise function that scripts cannot call.
std::shared_ptr<const Op> function_op(std::string_view name);

inline Value tensor_value(NodeId id) { return {TensorValue{id}}; }
inline Value integer_value(std::int64_t number) { return {number}; }

/// The parameter that most ops start with.
inline OpParameter input_parameter() { return {"x", {}, {"input"}}; }

inline FlopCounts flop_per_element(const Node& node, std::int64_t flop) {
  return {.other = checked_multiply(element_count(node.type.shape), flop)};
}

}  // namespace benchc
