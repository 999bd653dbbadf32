#include <algorithm>
#include <numeric>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

Results convert_constant(const OnnxNode& node) {
  if (const onnx::AttributeProto* const value = node.attribute("value"))
    return node.stored(value->t());
  for (const std::string_view name : {"value_int", "value_ints", "value_float", "value_floats"}) {
    if (node.attribute(name) == nullptr) continue;
    const Terms items = node.terms(0, name);
    const DType dtype = name.starts_with("value_int") ? DType::i64 : DType::f32;
    if (items.empty()) return MaybeTensor();
    return name.ends_with('s') ? node.draft().vector(dtype, items)
                               : node.draft().filled(dtype, {}, items[0]);
  }
  throw ScriptMistake("it has no value");
}

bool has_no_elements(const Terms& sizes) {
  return std::ranges::any_of(sizes, [](const Term& size) { return size.is(0); });
}

Results convert_constant_of_shape(const OnnxNode& node) {
  const Terms sizes = node.terms(0);
  if (has_no_elements(sizes)) return MaybeTensor();
  const onnx::AttributeProto* const given = node.attribute("value");
  if (given == nullptr) return node.draft().filled(DType::f32, sizes, 0);
  const MaybeTensor value = node.stored(given->t());
  if (!value || !value->items()) throw ScriptMistake("its value must be one number");
  return node.draft().filled(value->dtype(), sizes, value->items()->front());
}

Results convert_shape(const OnnxNode& node) {
  const Tensor x = node[0];
  const auto bound = [&](std::string_view name, std::int64_t otherwise) {
    const std::int64_t at = node.integer(name, otherwise);
    return std::clamp<std::int64_t>(at < 0 ? at + x.rank() : at, 0, x.rank());
  };
  const std::int64_t start = bound("start", 0);
  const std::int64_t end = bound("end", x.rank());
  if (start >= end) return MaybeTensor();
  return node.draft().vector(DType::i64, {x.sizes().begin() + start, x.sizes().begin() + end});
}

Results convert_range(const OnnxNode& node) {
  const DType dtype = node[0].dtype();
  return node.draft().call("arange",
                           {node.terms(0).at(0), node.terms(1).at(0), node.terms(2).at(0), dtype});
}

Results convert_reshape(const OnnxNode& node) {
  Terms sizes = node.terms(1);
  for (std::int64_t dim = 0; dim < std::ssize(sizes); ++dim) {
    if (sizes[dim].is(0) && !node.flag("allowzero")) sizes[dim] = node[0].size(dim);
  }
  return node[0].reshaped(sizes);
}

Results convert_flatten(const OnnxNode& node) {
  const Tensor x = node[0];
  const std::int64_t given = node.integer("axis", 1);
  const std::int64_t axis = given == x.rank() ? given : x.dim(given);
  return x.reshaped({product_of(x.sizes(), 0, axis), -1});
}

Results convert_squeeze(const OnnxNode& node) {
  const Tensor x = node[0];
  Shape dims = node.integers(1, "axes");
  for (std::int64_t& dim : dims) dim = x.dim(dim);
  Terms kept;
  for (std::int64_t dim = 0; dim < x.rank(); ++dim) {
    if (dims.empty() ? x.example_shape()[dim] != 1 : std::ranges::count(dims, dim) == 0)
      kept.push_back(x.size(dim));
  }
  return x.reshaped(kept);
}

Results convert_unsqueeze(const OnnxNode& node) {
  Tensor x = node[0];
  Shape dims = node.integers(1, "axes");
  for (std::int64_t& dim : dims) dim += dim < 0 ? x.rank() + std::ssize(dims) : 0;
  std::ranges::sort(dims);
  for (const std::int64_t dim : dims) x = x.op("unsqueeze", dim);
  return x;
}

Results convert_transpose(const OnnxNode& node) {
  const Tensor x = node[0];
  Shape dims = node.list("perm", x.rank(), 0);
  if (node.attribute("perm") == nullptr) std::iota(dims.rbegin(), dims.rend(), 0);
  return x.op("permute", dims);
}

