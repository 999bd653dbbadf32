#pragma once

#include <set>
#include <string>
#include <vector>

#include "dsl/source.h"

// A model becomes a script, so that there is one front end. Everything throws UsageError.
namespace benchc::importer {

/// Whether its name is that of a model's file, be it ONNX or a kind that gets an explanation.
bool is_model_path(const std::string& path);

struct ImportedModel {
  std::string script;
  /// The model's own, and those of its external data.
  std::set<std::string> files;
};

/// The script names the model as `path_in_script`. The assignments are those of `--set`.
ImportedModel import_model(const std::string& path, const std::string& path_in_script,
                           const std::vector<std::string>& assignments);

/// The same script, as if it lay beside the model.
dsl::Source model_source(const std::string& path, const std::vector<std::string>& assignments);

}  // namespace benchc::importer
