#pragma once

#include <string>

namespace benchc::importer {

/// Throws ModelError for a file that is empty, or that is known to be something else than ONNX.
void refuse_foreign_file(const std::string& path);

}  // namespace benchc::importer
