#include "compiler/import/import_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <unordered_map>
#include <unordered_set>

#include "compiler/import/layer_names.h"
#include "compiler/import/model_file.h"
#include "compiler/import/script_text.h"
#include "compiler/import/sizes.h"
#include "compiler/import/support.h"
#include "compiler/ir/script_mistake.h"
#include "dsl/diagnostic.h"
#include "dsl/errors.h"
#include "dsl/literal.h"

namespace benchc::importer {
namespace {

constexpr std::int64_t oldest_opset = 6;
/// A longer tensor is not read to see whether it is all zeros or ones.
constexpr std::int64_t most_items_compared = 1 << 18;

std::int64_t opset_of(const onnx::ModelProto& model) {
  for (const onnx::OperatorSetIdProto& opset : model.opset_import()) {
    if (!opset.domain().empty() && opset.domain() != "ai.onnx") continue;
    if (opset.version() >= oldest_opset) return opset.version();
    throw ModelError(
        fmt::format("has opset {}, but the oldest that is supported is {}; convert it with "
                    "onnx.version_converter",
                    opset.version(), oldest_opset));
  }
  return oldest_opset;
}

/// The wide float that most of the weights have, or else the inputs.
DType main_dtype_of(const onnx::GraphProto& graph) {
  std::map<DType, double> weights{{DType::f32, 0.25}};
  const auto add = [&](std::int64_t data_type, double weight) {
    const std::optional<DType> dtype = dtype_of_onnx(data_type);
    if (dtype && is_float(*dtype) && !is_quantized(*dtype)) weights[*dtype] += weight;
  };
  for (const onnx::ValueInfoProto& input : graph.input())
    add(input.type().tensor_type().elem_type(), 0.5);
  for (const onnx::TensorProto& tensor : graph.initializer())
    add(tensor.data_type(), tensor.dims_size());
  return std::ranges::max_element(weights, {}, &std::pair<const DType, double>::second)->first;
}

class Importer {
 public:
  Importer(const ModelFile& file, const std::vector<std::string>& assignments)
      : file_(file),
        graph_(file.model().graph()),
        draft_(main_dtype_of(graph_)),
        sizes_(names_, assignments) {}

  ImportedModel run(const std::string& path_in_script) && {
    for (const onnx::TensorProto& tensor : graph_.initializer()) stored_[tensor.name()] = &tensor;
    for (const onnx::NodeProto& node : graph_.node())
      read_.insert(node.input().begin(), node.input().end());
    for (const onnx::ValueInfoProto& output : graph_.output()) read_.insert(output.name());
    read_.erase("");
    for (const onnx::ValueInfoProto& input : graph_.input()) {
      if (!stored_.contains(input.name())) add_input(input);
    }
    for (const onnx::NodeProto& node : graph_.node()) add_node(node);
    unsupported_.require_none();
    draft_.enter({});
    if (graph_.output().empty()) throw ModelError("has no outputs");
    for (const onnx::ValueInfoProto& output : graph_.output()) add_output(output.name());
    interface_.params = sizes_.params();
    interface_.path = path_in_script;
    return {script_text(draft_, interface_, names_), std::move(files_)};
  }

 private:
  void add_input(const onnx::ValueInfoProto& input) {
    const onnx::TypeProto::Tensor& type = input.type().tensor_type();
    const std::optional<DType> dtype = dtype_of_onnx(type.elem_type());
    if (!dtype) {
      throw ModelError(fmt::format(
          "has an input '{}' of the type {}, which is not supported", dsl::abbreviate(input.name()),
          input.type().has_tensor_type() ? name_of_data_type(type.elem_type())
                                         : "sequence or map"));
    }
    std::string name = names_.take(input.name());
    const Terms sizes = sizes_.sizes_of(input, is_float(*dtype) && type.shape().dim_size() == 4);
    interface_.inputs.push_back(
        draft_.declare(Role::tensor, std::move(name), *dtype, sizes,
                       is_float(*dtype) || is_quantized(*dtype) ? "" : "ones()"));
    values_[input.name()] = interface_.inputs.back();
  }

  void add_node(const onnx::NodeProto& node) {
    const auto is_lost = [&](const std::string& name) { return lost_.contains(name); };
    if (!unsupported_.check(node) && std::ranges::none_of(node.input(), is_lost)) {
      try {
        return convert(node);
      } catch (const ScriptMistake& mistake) {
        unsupported_.add(node, mistake.what());
      } catch (const std::out_of_range&) {
        unsupported_.add(node, "one of its lists is too short");
      }
    }
    lost_.insert(node.output().begin(), node.output().end());
    lost_.erase("");
  }

  void convert(const onnx::NodeProto& node) {
    std::vector<MaybeTensor> inputs;
    for (const std::string& name : node.input())
      inputs.push_back(name.empty() ? std::nullopt : value_of(name));
    draft_.enter(layers_of(node));
    const Results results =
        find_converter(node)->convert(OnnxNode(node, std::move(inputs), surroundings_));
    for (int at = 0; at < node.output_size(); ++at) {
      if (!read_.contains(node.output(at))) continue;
      if (at >= std::ssize(results.tensors))
        throw ScriptMistake(fmt::format("its output {} is not supported", at));
      values_.insert_or_assign(node.output(at), results.tensors[at]);
    }
    const bool holds_tensor =
        node.op_type() == "Constant" && node.attribute(0).has_t() && !node.output().empty();
    if (holds_tensor) stored_[node.output(0)] = &node.attribute(0).t();
  }

