#include <algorithm>
#include <numeric>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

Shape dims_from(std::int64_t first, std::int64_t rank) {
  Shape dims(std::max<std::int64_t>(rank - first, 0));
  std::iota(dims.begin(), dims.end(), first);
  return dims;
}

Tensor reduced(const OnnxNode& node, std::string_view op, const Tensor& x) {
  Shape dims = node.integers(1, "axes");
  if (x.rank() == 0 || (dims.empty() && node.flag("noop_with_empty_axes"))) return x;
  for (std::int64_t& dim : dims) dim = x.dim(dim);
  return x.op(op, dims.empty() ? dims_from(0, x.rank()) : dims, node.flag("keepdims", true))
      .converted(x.dtype());
}

constexpr std::string_view reduction_attributes = "axes keepdims noop_with_empty_axes";

Converter reduction(std::string_view type, std::string_view op) {
  return {type, reduction_attributes,
          [op](const OnnxNode& node) { return reduced(node, op, node[0]); }};
}

Results convert_product_of_sizes(const OnnxNode& node) {
  if (node[0].rank() != 1 || !node[0].items())
    throw ScriptMistake("only a product of sizes is supported");
  const Terms items = node.terms(0);
  return node.draft().filled(node[0].dtype(), Terms(node.flag("keepdims", true) ? 1 : 0, 1),
                             product_of(items, 0, std::ssize(items)));
}

Converter position_of_extreme(std::string_view type, std::string_view op) {
  return {
      type, "axis keepdims select_last_index", [op](const OnnxNode& node) {
        const Tensor x = node[0];
        const std::int64_t axis = node.integer("axis", 0);
        const bool keeps = node.flag("keepdims", true);
        if (!node.flag("select_last_index")) return x.op(op, axis, keeps);
        return node.draft().call("sub", {x.size(axis) - 1, flipped(x, axis).op(op, axis, keeps)});
      }};
}

Results convert_top_k(const OnnxNode& node) {
  const Tensor values = node[0].op("topk", node.terms(1, "k").at(0), node.integer("axis", -1),
                                   node.flag("largest", true));
  return std::vector<MaybeTensor>{values, Tensor(node.draft(), values.number() + 1)};
}

Results convert_cumsum(const OnnxNode& node) {
  const std::int64_t axis = node[0].dim(node.integers(1).at(0));
  Tensor x = node.flag("reverse") ? flipped(node[0], axis) : node[0];
  if (node.flag("exclusive")) {
    Terms widths(2 * x.rank(), 0);
    widths[axis] = 1;
    x = padded(x, widths, "constant", 0).sliced(axis, 0, -1);
  }
  x = x.op("cumsum", axis).converted(x.dtype());
  return node.flag("reverse") ? flipped(x, axis) : x;
}

/// The dimensions from `axis` on become one.
Tensor as_rows(const Tensor& x, std::int64_t axis) {
  Terms sizes(x.sizes().begin(), x.sizes().begin() + axis);
  sizes.push_back(product_of(x.sizes(), axis, x.rank()));
  return x.reshaped(sizes);
}

/// Before opset 13 it runs over all the dimensions from `axis` on.
Converter softmax(std::string_view type, std::string_view op) {
  return {type, "axis", [op](const OnnxNode& node) {
            const Tensor x = node[0];
            if (node.opset() >= 13) return x.op(op, node.integer("axis", -1));
            return as_rows(x, x.dim(node.integer("axis", 1))).op(op, -1).reshaped(x.sizes());
          }};
}

/// The weight and the bias join the norm again wherever they are vectors along its rows.
Tensor with_affine(Tensor x, const OnnxNode& node) {
  x = x.converted(node[1].dtype()) * node[1];
  return node.optional(2) ? x + node[2] : x;
}

Results convert_layer_norm(const OnnxNode& node) {
  const Tensor x = node[0];
  const std::int64_t axis = x.dim(node.integer("axis", -1));
  const double epsilon = node.number("epsilon", 1e-5);
  const Tensor normed = as_rows(x, axis).op("layer_norm", MaybeTensor(), MaybeTensor(), epsilon);
  std::vector<MaybeTensor> results{with_affine(normed.reshaped(x.sizes()), node)};
  if (!node.is_read(1) && !node.is_read(2)) return results;
  const Tensor wide = x.converted(DType::f32);
  results.emplace_back(wide.op("mean", dims_from(axis, x.rank()), true));
  results.emplace_back((wide.op("var", dims_from(axis, x.rank()), 0, true) + epsilon).op("rsqrt"));
  return results;
}

