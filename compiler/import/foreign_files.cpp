#include "compiler/import/foreign_files.h"

#include <array>
#include <fstream>
#include <string_view>

#include "compiler/import/onnx_schema.h"

namespace benchc::importer {
namespace {

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  const char* message;
};

constexpr const char* pytorch_file =
    "is a PyTorch file or a zip archive, not an ONNX model; unpack it, or load the model in "
    "PyTorch and save it with torch.onnx.export";

constexpr auto signatures = std::to_array<Signature>({
    {0, "version https://git-lfs",
     "is a Git LFS pointer, not the model itself; run 'git lfs pull'"},
    {0, "PK\x03\x04", pytorch_file},
    {0, "\x80\x02", pytorch_file},
    {0, "\x1f\x8b", "is compressed with gzip; unpack it first"},
    {0, "GGUF",
     "is a GGUF file, not an ONNX model; examples/llm.bench times a quantised language model of "
     "any size"},
    {0, "\x89HDF", "is a Keras or HDF5 file, not an ONNX model; convert it with tf2onnx"},
    {4, "TFL3", "is a TensorFlow Lite file, not an ONNX model; convert it with tf2onnx"},
    {4, "ORTM", "is in ONNX Runtime's own format; use the .onnx file that it was made from"},
    {8, "{\"",
     "is a safetensors file, which has weights but no ops; load the model in PyTorch and save it "
     "with torch.onnx.export"},
    {0, "<", "is a web page or XML, not an ONNX model; download the raw file"},
    {0, "\n<", "is a web page or XML, not an ONNX model; download the raw file"},
});

}  // namespace

void refuse_foreign_file(const std::string& path) {
  std::array<char, 32> head{};
  std::ifstream file(path, std::ios::binary);
  if (file && file.peek() == std::ifstream::traits_type::eof())
    throw ModelError("is empty; download or export it again");
  file.read(head.data(), head.size());
  // A model starts with the number of its format.
  if (head[0] == '\x08' && head[2] != '\0') return;
  for (const auto& [offset, bytes, message] : signatures) {
    if (std::string_view(head.data(), head.size()).substr(offset).starts_with(bytes))
      throw ModelError(message);
  }
}

}  // namespace benchc::importer
