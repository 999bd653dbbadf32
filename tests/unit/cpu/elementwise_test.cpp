#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/cpu/loop/logic.h"
#include "runtime/cpu/simd/block.h"
#include "tests/unit/cpu/interpreter.h"

namespace benchc::cpu {
namespace {

using Elementwise = CpuTest;

/// `function` of the tensors, of which a unary one ignores the second.
Kernel applying(std::string_view function, const HostTensor& x, const HostTensor& y,
                const HostTensor& output) {
  LoopBuilder loop(output.ref.shape);
  const Slot first = loop.load(x.ref);
  const Slot value = loop.apply(function, first, loop.load(y.ref));
  return std::move(loop).finish(value, output.ref);
}

HostTensor tensor_of(DType dtype, const std::vector<double>& values) {
  HostTensor tensor(dtype, {std::ssize(values)});
  for (std::int64_t at = 0; at < std::ssize(values); ++at) tensor.set({at}, values[at]);
  return tensor;
}

TEST_P(Elementwise, FunctionsMeetTheirErrorBoundsEverywhere) {
  const std::vector<double> special{0,     -0.0, 1,    -1,       2,         -3,
                                    0.5,   88.5, 95,   -100,     1e30,      -1e30,
                                    1e-40, -2.5, 3e38, infinity, -infinity, std::nan("")};
  std::vector<double> xs;
  std::vector<double> ys;
  for (const double x : special) {
    xs.insert(xs.end(), special.size(), x);
    ys.insert(ys.end(), special.begin(), special.end());
  }
  for (int at = 0; at < 2001; ++at) {
    xs.push_back(std::ldexp(static_cast<double>(pick(-999'999, 999'999)) / 999'983,
                            static_cast<int>(coin() ? 3 : pick(-20, 7))));
    ys.push_back(static_cast<double>(pick(-40, 40)) / 4);
  }
  for (const DType dtype : {DType::f32, DType::f64}) {
    const HostTensor x = tensor_of(dtype, xs);
    const HostTensor y = tensor_of(dtype, ys);
    for (const ElementwiseFunction& function : elementwise_functions()) {
      SCOPED_TRACE(function.name);
      const HostTensor output(dtype, x.ref.shape);
      run_loop(applying(function.name, x, y, output), {x, y, output});
      const auto exact = [&](const Index& index) -> Exact {
        const double value = function.reference(x.at(index), y.at(index));
        const double scale = std::isfinite(x.at(index)) ? std::max(1.0, std::abs(x.at(index))) : 1;
        return {value, function.relative_error * std::abs(value) + function.absolute_error * scale};
      };
      expect_close(output, 1, exact, std::ssize(xs));
    }
  }
}

TEST_P(Elementwise, TanhStaysAccurateNearZero) {
  std::vector<double> xs;
  for (int step = -3000; step < 500; ++step) xs.push_back(std::exp2(step / 100.0));
  const HostTensor x = tensor_of(DType::f32, xs);
  const HostTensor output(DType::f32, x.ref.shape);
  run_loop(applying("tanh", x, x, output), {x, output});
  const auto exact = [&](const Index& index) -> Exact {
    return {std::tanh(x.at(index)), std::tanh(x.at(index))};
  };
  expect_close(output, 4, exact, std::ssize(xs));
}

TEST_P(Elementwise, CastsRoundOnceToNearestEven) {
  std::vector<double> values{0, 65504, 65519.99, 65520, 3.4e38, 1e300, -infinity, std::nan("")};
  for (const int bits : {8, 11, 24}) {
    for (const double halves : {1, 3}) {
      for (const double nudge : {-0x1p-40, 0.0, 0x1p-40}) {
        values.push_back(1 + std::ldexp(halves, -bits) + nudge);
        values.push_back(-values.back());
        values.push_back(std::ldexp(halves + nudge, -25));
      }
    }
  }
  for (const DType from : cpu_dtypes) {
    for (const DType to : cpu_dtypes) {
      const HostTensor input = tensor_of(from, values);
      const HostTensor cast(to, input.ref.shape);
      run_loop(copy_kernel(input.ref, cast.ref), {input, cast});
      const HostTensor rounded(DType::f64, input.ref.shape);
      LoopBuilder loop(input.ref.shape);
      const Slot value = loop.round(loop.load(input.ref), to);
      run_loop(std::move(loop).finish(value, rounded.ref), {input, rounded});
      for (std::int64_t at = 0; at < std::ssize(values); ++at) {
        const double wanted = round_to(to, input.at({at}));
        for (const double found : {cast.at({at}), rounded.at({at})}) {
          EXPECT_TRUE(found == wanted || (std::isnan(found) && std::isnan(wanted)))
              << values[at] << " from " << to_string(from) << " to " << to_string(to);
        }
      }
    }
  }
}

TEST_P(Elementwise, LongRowsKeepTiesAndSubnormalNumbersInBf16) {
  for (const std::int64_t place : {3, 20, 70, 99}) {
    std::vector<double> values(100);
    for (double& value : values) value = 1 + static_cast<double>(pick(0, 255)) / 256;
    values[place] = 0x1.8p-130;
    const HostTensor input = tensor_of(DType::f32, values);
    const HostTensor cast(DType::bf16, input.ref.shape);
    run_loop(copy_kernel(input.ref, cast.ref), {input, cast});
    EXPECT_EQ(cast.at({place}), 0x1.8p-130);
    expect_rounded(cast, values);
  }
}

TEST_P(Elementwise, CopiesBetweenAnyStridesAndDtypes) {
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    Shape shape(pick(2, 3));
    for (std::int64_t& size : shape) size = pick(1, coin() ? 17 : 40);
    shape[pick(0, 1)] = pick(1, 200);
    const DType dtype = any_dtype();
    const HostTensor source = randomized({dtype, shape, any_strides(shape)}, -9, 9);
    const HostTensor copy(coin() ? dtype : any_dtype(), shape, any_strides(shape));
    run_loop(copy_kernel(source.ref, copy.ref), {source, copy});
    expect_rounded(copy, source.values());
  }
}

TEST_P(Elementwise, CopiesRowsOfEveryLengthThatRepeatAreContiguousOrSkipEveryOtherElement) {
  for (const DType dtype : {DType::boolean, DType::bf16, DType::f32, DType::f64}) {
    for (std::int64_t length = 1; length < 1200 && !HasFailure(); length += 1 + length / 35 * 7) {
      for (const std::int64_t step : {0, 1, 2}) {
        SCOPED_TRACE(testing::Message() << length << " elements, " << step << " apart");
        const Shape shape{3, length};
        const HostTensor source = randomized({dtype, shape, {2 * length + 1, step}}, -9, 9);
        const HostTensor copy(dtype, shape, {length + 3, 1});
        block_copy(dtype, dtype)({3, length}, {copy.address(), length + 3},
                                 {source.address(), 2 * length + 1, step});
        expect_rounded(copy, source.values());
      }
    }
  }
}

TEST_P(Elementwise, PadsShortRowsByFillingAndCopying) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape inner{pick(1, 9), pick(1, 20), pick(8, 24)};
    const Shape shape{inner[0], inner[1] + pick(0, 4), inner[2] + pick(1, 4)};
    const HostTensor x = randomized({any_dtype(), inner, any_strides(inner)}, -9, 9);
    const HostTensor output(x.ref.dtype, shape);
    std::vector<Subscript> subscripts;
    for (std::size_t dim = 0; dim < shape.size(); ++dim) {
      subscripts.push_back({-pick(0, shape[dim] - inner[dim]), Strides(shape.size())});
      subscripts.back().steps[dim] = 1;
    }
    LoopBuilder loop(shape);
    const Slot value = loop.lookup(x.ref, subscripts, 1);
    const Kernel kernel = std::move(loop).finish(value, output.ref);
    EXPECT_EQ(run_loop(kernel, {x, output}), simd_info("fill, then copy").implementation);
    expect_rounded(output, interpret_loop(kernel, {x})[0]);
  }
}

