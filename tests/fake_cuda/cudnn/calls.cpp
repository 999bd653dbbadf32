// cuDNN's handles, heuristics, plans and execution.

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "tests/fake_cuda/core/memory.h"
#include "tests/fake_cuda/core/options.h"
#include "tests/fake_cuda/core/stream.h"
#include "tests/fake_cuda/cudnn/engines.h"

using namespace fake_cuda;

namespace {

struct CudnnHandle {
  Gpu* gpu = nullptr;
  CUstream stream = nullptr;
  std::set<cudnnBackendDescriptor_t> plans_run;
};

Handles<CudnnHandle, CUDNN_STATUS_BAD_PARAM> cudnn_handles("cuDNN handle");

cudnnStatus_t cudnn_call(const char* name, const std::function<void()>& body) {
  return static_cast<cudnnStatus_t>(run_call(name, CUDNN_STATUS_EXECUTION_FAILED_CUDART, body));
}

std::byte* as_pointer(std::int64_t stored) {
  return reinterpret_cast<std::byte*>(stored);  // NOLINT(performance-no-int-to-ptr)
}

CudnnHandle& current_cudnn_handle(const void* handle) {
  CudnnHandle& found = cudnn_handles[handle];
  require(found.gpu == &current_gpu(), CUDNN_STATUS_BAD_PARAM,
          "the handle was made in another context than the current one");
  return found;
}

std::vector<Engine> engines_of(const Descriptor& graph) {
  const void* handle = as_pointer(graph.integer(CUDNN_ATTR_OPERATIONGRAPH_HANDLE));
  return engines_for(*graph.graph, *cudnn_handles[handle].gpu);
}

Engine described_engine(const Descriptor& engine) {
  for (const Engine& known : engines_of(engine.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH))) {
    if (known.index == engine.integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)) return known;
  }
  refuse(CUDNN_STATUS_NOT_SUPPORTED, "the engine cannot run this graph");
}

const Descriptor& engine_of_plan(const Descriptor& plan) {
  return plan.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).child(CUDNN_ATTR_ENGINECFG_ENGINE);
}

void finalize(Descriptor& descriptor) {
  require(!descriptor.finalized, CUDNN_STATUS_BAD_PARAM, "the descriptor is finalized already");
  require_mandatory_attributes(descriptor);
  switch (descriptor.kind) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
      read_tensor(descriptor);
      break;
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
      read_operation(descriptor);
      break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      current_cudnn_handle(as_pointer(descriptor.integer(CUDNN_ATTR_OPERATIONGRAPH_HANDLE)));
      descriptor.graph = std::make_shared<OperationGraph>(read_graph(descriptor));
      break;
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      current_cudnn_handle(as_pointer(descriptor.integer(CUDNN_ATTR_EXECUTION_PLAN_HANDLE)));
      forbid_any_capture("building a plan");
      if (described_engine(engine_of_plan(descriptor)).broken) {
        refuse(CUDNN_STATUS_NOT_SUPPORTED, "the engine cannot run this graph");
      }
      break;
    default:
      break;
  }
  descriptor.finalized = true;
}

Descriptor holding(cudnnBackendDescriptorType_t kind, Descriptor::Name name,
                   const Descriptor& child) {
  Descriptor descriptor{kind, true};
  descriptor.attributes[name].descriptors = {std::make_shared<Descriptor>(child)};
  return descriptor;
}

