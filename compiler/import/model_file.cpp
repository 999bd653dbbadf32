#include "compiler/import/model_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>

#include "compiler/import/foreign_files.h"
#include "compiler/import/skeleton.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/diagnostic.h"
#include "dsl/unicode.h"

namespace benchc::importer {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_tensor(const onnx::TensorProto& tensor, const std::string& problem) {
  throw ModelError(fmt::format("has a tensor '{}' {}", dsl::abbreviate(tensor.name()), problem));
}

std::string external_entry(const onnx::TensorProto& tensor, std::string_view key) {
  const auto found =
      std::ranges::find(tensor.external_data(), key, &onnx::StringStringEntryProto::key);
  return found == tensor.external_data().end() ? "" : found->value();
}

std::int64_t external_number(const onnx::TensorProto& tensor, std::string_view key,
                             std::int64_t otherwise) {
  const std::string text = external_entry(tensor, key);
  std::int64_t number = otherwise;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (!text.empty() && (error != std::errc() || end != text.data() + text.size() || number < 0))
    refuse_tensor(tensor, fmt::format("whose {} is not a count of bytes", key));
  return number;
}

bool lies_under(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

/// The narrow types have their bits in the low bytes of an `int32_data` each.
std::string bytes_in_message(const onnx::TensorProto& tensor, DType dtype) {
  if (tensor.has_raw_data()) return tensor.raw_data();
  std::string bytes;
  const auto append = [&](const auto& numbers) {
    const std::size_t size = is_packed(dtype) ? 1 : size_of(dtype);
    for (const auto& number : numbers)
      bytes.append(reinterpret_cast<const char*>(&number), std::min(size, sizeof number));
  };
  append(tensor.float_data());
  append(tensor.double_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  return bytes;
}

/// Converting in pieces keeps a large tensor from being held twice.
void read_converted(std::istream& stream, const TensorType& stored, DType dtype,
                    std::byte* destination) {
  constexpr std::int64_t piece_elements = 1 << 16;
  if (storage_dtype(dtype) == stored.dtype && dtype != DType::boolean) {
    stream.read(reinterpret_cast<char*>(destination), byte_count(stored));
    return;
  }
  std::vector<std::byte> piece;
  for (std::int64_t first = 0, count = element_count(stored.shape); first < count;
       first += piece_elements) {
    const std::int64_t length = std::min(piece_elements, count - first);
    piece.resize(byte_count({stored.dtype, {length}}));
    if (!stream.read(reinterpret_cast<char*>(piece.data()), std::ssize(piece))) return;
    for (std::int64_t at = 0; at < length; ++at) {
      store_element(dtype, load_element(stored.dtype, &piece[byte_offset(stored.dtype, at)], at),
                    destination + byte_offset(dtype, first + at), first + at);
    }
  }
}

}  // namespace

std::optional<DType> dtype_of_onnx(std::int64_t data_type) {
  using T = onnx::TensorProto;
  // Older releases of the schema have no names for the last four.
  static const std::map<std::int64_t, DType> dtypes{
      {T::FLOAT, DType::f32},     {T::DOUBLE, DType::f64},   {T::FLOAT16, DType::f16},
      {T::BFLOAT16, DType::bf16}, {T::BOOL, DType::boolean}, {T::INT32, DType::i32},
      {T::INT64, DType::i64},     {T::INT8, DType::i8},      {T::UINT8, DType::u8},
      {17, DType::f8e4m3},        {19, DType::f8e5m2},       {22, DType::i4},
      {23, DType::f4e2m1}};
  const auto found = dtypes.find(data_type);
  return found == dtypes.end() ? std::nullopt : std::optional(found->second);
}

std::string name_of_data_type(std::int64_t data_type) {
  const bool has_name = data_type >= 0 && data_type <= onnx::TensorProto::DataType_MAX;
  return has_name ? onnx::TensorProto::DataType_Name(static_cast<int>(data_type))
                  : std::to_string(data_type);
}

ModelFile::ModelFile(std::string path) : path_(std::move(path)), model_(read_skeleton(path_)) {
  for (const onnx::TensorProto& tensor : model_.graph().initializer())
    add_tensor(tensor.name(), tensor);
  for (const onnx::NodeProto& node : model_.graph().node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_t()) add_tensor(node.output().empty() ? "" : node.output(0), attribute.t());
    }
  }
}

