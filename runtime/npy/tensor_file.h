#pragma once

#include <cstddef>
#include <string>

#include "compiler/ir/initializer.h"
#include "compiler/ir/shape.h"

// What `load` reads: a NumPy file, or one tensor of an ONNX file. Both throw `std::runtime_error`.
namespace benchc {

/// Returns the file that holds the elements. For a model, that one need not exist yet.
std::string check_tensor_file(const FileFill& file, const TensorType& type);

/// Fills `byte_count(type)` bytes.
void read_tensor_file(const FileFill& file, const TensorType& type, std::byte* destination);

}  // namespace benchc
