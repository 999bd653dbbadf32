#include <cmath>

#include "runtime/cpu/libraries/libraries.h"
#include "runtime/cpu/matrix/candidates.h"
#include "runtime/cpu/simd/product.h"
#include "runtime/cpu/winograd/tiled_conv.h"
#include "runtime/cpu/winograd/winograd.h"
#include "runtime/host/topology.h"
#include "tests/unit/cpu/harness.h"

namespace benchc::cpu {
namespace {

/// A program, and whether it has more than what libraries have.
struct TestEpilogue {
  LoopProgram program;
  bool general = false;
};

Exact exact_application(const ElementwiseFunction& function, Exact x, Exact y) {
  const double value = function.reference(x.value, y.value);
  if (function.arity == 1) return {value, 2 * x.magnitude + 1};
  if (function.name == "minimum") return {value, std::max(x.magnitude, y.magnitude)};
  if (function.name != "mul") return {value, x.magnitude + y.magnitude};
  return {value, x.magnitude * std::abs(y.value) + y.magnitude * std::abs(x.value)};
}

/// Where a library stops before the end of an epilogue, it stores that value in the output.
Exact exact_epilogue(Exact sum, const TestEpilogue& epilogue, const std::vector<HostTensor>& inputs,
                     const Index& index, std::int64_t channel) {
  const DType dtype = inputs[0].ref.dtype;
  const double storing =
      epilogue.general ? unit_roundoff(dtype) / unit_roundoff(arithmetic_dtype(dtype)) / 16 : 0;
  std::vector<Exact> values;
  for (const Instruction& step : epilogue.program.instructions) {
    Exact result = sum;
    if (step.kind == Instruction::Kind::apply) {
      result = exact_application(*step.function, values[step.operands.front()],
                                 values[step.operands.back()]);
    } else if (step.kind == Instruction::Kind::select) {
      result = values[step.operands[values[step.operands[0]].value > 0 ? 1 : 2]];
    } else if (step.kind == Instruction::Kind::constant) {
      result = {step.constant, 0};
    } else if (step.input > 0) {
      const HostTensor& operand = inputs[step.input + 1];
      result = {};
      result.add(operand.at(operand.ref.shape.size() == 1 ? Index{channel} : index));
    }
    values.push_back({result.value, result.magnitude + storing * std::abs(result.value)});
  }
  return values.empty() ? sum : values[epilogue.program.results[0]];
}

Exact exact_conv_sum(const ConvKernel& conv, const std::vector<HostTensor>& inputs,
                     const Index& index) {
  const Shape& image = inputs[0].ref.shape;
  const Shape& filter = inputs[1].ref.shape;
  const std::int64_t first_channel = index[1] / (filter[0] / conv.groups) * filter[1];
  Exact sum;
  for (std::int64_t tap = 0; tap < filter[2] * filter[3]; ++tap) {
    const std::int64_t r = tap / filter[3];
    const std::int64_t s = tap % filter[3];
    const std::int64_t y = index[2] * conv.stride[0] - conv.padding[0] + r * conv.dilation[0];
    const std::int64_t x = index[3] * conv.stride[1] - conv.padding[1] + s * conv.dilation[1];
    if (y < 0 || x < 0 || y >= image[2] || x >= image[3]) continue;
    for (std::int64_t c = 0; c < filter[1]; ++c) {
      sum.add(inputs[0].at({index[0], first_channel + c, y, x}) *
              inputs[1].at({index[1], c, r, s}));
    }
  }
  return sum;
}

class Matrix : public CpuTest {
 protected:
  /// Appends the operands that it needs. Half of the epilogues go on where libraries stop.
  TestEpilogue any_epilogue(std::vector<HostTensor>& inputs, const TensorRef& output,
                            std::int64_t channels) {
    // As in `program_of`, the builder gets single elements, whose buffers only tell them apart.
    LoopBuilder loop({});
    const auto operand = [&](bool vector, DType dtype) {
      inputs.push_back(vector ? randomized({dtype, {channels}})
                              : randomized({dtype, output.shape, output.strides}));
      return loop.load({.buffer = static_cast<BufferId>(inputs.size()), .dtype = dtype});
    };
    const Slot product = loop.load({.dtype = output.dtype});
    Slot value = product;
    for (const bool vector : {true, false}) {
      if (coin()) value = loop.apply("add", value, operand(vector, output.dtype));
    }
    const auto activation = static_cast<Activation>(coin() ? pick(0, 1) : pick(0, 6));
    if (activation != Activation::none) value = loop.apply(elementwise_function(activation), value);
    if (activation == Activation::relu && coin())
      value = loop.apply("minimum", value, loop.constant(0.25));

    const bool general = coin();
    for (std::int64_t count = general ? pick(1, 3) : 0; count > 0; --count) {
      const DType dtype = coin() ? output.dtype : cpu_dtypes[pick(1, 3)];
      const char* const function = std::array{"mul", "sub", "add"}[pick(0, 2)];
      const std::int64_t kind = pick(0, 4);
      if (kind == 0) value = loop.apply(function, loop.constant(0.5), value);
      if (kind == 1) value = loop.apply("mul", loop.apply("sigmoid", value), product);
      if (kind == 2) value = loop.select(operand(coin(), dtype), value, loop.constant(-1));
      if (kind > 2) value = loop.apply(function, value, operand(coin(), dtype));
    }
    if (value == product) return {};
    const Kernel kernel = std::move(loop).finish(value, {.dtype = output.dtype});
    return {std::get<LoopKernel>(kernel.operation).program, general};
  }

