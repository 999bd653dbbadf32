#include "tests/fake_cuda/cudnn/descriptor.h"

#include <algorithm>

#include "tests/fake_cuda/core/call.h"

namespace fake_cuda {
namespace {

using Kind = cudnnBackendDescriptorType_t;

enum Need : std::uint8_t { mandatory, optional };

struct AttributeRule {
  Kind owner;
  Descriptor::Name name;
  const char* spelling;
  cudnnBackendAttributeType_t type;
  Need need;
  std::int64_t most = 1;
  /// What it holds, if descriptors; its owner's kind stands for any operation.
  Kind held = owner;
};

// The attributes of these two operations abbreviate their names.
#define CUDNN_BACKEND_OPERATION_CONVOLUTION_BWD_DATA_DESCRIPTOR \
  CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
#define CUDNN_BACKEND_OPERATION_CONVOLUTION_BWD_FILTER_DESCRIPTOR \
  CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR
#define FAKE_KIND(kind) CUDNN_BACKEND_##kind##_DESCRIPTOR
#define FAKE_VALUES(owner, name, type, need, most) \
  { FAKE_KIND(owner), CUDNN_ATTR_##owner##_##name, #owner "_" #name, CUDNN_TYPE_##type, need, most }
#define FAKE_CHILD(owner, name, held, need)                          \
  {                                                                  \
    FAKE_KIND(owner), CUDNN_ATTR_##owner##_##name, #owner "_" #name, \
        CUDNN_TYPE_BACKEND_DESCRIPTOR, need, 1, FAKE_KIND(held)      \
  }
constexpr AttributeRule attribute_rules[] = {
    FAKE_VALUES(TENSOR, UNIQUE_ID, INT64, mandatory, 1),
    FAKE_VALUES(TENSOR, DATA_TYPE, DATA_TYPE, mandatory, 1),
    FAKE_VALUES(TENSOR, BYTE_ALIGNMENT, INT64, mandatory, 1),
    FAKE_VALUES(TENSOR, DIMENSIONS, INT64, mandatory, CUDNN_DIM_MAX),
    FAKE_VALUES(TENSOR, STRIDES, INT64, mandatory, CUDNN_DIM_MAX),
    FAKE_VALUES(TENSOR, IS_VIRTUAL, BOOLEAN, optional, 1),
    FAKE_VALUES(TENSOR, IS_BY_VALUE, BOOLEAN, optional, 1),
    FAKE_VALUES(CONVOLUTION, COMP_TYPE, DATA_TYPE, mandatory, 1),
    FAKE_VALUES(CONVOLUTION, CONV_MODE, CONVOLUTION_MODE, mandatory, 1),
    FAKE_VALUES(CONVOLUTION, SPATIAL_DIMS, INT64, mandatory, 1),
    FAKE_VALUES(CONVOLUTION, DILATIONS, INT64, mandatory, 3),
    FAKE_VALUES(CONVOLUTION, FILTER_STRIDES, INT64, mandatory, 3),
    FAKE_VALUES(CONVOLUTION, PRE_PADDINGS, INT64, mandatory, 3),
    FAKE_VALUES(CONVOLUTION, POST_PADDINGS, INT64, mandatory, 3),
    FAKE_VALUES(POINTWISE, MODE, POINTWISE_MODE, mandatory, 1),
    FAKE_VALUES(POINTWISE, MATH_PREC, DATA_TYPE, mandatory, 1),
    FAKE_VALUES(POINTWISE, NAN_PROPAGATION, NAN_PROPOGATION, optional, 1),
    FAKE_VALUES(POINTWISE, AXIS, INT64, optional, 1),
    FAKE_VALUES(MATMUL, COMP_TYPE, DATA_TYPE, mandatory, 1),
    FAKE_VALUES(REDUCTION, OPERATOR, REDUCTION_OPERATOR_TYPE, mandatory, 1),
    FAKE_VALUES(REDUCTION, COMP_TYPE, DATA_TYPE, mandatory, 1),
    FAKE_CHILD(OPERATION_CONVOLUTION_FORWARD, CONV_DESC, CONVOLUTION, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_FORWARD, X, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_FORWARD, W, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_FORWARD, Y, TENSOR, mandatory),
    FAKE_VALUES(OPERATION_CONVOLUTION_FORWARD, ALPHA, FLOAT, mandatory, 1),
    FAKE_VALUES(OPERATION_CONVOLUTION_FORWARD, BETA, FLOAT, mandatory, 1),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_DATA, CONV_DESC, CONVOLUTION, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_DATA, W, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_DATA, DY, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_DATA, DX, TENSOR, mandatory),
    FAKE_VALUES(OPERATION_CONVOLUTION_BWD_DATA, ALPHA, FLOAT, mandatory, 1),
    FAKE_VALUES(OPERATION_CONVOLUTION_BWD_DATA, BETA, FLOAT, mandatory, 1),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_FILTER, CONV_DESC, CONVOLUTION, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_FILTER, X, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_FILTER, DY, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_CONVOLUTION_BWD_FILTER, DW, TENSOR, mandatory),
    FAKE_VALUES(OPERATION_CONVOLUTION_BWD_FILTER, ALPHA, FLOAT, mandatory, 1),
    FAKE_VALUES(OPERATION_CONVOLUTION_BWD_FILTER, BETA, FLOAT, mandatory, 1),
    FAKE_CHILD(OPERATION_RESHAPE, XDESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_RESHAPE, YDESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_POINTWISE, PW_DESCRIPTOR, POINTWISE, mandatory),
    FAKE_CHILD(OPERATION_POINTWISE, XDESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_POINTWISE, BDESC, TENSOR, optional),
    FAKE_CHILD(OPERATION_POINTWISE, TDESC, TENSOR, optional),
    FAKE_CHILD(OPERATION_POINTWISE, YDESC, TENSOR, mandatory),
    FAKE_VALUES(OPERATION_POINTWISE, ALPHA1, FLOAT, optional, 1),
    FAKE_VALUES(OPERATION_POINTWISE, ALPHA2, FLOAT, optional, 1),
    FAKE_CHILD(OPERATION_MATMUL, DESC, MATMUL, mandatory),
    FAKE_CHILD(OPERATION_MATMUL, ADESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_MATMUL, BDESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_MATMUL, CDESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_REDUCTION, DESC, REDUCTION, mandatory),
    FAKE_CHILD(OPERATION_REDUCTION, XDESC, TENSOR, mandatory),
    FAKE_CHILD(OPERATION_REDUCTION, YDESC, TENSOR, mandatory),
    FAKE_VALUES(OPERATIONGRAPH, OPS, BACKEND_DESCRIPTOR, mandatory, 250),
    FAKE_VALUES(OPERATIONGRAPH, HANDLE, HANDLE, mandatory, 1),
    FAKE_CHILD(ENGINEHEUR, OPERATION_GRAPH, OPERATIONGRAPH, mandatory),
    FAKE_VALUES(ENGINEHEUR, MODE, HEUR_MODE, mandatory, 1),
    FAKE_CHILD(ENGINE, OPERATION_GRAPH, OPERATIONGRAPH, mandatory),
    FAKE_VALUES(ENGINE, GLOBAL_INDEX, INT64, mandatory, 1),
    FAKE_CHILD(ENGINECFG, ENGINE, ENGINE, mandatory),
    FAKE_CHILD(EXECUTION_PLAN, ENGINE_CONFIG, ENGINECFG, mandatory),
    FAKE_VALUES(EXECUTION_PLAN, HANDLE, HANDLE, mandatory, 1),
    FAKE_VALUES(VARIANT_PACK, UNIQUE_IDS, INT64, mandatory, 250),
    FAKE_VALUES(VARIANT_PACK, DATA_POINTERS, VOID_PTR, mandatory, 250),
    FAKE_VALUES(VARIANT_PACK, WORKSPACE, VOID_PTR, optional, 1),
};
#undef FAKE_CHILD
#undef FAKE_VALUES
#undef FAKE_KIND

Handles<Descriptor, CUDNN_STATUS_BAD_PARAM> descriptor_handles("cuDNN descriptor");

template <typename Element, typename Stored>
void append_elements(const void* elements, std::int64_t count, std::vector<Stored>& stored) {
  const auto* first = static_cast<const Element*>(elements);
  stored.insert(stored.end(), first, first + count);
}

std::shared_ptr<const Descriptor> copy_child(const AttributeRule& rule, void* handle) {
  const Descriptor& child = descriptor_at(handle);
  require(child.finalized, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED, "the value is not finalized");
  require(rule.held == rule.owner || child.kind == rule.held,
          CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE, "the value is another kind of descriptor");
  return std::make_shared<Descriptor>(child);
}

}  // namespace

