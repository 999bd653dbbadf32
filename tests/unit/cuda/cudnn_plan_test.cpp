// The real cuDNN plans our graphs for GPUs that it is only told about.

#include <dlfcn.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "compiler/target/target.h"
#include "runtime/cuda/cudnn/engines.h"

namespace benchc::cuda {
namespace {

struct GpuProfile {
  int version;
  int multiprocessors;
  int shared_bytes;
};
constexpr GpuProfile turing{750, 40, 65536};
constexpr GpuProfile ampere{800, 108, 166912};
constexpr GpuProfile hopper{900, 132, 232448};
constexpr GpuProfile blackwell{1200, 170, 101376};

PlanTarget target_for(const GpuProfile& gpu) {
  const std::string json = fmt::format(
      R"({{"deviceName":"test","deviceVer":{},"driverVer":13000,"cudaDeviceId":0,"pciDeviceId":0,
      "multiProcessorCount":{},"warpSize":32,"isTccDriver":0,"supportCoopLaunch":1,
      "maxGridSize":[2147483647,65535,65535],"maxBlockSize":[1024,1024,64],"regsPerBlock":65536,
      "maxRegistersPerSM":65536,"maxCtasPerSM":32,"maxThreadsPerBlock":1024,"maxThreadsPerSM":2048,
      "maxSharedMemoryPerBlock":49152,"maxSharedMemoryPerBlockOptin":{},
      "reservedSharedMemoryPerBlock":1024,"totalGlobalMem":85000000000,"l2CacheSize":52428800,
      "smClockRateKHz":1980000,"memClockRateKHz":2619000}})",
      gpu.version, gpu.multiprocessors, gpu.shared_bytes);
  Descriptor profile(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  profile.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
              std::vector(json.begin(), json.end()));
  return {nullptr, profile.finalize()};
}

/// Nothing is ever read or written there.
Operands unused_operands() {
  alignas(256) static std::array<std::array<std::byte, 256>, 10> memory;
  Operands operands;
  for (auto& tensor : memory)
    (operands.inputs.size() < 7 ? operands.inputs : operands.outputs).push_back(tensor.data());
  return operands;
}

Kernel convolution_kernel(DType dtype, const Shape& input, const Shape& filter,
                          const ConvKernel& conv, std::optional<DimOrder> order = {}) {
  Shape output{input[0], filter[0], 0, 0};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::int64_t reach = conv.dilation[axis] * (filter[axis + 2] - 1) + 1;
    output[axis + 2] = (input[axis + 2] + 2 * conv.padding[axis] - reach) / conv.stride[axis] + 1;
  }
  if (!order) order = target_of(Device::cuda(0)).image_order(dtype);
  const auto images = [&](const Shape& shape) {
    return TensorRef{0, 0, dtype, shape, strides_in_order(shape, *order)};
  };
  return {conv, {images(input), images(filter)}, {images(output)}};
}

OperationGraph convolution_of(DType dtype, const Shape& input, const Shape& filter,
                              const ConvKernel& conv, const LibraryEpilogue& epilogue = {},
                              std::optional<DimOrder> order = {}) {
  return convolution_graph(convolution_kernel(dtype, input, filter, conv, std::move(order)),
                           unused_operands(), epilogue);
}

OperationGraph residual_block(DType dtype, const LibraryEpilogue& epilogue) {
  return convolution_of(dtype, {32, 64, 56, 56}, {64, 64, 3, 3}, {.padding = {1, 1}}, epilogue);
}

/// Heads are interleaved, as after a projection.
Kernel attention_kernel(DType dtype, const Shape& query, const Shape& key,
                        const AttentionKernel& attention, const Shape& bias = {}) {
  const auto heads = [&](const Shape& shape) {
    return TensorRef{
        0, 0, dtype, shape, {shape[1] * shape[2] * shape[3], shape[3], shape[1] * shape[3], 1}};
  };
  Kernel kernel{attention, {heads(query), heads(key), heads(key)}, {heads(query)}};
  if (!bias.empty()) {
    kernel.inputs.push_back(
        row_major_ref(0, {dtype, {bias[0], bias[1], bias[2], round_up(bias[3], 8)}}));
    kernel.inputs.back().shape = bias;
  }
  return kernel;
}

OperationGraph attention_of(DType dtype, const Shape& query, const Shape& key,
                            const AttentionKernel& attention, const Shape& bias = {}) {
  const Kernel kernel = attention_kernel(dtype, query, key, attention, bias);
  return attention_graph(kernel, unused_operands(), attention_scale(kernel));
}