  HostTensor any_matrices(DType dtype, const Shape& shape) {
    const bool transposed = coin();
    const std::int64_t leading = shape[transposed ? 1 : 2] + (coin() ? 0 : pick(1, 5));
    const std::int64_t batch = pick(0, 3) == 0 ? 0 : leading * shape[transposed ? 2 : 1];
    return randomized({dtype, shape, {batch, transposed ? 1 : leading, transposed ? leading : 1}});
  }

  /// Weights that are not frozen change after the launch is prepared. False if `how` declines.
  bool run_with_weights(Prepare* how, const decltype(Kernel::operation)& operation, bool frozen,
                        const std::vector<HostTensor>& inputs, const HostTensor& output) {
    const std::unique_ptr<Launch> launch = prepare(how, operation, inputs, output);
    if (!launch) return false;
    if (!frozen) randomized(inputs[1]);
    launch->enqueue();
    launch->enqueue();
    return true;
  }

  bool check_matmul(Prepare* how, DType dtype, const Shape& shape, std::int64_t depth) {
    std::vector inputs{any_matrices(dtype, {shape[0], shape[1], depth}),
                       any_matrices(dtype, {shape[0], depth, shape[2]})};
    const HostTensor output(dtype, shape);
    const TestEpilogue epilogue = any_epilogue(inputs, output.ref, shape[2]);
    const MatmulKernel matmul{epilogue.program, coin()};
    if (!run_with_weights(how, matmul, matmul.frozen_weights, inputs, output)) return false;
    const auto exact = [&](const Index& index) {
      Exact sum;
      for (std::int64_t k = 0; k < depth; ++k) {
        sum.add(inputs[0].at({index[0], index[1], k}) * inputs[1].at({index[0], k, index[2]}));
      }
      return exact_epilogue(sum, epilogue, inputs, index, index[2]);
    };
    expect_close(output, 16, exact, 10 + 4000 / depth);
    return true;
  }

  /// Returns how many of the kernels `how` took.
  int check_random_matmuls(Prepare* how, int rounds, bool with_vector = false) {
    int taken = 0;
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      const auto size = [&] {
        return pick(0, 5) == 0 ? pick(500, 1200) : pick(1, coin() ? 9 : 130);
      };
      Shape shape{coin() ? 1 : pick(2, 3), size(), size()};
      if (with_vector) shape[pick(1, 2)] = 1;
      const std::int64_t depth = std::min(size(), 10'000'000 / element_count(shape) + 1);
      taken += check_matmul(how, cpu_dtypes[pick(0, 3)], shape, depth) ? 1 : 0;
    }
    return taken;
  }

