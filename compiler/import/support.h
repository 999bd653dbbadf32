#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/import/onnx_node.h"

namespace benchc::importer {

/// Null for an op that is not supported.
const Converter* find_converter(const onnx::NodeProto& node);

/// All that a model needs and benchc lacks, for one error.
class Unsupported {
 public:
  /// Notes what is wrong with the node's op or attributes, and says whether anything is.
  bool check(const onnx::NodeProto& node);
  void add(const onnx::NodeProto& node, const std::string& problem);
  /// Throws ModelError if anything was noted.
  void require_none() const;

 private:
  struct Sightings {
    std::int64_t count = 0;
    std::string first_node;
  };

  std::map<std::string, Sightings> problems_;
};

}  // namespace benchc::importer