/// Either side may have a 1 where the other has more.
Results convert_expand(const OnnxNode& node) {
  const Tensor x = node[0];
  Terms sizes = node.terms(1);
  sizes.insert(sizes.begin(), std::max<std::int64_t>(x.rank() - std::ssize(sizes), 0), 1);
  for (std::int64_t axis = -x.rank(); axis < 0; ++axis) {
    Term& size = sizes.end()[axis];
    if (size.is(1) || (size.value == 1 && x.size(axis).value > 1)) size = x.size(axis);
  }
  const bool is_same = std::ranges::equal(sizes, x.sizes(), {}, &Term::text, &Term::text);
  return is_same ? x : x.op("expand", sizes);
}

Results convert_tile(const OnnxNode& node) {
  Tensor x = node[0];
  const Terms repeats = node.terms(1);
  for (std::int64_t dim = 0; dim < x.rank(); ++dim) {
    if (repeats.at(dim).is(1)) continue;
    Terms sizes = x.sizes();
    Terms repeated = sizes;
    repeated.insert(repeated.begin() + dim, repeats[dim]);
    sizes[dim] = sizes[dim] * repeats[dim];
    x = x.size(dim).is(1) ? x.op("expand", sizes)
                          : x.op("unsqueeze", dim).op("expand", repeated).reshaped(sizes);
  }
  return x;
}

Results convert_concat(const OnnxNode& node) {
  std::vector<Tensor> parts;
  for (const MaybeTensor& part : node.inputs()) {
    if (part) parts.push_back(*part);
  }
  if (parts.size() < 2) return parts.empty() ? MaybeTensor() : parts.front();
  return node.draft().call("concat", {parts, node.integer("axis", 0)});
}

Results convert_split(const OnnxNode& node) {
  const Tensor x = node[0];
  const std::int64_t axis = node.integer("axis", 0);
  const std::size_t count = node.output_count();
  Terms lengths = node.terms(1, "split");
  if (lengths.empty()) lengths.assign(count, quotient(x.size(axis) + (count - 1), count));
  std::vector<MaybeTensor> pieces;
  Term start = 0;
  for (const Term& length : lengths) {
    const bool is_empty = length.is(0) || is_empty_range(start, x.size(axis));
    pieces.push_back(is_empty ? MaybeTensor() : x.sliced(axis, start, start + length));
    start = start + length;
  }
  return pieces;
}

Results convert_depth_to_space(const OnnxNode& node) {
  const Tensor x = node[0];
  const Term block = node.integer("blocksize", 1);
  const Term channels = quotient(x.size(1), block * block);
  const Tensor blocks = node.text("mode", "DCR") == "DCR"
                            ? x.reshaped({x.size(0), block, block, channels, x.size(2), x.size(3)})
                                  .op("permute", Shape{0, 3, 4, 1, 5, 2})
                            : x.reshaped({x.size(0), channels, block, block, x.size(2), x.size(3)})
                                  .op("permute", Shape{0, 1, 4, 2, 5, 3});
  return blocks.reshaped({x.size(0), channels, x.size(2) * block, x.size(3) * block});
}

Results convert_space_to_depth(const OnnxNode& node) {
  const Tensor x = node[0];
  const Term block = node.integer("blocksize", 1);
  const Term height = quotient(x.size(2), block);
  const Term width = quotient(x.size(3), block);
  return x.reshaped({x.size(0), x.size(1), height, block, width, block})
      .op("permute", Shape{0, 3, 5, 1, 2, 4})
      .reshaped({x.size(0), -1, height, width});
}

}  // namespace

std::vector<Converter> shape_converters() {
  return {
      {"Constant", "value value_int value_ints value_float value_floats", convert_constant},
      {"ConstantOfShape", "value", convert_constant_of_shape},
      {"Shape", "start end", convert_shape},
      {"Size", "",
       [](const OnnxNode& node) {
         return node.draft().filled(DType::i64, {}, product_of(node[0].sizes(), 0, node[0].rank()));
       }},
      {"Range", "", convert_range},
      {"Reshape", "allowzero", convert_reshape},
      {"Flatten", "axis", convert_flatten},
      {"Squeeze", "axes", convert_squeeze},
      {"Unsqueeze", "axes", convert_unsqueeze},
      {"Transpose", "perm", convert_transpose},
      {"Expand", "", convert_expand},
      {"Tile", "", convert_tile},
      {"Concat", "axis", convert_concat},
      {"Split", "axis split num_outputs", convert_split},
      {"DepthToSpace", "blocksize mode=DCR|CRD", convert_depth_to_space},
      {"SpaceToDepth", "blocksize", convert_space_to_depth},
  };
}

}  // namespace benchc::importer
