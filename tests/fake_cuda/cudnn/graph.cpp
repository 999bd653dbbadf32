#include "tests/fake_cuda/cudnn/graph.h"

#include <algorithm>
#include <bit>
#include <set>

#include "tests/fake_cuda/core/call.h"

namespace fake_cuda {
namespace {

constexpr auto bad_param = CUDNN_STATUS_BAD_PARAM;

Number cudnn_number(std::int64_t type) {
  switch (type) {
    case CUDNN_DATA_DOUBLE:
      return Number::f64;
    case CUDNN_DATA_FLOAT:
      return Number::f32;
    case CUDNN_DATA_HALF:
      return Number::f16;
    case CUDNN_DATA_BFLOAT16:
      return Number::bf16;
    case CUDNN_DATA_INT32:
      return Number::i32;
    case CUDNN_DATA_INT64:
      return Number::i64;
    case CUDNN_DATA_BOOLEAN:
      return Number::boolean;
    default:
      misuse(bad_param, fmt::format("data type {} is not modelled", type));
  }
}

/// Whether each size of `small` is 1 or that of `large`.
bool broadcasts_to(const Sizes& small, const Sizes& large) {
  return std::ranges::equal(small, large,
                            [](auto one, auto other) { return one == 1 || one == other; });
}

/// A gradient has the attributes of the convolution that it is the gradient of.
struct ConvolutionNames {
  GraphOperation::Kind kind;
  Descriptor::Name settings, x, w, y, alpha, beta;
};
constexpr ConvolutionNames forward_names{GraphOperation::Kind::convolution,
                                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                                         CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
constexpr ConvolutionNames data_gradient_names{GraphOperation::Kind::data_gradient,
                                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                                               CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
constexpr ConvolutionNames filter_gradient_names{
    GraphOperation::Kind::filter_gradient,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
    CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};

GraphOperation read_convolution(const Descriptor& descriptor, const ConvolutionNames& names) {
  const Descriptor& settings = descriptor.child(names.settings);
  GraphOperation operation{
      .kind = names.kind,
      .inputs = {read_tensor(descriptor.child(names.x)), read_tensor(descriptor.child(names.w))},
      .output = read_tensor(descriptor.child(names.y)),
      .compute = cudnn_number(settings.integer(CUDNN_ATTR_CONVOLUTION_COMP_TYPE)),
      .mode = settings.integer(CUDNN_ATTR_CONVOLUTION_CONV_MODE),
      .alpha = descriptor.real(names.alpha, 1),
      .strides = settings.integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
      .padding = settings.integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS),
      .dilations = settings.integers(CUDNN_ATTR_CONVOLUTION_DILATIONS)};
  const Sizes& after = settings.integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS);
  const Sizes& x = operation.inputs[0].sizes;
  const Sizes& w = operation.inputs[1].sizes;
  const Sizes& y = operation.output.sizes;

  require(descriptor.real(names.beta, 0) == 0, bad_param, "a beta other than 0 is not modelled");
  require(settings.integer(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS) == 2 && x.size() == 4 &&
              w.size() == 4 && y.size() == 4 && operation.strides.size() == 2 &&
              operation.padding.size() == 2 && after.size() == 2 && operation.dilations.size() == 2,
          bad_param, "the convolution is not two-dimensional throughout");
  require(x[1] % w[1] == 0 && w[0] % (x[1] / w[1]) == 0 && y[0] == x[0] && y[1] == w[0], bad_param,
          "the convolution's batch or channel sizes do not agree");
  for (std::size_t axis = 0; axis < 2; ++axis) {
    require(operation.strides[axis] > 0 && operation.dilations[axis] > 0 &&
                operation.padding[axis] >= 0 && after[axis] >= 0,
            bad_param, "a stride, dilation or padding is out of range");
    const std::int64_t slack = x[axis + 2] + operation.padding[axis] + after[axis] -
                               (w[axis + 2] - 1) * operation.dilations[axis] - 1;
    require(slack >= 0 && y[axis + 2] == slack / operation.strides[axis] + 1, bad_param,
            "the convolution's output has the wrong size");
  }
  if (names.kind == GraphOperation::Kind::data_gradient)
    std::swap(operation.inputs[0], operation.output);
  if (names.kind == GraphOperation::Kind::filter_gradient)
    std::swap(operation.inputs[1], operation.output);
  return operation;
}

GraphOperation read_pointwise(const Descriptor& descriptor) {
  const Descriptor& settings = descriptor.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
  GraphOperation operation{
      .output = read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_POINTWISE_YDESC)),
      .compute = cudnn_number(settings.integer(CUDNN_ATTR_POINTWISE_MATH_PREC)),
      .mode = settings.integer(CUDNN_ATTR_POINTWISE_MODE),
      .alpha = descriptor.real(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1),
      .second_alpha = descriptor.real(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1)};
  for (const auto name :
       {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
        CUDNN_ATTR_OPERATION_POINTWISE_TDESC}) {
    if (!descriptor.has(name)) break;
    require(broadcasts_to(operation.inputs.emplace_back(read_tensor(descriptor.child(name))).sizes,
                          operation.output.sizes),
            bad_param, "a pointwise input does not broadcast to the output");
  }
  require(operation.inputs.size() == pointwise_arity(operation.mode), bad_param,
          "the pointwise mode takes another number of inputs, or is not modelled");
  if (operation.mode == CUDNN_POINTWISE_GEN_INDEX) {
    operation.axis = settings.integer(CUDNN_ATTR_POINTWISE_AXIS);
    require(operation.axis >= 0 && operation.axis < std::ssize(operation.output.sizes), bad_param,
            "the axis is out of range");
  }
  return operation;
}

