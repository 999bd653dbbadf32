#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "compiler/import/names.h"
#include "compiler/import/onnx_schema.h"
#include "compiler/import/term.h"

namespace benchc::importer {

/// The params that stand for the sizes that a model leaves open.
class SymbolicSizes {
 public:
  /// Each assignment is `NAME=VALUE[,VALUE...]`. A first value that is a number becomes the
  /// default.
  SymbolicSizes(Names& names, const std::vector<std::string>& assignments)
      : names_(names), assignments_(assignments) {}

  Terms sizes_of(const onnx::ValueInfoProto& input, bool is_image);
  [[nodiscard]] const std::vector<std::pair<std::string, std::int64_t>>& params() const {
    return params_;
  }

 private:
  Term param(const std::string& name, std::int64_t usual);

  Names& names_;
  const std::vector<std::string>& assignments_;
  std::map<std::string, Term> terms_;
  std::vector<std::pair<std::string, std::int64_t>> params_;
};

}  // namespace benchc::importer
