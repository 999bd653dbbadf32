#pragma once

#include <string_view>

#include "compiler/import/draft.h"

namespace benchc::importer {

/// A size is an operand's where that is plain, and else it is asked of the result, which
/// `mention` names. A tensor that is asked for its sizes can no longer vanish into a larger op.
Terms sizes_of(const Call& call, const Node& node, std::string_view mention);

}  // namespace benchc::importer