  bool check_conv(Prepare* how, DType dtype, ConvKernel conv, const Shape& image,
                  const Shape& filter, double roundoffs = 16) {
    Shape shape{image[0], filter[0], 0, 0};
    for (const std::size_t axis : {0, 1}) {
      const std::int64_t span = (filter[2 + axis] - 1) * conv.dilation[axis] + 1;
      shape[2 + axis] = (image[2 + axis] + 2 * conv.padding[axis] - span) / conv.stride[axis] + 1;
    }
    const auto strides = how == prepare_planar_conv ? row_major_strides : channels_last_strides;
    std::vector inputs{randomized({dtype, image, strides(image)}), randomized({dtype, filter})};
    const HostTensor output(dtype, shape, strides(shape));
    const TestEpilogue epilogue = any_epilogue(inputs, output.ref, filter[0]);
    conv.epilogue = epilogue.program;
    conv.frozen_weights = coin();
    if (!run_with_weights(how, conv, conv.frozen_weights, inputs, output)) return false;
    const auto exact = [&](const Index& index) {
      return exact_epilogue(exact_conv_sum(conv, inputs, index), epilogue, inputs, index, index[1]);
    };
    expect_close(output, roundoffs, exact, 10 + 4000 * filter[0] / element_count(filter));
    return true;
  }

  int check_random_convs(Prepare* how, int rounds) {
    int taken = 0;
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      ConvKernel conv{.groups = coin() ? 1 : pick(2, 3)};
      Shape filter{pick(1, 80) * conv.groups, pick(1, coin() ? 4 : 70), 1, 1};
      if (round % 4 == 0) {
        conv.groups = filter[0];
        filter[1] = 1;
      }
      Shape image{pick(1, 2), filter[1] * conv.groups, pick(1, 9), pick(1, 9)};
      for (std::size_t axis = 0; axis < 2 && round % 5 != 0; ++axis) {
        filter[2 + axis] = pick(1, 4);
        conv.stride[axis] = pick(1, 3);
        conv.dilation[axis] = coin() ? 1 : pick(1, 3);
        conv.padding[axis] = round % 3 == 0 ? 0 : pick(0, 3);
        image[2 + axis] += (filter[2 + axis] - 1) * conv.dilation[axis];
      }
      taken += check_conv(how, cpu_dtypes[pick(0, 3)], conv, image, filter) ? 1 : 0;
    }
    return taken;
  }
};

TEST_P(Matrix, SimdMatmul) { EXPECT_EQ(check_random_matmuls(prepare_simd_matmul, 70), 70); }

TEST_P(Matrix, SimdMatmulTakesManyTinyProductsInBunches) {
  EXPECT_TRUE(check_matmul(prepare_simd_matmul, DType::f32, {5003, 3, 2}, 3));
}

TEST_P(Matrix, SimdMatmulTakesEveryHeightAndWidthOfTile) {
  for (std::int64_t rows = 1; rows <= 14 && !HasFailure(); ++rows) {
    for (const std::int64_t columns : {3, 8, 13, 16, 21, 24, 40, 64, 77}) {
      for (const std::int64_t depth : {pick(1, 64), pick(65, 90)})
        check_matmul(prepare_simd_matmul, cpu_dtypes[pick(0, 1)], {pick(1, 3), rows, columns},
                     depth);
    }
  }
}

TEST_P(Matrix, VectorProductTakesAFewRowsTimesANarrowMatrix) {
  int taken = 0;
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    const Shape shape{pick(1, 2), pick(2, 4), pick(16, 300)};
    taken +=
        check_matmul(prepare_simd_vector_product, cpu_dtypes[round % 4], shape, pick(1100, 1300))
            ? 1
            : 0;
  }
  EXPECT_GE(taken, 3);
}

TEST_P(Matrix, VectorProduct) {
  EXPECT_EQ(check_random_matmuls(prepare_simd_vector_product, 40, true), 40);
}

TEST_P(Matrix, VectorProductReadsALargeMatrixInSeveralParts) {
  for (int round = 0; round < 8; ++round) {
    EXPECT_TRUE(check_matmul(prepare_simd_vector_product, cpu_dtypes[round % 2],
                             {1, pick(1000, 1100), 1}, pick(600, 700)));
  }
}

