#pragma once

#include <cstdint>
#include <string>

#include "compiler/import/onnx_schema.h"

namespace benchc::importer {

inline constexpr std::int64_t max_model_nodes = 100'000;

/// Reads what an import needs of a model file, and steps over the rest. A large tensor is left in
/// the file, and described as external data with an empty location. Throws ModelError.
onnx::ModelProto read_skeleton(const std::string& path);

}  // namespace benchc::importer
