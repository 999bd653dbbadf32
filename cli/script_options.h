#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/input_files.h"
#include "compiler/elaborate/elaborate.h"

namespace benchc::cli {

struct LoadedScripts {
  CaseSet cases;
  /// The scripts, their imports, and the tensors that their cases load.
  InputFiles inputs;
};

/// What every command that takes scripts shares: `FILE...`, `-e`, `--set`, `--bench`, and the flags
/// that override settings.
class ScriptOptions {
 public:
  /// They point into this object, which must stay where it is.
  std::vector<Option> options();

  /// Reads the scripts and checks every case. Throws ScriptError or UsageError.
  [[nodiscard]] LoadedScripts load() const;

  /// The same with changed options, such as another count of GPUs.
  [[nodiscard]] LoadedScripts load(ElaborateOptions options) const {
    return load(std::move(options), read_sources());
  }
  [[nodiscard]] LoadedScripts load(ElaborateOptions options,
                                   std::vector<dsl::Source> sources) const;
  [[nodiscard]] std::vector<dsl::Source> read_sources() const;
  [[nodiscard]] ElaborateOptions elaborate_options() const;

 private:
  std::vector<std::string> files_;
  std::vector<std::string> inline_scripts_;
  std::vector<std::string> assignments_;
  std::vector<std::string> benches_;
  std::vector<std::string> inputs_;
  std::map<std::string, std::optional<std::string>> settings_;
  std::map<std::string, std::optional<bool>> switches_;
};

}  // namespace benchc::cli
