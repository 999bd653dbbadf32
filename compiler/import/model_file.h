#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/import/onnx_schema.h"
#include "compiler/ir/shape.h"

namespace benchc::importer {

/// It is absent for one of ONNX's data types that benchc lacks.
std::optional<DType> dtype_of_onnx(std::int64_t data_type);
std::string name_of_data_type(std::int64_t data_type);

/// An ONNX file without its large tensors, which are read when they are asked for. Everything
/// throws ModelError.
class ModelFile {
 public:
  explicit ModelFile(std::string path);
  /// The file that was opened last is kept, since each of its weights asks for it again.
  static std::shared_ptr<const ModelFile> open(const std::string& path);

  [[nodiscard]] const onnx::ModelProto& model() const { return model_; }

  /// What `load` calls an initializer, or the value of a Constant node. It is the tensor's own
  /// name, if that is distinct and printable.
  [[nodiscard]] const std::string& key_of(const onnx::TensorProto& tensor) const {
    return keys_.at(&tensor);
  }
  [[nodiscard]] const onnx::TensorProto& tensor(const std::string& key) const;

  /// Its sizes may be 0.
  static TensorType type_of(const onnx::TensorProto& tensor);
  /// The file that holds its elements, which need not exist.
  [[nodiscard]] std::string file_of(const onnx::TensorProto& tensor) const;
  /// Fills `destination` with its elements as `dtype`.
  void read(const onnx::TensorProto& tensor, DType dtype, std::byte* destination) const;

 private:
  void add_tensor(const std::string& name, const onnx::TensorProto& tensor);

  std::string path_;
  onnx::ModelProto model_;
  std::map<std::string, const onnx::TensorProto*> tensors_;
  std::map<const onnx::TensorProto*, std::string> keys_;
};

}  // namespace benchc::importer