TEST_P(Matrix, VectorProductSharesOutLongSums) {
  for (const DType dtype : cpu_dtypes) {
    for (const Shape& shape : {Shape{1, 1, 1}, Shape{1, 5, 1}, Shape{1, 1, 19}}) {
      const std::int64_t depth = 130'001 / element_count(shape);
      EXPECT_TRUE(check_matmul(prepare_simd_vector_product, dtype, shape, depth));
    }
  }
}

TEST_P(Matrix, VectorProductTakesAFewRowsTimesALargeMatrix) {
  const std::int64_t depth = cache_sizes().core_bytes / 2000 + 3;
  int taken = 0;
  for (int round = 0; round < 16 && !HasFailure(); ++round) {
    const Shape shape{pick(1, 2), pick(2, most_vectors), pick(1000, 1100)};
    taken += check_matmul(prepare_simd_vector_product, cpu_dtypes[round % 4], shape, depth) ? 1 : 0;
  }
  EXPECT_GE(taken, 2);
}

TEST_P(Matrix, VectorProductTakesEveryWidthOfTileAlongLongRows) {
  int taken = 0;
  for (int round = 0; round < 56 && !HasFailure(); ++round) {
    const Shape shape{1, pick(9, 15), 2 + round % 7};
    taken += check_matmul(prepare_simd_vector_product, cpu_dtypes[round % 4], shape, pick(256, 290))
                 ? 1
                 : 0;
  }
  EXPECT_GE(taken, 6);
}

TEST_P(Matrix, VectorProductTakesAFewColumns) {
  int taken = 0;
  for (int round = 0; round < 32 && !HasFailure(); ++round) {
    const Shape shape{pick(1, 3), pick(4, 90), pick(2, 7)};
    taken += check_matmul(prepare_simd_vector_product, cpu_dtypes[round % 4], shape, pick(64, 99))
                 ? 1
                 : 0;
  }
  EXPECT_GE(taken, 8);
}

TEST_P(Matrix, VectorProductTurnsAMatrixWithShortRows) {
  int taken = 0;
  for (int round = 0; round < 72 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    Shape shape{pick(1, 3), pick(32, 1500), pick(1, 4)};
    if (coin()) std::swap(shape[1], shape[2]);
    taken +=
        check_matmul(prepare_simd_vector_product, cpu_dtypes[pick(0, 3)], shape, 1 + round % 12)
            ? 1
            : 0;
  }
  EXPECT_GE(taken, 30);
}

TEST_P(Matrix, TinyProductsInEveryDtypeButF16) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const DType dtype = cpu_dtypes[round % 4];
    EXPECT_EQ(check_matmul(prepare_tiny_matmul, dtype, {pick(16, 900), pick(1, 8), pick(1, 4)},
                           pick(1, 4)),
              dtype != DType::f16);
  }
}

TEST_P(Matrix, OuterProduct) {
  for (const DType dtype : cpu_dtypes) {
    const Shape shape{pick(1, 3), pick(2, 40), pick(64, 200)};
    const HostTensor left = randomized({dtype, {shape[0], shape[1], 1}, {100, 2, 1}});
    const HostTensor right = randomized({dtype, {shape[0], 1, shape[2]}});
    const HostTensor output(dtype, shape);
    run(prepare_outer_product, MatmulKernel{}, {left, right}, output);
    expect_close(output, 1, [&](const Index& at) {
      Exact product;
      product.add(left.at({at[0], at[1], 0}) * right.at({at[0], 0, at[2]}));
      return product;
    });
  }
}

TEST_P(Matrix, ShallowProductsTakeVeryWideTasks) {
  for (const DType dtype : cpu_dtypes)
    EXPECT_TRUE(
        check_matmul(prepare_simd_matmul, dtype, {1, pick(9, 120), pick(4000, 5000)}, pick(2, 16)));
}

TEST_P(Matrix, OneDnnMatmulClosesTheGapsOfSmallFactors) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const DType dtype = coin() && has_narrow_instructions(DType::bf16) ? DType::bf16 : DType::f32;
    EXPECT_TRUE(check_matmul(prepare_onednn_matmul, dtype, {pick(1, 3), pick(20, 90), pick(20, 90)},
                             pick(1, 20)));
  }
}