  /// An output that no op of its own computes is a copy.
  void add_output(const std::string& name) {
    MaybeTensor value = value_of(name);
    if (!value)
      throw ModelError(fmt::format("has an output '{}' without elements", dsl::abbreviate(name)));
    if (value->call().op.empty() || !outputs_.insert(value->number()).second)
      value = draft_.call_as_written("cast", {*value, value->dtype()});
    interface_.outputs.emplace_back(names_.take(name), *value);
  }

  MaybeTensor value_of(const std::string& name) {
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    const auto stored = stored_.find(name);
    if (stored == stored_.end())
      throw ModelError(
          fmt::format("reads '{}' before any node has made it", dsl::abbreviate(name)));
    return values_[name] = declare(*stored->second, Role::weight);
  }

  MaybeTensor declare(const onnx::TensorProto& tensor, Role role) {
    const TensorType type = ModelFile::type_of(tensor);
    if (element_count(type.shape) == 0) return std::nullopt;
    files_.insert(file_.file_of(tensor));
    std::optional<Terms> items = items_up_to(tensor, most_known_items);
    const bool is_learnt =
        !type.shape.empty() && (is_float(type.dtype) || is_quantized(type.dtype));
    const std::string& key = file_.key_of(tensor);
    return draft_.declare(is_learnt ? role : Role::buffer, key, type.dtype, as_terms(type.shape),
                          fmt::format("load({})", dsl::quote(key)), std::move(items));
  }

  [[nodiscard]] std::optional<Terms> items_up_to(const onnx::TensorProto& tensor,
                                                 std::int64_t most) const {
    const TensorType type = ModelFile::type_of(tensor);
    std::error_code ignored;
    if (element_count(type.shape) > most ||
        !std::filesystem::exists(file_.file_of(tensor), ignored))
      return std::nullopt;
    std::vector<double> values(element_count(type.shape));
    file_.read(tensor, DType::f64, reinterpret_cast<std::byte*>(values.data()));
    Terms items(values.size());
    std::ranges::transform(values, items.begin(), [&](double value) {
      return type.dtype == DType::f32 && most == most_known_items
                 ? as_typed(static_cast<float>(value))
                 : value;
    });
    return items;
  }

  bool is_all(const std::string& name, double number) {
    const auto stored = stored_.find(name);
    if (stored == stored_.end()) return false;
    const auto [answer, is_new] = are_all_.try_emplace({name, number}, false);
    const std::optional<Terms> items =
        is_new ? items_up_to(*stored->second, most_items_compared) : std::nullopt;
    if (items)
      answer->second =
          std::ranges::all_of(*items, [&](const Term& item) { return item.is(number); });
    return answer->second;
  }

  const ModelFile& file_;
  const onnx::GraphProto& graph_;
  Draft draft_;
  Names names_;
  SymbolicSizes sizes_;
  Interface interface_;
  Unsupported unsupported_;
  std::unordered_map<std::string, const onnx::TensorProto*> stored_;
  std::unordered_map<std::string, MaybeTensor> values_;
  std::unordered_set<std::string> read_;
  /// What follows from a node that is not supported.
  std::unordered_set<std::string> lost_;
  std::map<std::pair<std::string, double>, bool> are_all_;
  std::set<std::size_t> outputs_;
  std::set<std::string> files_;
  const OnnxNode::Surroundings surroundings_{
      draft_, opset_of(file_.model()),
      [this](const onnx::TensorProto& tensor) { return declare(tensor, Role::buffer); },
      [this](const std::string& name, double number) { return is_all(name, number); },
      [this](const std::string& name) { return read_.contains(name); }};
};

}  // namespace

bool is_model_path(const std::string& path) {
  static const std::set<std::string> endings{".onnx",  ".pt",          ".pt2",  ".pth",
                                             ".ckpt",  ".safetensors", ".gguf", ".h5",
                                             ".keras", ".tflite",      ".ort"};
  std::string ending = std::filesystem::path(path).extension().string();
  std::ranges::transform(ending, ending.begin(),
                         [](unsigned char each) { return std::tolower(each); });
  return endings.contains(ending);
}

ImportedModel import_model(const std::string& path, const std::string& path_in_script,
                           const std::vector<std::string>& assignments) {
  try {
    const std::shared_ptr<const ModelFile> file = ModelFile::open(path);
    ImportedModel imported = Importer(*file, assignments).run(path_in_script);
    if (imported.script.size() > dsl::max_script_bytes)
      throw ModelError("is past the limit of 8 MiB for its script");
    imported.files.insert(path);
    return imported;
  } catch (const ModelError& error) {
    throw UsageError(fmt::format("'{}' {}", path, error.what()));
  } catch (const ScriptMistake& mistake) {
    throw UsageError(fmt::format("'{}' cannot be imported: {}", path, mistake.what()));
  }
}

dsl::Source model_source(const std::string& path, const std::vector<std::string>& assignments) {
  return dsl::decode_source(
      path, import_model(path, std::filesystem::path(path).filename(), assignments).script);
}

}  // namespace benchc::importer
