#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

/// A slice's bound as a position, which may lie one before the first element for a negative step.
Term position_of(const Term& bound, const Term& size, const Term& lowest, const Term& highest) {
  const Term held = bound.is_fixed() ? Term(bound.integer()) : bound;
  return calculate("minimum", calculate("maximum", bound.value < 0 ? held + size : held, lowest),
                   highest);
}

MaybeTensor slice_along(const Tensor& x, std::int64_t axis, const Term& start, const Term& stop,
                        std::int64_t step) {
  const Term size = x.size(axis);
  if (step == 0) throw ScriptMistake("a step must not be 0");
  if (step > 0) {
    const bool is_empty =
        is_empty_range(position_of(start, size, 0, size), position_of(stop, size, 0, size));
    return is_empty ? MaybeTensor()
                    : x.sliced(axis, start.is_fixed() ? start.integer() : start, stop, step);
  }
  const Term first = position_of(start, size, 0, size - 1);
  const Term end = position_of(stop, size, -1, size - 1);
  if (is_empty_range(end + 1, first + 1)) return std::nullopt;
  return x.op("index_select", axis, x.draft().call("arange", {first, end, step}));
}

Results convert_slice(const OnnxNode& node) {
  const Terms starts = node.terms(1, "starts");
  const Terms ends = node.terms(2, "ends");
  const Shape axes = node.integers(3, "axes");
  const Shape steps = node.integers(4);
  MaybeTensor x = node.optional(0);
  for (std::size_t at = 0; x && at < starts.size(); ++at) {
    x = slice_along(*x, axes.empty() ? static_cast<std::int64_t>(at) : axes.at(at), starts[at],
                    ends.at(at), steps.empty() ? 1 : steps.at(at));
  }
  return x;
}

/// Constant indices may count from the end. Verification fails a negative one that is computed.
Tensor from_the_start(const Tensor& indices, const Term& size) {
  indices.draft().use_as_indices(indices, size);
  const bool may_be_negative =
      indices.items()
          ? std::ranges::any_of(*indices.items(), [](const Term& item) { return item.value < 0; })
          : indices.call().initializer.starts_with("load(");
  return may_be_negative ? indices + indices.op("lt", 0).converted(indices.dtype()) * size
                         : indices;
}

/// The dimension `axis` gives way to those of `indices`.
Tensor taken(const Tensor& x, std::int64_t axis, const Tensor& indices) {
  if (axis == 0 && x.rank() == 2 && !x.items()) return indices.op("embedding", x);
  Terms sizes = x.sizes();
  sizes.insert(sizes.erase(sizes.begin() + axis), indices.sizes().begin(), indices.sizes().end());
  const Tensor selected =
      x.op("index_select", axis, indices.rank() == 1 ? indices : indices.reshaped({-1}));
  return indices.rank() == 1 ? selected : selected.reshaped(sizes);
}

Results convert_gather(const OnnxNode& node) {
  const Tensor x = node[0];
  const std::int64_t axis = x.dim(node.integer("axis", 0));
  const Argument index = node[1].or_number(0);
  if (!index.number) return taken(x, axis, from_the_start(node[1], x.size(axis)));
  std::vector<Terms> items(axis, {0, open_end, 1});
  items.push_back({*index.number});
  return node.draft().subscript(x, items);
}

Results convert_gather_elements(const OnnxNode& node) {
  const std::int64_t axis = node.integer("axis", 0);
  return node[0].op("gather", axis, from_the_start(node[1], node[0].size(axis)));
}

/// The batch and the indexed dimensions become one, in which each tuple of indices is a position.
Results convert_gather_nd(const OnnxNode& node) {
  const Tensor x = node[0];
  const Tensor tuples = node[1];
  const std::int64_t batch = node.integer("batch_dims", 0);
  const std::int64_t end = batch + tuples.size(-1).integer();
  if (batch < 0 || batch >= tuples.rank() || end > x.rank())
    throw ScriptMistake("its indices do not suit its data");
  Terms batch_sizes(x.sizes().begin(), x.sizes().begin() + batch);
  batch_sizes.resize(tuples.rank() - 1, 1);
  Tensor positions = node.draft().arange(product_of(x.sizes(), 0, batch)).reshaped(batch_sizes);
  for (std::int64_t dim = batch; dim < end; ++dim) {
    std::vector<Terms> items(tuples.rank() - 1, {0, open_end, 1});
    items.push_back({dim - batch});
    positions = positions * x.size(dim) +
                from_the_start(node.draft().subscript(tuples, items), x.size(dim));
  }
  Terms sizes{-1};
  sizes.insert(sizes.end(), x.sizes().begin() + end, x.sizes().end());
  return taken(x.reshaped(sizes), 0, positions);
}

Results convert_pad(const OnnxNode& node) {
  static const std::map<std::string, std::string> modes{{"constant", "constant"},
                                                        {"reflect", "reflect"},
                                                        {"edge", "replicate"},
                                                        {"wrap", "circular"}};
  const Tensor x = node[0];
  const Terms given = node.terms(1, "pads");
  const Terms value = node.terms(2, "value");
  Shape axes = node.integers(3);
  if (axes.empty()) {
    axes.resize(x.rank());
    std::iota(axes.begin(), axes.end(), 0);
  }
  Terms widths(2 * x.rank(), 0);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    widths[x.dim(axes[at])] = given.at(at);
    widths[x.rank() + x.dim(axes[at])] = given.at(axes.size() + at);
  }
  return padded(x, widths, modes.at(node.text("mode", "constant")), value.empty() ? 0 : value[0]);
}

Results convert_trilu(const OnnxNode& node) {
  const Terms diagonal = node.terms(1);
  return node[0].op(node.flag("upper", true) ? "triu" : "tril", diagonal.empty() ? 0 : diagonal[0]);
}

}  // namespace

std::vector<Converter> indexing_converters() {
  return {
      {"Slice", "starts ends axes", convert_slice},
      {"Gather", "axis", convert_gather},
      {"GatherElements", "axis", convert_gather_elements},
      {"GatherND", "batch_dims", convert_gather_nd},
      {"Pad", "pads value mode=constant|reflect|edge|wrap", convert_pad},
      {"Trilu", "upper", convert_trilu},
  };
}

}  // namespace benchc::importer