GraphOperation read_matmul(const Descriptor& descriptor) {
  const Descriptor& settings = descriptor.child(CUDNN_ATTR_OPERATION_MATMUL_DESC);
  GraphOperation operation{
      .kind = GraphOperation::Kind::matmul,
      .inputs = {read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_MATMUL_ADESC)),
                 read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_MATMUL_BDESC))},
      .output = read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_MATMUL_CDESC)),
      .compute = cudnn_number(settings.integer(CUDNN_ATTR_MATMUL_COMP_TYPE))};
  const Sizes& a = operation.inputs[0].sizes;
  const Sizes& b = operation.inputs[1].sizes;
  const Sizes& c = operation.output.sizes;
  require(a.size() == 4 && b.size() == 4 && c.size() == 4, bad_param,
          "only the four-dimensional matmuls of attention are modelled");
  require(a[0] == b[0] && a[1] % b[1] == 0 && a[3] == b[2] && c == Sizes{a[0], a[1], a[2], b[3]},
          bad_param, "the matmul's shapes do not agree");
  return operation;
}

GraphOperation read_reduction(const Descriptor& descriptor) {
  const Descriptor& settings = descriptor.child(CUDNN_ATTR_OPERATION_REDUCTION_DESC);
  GraphOperation operation{
      .kind = GraphOperation::Kind::reduction,
      .inputs = {read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_REDUCTION_XDESC))},
      .output = read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_REDUCTION_YDESC)),
      .compute = cudnn_number(settings.integer(CUDNN_ATTR_REDUCTION_COMP_TYPE)),
      .mode = settings.integer(CUDNN_ATTR_REDUCTION_OPERATOR)};
  require(operation.mode == CUDNN_REDUCE_TENSOR_ADD || operation.mode == CUDNN_REDUCE_TENSOR_MAX,
          bad_param, "the reduction operator is not modelled");
  // In attention's gradient, the heads of one group are summed.
  Sizes sizes = operation.output.sizes;
  const Sizes& input = operation.inputs[0].sizes;
  if (sizes.size() == 4 && input.size() == 4 && input[1] % sizes[1] == 0) sizes[1] = 1;
  require(broadcasts_to(sizes, input), bad_param, "the reduction's shapes do not agree");
  return operation;
}

/// The output is another view of the input's memory.
GraphOperation read_reshape(const Descriptor& descriptor) {
  GraphOperation operation{
      .kind = GraphOperation::Kind::reshape,
      .inputs = {read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_RESHAPE_XDESC))},
      .output = read_tensor(descriptor.child(CUDNN_ATTR_OPERATION_RESHAPE_YDESC))};
  const auto exchanged = [](const Sizes& four) {
    return Sizes{four.at(0), four.at(1), four.at(3), four.at(2)};
  };
  require(operation.output.sizes == exchanged(operation.inputs[0].sizes) &&
              operation.output.strides == exchanged(operation.inputs[0].strides),
          bad_param, "only a reshape that exchanges the last two dimensions is modelled");
  return operation;
}