const Descriptor::Attribute& Descriptor::at(Name name) const {
  const auto found = attributes.find(name);
  if (found != attributes.end()) return found->second;
  const auto* rule = std::ranges::find(attribute_rules, name, &AttributeRule::name);
  misuse(CUDNN_STATUS_BAD_PARAM, fmt::format("CUDNN_ATTR_{} is not set", rule->spelling));
}

Descriptor& descriptor_at(cudnnBackendDescriptor_t handle) { return descriptor_handles[handle]; }

void create_descriptor(Kind kind, cudnnBackendDescriptor_t* handle) {
  require(std::ranges::count(attribute_rules, kind, &AttributeRule::owner) > 0,
          CUDNN_STATUS_NOT_SUPPORTED, "this kind of descriptor is not modelled");
  descriptor_handles.create(handle).kind = kind;
}

void destroy_descriptor(cudnnBackendDescriptor_t handle) { descriptor_handles.destroy(handle); }

void set_attribute(Descriptor& descriptor, Descriptor::Name name, cudnnBackendAttributeType_t type,
                   std::int64_t count, const void* elements) {
  require(!descriptor.finalized, CUDNN_STATUS_NOT_INITIALIZED, "the descriptor is finalized");
  const auto* rule = std::ranges::find(attribute_rules, name, &AttributeRule::name);
  if (rule == std::end(attribute_rules) || rule->owner != descriptor.kind) {
    misuse(CUDNN_STATUS_BAD_PARAM,
           fmt::format("attribute {} is not this descriptor's, or not modelled",
                       static_cast<int>(name)));
  }
  const bool type_fits =
      type == rule->type || (type == CUDNN_TYPE_DOUBLE && rule->type == CUDNN_TYPE_FLOAT);
  if (!type_fits || count < 1 || count > rule->most || elements == nullptr) {
    misuse(CUDNN_STATUS_BAD_PARAM,
           fmt::format("CUDNN_ATTR_{} has another type or count", rule->spelling));
  }

  Descriptor::Attribute attribute{type};
  switch (type) {
    case CUDNN_TYPE_BACKEND_DESCRIPTOR:
      for (std::int64_t index = 0; index < count; ++index) {
        attribute.descriptors.push_back(
            copy_child(*rule, static_cast<void* const*>(elements)[index]));
      }
      break;
    case CUDNN_TYPE_FLOAT:
      append_elements<float>(elements, count, attribute.reals);
      break;
    case CUDNN_TYPE_DOUBLE:
      append_elements<double>(elements, count, attribute.reals);
      break;
    case CUDNN_TYPE_BOOLEAN:
      append_elements<std::uint8_t>(elements, count, attribute.integers);
      break;
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_VOID_PTR:
      append_elements<std::int64_t>(elements, count, attribute.integers);
      break;
    default:
      append_elements<std::int32_t>(elements, count, attribute.integers);
  }
  descriptor.attributes[name] = std::move(attribute);
}

void require_mandatory_attributes(const Descriptor& descriptor) {
  for (const AttributeRule& rule : attribute_rules) {
    if (rule.owner == descriptor.kind && rule.need == mandatory) (void)descriptor.at(rule.name);
  }
}

}  // namespace fake_cuda