TEST_P(Elementwise, TilesOfAnOuterLoopCoverEveryElementOnce) {
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape shape{pick(1, 3), pick(300, 700), pick(2, 4), pick(2, 30)};
    const HostTensor source =
        randomized({DType::f32, shape, {shape[1] * 130, shape[3], shape[1] * shape[3], 1}});
    const HostTensor copy(DType::f32, shape);
    run_loop(copy_kernel(source.ref, copy.ref), {source, copy});
    expect_rounded(copy, source.values());
  }
}

TEST_P(Elementwise, LooksUpWholeRowsOfWhichSomeAreOutOfRange) {
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const Shape shape{pick(2, 200), pick(5, coin() ? 40 : 600)};
    const HostTensor table = randomized({any_dtype(), {9, shape[1]}}, -9, 9);
    const HostTensor rows = filled({DType::f32, {shape[0], 1}}, [&] {
      return static_cast<double>(round % 2 == 0 ? pick(0, 8) : pick(-1, 9));
    });
    const HostTensor output(table.ref.dtype, shape);
    LoopBuilder loop(shape);
    const Slot value = loop.lookup(table.ref, {{0, {0, 0}, loop.load(rows.ref)}, {0, {0, 1}}}, 1);
    const Kernel kernel = std::move(loop).finish(value, output.ref);
    run_loop(kernel, {table, rows, output});
    expect_rounded(output, interpret_loop(kernel, {table, rows})[0]);
  }
}