/// Operations may be given in any order.
std::vector<GraphOperation> in_order_of_use(std::vector<GraphOperation> waiting) {
  std::set<std::int64_t> unwritten;
  for (const GraphOperation& operation : waiting) {
    require(unwritten.insert(operation.output.id).second, bad_param, "a tensor is written twice");
  }
  std::vector<GraphOperation> ordered;
  for (const GraphOperation& operation : waiting) {
    for (const GraphTensor& input : operation.inputs) {
      require(!input.is_virtual || unwritten.contains(input.id), bad_param,
              "nothing writes a virtual tensor");
    }
  }
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const GraphOperation& operation) {
      return std::ranges::none_of(
          operation.inputs, [&](const GraphTensor& input) { return unwritten.contains(input.id); });
    });
    require(ready != waiting.end(), bad_param, "the graph has a cycle");
    unwritten.erase(ready->output.id);
    ordered.push_back(std::move(*ready));
    waiting.erase(ready);
  }
  return ordered;
}

}  // namespace

std::int64_t GraphTensor::count() const {
  std::int64_t product = 1;
  for (const std::int64_t size : sizes) product *= size;
  return product;
}

std::size_t GraphTensor::bytes() const {
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) last += (sizes[axis] - 1) * strides[axis];
  return (last + 1) * size_of(type);
}

std::vector<const GraphOperation*> OperationGraph::all(GraphOperation::Kind kind) const {
  std::vector<const GraphOperation*> found;
  for (const GraphOperation& operation : operations) {
    if (operation.kind == kind) found.push_back(&operation);
  }
  return found;
}

GraphTensor read_tensor(const Descriptor& descriptor) {
  GraphTensor tensor{descriptor.integer(CUDNN_ATTR_TENSOR_UNIQUE_ID),
                     cudnn_number(descriptor.integer(CUDNN_ATTR_TENSOR_DATA_TYPE)),
                     descriptor.integers(CUDNN_ATTR_TENSOR_DIMENSIONS),
                     descriptor.integers(CUDNN_ATTR_TENSOR_STRIDES),
                     descriptor.integer(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT),
                     descriptor.flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL),
                     descriptor.flag(CUDNN_ATTR_TENSOR_IS_BY_VALUE)};
  require(tensor.sizes.size() == tensor.strides.size(), bad_param,
          "sizes and strides differ in number");
  require(std::ranges::min(tensor.sizes) > 0 && std::ranges::min(tensor.strides) > 0, bad_param,
          "a size or stride is not positive");
  require(std::has_single_bit(static_cast<std::uint64_t>(tensor.alignment)) &&
              tensor.alignment % size_of(tensor.type) == 0,
          bad_param, "the alignment is not a power-of-two multiple of the element's size");
  require(!tensor.by_value || (tensor.count() == 1 && !tensor.is_virtual), bad_param,
          "a by-value tensor is virtual or not a scalar");
  return tensor;
}

GraphOperation read_operation(const Descriptor& descriptor) {
  switch (descriptor.kind) {
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      return read_convolution(descriptor, forward_names);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      return read_convolution(descriptor, filter_gradient_names);
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
      return read_convolution(descriptor, data_gradient_names);
    case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
      return read_reshape(descriptor);
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
      return read_pointwise(descriptor);
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
      return read_matmul(descriptor);
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
      return read_reduction(descriptor);
    default:
      misuse(CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE, "not an operation");
  }
}

OperationGraph read_graph(const Descriptor& descriptor) {
  std::vector<GraphOperation> operations;
  for (const auto& operation : descriptor.at(CUDNN_ATTR_OPERATIONGRAPH_OPS).descriptors) {
    operations.push_back(read_operation(*operation));
  }
  OperationGraph graph{in_order_of_use(std::move(operations))};
  const auto note = [&](const GraphTensor& tensor) {
    require(graph.bound_tensors.emplace(tensor.id, tensor).first->second == tensor, bad_param,
            "different tensors have one ID");
  };
  for (const GraphOperation& operation : graph.operations) {
    std::ranges::for_each(operation.inputs, note);
    note(operation.output);
  }
  std::erase_if(graph.bound_tensors, [](const auto& entry) { return entry.second.is_virtual; });
  require(!graph.operations.back().output.is_virtual, bad_param, "the graph's result is virtual");
  return graph;
}

}  // namespace fake_cuda
