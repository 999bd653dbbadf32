#include <algorithm>
#include <utility>

#include "compiler/ops/composite.h"
#include "compiler/ops/einsum_equation.h"
#include "compiler/ops/strided.h"

namespace benchc {
namespace {

/// A tensor with a different label for each dimension.
struct Factor {
  Part tensor;
  std::string labels;
};

/// Those of `labels` that `others` has, or has not.
std::string among(std::string labels, const std::string& others, bool present = true) {
  std::erase_if(labels,
                [&](char label) { return (others.find(label) != std::string::npos) != present; });
  return labels;
}

/// Multiplies the operands from left to right, as PyTorch does without opt_einsum.
class Contraction {
 public:
  Contraction(Parts& parts, const EinsumEquation& equation) : parts_(parts), equation_(equation) {}

  Part run() {
    Factor product = operand(0);
    for (std::size_t next = 1; next < equation_.inputs.size(); ++next) {
      product = multiply(product, operand(next), needed_after(next));
    }
    product = summed(product, equation_.output);
    // A view of an input would still change when that is updated.
    if (equation_.inputs.size() == 1) product.tensor = product.tensor.op("cast", dtype());
    return viewed(product.tensor.converted(dtype()), product.labels, equation_.output);
  }

 private:
  [[nodiscard]] DType dtype() const { return parts_.input(0).dtype(); }

  [[nodiscard]] std::string needed_after(std::size_t last) const {
    std::string needed = equation_.output;
    for (std::size_t later = last + 1; later < equation_.inputs.size(); ++later) {
      needed += equation_.inputs[later];
    }
    return needed;
  }

  /// With the dimensions `to`, which have size 1 where `from` has none. A repeated label in `from`
  /// takes the diagonal.
  Part viewed(Part tensor, const std::string& from, const std::string& to) {
    std::vector<ViewAxis> axes(from.size());
    Shape shape(to.size(), 1);
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
      const std::size_t dim = to.find(from[axis]);
      if (dim == std::string::npos || tensor.shape()[axis] == 1) continue;
      axes[axis].dim = dim;
      shape[dim] = tensor.shape()[axis];
    }
    return parts_.add(strided_op(std::move(axes)), {tensor}, {tensor.dtype(), shape});
  }

  /// Without its dimensions of size 1, which broadcast.
  Factor operand(std::size_t number) {
    const Part tensor = parts_.input(number);
    const std::string& all = equation_.inputs[number];
    std::string labels;
    for (std::size_t dim = 0; dim < all.size(); ++dim) {
      if (tensor.shape()[dim] > 1 && all.find(all[dim]) == dim) labels += all[dim];
    }
    return {labels == all ? tensor : viewed(tensor, all, labels), labels};
  }

  /// Sums over the dimensions that are not `needed`.
  static Factor summed(const Factor& factor, const std::string& needed) {
    Shape dims;
    for (const char label : among(factor.labels, needed, false)) {
      dims.push_back(static_cast<std::int64_t>(factor.labels.find(label)));
    }
    if (dims.empty()) return factor;
    return {factor.tensor.op("sum", dims), among(factor.labels, needed)};
  }

  Factor multiply(Factor a, Factor b, const std::string& needed) {
    a = summed(a, needed + b.labels);
    b = summed(b, needed + a.labels);
    const std::string batch = among(among(a.labels, b.labels), needed);
    const std::string depth = among(among(a.labels, b.labels), needed, false);
    const std::string rows = among(a.labels, b.labels, false);
    const std::string columns = among(b.labels, a.labels, false);
    const std::string all = batch + rows + columns;
    if (depth.empty())
      return {viewed(a.tensor, a.labels, all) * viewed(b.tensor, b.labels, all), all};

    const auto matrices = [&](const Factor& factor, const std::string& down,
                              const std::string& along) {
      const auto count = [&](const std::string& labels) {
        return element_count(equation_.shape_of(labels));
      };
      return viewed(factor.tensor.converted(dtype()), factor.labels, batch + down + along)
          .reshaped({count(batch), count(down), count(along)});
    };
    const Part left = matrices(a, rows, depth);
    return {left.op("matmul", matrices(b, depth, columns)).reshaped(equation_.shape_of(all)), all};
  }

  Parts& parts_;
  const EinsumEquation& equation_;
};

constexpr std::size_t max_einsum_operands = 16;

NodeId build_einsum(OpCall& call) {
  const bool has_list = call.value("a").get_if<List>() != nullptr;
  std::vector<NodeId> inputs = has_list ? call.tensors("a") : std::vector{call.tensor("a")};
  for (const std::string_view more : {"b", "c", "d"}) {
    if (call.has(more)) inputs.push_back(call.tensor(more));
  }
  if (inputs.size() > max_einsum_operands) {
    call.refuse("{} tensors are past the limit of {}", inputs.size(), max_einsum_operands);
  }
  call.require_one_dtype(inputs);
  const DType dtype = call.type(inputs[0]).dtype;
  if (!is_float(dtype)) call.refuse("it takes floats, found {}", to_string(dtype));
  const EinsumEquation equation = read_equation(call, inputs);
  const Recipe recipe = [equation](Parts& parts) { return Contraction(parts, equation).run(); };
  std::string torch = "torch.einsum(" + to_string(call.value("equation"));
  for (std::size_t operand = 0; operand < inputs.size(); ++operand)
    torch += fmt::format(", {{{}}}", operand);
  return compose(call,
                 {inputs,
                  {dtype, equation.shape_of(equation.output)},
                  flop_of_parts(call, inputs, recipe),
                  torch + ")"},
                 recipe);
}

}  // namespace

std::vector<OpDefinition> einsum_ops() {
  return {{"einsum",
           {{"equation"}, {"a", {}, {"operands"}}, {"b", Value{}}, {"c", Value{}}, {"d", Value{}}},
           build_einsum}};
}

}  // namespace benchc
