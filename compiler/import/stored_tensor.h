#pragma once

#include <cstddef>
#include <string>

#include "compiler/ir/initializer.h"
#include "compiler/ir/shape.h"

// `load(path, name)`. Both throw `std::runtime_error` with a message that names the file.
namespace benchc::importer {

/// The tensor must have as many elements as `type`. Returns the file that should hold them.
std::string check_stored_tensor(const FileFill& file, const TensorType& type);
void read_stored_tensor(const FileFill& file, const TensorType& type, std::byte* destination);

}  // namespace benchc::importer
