#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/import/draft.h"
#include "compiler/import/names.h"

namespace benchc::importer {

/// What a script has besides its calls. All the names come from one Names.
struct Interface {
  std::vector<std::pair<std::string, std::int64_t>> params;
  std::vector<Tensor> inputs;
  /// Each is a different op's result.
  std::vector<std::pair<std::string, Tensor>> outputs;
  /// Of the model's file, as `load` needs it. The draft's initializers leave it out.
  std::string path;
};

/// Has only the calls that the outputs need.
std::string script_text(Draft& draft, const Interface& interface, Names names);

}  // namespace benchc::importer