std::shared_ptr<const ModelFile> ModelFile::open(const std::string& path) {
  static std::mutex mutex;
  static std::shared_ptr<const ModelFile> last;
  static std::tuple<fs::path, fs::file_time_type, std::uintmax_t> identity;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw ModelError(fmt::format("cannot be read: {}", error.message()));
  if (!is_regular_file(status)) throw ModelError("is not a regular file");
  const std::tuple wanted{fs::absolute(path), fs::last_write_time(path), fs::file_size(path)};
  const std::scoped_lock lock(mutex);
  if (!last || identity != wanted) {
    refuse_foreign_file(path);
    last = std::make_shared<const ModelFile>(std::get<fs::path>(wanted).string());
    identity = wanted;
  }
  return last;
}

void ModelFile::add_tensor(const std::string& name, const onnx::TensorProto& tensor) {
  constexpr std::size_t longest_key = 200;
  std::string key = dsl::printable(name.substr(0, longest_key));
  while (key.empty() || tensors_.contains(key)) key += fmt::format("#{}", tensors_.size());
  tensors_[key] = &tensor;
  keys_[&tensor] = key;
}

const onnx::TensorProto& ModelFile::tensor(const std::string& key) const {
  const auto found = tensors_.find(key);
  if (found == tensors_.end())
    throw ModelError(fmt::format("has no tensor '{}'", dsl::abbreviate(key, 200)));
  return *found->second;
}

TensorType ModelFile::type_of(const onnx::TensorProto& tensor) {
  const std::optional<DType> dtype = dtype_of_onnx(tensor.data_type());
  if (!dtype)
    refuse_tensor(tensor, fmt::format("of the type {}, which is not supported",
                                      name_of_data_type(tensor.data_type())));
  if (tensor.dims_size() > static_cast<int>(max_rank))
    refuse_tensor(tensor, fmt::format("that is past the limit of rank {}", max_rank));
  TensorType type{*dtype, {tensor.dims().begin(), tensor.dims().end()}};
  if (std::ranges::any_of(type.shape, [](std::int64_t size) { return size < 0; }))
    refuse_tensor(tensor, "with a negative size");
  try {
    byte_count(type);
  } catch (const ScriptMistake&) {
    refuse_tensor(tensor, "whose size overflows 64 bits");
  }
  return type;
}

std::string ModelFile::file_of(const onnx::TensorProto& tensor) const {
  const std::string location = external_entry(tensor, "location");
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL || location.empty()) return path_;
  const fs::path folder = fs::absolute(path_).parent_path();
  std::error_code error;
  const fs::path file = fs::weakly_canonical(folder / location, error);
  // In a download cache, the model and its data are both links into one other folder.
  const bool is_beside = lies_under(file, fs::canonical(folder)) ||
                         lies_under(file, fs::canonical(path_).parent_path());
  if (error || !is_beside || location.find('\0') != std::string::npos)
    refuse_tensor(tensor, fmt::format("whose data is not under the model's folder, but at '{}'",
                                      dsl::abbreviate(location, 200)));
  return file.string();
}

void ModelFile::read(const onnx::TensorProto& tensor, DType dtype, std::byte* destination) const {
  const TensorType stored = type_of(tensor);
  const std::int64_t bytes = byte_count(stored);
  const auto require_bytes = [&](std::int64_t found) {
    if (found != bytes)
      refuse_tensor(
          tensor, fmt::format("with {} bytes, where {} needs {}", found, to_string(stored), bytes));
  };
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL) {
    std::istringstream stream(bytes_in_message(tensor, stored.dtype));
    require_bytes(std::ssize(stream.view()));
    return read_converted(stream, stored, dtype, destination);
  }
  require_bytes(external_number(tensor, "length", bytes));
  const std::string file = file_of(tensor);
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored))
    throw ModelError(fmt::format(
        "keeps its weights in '{}', which is missing; without them, only check works", file));
  std::ifstream stream(file, std::ios::binary);
  read_converted(stream.seekg(external_number(tensor, "offset", 0)), stored, dtype, destination);
  if (!stream)
    throw ModelError(
        fmt::format("keeps its weights in '{}', which is truncated or cannot be read", file));
}

}  // namespace benchc::importer