/// An attention that saves its totals, and its gradient.
std::array<OperationGraph, 2> trained_attention_of(const Shape& query, const Shape& key,
                                                   const AttentionKernel& attention,
                                                   const Shape& bias = {}) {
  Kernel forward = attention_kernel(DType::bf16, query, key, attention, bias);
  forward.outputs.push_back(row_major_ref(0, {DType::f32, {query[0], query[1], query[2], 1}}));
  Kernel backward{AttentionGradientKernel{attention},
                  forward.inputs,
                  {forward.inputs.begin(), forward.inputs.begin() + 3}};
  backward.inputs.insert(backward.inputs.begin() + 3,
                         {forward.output(), forward.output(), forward.outputs[1]});
  return {attention_graph(forward, unused_operands(), 0.125),
          attention_gradient_graph(backward, unused_operands(), 0.125)};
}

std::vector<Engine> usable_engines(const OperationGraph& graph, const PlanTarget& target,
                                   DType dtype) {
  return cuda::usable_engines(graph, target, Engines::ranked, dtype);
}

/// The first precompiled engine that we may use and that cuDNN makes a plan of.
std::optional<Engine> planned_engine(const OperationGraph& graph, const GpuProfile& gpu,
                                     DType dtype) {
  const PlanTarget target = target_for(gpu);
  EXPECT_NE(graph.variant_pack(nullptr).get(), nullptr);
  for (const Engine& engine : usable_engines(graph, target, dtype)) {
    if (engine.compiled_at_run_time) continue;
    try {
      EXPECT_GE(finalize_plan(engine, target).integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE), 0);
      return engine;
    } catch (const DeviceError&) {
      continue;
    }
  }
  return std::nullopt;
}

