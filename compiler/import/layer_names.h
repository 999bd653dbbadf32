#pragma once

#include <string>
#include <vector>

#include "compiler/import/onnx_schema.h"

namespace benchc::importer {

/// The layers that a node lies in, from the outermost, as its exporter recorded them.
std::vector<std::string> layers_of(const onnx::NodeProto& node);

}  // namespace benchc::importer
