#include <algorithm>
#include <limits>

#include "compiler/import/onnx_node.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::importer {
namespace {

/// A node's window over the dimensions after the channels.
struct Sliding {
  Sliding(const OnnxNode& node, Shape taps)
      : rank(taps.size()),
        kernel(std::move(taps)),
        strides(node.list("strides", rank, 1)),
        dilations(node.list("dilations", rank, 1)),
        pads(as_terms(node.list("pads", 2 * rank, 0))),
        automatic(node.text("auto_pad", "NOTSET")) {
    if (rank < 1 || rank > 3 || std::ranges::min(strides) < 1)
      throw ScriptMistake("its window must have 1 to 3 dimensions, and strides of at least 1");
  }

  [[nodiscard]] std::string op(std::string_view stem) const {
    return std::string(stem) + std::to_string(rank) + "d";
  }
  [[nodiscard]] bool keeps_size() const { return automatic.starts_with("SAME"); }
  [[nodiscard]] Term span(std::size_t dim) const {
    return (Term(kernel[dim]) - 1) * dilations[dim] + 1;
  }

  void share_out(std::size_t dim, const Term& total) {
    const Term half = quotient(total, 2);
    pads[dim] = automatic == "SAME_UPPER" ? half : total - half;
    pads[rank + dim] = total - pads[dim];
  }

  void pad_automatically(const Tensor& x) {
    for (std::size_t dim = 0; keeps_size() && dim < rank; ++dim) {
      const Term size = x.size(static_cast<std::int64_t>(dim) + 2);
      const Term left_over =
          strides[dim] == 1 ? Term(1) : size - quotient(size - 1, strides[dim]) * strides[dim];
      share_out(dim, calculate("maximum", span(dim) - left_over, 0));
    }
  }

  [[nodiscard]] bool is_symmetric() const {
    const auto middle = pads.begin() + static_cast<std::ptrdiff_t>(rank);
    return std::ranges::equal(pads.begin(), middle, middle, pads.end(), {}, &Term::text,
                              &Term::text);
  }
  [[nodiscard]] Terms beginnings() const {
    return {pads.begin(), pads.begin() + static_cast<std::ptrdiff_t>(rank)};
  }

