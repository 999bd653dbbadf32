#include "compiler/import/onnx_node.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "compiler/import/model_file.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {

Tensor OnnxNode::operator[](std::size_t input) const {
  if (!optional(input))
    throw ScriptMistake(fmt::format("its input {} is missing or has no elements", input));
  return *inputs_[input];
}

MaybeTensor OnnxNode::unless_all(std::size_t input, double neutral) const {
  const MaybeTensor tensor = optional(input);
  if (!tensor) return tensor;
  const bool is_neutral =
      tensor->items() ? std::ranges::all_of(*tensor->items(),
                                            [&](const Term& item) { return item.is(neutral); })
                      : surroundings_.is_all(node_.input(static_cast<int>(input)), neutral);
  return is_neutral ? std::nullopt : tensor;
}

Terms OnnxNode::terms(std::size_t input) const {
  const MaybeTensor tensor = optional(input);
  if (tensor && !tensor->items())
    throw ScriptMistake(
        fmt::format("its input {} must follow from constants and sizes alone", input));
  return tensor ? *tensor->items() : Terms{};
}

Terms OnnxNode::terms(std::size_t input, std::string_view name) const {
  const onnx::AttributeProto* const given = attribute(name);
  if (given == nullptr) return terms(input);
  Terms all(given->ints().begin(), given->ints().end());
  for (const float each : given->floats()) all.emplace_back(as_typed(each));
  if (given->type() == onnx::AttributeProto::INT) all.emplace_back(given->i());
  if (given->type() == onnx::AttributeProto::FLOAT) all.emplace_back(as_typed(given->f()));
  return all;
}

Shape OnnxNode::integers(std::size_t input, std::string_view name) const {
  const Terms all = terms(input, name);
  if (!std::ranges::all_of(all, &Term::is_fixed))
    throw ScriptMistake(fmt::format("its input {} must not depend on sizes", input));
  return examples_of(all);
}

const onnx::AttributeProto* OnnxNode::attribute(std::string_view name) const {
  const auto found = std::ranges::find(node_.attribute(), name, &onnx::AttributeProto::name);
  return found == node_.attribute().end() ? nullptr : &*found;
}

std::int64_t OnnxNode::integer(std::string_view name, std::int64_t otherwise) const {
  // The limit keeps a converter's arithmetic from overflowing.
  constexpr std::int64_t largest = 1 << 30;
  const onnx::AttributeProto* const given = attribute(name);
  return given != nullptr ? std::clamp<std::int64_t>(given->i(), -largest, largest) : otherwise;
}

double OnnxNode::number(std::string_view name, double otherwise) const {
  const onnx::AttributeProto* const given = attribute(name);
  return given != nullptr ? as_typed(given->f()) : otherwise;
}

std::string OnnxNode::text(std::string_view name, std::string_view otherwise) const {
  const onnx::AttributeProto* const given = attribute(name);
  return given != nullptr ? given->s() : std::string(otherwise);
}

Shape OnnxNode::list(std::string_view name, std::size_t count, std::int64_t otherwise) const {
  const onnx::AttributeProto* const given = attribute(name);
  Shape numbers = given != nullptr ? Shape(given->ints().begin(), given->ints().end())
                                   : Shape(count, otherwise);
  const auto is_vast = [](std::int64_t each) { return each < -(1 << 30) || each > 1 << 30; };
  if (numbers.size() != count || std::ranges::any_of(numbers, is_vast))
    throw ScriptMistake(fmt::format("'{}' must be {} numbers of at most 2^30", name, count));
  return numbers;
}

DType OnnxNode::dtype(std::string_view name) const {
  const std::optional<DType> known = dtype_of_onnx(integer(name, 0));
  if (!known)
    throw ScriptMistake(
        fmt::format("the type {} is not supported", name_of_data_type(integer(name, 0))));
  return *known;
}

double as_typed(float number) {
  // The largest number stays exact, so that a mask's is known for what it is.
  return std::abs(number) < 1e30 ? std::strtod(fmt::format("{}", number).c_str(), nullptr) : number;
}

Term product_of(const Terms& sizes, std::int64_t first, std::int64_t end) {
  Term product = 1;
  for (std::int64_t dim = first; dim < end; ++dim) product = product * sizes.at(dim);
  return product;
}

Tensor flipped(const Tensor& x, std::int64_t axis) {
  return x.op("index_select", axis, x.draft().call("arange", {x.size(axis) - 1, -1, -1}));
}

Tensor padded(const Tensor& x, const Terms& widths, const std::string& mode, const Term& value) {
  const std::size_t count = widths.size() / 2;
  Terms pairs;
  for (std::size_t dim = count; dim-- > 0;)
    pairs.insert(pairs.end(), {widths[dim], widths[count + dim]});
  while (!pairs.empty() && pairs.back().is(0) && pairs.end()[-2].is(0))
    pairs.resize(pairs.size() - 2);
  return pairs.empty() ? x : x.op("pad", pairs, mode, value);
}

}  // namespace benchc::importer
