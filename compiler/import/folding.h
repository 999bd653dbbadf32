#pragma once

// The elements of a call's result, where they are known before anything runs.

#include <optional>

#include "compiler/import/draft.h"

namespace benchc::importer {

/// Finds `Call::items`. The call must have its sizes.
std::optional<Terms> items_of(const Call& call, const Graph& graph);

}  // namespace benchc::importer