  std::size_t rank;
  Shape kernel;
  Shape strides;
  Shape dilations;
  Terms pads;
  std::string automatic;
};

/// One number where all are equal, as a person would write it.
Argument briefly(const Terms& terms) {
  const bool are_equal =
      std::ranges::all_of(terms, [&](const Term& each) { return each.text() == terms[0].text(); });
  return are_equal ? Argument(terms[0]) : Argument(terms);
}
Argument briefly(const Shape& numbers) { return briefly(as_terms(numbers)); }

Shape taps_of(const Tensor& filters) {
  return {filters.example_shape().begin() + filters.dim(2), filters.example_shape().end()};
}

Results convert_conv(const OnnxNode& node) {
  Sliding window(node, taps_of(node[1]));
  window.pad_automatically(node[0]);
  const bool is_symmetric = window.is_symmetric();
  const Tensor x = is_symmetric ? node[0] : padded(node[0], window.pads, "constant", 0);
  return x.op(window.op("conv"), node[1], node.optional(2), briefly(window.strides),
              is_symmetric ? briefly(window.beginnings()) : Argument(0), briefly(window.dilations),
              node.integer("group", 1));
}

Results convert_conv_transpose(const OnnxNode& node) {
  const Tensor x = node[0];
  Sliding window(node, taps_of(node[1]));
  if (window.rank > 2) throw ScriptMistake("only 1 and 2 dimensions are supported");
  const Shape extra = node.list("output_padding", window.rank, 0);
  const bool has_shape = node.attribute("output_shape") != nullptr;
  const Shape shape = node.list("output_shape", window.rank, 0);
  for (std::size_t dim = 0; (has_shape || window.keeps_size()) && dim < window.rank; ++dim) {
    const Term size = x.size(static_cast<std::int64_t>(dim) + 2);
    const Term total = (size - 1) * window.strides[dim] + extra[dim] + window.span(dim) -
                       (has_shape ? shape[dim] : size * window.strides[dim]);
    window.share_out(dim, calculate("maximum", total, 0));
    // A larger output than the windows reach is longer at its end.
    window.pads[window.rank + dim] =
        window.pads[window.rank + dim] + calculate("minimum", total, 0);
  }
  const auto spread = [&](const MaybeTensor& bias, const Argument& padding, const Argument& more) {
    return x.op(window.op("conv_transpose"), node[1], bias, briefly(window.strides), padding, more,
                node.integer("group", 1), briefly(window.dilations));
  };
  if (window.is_symmetric())
    return spread(node.optional(2), briefly(window.beginnings()), briefly(extra));
  Terms widths;
  for (std::size_t at = 0; at < 2 * window.rank; ++at)
    widths.push_back(Term(at < window.rank ? 0 : extra[at - window.rank]) - window.pads[at]);
  const Tensor cut = padded(spread({}, 0, 0), widths, "constant", 0);
  return node.optional(2) ? cut + node[2].along(1, x.rank()) : cut;
}

/// The padding at the ends that only `ceil_mode` adds. No window starts in the padding at the end.
Terms overhang(const Sliding& window, const Tensor& x) {
  Terms widths(2 * window.rank, 0);
  for (std::size_t dim = 0; dim < window.rank; ++dim) {
    const Term reach = x.size(static_cast<std::int64_t>(dim) + 2) + window.pads[dim];
    const Term room = reach + window.pads[window.rank + dim] - window.span(dim);
    const std::int64_t stride = window.strides[dim];
    const Term last =
        calculate("minimum", quotient(room + (stride - 1), stride), quotient(reach - 1, stride));
    widths[window.rank + dim] = last * stride - room;
  }
  return widths;
}

Results convert_pool(const OnnxNode& node) {
  const Tensor x = node[0];
  const bool averages = node.type() == "AveragePool";
  Sliding window(node, node.list("kernel_shape", std::max<std::int64_t>(x.rank() - 2, 0), 0));
  window.pad_automatically(x);
  const bool rounds_up = node.flag("ceil_mode") && window.automatic == "NOTSET";
  const bool counts_padding = node.flag("count_include_pad");
  const auto pool = [&](const Tensor& input, const Argument& padding, bool ceil_mode,
                        bool with_padding) {
    if (averages)
      return input.op(window.op("avg_pool"), briefly(window.kernel), briefly(window.strides),
                      padding, ceil_mode, with_padding);
    return input.op(window.op("max_pool"), briefly(window.kernel), briefly(window.strides), padding,
                    1, ceil_mode);
  };
  const auto is_narrow = [](const Term& pad, std::int64_t taps) {
    return pad.is_fixed() && 2 * pad.integer() <= taps;
  };
  if (window.is_symmetric() && std::ranges::equal(window.beginnings(), window.kernel, is_narrow))
    return pool(x, briefly(window.beginnings()), rounds_up, counts_padding);

  const Terms extra = rounds_up ? overhang(window, x) : Terms{};
  const auto pool_padded = [&](const Tensor& input, double inside, double outside) {
    return pool(padded(padded(input, window.pads, "constant", inside), extra, "constant", outside),
                0, false, true);
  };
  constexpr double nothing = -std::numeric_limits<double>::infinity();
  if (!averages) return pool_padded(x, nothing, nothing);
  Terms plane = x.sizes();
  plane[0] = plane[1] = 1;
  return pool_padded(x, 0, 0) /
         pool_padded(node.draft().filled(x.dtype(), plane, 1), counts_padding ? 1 : 0, 0);
}

}  // namespace

std::vector<Converter> window_converters() {
  return {
      {"Conv",
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides",
       convert_conv},
      {"ConvTranspose",
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations group kernel_shape pads strides "
       "output_padding output_shape",
       convert_conv_transpose},
      {"MaxPool",
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations=1 kernel_shape pads "
       "strides storage_order",
       convert_pool},
      {"AveragePool",
       "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER ceil_mode dilations=1 kernel_shape pads "
       "strides count_include_pad",
       convert_pool},
  };
}

}  // namespace benchc::importer