Results convert_rms_norm(const OnnxNode& node) {
  const Tensor x = node[0];
  const Tensor normed = as_rows(x, x.dim(node.integer("axis", -1)))
                            .op("rms_norm", MaybeTensor(), node.number("epsilon", 1e-5));
  return with_affine(normed.reshaped(x.sizes()), node);
}

Results convert_batch_norm(const OnnxNode& node) {
  const auto operand = [&](std::size_t input) { return node[input].converted(node[0].dtype()); };
  return node[0].op("batch_norm", operand(3), operand(4), operand(1), operand(2), false,
                    node.number("epsilon", 1e-5));
}

Results convert_instance_norm(const OnnxNode& node) {
  return node[0].op("instance_norm", node.unless_all(1, 1), node.unless_all(2, 0),
                    node.number("epsilon", 1e-5));
}

/// Before opset 21 the weight and the bias have an element for each group.
Results convert_group_norm(const OnnxNode& node) {
  const Tensor x = node[0];
  const Term groups = node.integer("num_groups", 1);
  const auto for_channels = [&](const Tensor& vector) {
    if (vector.size(0).value == x.size(1).value) return vector;
    return vector.op("unsqueeze", 1)
        .op("expand", Terms{groups, quotient(x.size(1), groups)})
        .reshaped({-1});
  };
  return x.op("group_norm", groups, for_channels(node[1]), for_channels(node[2]),
              node.number("epsilon", 1e-5));
}

Results convert_lrn(const OnnxNode& node) {
  const Tensor x = node[0];
  const std::int64_t size = node.integer("size", 1);
  const Tensor squares = (x * x).reshaped({x.size(0), 1, x.size(1), -1});
  const Tensor means = padded(squares, {(size - 1) / 2, 0, size / 2, 0}, "constant", 0)
                           .op("avg_pool2d", Shape{size, 1}, 1)
                           .reshaped(x.sizes());
  return x * (means * node.number("alpha", 1e-4) + node.number("bias", 1))
                 .op("pow", -node.number("beta", 0.75));
}

}  // namespace

std::vector<Converter> reduction_converters() {
  using N = const OnnxNode&;
  return {
      reduction("ReduceSum", "sum"),
      reduction("ReduceMean", "mean"),
      reduction("ReduceMax", "amax"),
      reduction("ReduceMin", "amin"),
      reduction("ReduceLogSumExp", "logsumexp"),
      {"ReduceL1", reduction_attributes,
       [](N node) { return reduced(node, "sum", node[0].op("abs")); }},
      {"ReduceL2", reduction_attributes,
       [](N node) {
         return reduced(node, "sum", node[0] * node[0]).op("sqrt").converted(node[0].dtype());
       }},
      {"ReduceSumSquare", reduction_attributes,
       [](N node) { return reduced(node, "sum", node[0] * node[0]); }},
      {"ReduceProd", "axes keepdims noop_with_empty_axes=0", convert_product_of_sizes},
      {"GlobalAveragePool", "",
       [](N node) { return node[0].op("mean", dims_from(2, node[0].rank()), true); }},
      {"GlobalMaxPool", "",
       [](N node) { return node[0].op("amax", dims_from(2, node[0].rank()), true); }},
      position_of_extreme("ArgMax", "argmax"),
      position_of_extreme("ArgMin", "argmin"),
      {"TopK", "axis k largest sorted", convert_top_k},
      {"CumSum", "exclusive reverse", convert_cumsum},
      softmax("Softmax", "softmax"),
      softmax("LogSoftmax", "log_softmax"),
      {"LayerNormalization", "axis epsilon stash_type=1", convert_layer_norm},
      {"RMSNormalization", "axis epsilon stash_type=1", convert_rms_norm},
      {"BatchNormalization", "epsilon momentum spatial=1 is_test=1 training_mode=0",
       convert_batch_norm},
      {"InstanceNormalization", "epsilon", convert_instance_norm},
      {"GroupNormalization", "epsilon num_groups stash_type=1", convert_group_norm},
      {"LRN", "alpha beta bias size", convert_lrn},
  };
}

}  // namespace benchc::importer