TEST_P(Elementwise, TransposesBetweenRunsThatArePagesApart) {
  for (const DType dtype : cpu_dtypes) {
    const HostTensor source = randomized({dtype, {37, 75}, {1, 41}});
    const HostTensor copy(dtype, {37, 75}, {1024, 1});
    run_loop(copy_kernel(source.ref, copy.ref), {source, copy});
    expect_rounded(copy, source.values());
  }
}

TEST_P(Elementwise, TransposesNarrowBlocksIntoRowsWithGaps) {
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::i8}) {
    for (std::int64_t columns = 3; columns < 17; ++columns) {
      const std::int64_t rows = coin() ? pick(4, 15) : pick(16, 40);
      const HostTensor source = randomized({dtype, {rows, columns}, {1, 43}}, -9, 9);
      const HostTensor copy(dtype, {rows, columns}, {19, 1});
      run_loop(copy_kernel(source.ref, copy.ref), {source, copy});
      expect_rounded(copy, source.values());
    }
  }
}

TEST_P(Elementwise, IntegersKeepTheEndsOfTheirRange) {
  // Each stands among small numbers, for which whole vectors have a quicker conversion.
  std::vector<double> values;
  for (const double end : {0x1p31 - 1, -0x1p31, 0x1p31, 0x1p32, -0x1p32, 0x1p53, 1 - 0x1p53,
                           -0x1p63, 0x1p63, 1e30, -infinity, std::nan("")}) {
    values.push_back(end);
    for (int small = 0; small < 4200; ++small) values.push_back(static_cast<double>(pick(-2, 2)));
  }
  for (const DType real : {DType::f32, DType::f64}) {
    for (const DType whole : whole_dtypes) {
      const HostTensor input = tensor_of(real, values);
      const HostTensor stored(whole, input.ref.shape);
      const HostTensor loaded(real, input.ref.shape);
      run_loop(copy_kernel(input.ref, stored.ref), {input, stored});
      run_loop(copy_kernel(stored.ref, loaded.ref), {stored, loaded});
      expect_rounded(stored, input.values());
      expect_rounded(loaded, stored.values());
    }
  }
}

TEST_P(Elementwise, CopiesAndLookupsKeepEveryBitOfAnInteger) {
  constexpr std::int64_t number = (std::int64_t{1} << 62) + 1;
  const HostTensor input(DType::i64, {1});
  std::memcpy(input.address(), &number, sizeof number);
  for (const bool looks_up : {false, true}) {
    const HostTensor output(DType::i64, {1});
    LoopBuilder loop({1});
    const Slot value = looks_up ? loop.lookup(input.ref, {{0, {1}}}, 0) : loop.load(input.ref);
    run_loop(std::move(loop).finish(value, output.ref), {input, output});
    EXPECT_EQ(std::memcmp(output.address(), &number, sizeof number), 0);
  }
}

