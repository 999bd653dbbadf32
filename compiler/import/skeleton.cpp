// Parsing a whole model would hold its weights twice, and a small file could ask for any amount of
// memory. So its fields are first copied one by one, within limits, and only the copy is parsed.

#include "compiler/import/skeleton.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/unknown_field_set.h>
#include <google/protobuf/wire_format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <limits>
#include <tuple>

namespace benchc::importer {
namespace {

namespace protobuf = google::protobuf;
using Wire = protobuf::internal::WireFormatLite;

constexpr std::int64_t max_model_fields = 4'000'000;
constexpr std::int64_t max_skeleton_bytes = 128 << 20;
constexpr int largest_tensor_copied = 1024;

enum class Treatment : std::uint8_t {
  drop,
  copy,
  copy_message,
  leave_in_file,
  model,
  graph,
  node,
  attribute,
  tensor
};

/// What becomes of a field that has a length, in a message of that kind.
Treatment treatment_of(Treatment message, int field) {
  const auto is_among = [field](std::initializer_list<int> fields) {
    return std::ranges::count(fields, field) > 0;
  };
  using A = onnx::AttributeProto;
  using G = onnx::GraphProto;
  using T = onnx::TensorProto;
  if (message == Treatment::model) {
    if (field == onnx::ModelProto::kGraphFieldNumber) return Treatment::graph;
    return field == onnx::ModelProto::kOpsetImportFieldNumber ? Treatment::copy : Treatment::drop;
  }
  if (message == Treatment::graph) {
    if (field == G::kNodeFieldNumber) return Treatment::node;
    if (field == G::kInitializerFieldNumber) return Treatment::tensor;
    return is_among({G::kInputFieldNumber, G::kOutputFieldNumber}) ? Treatment::copy_message
                                                                   : Treatment::drop;
  }
  if (message == Treatment::node)
    return field == onnx::NodeProto::kAttributeFieldNumber ? Treatment::attribute : Treatment::copy;
  if (message == Treatment::attribute) {
    if (field == A::kTFieldNumber) return Treatment::tensor;
    return is_among(
               {A::kNameFieldNumber, A::kSFieldNumber, A::kFloatsFieldNumber, A::kIntsFieldNumber})
               ? Treatment::copy
               : Treatment::drop;
  }
  // A packed list of floats has the same bytes as their raw data.
  return is_among({T::kRawDataFieldNumber, T::kFloatDataFieldNumber, T::kDoubleDataFieldNumber})
             ? Treatment::leave_in_file
             : Treatment::copy;
}

class SkeletonReader {
 public:
  SkeletonReader(protobuf::io::CodedInputStream& input, std::int64_t file_bytes)
      : input_(input), file_bytes_(file_bytes) {}

  std::string read_message(Treatment kind) {
    protobuf::UnknownFieldSet kept;
    std::string left_in_file;
    while (input_.BytesUntilLimit() > 0) {
      const std::uint32_t tag = input_.ReadTag();
      charge(1, 0);
      if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED) {
        read_field_with_length(kind, Wire::GetTagFieldNumber(tag), kept, left_in_file);
      } else {
        require(Wire::GetTagWireType(tag) != Wire::WIRETYPE_START_GROUP &&
                protobuf::internal::WireFormat::SkipField(&input_, tag, &kept));
      }
    }
    std::string bytes;
    require(kept.SerializeToString(&bytes));
    return bytes + left_in_file;
  }

 private:
  static void require(bool is_well_formed) {
    if (!is_well_formed) throw ModelError("is not an ONNX model, or is damaged");
  }

  void charge(std::int64_t fields, std::int64_t bytes) {
    if ((fields_ += fields) > max_model_fields || (bytes_ += bytes) > max_skeleton_bytes)
      throw ModelError("is past the limit of 4 million fields or 128 MiB besides its raw weights");
  }

  void read_field_with_length(Treatment kind, int field, protobuf::UnknownFieldSet& kept,
                              std::string& left_in_file) {
    int length = 0;
    require(field > 0 && input_.ReadVarintSizeAsInt(&length));
    const std::int64_t start = input_.CurrentPosition();
    const Treatment treatment = treatment_of(kind, field);
    if (start + length > file_bytes_ && treatment == Treatment::graph) {
      throw ModelError(
          fmt::format("is truncated: it has {} bytes, but its graph ends at byte {}; download or "
                      "export it again",
                      file_bytes_, start + length));
    }
    require(length <= input_.BytesUntilLimit());
    if (treatment == Treatment::node && ++nodes_ > max_model_nodes)
      throw ModelError("is past the limit of 100,000 nodes");
    if (treatment >= Treatment::model) {
      const auto outer = input_.PushLimit(length);
      kept.AddLengthDelimited(field, read_message(treatment));
      input_.PopLimit(outer);
    } else if (treatment == Treatment::drop ||
               (treatment == Treatment::leave_in_file && length > largest_tensor_copied)) {
      require(input_.Skip(length));
      if (treatment == Treatment::leave_in_file) left_in_file = place_in_file(start, length);
    } else {
      // A message that is not looked into may have a field for every two of its bytes.
      charge(treatment == Treatment::copy_message ? length / 2 : 0, length);
      std::string bytes;
      require(input_.ReadString(&bytes, length));
      kept.AddLengthDelimited(field, bytes);
    }
  }

  static std::string place_in_file(std::int64_t offset, std::int64_t length) {
    onnx::TensorProto place;
    place.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, number] : {std::pair{"offset", offset}, {"length", length}}) {
      onnx::StringStringEntryProto& entry = *place.add_external_data();
      entry.set_key(key);
      entry.set_value(std::to_string(number));
    }
    return place.SerializeAsString();
  }

  protobuf::io::CodedInputStream& input_;
  std::int64_t file_bytes_;
  std::int64_t fields_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t nodes_ = 0;
};

}  // namespace

onnx::ModelProto read_skeleton(const std::string& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  if (size >= std::numeric_limits<int>::max())
    throw ModelError("is past the 2 GiB that one ONNX file can hold; export it with external data");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw ModelError(fmt::format("cannot be read: {}", std::strerror(errno)));
  protobuf::io::FileInputStream file(descriptor);
  file.SetCloseOnDelete(true);
  protobuf::io::CodedInputStream input(&file);
  std::ignore = input.PushLimit(static_cast<int>(size));
  const std::string bytes =
      SkeletonReader(input, static_cast<std::int64_t>(size)).read_message(Treatment::model);
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || !model.has_graph())
    throw ModelError("is not an ONNX model, or is damaged");
  return model;
}

}  // namespace benchc::importer
