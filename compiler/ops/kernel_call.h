#pragma once

// A call of a function that has a user's kernel. The function's body stays in the graph as written,
// where it is counted, verified against and exported. The call reads the arguments and then the
// body's results, which it passes on.

#include <memory>
#include <string>

#include "compiler/ir/own_kernel.h"
#include "compiler/ops/op.h"

namespace benchc {

std::shared_ptr<const Op> kernel_call_op(std::string function, OwnKernel kernel,
                                         std::size_t argument_count);

/// The node must be the call of a kernel.
std::size_t argument_count(const Node& call);
inline bool is_kernel_call(const Node& node) { return is_kind(node, OpTraits::Kind::own_kernel); }

}  // namespace benchc
