#pragma once

// `using kernel(...)`. Everything throws ScriptMistake.

#include <string>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/ir/own_kernel.h"
#include "compiler/ops/registry.h"

namespace benchc::elaborate {

const std::vector<OpParameter>& kernel_parameters();

/// Takes a value for each of those parameters. The file is relative to `folder`.
OwnKernel expect_kernel(const std::vector<Value>& arguments, const std::string& folder);

/// The tensors among the values, in order, those in lists included.
std::vector<NodeId> tensors_among(const std::vector<Value>& values);

}  // namespace benchc::elaborate