TEST_P(Elementwise, ResamplesImagesByTablesOfPlaces) {
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const std::int64_t width = pick(1, coin() ? 70 : 700);
    const HostTensor images = randomized({coin() ? DType::f32 : any_dtype(), {2, 5, width}}, -9, 9);
    const Shape shape{2, pick(1, 9), pick(1, 2 * width)};
    const HostTensor rows =
        filled({DType::f32, {shape[1], 1}}, [&] { return static_cast<double>(pick(-1, 5)); });
    const HostTensor columns(DType::i32, {shape[2]});
    const std::int64_t jitter = coin() ? 1 : 20;
    for (std::int64_t at = 0; at < shape[2]; ++at) {
      const std::int64_t place = at * width / shape[2] + pick(-jitter, jitter);
      columns.set({at}, static_cast<double>(place));
    }
    const HostTensor output(coin() ? images.ref.dtype : DType::f32, shape);
    LoopBuilder loop(shape);
    if (coin()) loop.assume_small_integers();
    const Slot value = loop.lookup(images.ref,
                                   {{0, {1, 0, 0}},
                                    {0, {0, 0, 0}, loop.load(rows.ref)},
                                    {0, {0, 0, 0}, loop.load(columns.ref)}},
                                   1);
    const Kernel kernel = std::move(loop).finish(value, output.ref);
    run_loop(kernel, {images, rows, columns, output});
    expect_rounded(output, interpret_loop(kernel, {images, rows, columns})[0]);
  }
}

TEST_P(Elementwise, SubscriptsMayExceed32Bits) {
  const HostTensor table = tensor_of(DType::f32, {10, 11, 12});
  const HostTensor places = tensor_of(DType::i64, {0x1p40 + 2, 0x1p40, 1, 0x1p40 + 3});
  const HostTensor output(DType::f32, places.ref.shape);
  LoopBuilder loop(places.ref.shape);
  const Slot value =
      loop.lookup(table.ref, {{-(std::int64_t{1} << 40), {0}, loop.load(places.ref)}}, 7);
  run_loop(std::move(loop).finish(value, output.ref), {table, places, output});
  expect_rounded(output, {12, 10, 7, 7});
}

TEST_P(Elementwise, ShortRowsOfEveryLength) {
  for (const DType dtype : cpu_dtypes) {
    for (std::int64_t length = 2; length <= 17; ++length) {
      SCOPED_TRACE(length);
      const HostTensor x = randomized({dtype, {pick(32, 800), length}});
      const HostTensor floors = randomized({dtype, {length}});
      const HostTensor y = coin() ? x : HostTensor(dtype, x.ref.shape);
      const Kernel kernel = applying("maximum", x, floors, y);
      const auto exact = interpret_loop(kernel, {x, floors});
      run_loop(kernel, {x, floors, y});
      expect_rounded(y, exact[0]);
    }
  }
}

TEST_P(Elementwise, FillsWithoutAnyInput) {
  for (const DType dtype : cpu_dtypes) {
    const HostTensor y(dtype, {37, 41}, any_strides({37, 41}));
    LoopBuilder loop(y.ref.shape);
    const Slot value = loop.constant(0.1);
    loop.allow_for(DType::f64);
    run_loop(std::move(loop).finish(value, y.ref), {y});
    expect_rounded(y, std::vector(37 * 41, 0.1));
  }
}

