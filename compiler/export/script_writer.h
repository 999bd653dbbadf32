#pragma once

#include <map>
#include <string>

#include "compiler/ir/case.h"

namespace benchc::exporter {

/// Collects cases into one stand-alone PyTorch script.
class ScriptWriter {
 public:
  void add(const Case& bench_case, const std::string& label);
  [[nodiscard]] std::string text() const;

 private:
  std::string class_for(const Graph& graph);

  /// Cases that differ only in their settings share a class.
  std::map<std::string, std::string> class_by_forward_;
  std::string classes_;
  std::string cases_;
  bool trains_ = false;
};

}  // namespace benchc::exporter
