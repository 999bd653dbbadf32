#pragma once

// ONNX's headers take these two from their own build.
#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

#include <stdexcept>

namespace benchc::importer {

/// What is wrong with a model file, as the end of a sentence that starts with the file's name.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace benchc::importer