TEST_P(Matrix, OneDnnMatmul) { EXPECT_GE(check_random_matmuls(prepare_onednn_matmul, 40), 5); }

#ifdef __x86_64__
TEST_P(Matrix, OneDnnSgemm) { EXPECT_GE(check_random_matmuls(prepare_onednn_sgemm, 40), 5); }
#endif

TEST_P(Matrix, OpenBlasMatmul) { EXPECT_GE(check_random_matmuls(prepare_openblas_matmul, 30), 8); }

TEST_P(Matrix, DirectConv) { EXPECT_EQ(check_random_convs(prepare_direct_conv, 90), 90); }

/// Whatever it costs.
template <std::size_t rank>
std::unique_ptr<Launch> prepare_ranked_winograd(const Kernel& kernel, const Operands& operands,
                                                const Context& context) {
  const auto schemes = winograd_schemes(kernel, context.options.threads);
  if (schemes.empty()) return nullptr;
  if (const LibraryEpilogue part = register_part(kernel);
      epilogue_rest(kernel, part, kernel.output()))
    return prepare_then_epilogue(prepare_ranked_winograd<rank>, kernel, operands, context, part);
  return prepare_tiled_conv(schemes.at(rank), kernel, operands, context);
}

TEST_P(Matrix, EveryWinogradScheme) {
  for (Prepare* how : {prepare_ranked_winograd<0>, prepare_ranked_winograd<1>,
                       prepare_ranked_winograd<2>, prepare_ranked_winograd<3>}) {
    int taken = 0;
    for (int round = 0; round < 30 && !HasFailure(); ++round) {
      SCOPED_TRACE(round);
      const Shape filter{pick(1, 150), pick(4, 40), coin() ? 3 : pick(3, 8),
                         coin() ? 3 : pick(3, 8)};
      const Shape image{pick(1, 2), filter[1], filter[2] + pick(0, 25), filter[3] + pick(0, 25)};
      const ConvKernel conv{.padding = {pick(0, 1), pick(0, 1)}};
      taken += check_conv(how, DType::f32, conv, image, filter, 128) ? 1 : 0;
    }
    EXPECT_GE(taken, 4);
  }
}

TEST_P(Matrix, WinogradTakesAnyEpilogueAndWidensNarrowImages) {
  options_.autotune = true;
  int taken = 0;
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const DType dtype = cpu_dtypes[1 + round % 3];
    const ConvKernel padded{.padding = {1, 1}};
    taken +=
        check_conv(prepare_winograd, dtype, padded, {1, 32, 23, 24}, {48, 32, 3, 3}, 128) ? 1 : 0;
  }
  EXPECT_GE(taken, 3);
}

TEST_P(Matrix, PlanarConv) { EXPECT_EQ(check_random_convs(prepare_planar_conv, 90), 90); }

TEST_P(Matrix, PlanarConvCutsLongRowsTallPlanesAndManyChannels) {
  for (const Pair stride : {Pair{1, 1}, Pair{3, 2}}) {
    const ConvKernel padded{.stride = stride, .padding = {2, 5}};
    const auto check = [&](const Shape& image, const Shape& filter) {
      return check_conv(prepare_planar_conv, DType::f32, padded, image, filter);
    };
    EXPECT_TRUE(check({2, 3, 2, 2101}, {5, 3, 3, 3}));
    EXPECT_TRUE(check({1, 2, 301, 21}, {2, 2, 3, 4}));
    EXPECT_TRUE(check({1, 301, 15, 14}, {7, 301, 3, 3}));
  }
}

TEST_P(Matrix, PlanarConvTakesThePlanesOfAPointwiseOneAsLongRows) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const ConvKernel conv{.groups = pick(1, 4)};
    const Shape filter{pick(1, 9) * conv.groups, pick(1, round % 3 == 0 ? 60 : 9), 1, 1};
    const Shape image{pick(1, 2), filter[1] * conv.groups, pick(1, 50), pick(1, 50)};
    EXPECT_TRUE(check_conv(prepare_planar_conv, cpu_dtypes[round % 4], conv, image, filter));
  }
}

