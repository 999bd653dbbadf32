#include <cmath>
#include <limits>

#include "compiler/plan/pooling.h"
#include "compiler/plan/views.h"
#include "tests/unit/cpu/interpreter.h"

namespace benchc::cpu {
namespace {

class Rows : public CpuTest {
 protected:
  /// Runs the loop, and compares with the interpreter. The errors are relative to the value in the
  /// slot `magnitude`.
  std::string check(const LoopBuilder& loop, Slot value, Slot magnitude,
                    std::vector<HostTensor> tensors, const HostTensor& output, double roundoffs) {
    tensors.push_back(output);
    LoopBuilder both = loop;
    both.store(value, output.ref);
    const auto exact = interpret_loop(std::move(both).finish(magnitude, output.ref), tensors);
    std::string name = run_loop(LoopBuilder(loop).finish(value, output.ref), tensors);
    expect_close(output, roundoffs, [&](const Index& index) {
      const std::int64_t at = ravel(index, output.ref.shape);
      return Exact{exact[0][at], exact[1][at]};
    });
    return name;
  }

  /// Mostly rows along the last dimension, of every length from a few elements to several pieces.
  LoopBuilder any_rows(int round) {
    Shape shape{pick(1, 70), pick(1, round % 2 == 0 ? 17 : 90)};
    if (round % 6 == 1) shape = {pick(1, 4), pick(1, round % 12 == 1 ? 2500 : 20'000)};
    caches_ = coin() ? CacheSizes{1 << 10, 1 << 12} : CacheSizes{1 << 20, 1 << 25};
    if (pick(0, 2) > 0) return LoopBuilder(shape, {false, true});
    return LoopBuilder({shape[1], shape[0]}, {true, false});
  }

  /// The exponential of these overflows unless the largest is taken off first, and their variance
  /// is lost unless the mean is.
  HostTensor far_from_zero(DType dtype, const Shape& shape) {
    return randomized({dtype, shape, {shape[1] + pick(0, 3), 1}}, 95, 103);
  }
};

TEST_P(Rows, SumsMeansMaximaAndVariancesOverAnyDimensionsOnAnyStrides) {
  for (int round = 0; round < 100 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    Shape shape(pick(1, 4));
    for (std::int64_t& size : shape) size = pick(1, shape.size() > 2 ? 5 : 70);
    shape[pick(0, std::ssize(shape) - 1)] = pick(1, round % 8 == 0 ? 2500 : 150);
    std::vector<bool> reduced;
    while (reduced.size() < shape.size()) reduced.push_back(coin());
    LoopBuilder loop(shape, reduced);

    const DType dtype = cpu_dtypes[pick(0, 3)];
    const HostTensor input = randomized({dtype, shape, any_strides(shape)}, -2, 0.1);
    const HostTensor output(coin() ? dtype : arithmetic_dtype(dtype), loop.kept_shape());
    const HostTensor centres = randomized({output.ref.dtype, loop.kept_shape()});
    const std::int64_t kind = pick(0, 3);
    Slot term = loop.load(input.ref);
    if (kind == 3) {
      term = loop.apply("sub", term, loop.load(centres.ref));
      term = loop.apply("mul", term, term);
    }
    const auto fold = [&](Slot x) {
      return kind > 1 ? loop.mean(x) : loop.reduce(kind == 0 ? Reduction::sum : Reduction::max, x);
    };
    const Slot value = fold(term);
    const Slot magnitude = kind == 1 ? loop.constant(0) : fold(loop.apply("abs", term));
    check(loop, value, magnitude, {input, centres}, output, 16);
  }
}

TEST_P(Rows, LongSumsStayAccurate) {
  for (const std::int64_t results : {1, 16}) {
    const HostTensor input(DType::f32, {3'000'001, results}, {0, 1});
    for (std::int64_t column = 0; column < results; ++column) input.set({0, column}, 0.1);
    const HostTensor output(DType::f32, {1, results});
    LoopBuilder loop(input.ref.shape, {true, false});
    const Slot mean = loop.mean(loop.load(input.ref));
    run_loop(std::move(loop).finish(mean, output.ref), {input, output});
    expect_close(output, 64, [&](const Index&) { return Exact{input.at({0, 0}), 0.1}; });
  }
}

TEST_P(Rows, MaximaPassNanOn) {
  for (const Shape& shape : {Shape{131, 67}, Shape{131, 5}, Shape{3, 40'001}}) {
    for (const std::vector<bool>& reduced :
         {std::vector{true, true}, {false, true}, {true, false}}) {
      const HostTensor input = randomized({DType::f32, shape});
      const Index index{pick(0, shape[0] - 1), pick(0, shape[1] - 1)};
      input.set(index, std::nan(""));
      LoopBuilder loop(shape, reduced);
      const HostTensor output(DType::f32, loop.kept_shape());
      const Slot largest = loop.reduce(Reduction::max, loop.load(input.ref));
      const Kernel kernel = std::move(loop).finish(largest, output.ref);
      run_loop(kernel, {input, output});
      EXPECT_TRUE(std::isnan(output.at({reduced[0] ? 0 : index[0], reduced[1] ? 0 : index[1]})));
      expect_rounded(output, interpret_loop(kernel, {input})[0]);
    }
  }
}

TEST_P(Rows, FindsTheElementsThatEqualAMaximumOrAreNan) {
  for (const std::vector<bool>& reduced : {std::vector{false, true}, {true, false}}) {
    const Shape shape{37, 53};
    const HostTensor input = filled({DType::f32, shape}, [&] {
      return pick(0, 99) == 0 ? std::nan("") : static_cast<double>(pick(-9, 9));
    });
    const HostTensor weights =
        filled({DType::f32, shape}, [&] { return static_cast<double>(pick(1, 9)); });
    LoopBuilder loop(shape, reduced);
    const Slot x = loop.load(input.ref);
    const Slot equals = loop.apply("eq", x, loop.reduce(Reduction::max, x));
    const Slot matches = loop.apply("maximum", equals, loop.apply("ne", x, x));
    const Slot value = loop.apply("mul", matches, loop.load(weights.ref));
    const HostTensor output(DType::f32, shape);
    const Kernel kernel = std::move(loop).finish(value, output.ref);
    run_loop(kernel, {input, weights, output});
    expect_rounded(output, interpret_loop(kernel, {input, weights})[0]);
  }
}

TEST_P(Rows, FindsTheLargestWeightOfAMaximumAsArgmaxDoes) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape shape{pick(2, 70), pick(2, 70)};
    const bool along = coin();
    const DType dtype = cpu_dtypes[round % 4];
    const HostTensor input = filled({dtype, shape}, [&] {
      return pick(0, 199) == 0 ? std::nan("") : static_cast<double>(pick(-9, 9));
    });
    const Shape of_rows{along ? 1 : shape[0], along ? shape[1] : 1};
    const HostTensor weights = filled({DType::f32, coin() ? of_rows : shape},
                                      [&] { return static_cast<double>(pick(1, 99)); });
    LoopBuilder loop(shape, {!along, along});
    const Slot x = loop.load(input.ref);
    const Slot equals = loop.apply("eq", x, loop.reduce(Reduction::max, x));
    const Slot matches = loop.apply("maximum", equals, loop.apply("ne", x, x));
    const Slot value =
        loop.reduce(Reduction::max, loop.apply("mul", matches, loop.load(weights.ref)));
    const HostTensor output(DType::f32, {along ? shape[0] : 1, along ? 1 : shape[1]});
    const Kernel kernel = std::move(loop).finish(value, output.ref);
    run_loop(kernel, {input, weights, output});
    expect_rounded(output, interpret_loop(kernel, {input, weights})[0]);
  }
}

TEST_P(Rows, Softmax) {
  for (int round = 0; round < 48 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    LoopBuilder loop = any_rows(round);
    const HostTensor input = far_from_zero(cpu_dtypes[pick(0, 3)], loop.shape());
    const Slot x = loop.load(input.ref);
    const Slot power = loop.apply("exp", loop.apply("sub", x, loop.reduce(Reduction::max, x)));
    const Slot total = loop.reduce(Reduction::sum, power);
    const Slot value = loop.apply("mul", power, loop.apply("div", loop.constant(1), total));
    check(loop, value, value, {input}, {input.ref.dtype, loop.shape()}, 32);
  }
}

TEST_P(Rows, ExponentialsOfASoftmaxAreThoseOfExpDownToZero) {
  const Shape shape{3, 1300};
  const HostTensor input = randomized({DType::f32, shape}, -110, 0);
  input.set({0, 7}, -infinity);
  input.set({1, 9}, std::nan(""));
  const HostTensor alone(DType::f32, shape);
  const HostTensor summed(DType::f32, shape);
  const HostTensor sums(DType::f32, {3, 1});
  for (const bool has_sum : {false, true}) {
    LoopBuilder loop(shape, {false, true});
    const Slot x = loop.load(input.ref);
    const Slot power = loop.apply("exp", loop.apply("sub", x, loop.reduce(Reduction::max, x)));
    if (has_sum) loop.store(loop.reduce(Reduction::sum, power), sums.ref);
    run_loop(std::move(loop).finish(power, (has_sum ? summed : alone).ref),
             {input, alone, summed, sums});
  }
  expect_rounded(summed, alone.values());
}

TEST_P(Rows, ExponentialsThatAreOnlySummedOrAlsoStored) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    LoopBuilder loop = any_rows(round);
    const HostTensor input = far_from_zero(DType::f32, loop.shape());
    const HostTensor total(DType::f32, loop.kept_shape());
    const HostTensor powers(coin() ? DType::f32 : DType::bf16, loop.shape());
    const Slot x = loop.load(input.ref);
    const Slot shift = coin() ? loop.reduce(Reduction::max, x) : loop.constant(100);
    const Slot power = loop.apply("exp", loop.apply("sub", x, shift));
    loop.store(loop.reduce(Reduction::sum, power), total.ref);
    if (coin()) loop.store(power, powers.ref);
    const Kernel kernel = std::move(loop).finish();
    const auto exact = interpret_loop(kernel, {input});
    run_loop(kernel, {input, total, powers});
    for (std::size_t at = 0; at < exact.size(); ++at) {
      expect_close(at == 0 ? total : powers, 24, [&](const Index& index) {
        const double value = exact[at][ravel(index, kernel.outputs[at].shape)];
        return Exact{value, value};
      });
    }
  }
}

TEST_P(Rows, LayerNormAndRmsNorm) {
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    LoopBuilder loop = any_rows(round);
    const DType dtype = cpu_dtypes[pick(0, 3)];
    Shape row = loop.shape();
    for (const std::size_t dim : {0, 1}) row[dim] /= loop.kept_shape()[dim];
    const std::vector inputs{far_from_zero(dtype, loop.shape()), randomized({dtype, row}),
                             randomized({dtype, row})};
    const Slot x = loop.load(inputs[0].ref);
    const bool centred = coin();
    const Slot mean = centred ? loop.mean(x) : loop.constant(0);
    const Slot distance = centred ? loop.apply("sub", x, mean) : x;
    const Slot variance = loop.mean(loop.apply("mul", distance, distance));
    const Slot scale = loop.apply("rsqrt", loop.apply("add", variance, loop.constant(1e-3)));
    Slot value = loop.apply("mul", distance, scale);
    Slot magnitude = loop.apply("mul", loop.apply("add", x, mean), scale);
    for (const std::size_t input : {1, 2}) {
      if (coin()) continue;
      const char* const function = input == 1 ? "mul" : "add";
      const Slot operand = loop.load(inputs[input].ref);
      value = loop.apply(function, value, operand);
      magnitude = loop.apply(function, magnitude, loop.apply("abs", operand));
    }
    check(loop, value, magnitude, inputs, {dtype, loop.shape()}, 32);
  }
}

TEST_P(Rows, WeightsOfSmallPlanesDoNotCutTheRowsOfAGroupNorm) {
  for (int round = 0; round < 24 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape shape{pick(1, 3), pick(1, 9), pick(4, 30), pick(2, 70)};
    LoopBuilder loop(shape, {false, false, true, true});
    const DType dtype = cpu_dtypes[round % 4];
    const std::vector inputs{randomized({dtype, shape}, 95, 103),
                             randomized({dtype, {shape[1], shape[2], 1}})};
    const Slot x = loop.load(inputs[0].ref);
    const Slot mean = loop.mean(x);
    const Slot distance = loop.apply("sub", x, mean);
    const Slot scale = loop.apply("rsqrt", loop.mean(loop.apply("mul", distance, distance)));
    const Slot weight = loop.load(inputs[1].ref);
    const Slot value = loop.apply("mul", loop.apply("mul", distance, scale), weight);
    const Slot magnitude = loop.apply("mul", loop.apply("add", x, mean), scale);
    EXPECT_EQ(check(loop, value, magnitude, inputs, {dtype, shape}, 32),
              simd_info("reduction, then elementwise").implementation);
  }
}

TEST_P(Rows, ShortRowsRunAcrossAndALongOneIsShared) {
  const auto schedule_of = [&](const Shape& shape) {
    LoopBuilder loop(shape, {false, true});
    const HostTensor input = randomized({DType::f32, shape}, 0, 1);
    const Slot x = loop.load(input.ref);
    const Slot value = loop.apply("div", x, loop.reduce(Reduction::sum, x));
    return check(loop, value, value, {input}, {DType::f32, shape}, 16);
  };
  EXPECT_EQ(schedule_of({999, 3}), simd_info("reduction across rows").implementation);
  EXPECT_EQ(schedule_of({99, 301}), simd_info("reduction along rows").implementation);
  EXPECT_EQ(schedule_of({1, 100'003}), simd_info("reduction along split rows").implementation);
}

TEST_P(Rows, AFewTermsThatLieApartAreWrittenOut) {
  for (const DType dtype : cpu_dtypes) {
    const Shape shape{pick(2, 3), pick(30, 60), pick(5, 20)};
    LoopBuilder loop(shape, {true, false, false});
    const HostTensor input = randomized({dtype, shape, {1500, 24, 1}}, 0, 1);
    const Slot mean = loop.mean(loop.load(input.ref));
    EXPECT_EQ(check(loop, mean, mean, {input}, {dtype, {1, shape[1], shape[2]}}, 4),
              simd_info("elementwise").implementation);
  }
}

TEST_P(Rows, ResultsInAnotherOrderThanTheInputAreTurnedOnce) {
  for (const DType dtype : cpu_dtypes) {
    const Shape shape{pick(2, 3), pick(4, 40), pick(2, 20), pick(2, 20)};
    LoopBuilder loop(shape, {false, true, false, false});
    const HostTensor input =
        randomized({dtype, shape, strides_in_order(shape, {0, 1, 3, 2})}, 0, 1);
    const Slot mean = loop.mean(loop.load(input.ref));
    EXPECT_EQ(check(loop, mean, mean, {input}, {dtype, {shape[0], 1, shape[2], shape[3]}}, 16),
              simd_info("reduction in its input's order").implementation);
  }
}

TEST_P(Rows, SmallPlanesThatAreReducedAlongTheirHeightAreRegrouped) {
  for (int round = 0; round < 16 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape shape{pick(1, 3), pick(20, 150), pick(4, 20), pick(2, 15)};
    LoopBuilder loop(shape, {false, false, true, false});
    const HostTensor input = randomized({cpu_dtypes[round % 4], shape}, 0.5, 1);
    const Slot x = loop.load(input.ref);
    const Slot sum = loop.reduce(Reduction::sum, x);
    const bool keeps_points = coin();
    const Slot value = keeps_points ? loop.apply("div", x, sum) : sum;
    const Shape result{shape[0], shape[1], keeps_points ? shape[2] : 1, shape[3]};
    EXPECT_EQ(check(loop, value, value, {input}, {input.ref.dtype, result}, 16),
              simd_info("reduction of a regrouped input").implementation);
  }
}

TEST_P(Rows, AFewInterleavedRowsShareTheirTiles) {
  for (std::int64_t rows = 2; rows <= 7; ++rows) {
    const Shape shape{pick(9000, 20'000), rows};
    LoopBuilder loop(shape, {true, false});
    const HostTensor input = randomized({DType::f32, shape}, 0, 1);
    const Slot x = loop.load(input.ref);
    const Slot value = loop.apply("div", x, loop.reduce(Reduction::sum, x));
    EXPECT_EQ(check(loop, value, value, {input}, {DType::f32, shape}, 16),
              simd_info("reduction along split rows").implementation);
  }
}

class Pools : public CpuTest {
 protected:
  /// Gives the kernel, the images and the result. `order` is that of both.
  std::tuple<Kernel, HostTensor, HostTensor> any_pooling(const DimOrder& order) {
    Pooling pooling{.average = coin()};
    const Shape shape{pick(1, 3), pick(1, coin() ? 3 : 90), pick(4, 11), pick(4, 40)};
    Shape pooled = shape;
    for (const std::size_t axis : {0, 1}) {
      pooling.window[axis] = pick(1, 4);
      pooling.stride[axis] = pick(1, 3);
      pooling.padding[axis] = pick(0, pooling.window[axis] / 2);
      const std::int64_t room = shape[2 + axis] + 2 * pooling.padding[axis] - pooling.window[axis];
      pooled[2 + axis] = room / pooling.stride[axis] + 1;
      // One more window may hang over the end.
      const std::int64_t next_start =
          pooled[2 + axis] * pooling.stride[axis] - pooling.padding[axis];
      if (next_start < shape[2 + axis] && coin()) ++pooled[2 + axis];
    }
    const DType dtype = cpu_dtypes[pick(0, 3)];
    // With one sign, the errors of an average are relative to the average itself.
    const HostTensor images = randomized({dtype, shape, strides_in_order(shape, order)}, -2, -0.1);
    const HostTensor result(coin() ? dtype : arithmetic_dtype(dtype), pooled,
                            strides_in_order(pooled, order));
    return {pooling_kernel(pooling, images.ref, result.ref), images, result};
  }

  std::string check(const Kernel& kernel, const std::vector<HostTensor>& tensors,
                    double roundoffs) {
    const std::vector<double> exact = interpret_loop(kernel, tensors)[0];
    std::string name = run_loop(kernel, tensors);
    expect_close(find_tensor(tensors, kernel.output()), roundoffs, [&](const Index& index) {
      const double value = exact[ravel(index, kernel.output().shape)];
      return Exact{value, std::abs(value)};
    });
    return name;
  }
};

TEST_P(Pools, DenseImagesTakeTheFastPathAndOthersTheGeneralOne) {
  const std::array orders{channels_last_order(), row_major_order(4), DimOrder{2, 1, 0, 3}};
  for (int round = 0; round < 90 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const auto [kernel, images, result] = any_pooling(orders[round % 3]);
    const LoopProgram& program = std::get<LoopKernel>(kernel.operation).program;
    const bool averages = program.has(Instruction::Kind::constant);
    const std::string name = check(kernel, {images, result}, averages ? 8 : 0);
    if (round % 3 < 2 && program.has(Instruction::Kind::reduce)) {
      EXPECT_EQ(name, simd_info("pooling").implementation);
    }
  }
}

TEST_P(Pools, AnyTwoDtypesMayDiffer) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const HostTensor images = randomized({any_dtype(), {2, 3, 6, 9}}, -9, 9);
    const HostTensor result(cpu_dtypes[pick(0, 3)], {2, 3, 3, 5});
    const Kernel kernel = pooling_kernel({false, {2, 2}, {2, 2}}, images.ref, result.ref);
    check(kernel, {images, result}, 0);
  }
}

TEST_P(Pools, MoreWorkMayFollowTheWindows) {
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    auto [kernel, images, result] =
        any_pooling(coin() ? channels_last_order() : row_major_order(4));
    auto& loop = std::get<LoopKernel>(kernel.operation);
    const HostTensor scales = randomized({images.ref.dtype, {loop.shape[1]}});
    kernel.inputs.push_back(spread_along(scales.ref, loop.shape, 1));
    auto& [instructions, results, arithmetic] = loop.program;
    instructions.push_back({.input = 1});
    instructions.push_back(
        {Instruction::Kind::apply, {results[0], results[0] + 1}, &elementwise_function("mul")});
    results[0] += 2;
    const std::string name = check(kernel, {images, scales, result}, 9);
    if (loop.program.has(Instruction::Kind::reduce)) {
      EXPECT_EQ(name, simd_info("pooling, then elementwise").implementation);
    }
  }
}

BENCHC_CPU_SUITE(Rows);
BENCHC_CPU_SUITE(Pools);

}  // namespace
}  // namespace benchc::cpu