class CudnnPlan : public testing::Test {
 protected:
  void SetUp() override {
    // cuDNN lists the engines that it compiles only if some driver loads.
    if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr &&
        dlopen(BENCHC_STUB_DRIVER, RTLD_LAZY) == nullptr) {
      GTEST_SKIP() << "neither a driver nor the toolkit's stub of one";
    }
    try {
      if (cudnn().version / 100 != 919) GTEST_SKIP() << "the profiles have the keys of cuDNN 9.19";
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

constexpr LibraryEpilogue bias_and_relu{true, false, Activation::relu};
constexpr LibraryEpilogue whole_epilogue{true, true, Activation::relu};

TEST_F(CudnnPlan, F32PassesOverTheTf32EnginesThatRankFirst) {
  for (const GpuProfile& gpu : {ampere, hopper, blackwell}) {
    for (const LibraryEpilogue& epilogue : {LibraryEpilogue{}, whole_epilogue}) {
      SCOPED_TRACE(fmt::format("version {}, bias {}", gpu.version, epilogue.bias));
      const OperationGraph graph = residual_block(DType::f32, epilogue);
      EXPECT_TRUE(list_engines(graph, target_for(gpu), Engines::ranked).at(0).tensor_cores);
      EXPECT_FALSE(planned_engine(graph, gpu, DType::f32).value().tensor_cores);
      EXPECT_TRUE(planned_engine(residual_block(DType::tf32, epilogue), gpu, DType::tf32)
                      .value()
                      .tensor_cores);
    }
  }
}

TEST_F(CudnnPlan, NeedsNoWorkspaceToReorderImagesInTheOrderThatWeChoose) {
  const Shape images{32, 64, 56, 56};
  const Shape filters{64, 64, 3, 3};
  const auto workspace = [&](const GpuProfile& gpu, DType dtype, const LibraryEpilogue& epilogue,
                             const std::optional<DimOrder>& order = {}) {
    const OperationGraph graph =
        convolution_of(dtype, images, filters, {.padding = {1, 1}}, epilogue, order);
    return finalize_plan(planned_engine(graph, gpu, dtype).value(), target_for(gpu))
        .integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
  };
  const std::int64_t all_three = 4 * (2 * element_count(images) + element_count(filters));
  for (const LibraryEpilogue& epilogue : {LibraryEpilogue{}, whole_epilogue}) {
    for (const GpuProfile& gpu : {ampere, hopper}) {
      EXPECT_GE(workspace(gpu, DType::f32, epilogue, channels_last_order()), all_three);
    }
    EXPECT_GT(workspace(hopper, DType::f64, epilogue, channels_last_order()), 0);
    EXPECT_GT(workspace(hopper, DType::tf32, epilogue, row_major_order(4)), all_three / 4);

    // What is left is Winograd's transformed filters, and a few bytes for tensor cores.
    EXPECT_LT(workspace(ampere, DType::f32, epilogue), all_three / 100);
    EXPECT_LT(workspace(hopper, DType::tf32, epilogue), 1024);
    EXPECT_EQ(workspace(hopper, DType::f32, epilogue), 0);
    EXPECT_EQ(workspace(hopper, DType::f64, epilogue), 0);
  }
}

TEST_F(CudnnPlan, EveryDtypeAndEpilogueHasAPrecompiledEngine) {
  for (const GpuProfile& gpu : {turing, ampere, hopper, blackwell}) {
    for (const DType dtype : {DType::f64, DType::f32, DType::f16, DType::bf16}) {
      if (dtype == DType::bf16 && gpu.version < 800) continue;
      for (const LibraryEpilogue& epilogue :
           {LibraryEpilogue{}, {true}, {true, true}, bias_and_relu, whole_epilogue}) {
        SCOPED_TRACE(fmt::format("version {}, {}", gpu.version, to_string(dtype)));
        const std::optional<Engine> engine =
            planned_engine(residual_block(dtype, epilogue), gpu, dtype);
        ASSERT_TRUE(engine);
        EXPECT_TRUE(engine->tensor_cores || size_of(dtype) > 2);
      }
    }
  }
}

TEST_F(CudnnPlan, TakesStridesDilationGroupsAndOddSizes) {
  for (const DType dtype : {DType::f32, DType::f16}) {
    const auto plans = [&](const Shape& input, const Shape& filter, const ConvKernel& conv) {
      return planned_engine(convolution_of(dtype, input, filter, conv), hopper, dtype).has_value();
    };
    EXPECT_TRUE(plans({1, 3, 224, 224}, {64, 3, 7, 7}, {.stride = {2, 2}, .padding = {3, 3}}));
    EXPECT_TRUE(plans({1, 32, 112, 112}, {32, 1, 3, 3}, {.padding = {1, 1}, .groups = 32}));
    EXPECT_TRUE(plans({2, 6, 9, 11}, {10, 3, 3, 2}, {{2, 1}, {0, 2}, {1, 2}, 2}));
    EXPECT_TRUE(plans({1, 1, 8, 8}, {1, 1, 3, 3}, {.dilation = {2, 2}}));
    EXPECT_TRUE(plans({1, 256, 256, 256}, {256, 256, 8, 8}, {}));
  }
}

TEST_F(CudnnPlan, SaysWhyItRefusesAGraph) {
  try {
    convolution_of(DType::f32, {1, 5, 8, 8}, {4, 3, 3, 3}, {});
    FAIL() << "five channels do not divide into groups of three";
  } catch (const DeviceError& error) {
    EXPECT_TRUE(std::string_view(error.what())
                    .starts_with("cudnnBackendFinalize failed: CUDNN_STATUS_BAD_PARAM"))
        << error.what();
  }
}

TEST_F(CudnnPlan, RecognisesEveryFormOfAttention) {
  for (const GpuProfile& gpu : {ampere, hopper, blackwell}) {
    for (const DType dtype : {DType::f16, DType::bf16}) {
      const auto recognised = [&](const Shape& query, const Shape& key,
                                  const AttentionKernel& attention, const Shape& bias = {}) {
        return !usable_engines(attention_of(dtype, query, key, attention, bias), target_for(gpu),
                               dtype)
                    .empty();
      };
      SCOPED_TRACE(fmt::format("version {}, {}", gpu.version, to_string(dtype)));
      EXPECT_TRUE(recognised({8, 12, 197, 64}, {8, 12, 197, 64}, {}));
      EXPECT_TRUE(recognised({1, 32, 2048, 128}, {1, 8, 2048, 128}, {true}));
      EXPECT_TRUE(recognised({2, 4, 100, 64}, {2, 4, 333, 64}, {true}));
      EXPECT_TRUE(recognised({1, 32, 1, 128}, {1, 8, 4096, 128}, {true}));
      EXPECT_TRUE(recognised({1, 32, 2048, 128}, {1, 8, 2048, 128}, {true, 512}));
      EXPECT_TRUE(recognised({2, 4, 100, 64}, {2, 4, 333, 64}, {true, 50}));
      EXPECT_TRUE(recognised({8, 12, 197, 64}, {8, 12, 197, 64}, {}, {8, 1, 197, 197}));
      EXPECT_TRUE(recognised({2, 8, 256, 64}, {2, 2, 256, 64}, {true, 50}, {1, 8, 256, 256}));
      EXPECT_TRUE(recognised({2, 32, 1, 128}, {2, 8, 4096, 128}, {true}, {2, 1, 1, 4096}));
    }
  }
}

TEST_F(CudnnPlan, TakesAHeadOnlyOnceItIsPadded) {
  for (const GpuProfile& gpu : {ampere, hopper, blackwell}) {
    const auto recognised = [&](std::int64_t head) {
      const Shape shape{2, 4, 197, head};
      return !usable_engines(attention_of(DType::f16, shape, shape, {}), target_for(gpu),
                             DType::f16)
                  .empty();
    };
    SCOPED_TRACE(fmt::format("version {}", gpu.version));
    EXPECT_FALSE(recognised(20));
    for (const std::int64_t padded : {8, 24, 104}) EXPECT_TRUE(recognised(padded));
  }
}

void expect_to_compile(const OperationGraph& graph, std::int64_t most_workspace_bytes) {
  const PlanTarget target = target_for(hopper);
  try {
    const Descriptor plan = finalize_plan(usable_engines(graph, target, DType::bf16).at(0), target);
    EXPECT_LT(plan.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE), most_workspace_bytes);
  } catch (const DeviceError& error) {
    // Loading the compiled kernel is the one step that needs a real driver.
    EXPECT_NE(std::string_view(error.what()).find("cuLibraryLoadData"), std::string_view::npos)
        << error.what();
  }
}

TEST_F(CudnnPlan, CompilesAttentionWithEveryMask) {
  expect_to_compile(attention_of(DType::bf16, {1, 32, 2048, 128}, {1, 8, 2048, 128}, {true, 512},
                                 {1, 1, 2048, 2048}),
                    32 * 2048 * 2048);
}

TEST_F(CudnnPlan, RecognisesAndCompilesTheGradientOfAttention) {
  for (const GpuProfile& gpu : {ampere, hopper, blackwell}) {
    const auto recognised = [&](const Shape& query, const Shape& key,
                                const AttentionKernel& attention, const Shape& bias = {}) {
      return std::ranges::none_of(
          trained_attention_of(query, key, attention, bias), [&](const OperationGraph& graph) {
            return usable_engines(graph, target_for(gpu), DType::bf16).empty();
          });
    };
    SCOPED_TRACE(fmt::format("version {}", gpu.version));
    EXPECT_TRUE(recognised({8, 12, 197, 64}, {8, 12, 197, 64}, {}));
    EXPECT_TRUE(recognised({1, 32, 2048, 128}, {1, 8, 2048, 128}, {true}));
    EXPECT_TRUE(recognised({2, 4, 100, 64}, {2, 4, 333, 64}, {true, 50}));
    EXPECT_TRUE(recognised({8, 12, 197, 64}, {8, 12, 197, 64}, {}, {8, 1, 197, 197}));
  }
  for (const OperationGraph& graph :
       trained_attention_of({1, 32, 2048, 128}, {1, 8, 2048, 128}, {true})) {
    expect_to_compile(graph, 32 * 2048 * 2048);
  }
}

TEST_F(CudnnPlan, PlansBothGradientsOfAConvolution) {
  using Of = ConvGradientKernel::Of;
  for (const DType dtype : {DType::f64, DType::f32, DType::tf32, DType::bf16}) {
    for (const Kernel& forward :
         {convolution_kernel(dtype, {32, 64, 56, 56}, {64, 64, 3, 3}, {.padding = {1, 1}}),
          convolution_kernel(dtype, {32, 64, 56, 56}, {128, 64, 1, 1}, {.stride = {2, 2}}),
          convolution_kernel(dtype, {2, 6, 9, 11}, {10, 3, 3, 2}, {{2, 1}, {0, 2}, {1, 2}, 2})}) {
      const auto& conv = std::get<ConvKernel>(forward.operation);
      const auto plans = [&](Of of, const std::vector<TensorRef>& inputs, const TensorRef& output) {
        const Kernel kernel{
            ConvGradientKernel{of, conv.stride, conv.padding, conv.dilation, conv.groups},
            inputs,
            {output}};
        return planned_engine(conv_gradient_graph(kernel, unused_operands()), hopper, dtype)
            .has_value();
      };
      SCOPED_TRACE(to_string(TensorType{dtype, forward.inputs[1].shape}));
      EXPECT_TRUE(plans(Of::images, {forward.output(), forward.inputs[1]}, forward.inputs[0]));
      EXPECT_TRUE(plans(Of::filters, {forward.inputs[0], forward.output()}, forward.inputs[1]));
    }
  }
}

}  // namespace
}  // namespace benchc::cuda