TEST_P(Matrix, OneDnnConv) { EXPECT_GE(check_random_convs(prepare_onednn_conv, 40), 5); }

TEST_P(Matrix, DirectConvCutsLongRowsDeepWindowsAndManyFilters) {
  for (const DType dtype : {DType::f32, DType::f16}) {
    const ConvKernel padded{.padding = {1, 1}};
    EXPECT_TRUE(check_conv(prepare_direct_conv, dtype, padded, {1, 3, 2, 2101}, {5, 3, 3, 3}));
    EXPECT_TRUE(check_conv(prepare_direct_conv, dtype, {}, {1, 3, 3, 2101}, {5, 3, 2, 3}));
    EXPECT_TRUE(check_conv(prepare_direct_conv, dtype, padded, {1, 301, 5, 4}, {19, 301, 3, 3}));
    EXPECT_TRUE(check_conv(prepare_direct_conv, dtype, {.padding = {1, 1}, .groups = 601},
                           {2, 601, 5, 4}, {601, 1, 3, 3}));
  }
}

TEST_P(Matrix, AutotuneKeepsACorrectCandidateAndCountsItsTime) {
  options_.autotune = true;
  EXPECT_EQ(check_random_matmuls(prepare_matmul, 6), 6);
  EXPECT_TRUE(check_matmul(prepare_matmul, DType::f32, {1, 33, 35}, 37));
  EXPECT_GT(costs_.tune, 0);
}

TEST_P(Matrix, NoEpilogueOrShapeLeadsToASlowPath) {
  if (product_functions(DType::f32).lanes == 1) GTEST_SKIP() << "one lane is a slow path";
  Prepare* const fast_conv = [](const Kernel& kernel, const Operands& operands,
                                const Context& context) {
    // Frozen weights would allow Winograd, whose errors are larger and are tested with it.
    Kernel direct = kernel;
    std::get<ConvKernel>(direct.operation).frozen_weights = false;
    std::unique_ptr<Launch> launch = prepare_conv(direct, operands, context);
    EXPECT_FALSE(launch->info.slow_path) << launch->info.implementation;
    return launch;
  };
  Prepare* const fast_matmul = [](const Kernel& kernel, const Operands& operands,
                                  const Context& context) {
    std::unique_ptr<Launch> launch = prepare_matmul(kernel, operands, context);
    EXPECT_FALSE(launch->info.slow_path) << launch->info.implementation;
    return launch;
  };
  EXPECT_EQ(check_random_convs(fast_conv, 40), 40);
  EXPECT_EQ(check_random_matmuls(fast_matmul, 20), 20);
}

TEST_P(Matrix, RowsThatAreWholePagesApart) {
  // Only some rounds draw dense row-major matrices.
  for (int round = 0; round < 16; ++round) {
    EXPECT_TRUE(check_matmul(prepare_simd_matmul, round % 2 == 0 ? DType::f32 : DType::f64,
                             {1, 53, 70}, 1024));
  }
}

TEST_P(Matrix, ASlowPathIsTheLastResort) {
  Prepare* const declines = [](const Kernel&, const Operands&, const Context&) {
    return std::unique_ptr<Launch>();
  };
  Prepare* const slow = [](const Kernel&, const Operands&, const Context&) {
    return make_launch({.implementation = "slow", .slow_path = true}, [] {});
  };
  Prepare* const fast = [](const Kernel&, const Operands&, const Context&) {
    return make_launch({.implementation = "fast"}, [] {});
  };
  Scratch scratch(1);
  Slabs slabs(1);
  CacheEvictor evictor(1);
  Packings packings;
  const Context context{options_, scratch, slabs, packings, evictor, costs_, {}};
  EXPECT_EQ(choose_candidate({declines, slow, fast}, {}, {}, context)->info.implementation, "fast");
  EXPECT_EQ(choose_candidate({slow, declines}, {}, {}, context)->info.implementation, "slow");
  EXPECT_THROW(choose_candidate({declines}, {}, {}, context), DeviceError);
}

BENCHC_CPU_SUITE(Matrix);

}  // namespace
}  // namespace benchc::cpu