TEST_P(Elementwise, OverwritesItsInputOnlyAfterTheLastRead) {
  const HostTensor x = randomized({DType::f32, {70'001}});
  LoopBuilder loop(x.ref.shape);
  const Slot old = loop.load(x.ref);
  const Slot value = loop.apply("mul", loop.apply("maximum", loop.apply("neg", old), old), old);
  const Kernel kernel = std::move(loop).finish(value, x.ref);
  const auto exact = interpret_loop(kernel, {x});
  run_loop(kernel, {x});
  expect_rounded(x, exact[0]);
}

TEST_P(Elementwise, TwoOutputsMayEachOverwriteWhatTheOtherNeeds) {
  for (const bool negates : {false, true}) {
    const std::vector pair{randomized({DType::f32, {3001}}), randomized({DType::f32, {3001}})};
    LoopBuilder loop({3001});
    for (const std::size_t side : {0, 1}) {
      const Slot other = loop.load(pair[1 - side].ref);
      loop.store(negates ? loop.apply("neg", other) : other, pair[side].ref);
    }
    const Kernel kernel = std::move(loop).finish();
    const auto exact = interpret_loop(kernel, pair);
    run_loop(kernel, pair);
    for (const std::size_t side : {0, 1}) expect_rounded(pair[side], exact[side]);
  }
}

TEST_P(Elementwise, ASubscriptThatIsNoPlaceGivesTheConstant) {
  const HostTensor table = tensor_of(DType::f32, {10, 11, 12});
  const HostTensor places =
      tensor_of(DType::f32, {2, 0, 3, -1, 1e30, -1e30, infinity, -infinity, std::nan("")});
  const HostTensor output(DType::f32, places.ref.shape);
  LoopBuilder loop(places.ref.shape);
  const Slot value = loop.lookup(table.ref, {{0, {0}, loop.load(places.ref)}}, 7);
  run_loop(std::move(loop).finish(value, output.ref), {table, places, output});
  expect_rounded(output, {12, 10, 7, 7, 7, 7, 7, 7, 7});
}

TEST_P(Elementwise, WholePowersOfEitherSignAreAccurate) {
  const HostTensor x = randomized({DType::f32, {37}}, -9, 9);
  for (const double exponent : {2, 3, 4}) {
    const HostTensor y(DType::f32, {37});
    LoopBuilder loop(x.ref.shape);
    const Slot power = loop.apply("pow", loop.load(x.ref), loop.constant(exponent));
    run_loop(std::move(loop).finish(power, y.ref), {x, y});
    expect_close(y, 2, [&](const Index& index) {
      const double value = std::pow(x.at(index), exponent);
      return Exact{value, std::abs(value)};
    });
  }
}

TEST_P(Elementwise, PowersReachBothEndsOfTheRange) {
  const auto check = [&]<class Limits>(DType dtype, Limits) {
    const HostTensor x =
        tensor_of(dtype, {Limits::max(), Limits::lowest(), Limits::min(), Limits::denorm_min()});
    const HostTensor y(dtype, x.ref.shape);
    const HostTensor ones = tensor_of(dtype, {1, 1, 1, 1});
    run_loop(applying("pow", x, ones, y), {x, ones, y});
    for (std::int64_t at = 0; at < 4; ++at) {
      EXPECT_NEAR(y.at({at}) / x.at({at}), 1, 8 * Limits::epsilon()) << x.at({at});
    }
  };
  check(DType::f32, std::numeric_limits<float>());
  check(DType::f64, std::numeric_limits<double>());
}

TEST_P(Elementwise, WritesAnOutputLargerThanTheCaches) {
  caches_.last_level_bytes = 1 << 16;
  for (const DType dtype : cpu_dtypes) {
    const HostTensor x = randomized({dtype, {1001}}, 0, 1);
    // Each program gives its input, whose values are positive, and stores in a different way.
    for (const std::string_view function : {"", "abs", "maximum"}) {
      const HostTensor y(dtype, {41, 1001});
      const Kernel copy = copy_kernel(x.ref, y.ref);
      run_loop(function.empty() ? copy : applying(function, x, x, y), {x, y});
      expect_rounded(y, find_tensor({x}, copy.inputs[0]).values());
    }
  }
}

TEST_P(Elementwise, LogicStaysInBytesWhateverTheStrides) {
  for (int round = 0; round < 40; ++round) {
    caches_.last_level_bytes = coin() ? 1 << 10 : 1 << 30;
    const Shape shape{pick(1, 40), pick(1, coin() ? 9 : 1300)};
    LoopBuilder loop(shape);
    std::vector<HostTensor> tensors{{DType::boolean, shape, any_strides(shape)}};
    const auto operand = [&] {
      const Shape own{coin() ? shape[0] : 1, pick(0, 3) > 0 ? shape[1] : 1};
      tensors.push_back(filled({DType::boolean, own, any_strides(own)}, [&] { return coin(); }));
      return loop.load(tensors.back().ref);
    };
    Slot value = loop.apply("eq", operand(), loop.constant(0));
    for (const std::string_view function : {"mul", "maximum", "ne"})
      value = loop.apply(function, value, operand());
    const Slot condition = operand();
    value = loop.select(condition, value, operand());
    const Kernel kernel = std::move(loop).finish(value, tensors[0].ref);
    ASSERT_TRUE(is_logic(kernel));
    run_loop(kernel, tensors);
    expect_rounded(tensors[0], interpret_loop(kernel, tensors)[0]);
  }
}

BENCHC_CPU_SUITE(Elementwise);

}  // namespace
}  // namespace benchc::cpu