std::vector<Descriptor> heuristic_results(const Descriptor& heuristic) {
  const Descriptor& graph = heuristic.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  const bool fallback = heuristic.integer(CUDNN_ATTR_ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
  std::vector<Descriptor> configurations;
  for (const Engine& known : engines_of(graph)) {
    if (known.fallback != fallback) continue;
    Descriptor engine =
        holding(CUDNN_BACKEND_ENGINE_DESCRIPTOR, CUDNN_ATTR_ENGINE_OPERATION_GRAPH, graph);
    engine.attributes[CUDNN_ATTR_ENGINE_GLOBAL_INDEX].integers = {known.index};
    configurations.push_back(
        holding(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CUDNN_ATTR_ENGINECFG_ENGINE, engine));
  }
  return configurations;
}

/// Where a `GetAttribute` call wants its answer.
struct Reply {
  cudnnBackendAttributeType_t type;
  std::int64_t requested;
  std::int64_t* count;
  void* elements;

  template <typename Element>
  void give(cudnnBackendAttributeType_t actual_type, const std::vector<Element>& values,
            std::int64_t overestimate = 0) const {
    require(type == actual_type, CUDNN_STATUS_BAD_PARAM, "the attribute has another type");
    const std::int64_t given = std::min<std::int64_t>(requested, std::ssize(values));
    if (count != nullptr) *count = requested == 0 ? std::ssize(values) + overestimate : given;
    require(given == 0 || elements != nullptr, CUDNN_STATUS_BAD_PARAM, "the array is null");
    for (std::int64_t index = 0; index < given; ++index) put(index, values[index]);
  }

  template <typename Element>
  void put(std::int64_t index, Element value) const {
    static_cast<Element*>(elements)[index] = value;
  }

  void put(std::int64_t index, const Descriptor& value) const {
    Descriptor& target = descriptor_at(static_cast<void**>(elements)[index]);
    require(target.kind == value.kind, CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE,
            "the descriptor to fill is of another kind");
    target = value;
  }
};

void get_attribute(const Descriptor& descriptor, Descriptor::Name name, const Reply& reply) {
  require(descriptor.finalized, CUDNN_STATUS_NOT_INITIALIZED, "the descriptor is not finalized");
  switch (name) {
    case CUDNN_ATTR_ENGINEHEUR_RESULTS:
      // The real count, too, can shrink between asking for it and fetching.
      return reply.give(CUDNN_TYPE_BACKEND_DESCRIPTOR, heuristic_results(descriptor), 1);
    case CUDNN_ATTR_ENGINECFG_ENGINE:
      return reply.give(CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{descriptor.child(name)});
    case CUDNN_ATTR_ENGINE_GLOBAL_INDEX:
      return reply.give(CUDNN_TYPE_INT64, descriptor.integers(name));
    case CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
      return reply.give(CUDNN_TYPE_NUMERICAL_NOTE, described_engine(descriptor).numerical_notes);
    case CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE:
      return reply.give(CUDNN_TYPE_BEHAVIOR_NOTE, described_engine(descriptor).behavior_notes);
    case CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
      return reply.give(CUDNN_TYPE_INT64,
                        std::vector{described_engine(engine_of_plan(descriptor)).workspace_bytes});
    default:
      misuse(CUDNN_STATUS_BAD_PARAM,
             fmt::format("getting attribute {} is not modelled", static_cast<int>(name)));
  }
}

struct PlanRun {
  std::shared_ptr<const OperationGraph> graph;
  Engine engine;
  std::map<std::int64_t, void*> pointers;
  /// By-value tensors, which are read during the call.
  std::map<std::int64_t, std::uint64_t> scalars;
  std::span<std::byte> workspace;

  void bind(const Descriptor& pack) {
    const Sizes& ids = pack.integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    const Sizes& addresses = pack.integers(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
    require(ids.size() == addresses.size(), CUDNN_STATUS_BAD_PARAM,
            "IDs and pointers differ in number");
    for (const auto& [id, tensor] : graph->bound_tensors) {
      require(std::ranges::count(ids, id) == 1, CUDNN_STATUS_BAD_PARAM,
              "the variant pack does not give a tensor exactly once");
      void* pointer = pointers[id] =
          as_pointer(addresses[std::ranges::find(ids, id) - ids.begin()]);
      require(pointer != nullptr, CUDNN_STATUS_BAD_PARAM_NULL_POINTER, "a tensor is null");
      if (tensor.by_value) {
        require(!is_device_memory(pointer), CUDNN_STATUS_BAD_PARAM,
                "a by-value tensor is on the device");
        std::memcpy(&scalars[id], pointer, size_of(tensor.type));
      } else {
        require(is_aligned(pointer, tensor.alignment), CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER,
                "a tensor is less aligned than its descriptor says");
      }
    }
    if (engine.workspace_bytes == 0) return;
    workspace = {as_pointer(pack.integer(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)),
                 engine.workspace_bytes};
    require(workspace.data() != nullptr && is_aligned(workspace.data(), 16), CUDNN_STATUS_BAD_PARAM,
            "the workspace is null or not aligned");
  }

  Effect operator()(Gpu& gpu) {
    std::size_t traffic = 0;
    for (const auto& [id, tensor] : graph->bound_tensors) {
      if (tensor.by_value) {
        pointers[id] = &scalars[id];
        continue;
      }
      open_block(gpu, pointers[id], tensor.bytes());
      traffic += tensor.count() * size_of(tensor.type);
    }
    scribble_on(gpu, workspace);

    const GraphTensor& result = graph->operations.back().output;
    const bool tf32 = result.type == Number::f32 && (engine.narrows() || options().force_tf32);
    const double flop = evaluate_graph(*graph, pointers, tf32);
    const double seconds = std::max(arithmetic_seconds(flop, tf32 || is_half_width(result.type)),
                                    memory_seconds(static_cast<double>(traffic)));
    return {seconds * engine.slowness,
            {static_cast<std::byte*>(pointers[result.id]), size_of(result.type)}};
  }
};

}  // namespace

size_t cudnnGetVersion() { return options().cudnn.value_or(CUDNN_VERSION); }

size_t cudnnGetCudartVersion() { return options().driver; }

const char* cudnnGetErrorString(cudnnStatus_t status) {
  constexpr const char* categories[] = {
      "CUDNN_STATUS_SUCCESS",        "CUDNN_STATUS_NOT_INITIALIZED",
      "CUDNN_STATUS_BAD_PARAM",      "CUDNN_STATUS_NOT_SUPPORTED",
      "CUDNN_STATUS_INTERNAL_ERROR", "CUDNN_STATUS_EXECUTION_FAILED"};
  return categories[status / 1000];
}

void cudnnGetLastErrorString(char* message, size_t size) {
  cudnn_call(__func__, [&] { std::snprintf(message, size, "%s", last_refusal().c_str()); });
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return cudnn_call(__func__, [&] {
    Gpu& gpu = current_gpu();
    forbid_any_capture("starting cuDNN");
    cudnn_handles.create(handle).gpu = &gpu;
  });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return cudnn_call(__func__, [&] { cudnn_handles.destroy(handle); });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return cudnn_call(__func__, [&] {
    current_stream_at(stream);
    current_cudnn_handle(handle).stream = stream;
  });
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           cudnnBackendDescriptor_t* handle) {
  return cudnn_call(__func__, [&] { create_descriptor(kind, handle); });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t handle) {
  return cudnn_call(__func__, [&] { destroy_descriptor(handle); });
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t handle, Descriptor::Name name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* elements) {
  return cudnn_call(__func__,
                    [&] { set_attribute(descriptor_at(handle), name, type, count, elements); });
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t handle) {
  return cudnn_call(__func__, [&] { finalize(descriptor_at(handle)); });
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t handle, Descriptor::Name name,
                                       cudnnBackendAttributeType_t type, int64_t requested,
                                       int64_t* count, void* elements) {
  return cudnn_call(__func__, [&] {
    get_attribute(descriptor_at(handle), name, {type, requested, count, elements});
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan_handle,
                                  cudnnBackendDescriptor_t pack_handle) {
  return cudnn_call(__func__, [&] {
    CudnnHandle& library = current_cudnn_handle(handle);
    Stream& stream = current_stream_at(library.stream);
    const Descriptor& plan = descriptor_at(plan_handle);
    const Descriptor& pack = descriptor_at(pack_handle);
    require(plan.finalized && pack.finalized, CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED,
            "the plan or the variant pack is not finalized");
    if (library.plans_run.insert(plan_handle).second) {
      forbid_capture(stream, "a plan's first run");
      load_lazily(*stream.gpu);
    }

    const Descriptor& engine = engine_of_plan(plan);
    PlanRun run{engine.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH).graph, described_engine(engine)};
    run.bind(pack);
    if (run.engine.reorders) report_waste("the engine reorders its tensors in every call");
    submit(stream, {work_kind(*run.graph), fmt::format("engine {}", run.engine.index), run});
  });
}
