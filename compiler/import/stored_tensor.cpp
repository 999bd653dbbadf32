#include "compiler/import/stored_tensor.h"

#include <fmt/format.h>

#include "compiler/import/model_file.h"
#include "dsl/diagnostic.h"

namespace benchc::importer {
namespace {

template <class Use>
auto with_stored_tensor(const FileFill& file, const TensorType& type, const Use& use) {
  try {
    const std::shared_ptr<const ModelFile> model = ModelFile::open(file.path);
    const onnx::TensorProto& tensor = model->tensor(file.tensor);
    const TensorType stored = ModelFile::type_of(tensor);
    const bool converts =
        stored.dtype == type.dtype || (is_float(type.dtype) && !is_quantized(type.dtype));
    if (element_count(stored.shape) != element_count(type.shape) || !converts) {
      throw ModelError(fmt::format("has '{}' as {}, which cannot fill {}",
                                   dsl::abbreviate(file.tensor, 200), to_string(stored),
                                   to_string(type)));
    }
    return use(*model, tensor);
  } catch (const ModelError& error) {
    throw std::runtime_error(fmt::format("'{}' {}", file.path, error.what()));
  }
}

}  // namespace

std::string check_stored_tensor(const FileFill& file, const TensorType& type) {
  return with_stored_tensor(file, type,
                            [](const ModelFile& model, const onnx::TensorProto& tensor) {
                              return model.file_of(tensor);
                            });
}

void read_stored_tensor(const FileFill& file, const TensorType& type, std::byte* destination) {
  with_stored_tensor(file, type, [&](const ModelFile& model, const onnx::TensorProto& tensor) {
    model.read(tensor, type.dtype, destination);
  });
}

}  // namespace benchc::importer
