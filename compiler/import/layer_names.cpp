#include "compiler/import/layer_names.h"

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>

#include "dsl/diagnostic.h"

namespace benchc::importer {
namespace {

constexpr std::size_t deepest_layers = 12;
constexpr std::size_t longest_layer_name = 64;

std::vector<std::string> pieces_of(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t end = 0;
       pieces.size() < 4 * deepest_layers && (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + 1))
    pieces.emplace_back(text.substr(0, end));
  return pieces;
}

/// A node's metadata is newer than some releases of the schema, so it is found by its number.
std::string recorded_modules(const onnx::NodeProto& node) {
  constexpr int metadata_field = 9;
  google::protobuf::UnknownFieldSet fields;
  if (!fields.ParseFromString(node.SerializeAsString())) return "";
  for (int at = 0; at < fields.field_count(); ++at) {
    const google::protobuf::UnknownField& field = fields.field(at);
    onnx::StringStringEntryProto entry;
    if (field.number() == metadata_field &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED &&
        entry.ParseFromString(field.length_delimited()) &&
        entry.key() == "pkg.torch.onnx.name_scopes")
      return entry.value();
  }
  return "";
}

/// From a list such as `['', 'encoder', 'encoder.layer.0', 'add']`, which ends with the op.
std::vector<std::string> layers_in_list(const std::string& list) {
  const std::vector<std::string> pieces = pieces_of(list, '\'');
  std::vector<std::string> layers;
  std::string outer;
  for (std::size_t at = 1; at + 2 < pieces.size(); at += 2) {
    const std::string& path = pieces[at];
    const std::string own = path.starts_with(outer + '.') ? path.substr(outer.size() + 1) : path;
    const bool is_number = own.find_first_not_of("0123456789") == std::string::npos;
    layers.push_back(
        is_number && !layers.empty() && !layers.back().empty() ? layers.back() + '.' + own : own);
    outer = path;
  }
  return layers;
}

}  // namespace

std::vector<std::string> layers_of(const onnx::NodeProto& node) {
  const std::string modules = recorded_modules(node);
  // Other exporters name a node by a path that ends with its op.
  std::vector<std::string> layers =
      modules.empty() ? pieces_of(node.name(), '/') : layers_in_list(modules);
  std::erase(layers, "");
  layers.resize(std::min(layers.size(), deepest_layers));
  for (std::string& layer : layers) layer = dsl::abbreviate(layer, longest_layer_name);
  return layers;
}

}  // namespace benchc::importer
