#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/ops/backward.h"
#include "compiler/ops/op.h"
#include "compiler/ops/registry.h"

namespace benchc {

/// Where a view is along one dimension of its input: at `start`, plus `step` for each place along
/// the view's own dimension `dim`, if it has one.
struct ViewAxis {
  std::optional<std::size_t> dim;
  std::int64_t start = 0;
  std::int64_t step = 1;
};

/// Any view that strides can express, as a part of another op.
std::shared_ptr<const Op> strided_op(std::vector<ViewAxis> axes);

void differentiate_view(const std::vector<ViewAxis>& axes, Backward& backward);

/// `x[...]`, with the arguments `x` and a list of what stands between the brackets. Each item is an
/// integer, `none`, the string `"..."`, or a slice as the list of its start, stop and step, of
/// which any may be `none`.
const OpDefinition& subscript_definition();

}  // namespace benchc
