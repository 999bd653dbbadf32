#include "compiler/import/support.h"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/diagnostic.h"

namespace benchc::importer {
namespace {

constexpr std::size_t most_problems_listed = 200;

bool is_standard(const onnx::NodeProto& node) {
  return node.domain().empty() || node.domain() == "ai.onnx";
}

/// Whether `word` stands between two of `separator` in `list`.
bool is_listed(std::string_view word, std::string_view list, char separator) {
  return word.find(separator) == std::string_view::npos &&
         fmt::format("{0}{1}{0}", separator, list)
                 .find(fmt::format("{0}{1}{0}", separator, word)) != std::string::npos;
}

/// The attribute as a message names it, unless the converter takes it.
std::optional<std::string> refused_attribute(const onnx::AttributeProto& attribute,
                                             std::string_view known) {
  const std::string& name = attribute.name();
  if (name.find_first_of(" =") != std::string::npos) return dsl::abbreviate(name);
  if (is_listed(name, known, ' ')) return std::nullopt;
  const std::size_t start = fmt::format(" {}", known).find(fmt::format(" {}=", name));
  if (start == std::string::npos) return dsl::abbreviate(name);
  known.remove_prefix(start + name.size() + 1);
  std::vector<std::string> values;
  for (const std::int64_t each : attribute.ints()) values.push_back(std::to_string(each));
  if (values.empty())
    values.push_back(attribute.has_s() ? attribute.s() : std::to_string(attribute.i()));
  for (const std::string& value : values) {
    if (!is_listed(value, known.substr(0, known.find(' ')), '|'))
      return fmt::format("{} = {}", name, dsl::abbreviate(value));
  }
  return std::nullopt;
}

}  // namespace

const Converter* find_converter(const onnx::NodeProto& node) {
  static const std::map<std::string_view, Converter> converters = [] {
    std::map<std::string_view, Converter> all;
    for (const auto family :
         {attention_converters, elementwise_converters, indexing_converters, product_converters,
          reduction_converters, resize_converters, shape_converters, window_converters}) {
      for (const Converter& each : family()) all.emplace(each.op, each);
    }
    return all;
  }();
  const auto found = converters.find(node.op_type());
  return is_standard(node) && found != converters.end() ? &found->second : nullptr;
}

bool Unsupported::check(const onnx::NodeProto& node) {
  const Converter* const converter = find_converter(node);
  if (converter == nullptr) {
    add(node, "");
    return true;
  }
  bool is_refused = false;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const std::optional<std::string> refused = refused_attribute(attribute, converter->attributes);
    if (refused) add(node, "the attribute " + *refused);
    is_refused = is_refused || refused;
  }
  return is_refused;
}

void Unsupported::add(const onnx::NodeProto& node, const std::string& problem) {
  const std::string op = dsl::abbreviate(
      is_standard(node) ? node.op_type() : node.domain() + "." + node.op_type(), 80);
  Sightings& sightings = problems_[problem.empty() ? op : op + ": " + problem];
  if (sightings.count++ > 0) return;
  sightings.first_node = dsl::abbreviate(
      node.name().empty() && !node.output().empty() ? node.output(0) : node.name(), 120);
}

void Unsupported::require_none() const {
  if (problems_.empty()) return;
  std::string text = "needs what benchc does not support:";
  std::size_t listed = 0;
  for (const auto& [problem, sightings] : problems_) {
    if (listed++ == most_problems_listed) break;
    std::string line = fmt::format(
        "{} ({} '{}')", problem,
        sightings.count == 1 ? "the node" : fmt::format("{} nodes, such as", sightings.count),
        sightings.first_node);
    std::ranges::replace(line, '\n', ' ');
    text += "\n  " + line;
  }
  if (problems_.size() > most_problems_listed)
    text += fmt::format("\n  and {} more", problems_.size() - most_problems_listed);
  throw ModelError(text);
}

}  // namespace benchc::importer
