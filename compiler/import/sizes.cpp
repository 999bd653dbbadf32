#include "compiler/import/sizes.h"

#include <fmt/format.h>

#include <charconv>

#include "dsl/diagnostic.h"

namespace benchc::importer {
namespace {

std::optional<std::int64_t> leading_count(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc() && count > 0 && (end == text.end() || *end == ',')
             ? std::optional(count)
             : std::nullopt;
}

std::int64_t usual_size(const std::string& name, int dim, bool is_image) {
  const auto says = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  if (says("batch") || (dim == 0 && !says("seq"))) return 1;
  if (says("channel") || (is_image && dim == 1)) return 3;
  return says("height") || says("width") || (is_image && !says("seq")) ? 224 : 128;
}

}  // namespace

Terms SymbolicSizes::sizes_of(const onnx::ValueInfoProto& input, bool is_image) {
  const onnx::TensorShapeProto& shape = input.type().tensor_type().shape();
  if (!input.type().tensor_type().has_shape() || shape.dim_size() > static_cast<int>(max_rank))
    throw ModelError(fmt::format("has an input '{}' without a shape of rank {} or less",
                                 dsl::abbreviate(input.name()), max_rank));
  Terms sizes;
  for (int dim = 0; dim < shape.dim_size(); ++dim) {
    if (shape.dim(dim).dim_value() > 0) {
      sizes.emplace_back(shape.dim(dim).dim_value());
      continue;
    }
    // A size may be a sum, as in `past_length + 1`.
    std::string rest = shape.dim(dim).dim_param().empty() ? fmt::format("{}_{}", input.name(), dim)
                                                          : shape.dim(dim).dim_param();
    Term size = 0;
    for (rest += " + "; !rest.empty(); rest.erase(0, rest.find(" + ") + 3)) {
      const std::string name = rest.substr(0, rest.find(" + "));
      size = size + (leading_count(name) ? Term(*leading_count(name))
                                         : param(name, usual_size(name, dim, is_image)));
    }
    sizes.push_back(size);
  }
  return sizes;
}

Term SymbolicSizes::param(const std::string& name, std::int64_t usual) {
  if (const auto known = terms_.find(name); known != terms_.end()) return known->second;
  const std::string identifier = names_.take(name);
  for (const std::string_view assignment : assignments_) {
    if (assignment.starts_with(identifier + '='))
      usual = leading_count(assignment.substr(identifier.size() + 1)).value_or(usual);
  }
  params_.emplace_back(identifier, usual);
  return terms_[name] = Term(static_cast<double>(usual), identifier, true);
}

}  // namespace benchc::importer
