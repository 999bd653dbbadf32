#include "runtime/npy/tensor_file.h"

#include "compiler/import/stored_tensor.h"
#include "runtime/npy/npy.h"

namespace benchc {

std::string check_tensor_file(const FileFill& file, const TensorType& type) {
  if (!file.tensor.empty()) return importer::check_stored_tensor(file, type);
  check_npy(file.path, type);
  return file.path;
}

void read_tensor_file(const FileFill& file, const TensorType& type, std::byte* destination) {
  if (file.tensor.empty()) return read_npy(file.path, type, destination);
  importer::read_stored_tensor(file, type, destination);
}

}  // namespace benchc
