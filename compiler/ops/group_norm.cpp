#include "compiler/ops/composite.h"
#include "compiler/ops/convolution.h"
#include "compiler/ops/update.h"
#include "compiler/target/target.h"

namespace benchc {
namespace {

/// A group of channels-last images is a few elements of each pixel. So each channel is summed by
/// itself, across whole pixels, and only those few sums are joined into groups.
Part normalised_by_channels(Part x, std::int64_t groups, double epsilon) {
  const Shape shape = x.shape();
  const Shape grouped{shape[0], groups, shape[1] / groups};
  const auto mean_of_groups = [&](Part values) {
    return values.op("mean", Shape{2, 3})
        .reshaped(grouped)
        .op("mean", -1, true)
        .op("expand", grouped)
        .reshaped({shape[0], shape[1], 1, 1});
  };
  const Part mean = mean_of_groups(x);
  // Subtracting twice costs less than storing the difference.
  const Part centred = x - mean;
  const Part scale = (mean_of_groups(centred * centred) + epsilon).op("rsqrt");
  return (x - mean) * scale;
}

Part normalised_by_rows(Part images, std::int64_t groups, double epsilon) {
  const Part x = images.op("reshape", Shape{images.shape()[0], groups, -1});
  const Part centred = x - x.op("mean", -1, true);
  const Part scale = ((centred * centred).op("mean", -1, true) + epsilon).op("rsqrt");
  return (centred * scale).op("reshape", images.shape());
}

/// `start` begins the PyTorch call, up to its weight.
NodeId emit_group_norm(OpCall& call, std::int64_t groups, const std::string& start) {
  std::vector inputs{call.tensor("x")};
  const TensorType type = call.type(inputs[0]);
  const bool has_weight = call.take_vector("weight", type.shape[1], inputs);
  const bool has_bias = call.take_vector("bias", type.shape[1], inputs);
  call.require_one_dtype(inputs);
  const double epsilon = call.number("eps", 0);
  const std::size_t last = inputs.size() - 1;
  const auto recipe = [=](Parts& parts) {
    const auto per_channel = [&](std::size_t operand) {
      return parts.input(operand).along(1, type.shape.size());
    };
    const Part x = parts.input(0);
    const bool by_channels = groups < type.shape[1] &&
                             target_of(parts.whole().device).starts_kernels_cheaply &&
                             is_likely_channels_last(parts, x);
    Part y = (by_channels ? normalised_by_channels : normalised_by_rows)(x, groups, epsilon);
    if (has_weight) y = y * per_channel(1);
    if (has_bias) y = y + per_channel(last);
    // A view cannot take the dtype of the result.
    return last == 0 ? parts.add(clone_op(), {y}, type) : y;
  };
  // PyTorch cannot differentiate a bias that has no weight beside it.
  const char* const no_weight = has_bias ? "torch.ones_like({1})" : "None";
  const std::string torch =
      fmt::format("{}, weight={}, bias={}, eps={})", start, has_weight ? "{1}" : no_weight,
                  has_bias ? fmt::format("{{{}}}", last) : "None", exporter::python_float(epsilon));
  return compose(call, {inputs, type, flop_for_each(type, 7), torch}, recipe);
}

NodeId build_group_norm(OpCall& call) {
  call.require_rank("x", 2, max_rank);
  const TensorType type = call.type(call.tensor("x"));
  const std::int64_t groups = call.integer("groups", 1);
  if (type.shape[1] % groups != 0) {
    call.refuse("groups = {} must divide the {} channels of {}", groups, type.shape[1],
                to_string(type));
  }
  return emit_group_norm(call, groups, fmt::format("F.group_norm({{0}}, {}", groups));
}

NodeId build_instance_norm(OpCall& call) {
  call.require_rank("x", 3, max_rank);
  return emit_group_norm(call, call.type(call.tensor("x")).shape[1], "F.instance_norm({0}");
}

}  // namespace

std::vector<OpDefinition> group_norm_ops() {
  const OpParameter x = input_parameter();
  const OpParameter weight{"weight", Value{}};
  const OpParameter bias{"bias", Value{}};
  const OpParameter epsilon{"eps", Value{1e-5}};
  return {
      {"group_norm", {x, {"groups", {}, {"num_groups"}}, weight, bias, epsilon}, build_group_norm},
      {"instance_norm", {x, weight, bias, epsilon}, build_instance_norm},
  };
}

}  // namespace benchc
