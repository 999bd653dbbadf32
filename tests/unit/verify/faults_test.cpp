// Faults put into real kernels, on the CPU and on a GPU or its stand-in.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <map>
#include <random>

#include "compiler/elaborate/elaborate.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/session/run_case.h"
#include "tests/unit/verify/faulty_backend.h"

namespace benchc {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Fault = std::function<void(const Meddling&)>;

void run_rightly(const Meddling& meddling) { meddling.launch.enqueue(); }

template <class Operation>
bool is_a(const Kernel& kernel) {
  return std::holds_alternative<Operation>(kernel.operation);
}

bool stores_twice(const Kernel& kernel) { return kernel.outputs.size() > 1; }

bool looks_up(const Kernel& kernel) {
  const auto* const loop = std::get_if<LoopKernel>(&kernel.operation);
  return loop != nullptr && loop->program.has(Instruction::Kind::lookup);
}

struct Victim {
  bool (*is_chosen)(const Kernel&);
  std::string script;
  /// The one output of the kernel that goes wrong.
  std::size_t store = 0;

  [[nodiscard]] Fault with(const Fault& fault) const {
    return [=, this](Meddling each) {
      each.store = store;
      is_chosen(each.kernel) ? fault(each) : run_rightly(each);
    };
  }
};

std::string warning_of(const CaseResult& result, const std::string& kind) {
  const auto found = std::ranges::find(result.warnings, kind, &Warning::kind);
  return found == result.warnings.end() ? "" : found->message;
}

class Faults : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (on_gpu() && cuda::device_count() == 0) GTEST_SKIP() << "no GPU";
  }
  static bool on_gpu() { return GetParam() != "cpu"; }
  /// The stand-in is slow.
  static std::uint64_t seeds() { return on_gpu() ? 1 : 8; }

  CaseResult run(const std::string& script, const Fault& fault, const std::string& dtype = "f32") {
    options.open_backend = with_fault(fault);
    const std::string whole = fmt::format(
        "param T = {}; plan {{ device = {}, threads = 1 }}; time {{ iterations = 2, warmup = 0 "
        "}}\n{}",
        dtype, GetParam(), script);
    return run_case(compile_script(whole).at(0), options);
  }

  void expect_verified(const std::string& script, const std::string& dtype) {
    const CaseResult result = run(script, run_rightly, dtype);
    ASSERT_EQ(result.status, Status::ok) << result.reason.value_or("");
    EXPECT_TRUE(result.measurement->verified) << warning_of(result, "unverified");
  }

  void expect_every_region_caught(const Victim& victim, std::uint64_t seed_count);

  RunOptions options{.fall_back = false};
};

/// Every victim's result is seen as a matrix of this many columns, in the order of memory.
constexpr std::int64_t victim_columns = 48;

struct Region {
  const char* name;
  /// 0 stands for all.
  std::int64_t rows;
  std::int64_t columns;
};

enum class Damage : std::uint8_t { zeroed, unwritten, too_large, from_neighbour };

Fault damage_region(Region region, Damage damage, std::uint64_t seed) {
  return [=](const Meddling& meddling) {
    const std::vector<double> before = meddling.output();
    meddling.launch.enqueue();
    const std::vector<double> right_values = meddling.output();
    std::vector<double> values = right_values;
    std::mt19937_64 random(seed);
    const auto span = [&](std::int64_t wanted, std::int64_t size) {
      const std::int64_t length = wanted == 0 ? size : wanted;
      const auto first = std::uniform_int_distribution<std::int64_t>(0, size - length)(random);
      return std::pair{first, first + length};
    };
    const auto [top, bottom] = span(region.rows, std::ssize(values) / victim_columns);
    const auto [left, right] = span(region.columns, victim_columns);
    for (std::int64_t row = top; row < bottom; ++row) {
      for (std::int64_t at = row * victim_columns + left; at < row * victim_columns + right; ++at) {
        const std::int64_t neighbour =
            (at + (region.columns == 1 ? 1 : victim_columns)) % std::ssize(values);
        const double too_large = is_float(meddling.kernel.outputs[meddling.store].dtype)
                                     ? 1.1 * values[at]
                                     : values[at] + 1;
        const std::array damaged{0.0, before[at], too_large, right_values[neighbour]};
        values[at] = damaged.at(static_cast<std::size_t>(damage));
      }
    }
    meddling.set_output(values);
  };
}

const std::vector<Victim>& region_victims() {
  static const std::vector<Victim> victims{
      {is_a<MatmulKernel>, "tensor a: T[96, 40]; tensor b: T[40, 48]; y = a @ b"},
      {is_a<MatmulKernel>,
       "tensor x: T[3, 32, 24]; weight w: T[48, 24]; weight b: T[48]; "
       "tensor r: T[3, 32, 48]; y = relu(linear(x, w, b) + r)"},
      {is_a<MatmulKernel>, "tensor x: T[96, 24]; weight w: T[48, 24]; y = sigmoid(linear(x, w))"},
      {is_a<ConvKernel>,
       "tensor x: T[2, 8, 8, 6]; weight w: T[48, 8, 3, 3]; "
       "y = minimum(relu(conv2d(x, w, padding = 1)), 6)"},
      {is_a<ConvKernel>,
       "tensor x: T[1, 48, 16, 12]; weight w: T[48, 1, 3, 3]; "
       "y = conv2d(x, w, padding = 1, stride = 2, groups = 48)"},
      {is_a<ConvKernel>, "tensor x: T[1, 2, 12, 12]; weight w: T[48, 2, 5, 5]; y = conv2d(x, w)"},
      {is_a<AttentionKernel>,
       "tensor q, k, v: T[1, 2, 24, 48]; y = attention(q, k, v, causal = true)"},
      {is_a<LoopKernel>, "tensor a: T[96, 48]; tensor b: T[48]; y = relu(a * b - 3)"},
      {is_a<LoopKernel>, "tensor a: T[96, 48]; y = minimum(maximum(a, -1), 1)"},
      // No probe finds this narrow a domain, so every element is compared on the case's own values.
      {is_a<LoopKernel>,
       "tensor a: f32[96, 48] = uniform(0.91, 0.93); y = log(a - 0.9) + log(0.935 - a) + 7"},
      {is_a<LoopKernel>, "tensor a: T[48, 96]; y = transpose(a, 0, 1)"},
      {is_a<LoopKernel>, "tensor x: T[1, 48, 16, 12]; y = max_pool2d(x, 3, 2, 1)"},
      {is_a<LoopKernel>, "tensor x: T[1, 48, 16, 12]; y = avg_pool2d(x, 2)"},
      {is_a<LoopKernel>, "tensor x: T[1, 2, 24, 48]; y = avg_pool2d(x, 13, 1, 6)"},
      {is_a<LoopKernel>, "tensor x: T[48, 3, 48]; y = sum(x, 1)"},
      {is_a<LoopKernel>, "tensor x: T[48, 48]; y = softmax(x)"},
      {is_a<LoopKernel>, "tensor x: T[48, 48]; weight w, b: T[48]; y = layer_norm(x, w, b)"},
      {is_a<LoopKernel>, "tensor x: T[48, 48]; y = softmax(x, 0)"},
      {is_a<LoopKernel>, "tensor x, r: T[48, 48]; weight w: T[48]; y = silu(rms_norm(x + r, w))"},
      {is_a<LoopKernel>, "tensor x, r: T[48, 5, 48]; d = x - r; y = mean(d * d, 1)"},
      {stores_twice, "tensor a, b: T[48, 48]; y = a + b; z = a * b", 1},
      {stores_twice, "tensor a: T[48, 48]; y = relu(a); z = relu(-a)", 1},
      {stores_twice, "tensor x, r: T[48, 48]; s = x + r; y = rms_norm(s); output s, y", 1},
      {is_a<MatmulKernel>,
       "tensor x: T[96, 24]; weight w: T[48, 24]; y = sigmoid(linear(x, w) * 0.5)"},
      {is_a<MatmulKernel>,
       "tensor x: T[96, 24]; weight w: T[48, 24]; weight s: T[48]; tensor g: T[96, 48]; "
       "y = silu(linear(x, w) * s) * g"},
      {is_a<ConvKernel>,
       "tensor x: T[2, 8, 8, 6]; weight w: T[48, 8, 3, 3]; "
       "c = conv2d(x, w, padding = 1); y = maximum(c, c * 0.1)"},
      {is_a<LoopKernel>, "buffer s: T[48, 48]; tensor x: T[48, 48]; update s = s * 0.5 + x"},
      {stores_twice,
       "weight w: T[48, 48]; buffer m: T[48, 48] = zeros(); tensor g: T[48, 48]; "
       "update m = m * 0.9 + g; update w = w - m * 0.01",
       1},
  };
  return victims;
}

TEST_P(Faults, AWrongRowColumnOrTileFailsEveryKindOfKernel) {
  std::vector<Victim> victims = region_victims();
  if (on_gpu())
    victims.push_back({is_a<TransferKernel>, "tensor x: T[96, 48] on cpu; y = to(x, cuda:0)"});
  for (const Victim& victim : victims) expect_every_region_caught(victim, seeds());
}

bool gives_image_gradient(const Kernel& kernel) {
  const auto* const conv = std::get_if<ConvGradientKernel>(&kernel.operation);
  return conv != nullptr && conv->of == ConvGradientKernel::Of::images;
}

/// The gradients of `y`, weighed at random, with respect to `tensors`.
std::string gradients_of(const std::string& y, const std::string& tensors) {
  return fmt::format("; y = {}; tensor r: T[y.shape]; g = grad(sum(y * r), {})", y, tensors);
}

TEST_P(Faults, AWrongRowColumnOrTileFailsTheKernelsOfGradients) {
  const std::string heads =
      "tensor q, k, v: T[1, 2, 24, 48]" + gradients_of("attention(q, k, v)", "[q, k, v]");
  for (const Victim& victim : std::vector<Victim>{
           {gives_image_gradient, "tensor x: T[2, 48, 8, 6]; weight w: T[8, 48, 3, 3]" +
                                      gradients_of("conv2d(x, w, padding = 1)", "x")},
           {gives_image_gradient, "tensor x: T[2, 48, 7, 7]; weight w: T[8, 48, 3, 3]" +
                                      gradients_of("conv2d(x, w, stride = 2)", "x")},
           {is_a<ConvGradientKernel>, "tensor x: T[2, 12, 8, 9]; weight w: T[24, 12, 2, 2]" +
                                          gradients_of("conv2d(x, w)", "w")},
           {is_a<AttentionGradientKernel>, heads, 0},
           {is_a<AttentionGradientKernel>, heads, 1},
           {is_a<AttentionGradientKernel>, heads, 2},
           {is_a<ScatterKernel>, "tensor ids: i64[200] = randint(48); weight w: T[48, 48]" +
                                     gradients_of("embedding(ids, w)", "w")},
       }) {
    expect_every_region_caught(victim, 1);
  }
}

TEST_P(Faults, AWrongRowColumnOrTileFailsQuantizedKernels) {
  const std::string x = "import nn; tensor x: T[48, 64]; ";
  for (const Victim& victim : std::vector<Victim>{
           {is_a<QuantizedMatmulKernel>, "tensor a, b: i8[48, 64]; y = linear(a, b)"},
           {is_a<QuantizedMatmulKernel>, "tensor a, b: fp8[48, 64]; y = linear(a, b)"},
           {is_a<QuantizedMatmulKernel>, x + "y = QuantizedLinear(x, 48, i4, 32, i8)"},
           {is_a<QuantizedMatmulKernel>, x + "y = QuantizedLinear(x, 48, u8)"},
           {is_a<LoopKernel>, "tensor q: i8[48, 48]; tensor s: T[48, 3]; y = dequantize(q, s)"},
       }) {
    expect_every_region_caught(victim, 1);
  }
}

TEST_P(Faults, AWrongRowColumnOrTileFailsMasksIndicesAndLookups) {
  const std::string x = "tensor x: T[48, 48]; ";
  const std::string mask = "tensor m: bool[48, 48]; ";
  const std::string ids = "tensor i: i64[48, 48] = randint(48); ";
  const std::string heads = "tensor q, k, v: T[1, 2, 24, 48]; ";
  const std::string image = "tensor x: T[1, 2, 24, 24]; ";
  for (const Victim& victim : std::vector<Victim>{
           {is_a<LoopKernel>, x + "y = x > 0.5"},
           {is_a<LoopKernel>, x + "y = isnan(x)"},
           {is_a<LoopKernel>, x + "y = floor(x * 3) + sin(x)"},
           {is_a<LoopKernel>, x + mask + "y = softmax(masked_fill(x, m, -inf))"},
           {is_a<LoopKernel>, ids + "y = cast(i * 3 - 7, i32)"},
           {is_a<LoopKernel>, x + ids + "y = gather(x, 1, i)"},
           {looks_up, x + "tensor i: i32[96] = randint(47); y = embedding(i + 1, x)"},
           {is_a<LoopKernel>, image + "y = interpolate(x, scale_factor = 2)"},
           {is_a<LoopKernel>, image + "y = pad(x, [12, 12, 0, 0], \"reflect\")"},
           {is_a<LoopKernel>, "tensor x: T[2304, 9]; y = argmax(x, 1)"},
           {is_a<LoopKernel>,
            "tensor x: T[2304, 9]; tensor i: i64[2304] = randint(9); "
            "y = cross_entropy(x, i, reduction = \"none\")"},
           {is_a<ScanKernel>, x + "y = cumsum(x, 1)"},
           {is_a<ScanKernel>, mask + "y = cumsum(m, 0)"},
           {is_a<TopKKernel>, "tensor x: T[48, 200]; y, i = topk(x, 48)"},
           {is_a<TopKKernel>, "tensor x: T[48, 200]; y, i = topk(x, 48, largest = false)", 1},
           {is_a<AttentionKernel>,
            heads + "tensor m: bool[24, 24]; y = attention(q, k, v, mask = m, scale = 0.3)"},
           {is_a<AttentionKernel>,
            heads + "tensor m: T[24]; y = attention(q, k, v, true, mask = m, window = 7)"},
       }) {
    expect_every_region_caught(victim, 1);
  }
}

void Faults::expect_every_region_caught(const Victim& victim, std::uint64_t seed_count) {
  for (const std::string dtype : {"bf16", "f32"}) {
    SCOPED_TRACE(dtype + ": " + victim.script);
    expect_verified(victim.script, dtype);
    for (const Region region :
         {Region{"row", 1, 0}, Region{"column", 0, 1}, Region{"tile", 16, 16}}) {
      for (const Damage damage :
           {Damage::zeroed, Damage::unwritten, Damage::too_large, Damage::from_neighbour}) {
        for (options.seed = 0; options.seed < seed_count; ++options.seed) {
          const Fault fault = victim.with(damage_region(region, damage, options.seed));
          EXPECT_THAT(run(victim.script, fault, dtype).reason.value_or(""),
                      StartsWith("wrong result from"))
              << region.name << ", damage " << static_cast<int>(damage) << ", seed "
              << options.seed;
        }
      }
    }
  }
}

/// The launch sees `neutral` in place of the last `elements` of some inputs. Where a result has as
/// many elements as those, the ones of the lost terms themselves are put right.
Fault drop_last_terms(const std::vector<std::size_t>& inputs, std::int64_t elements,
                      double neutral) {
  return [=](const Meddling& meddling) {
    const auto write = [&](std::size_t input, const std::vector<double>& values) {
      meddling.write(meddling.kernel.inputs[input], meddling.operands.inputs[input], values);
    };
    meddling.launch.enqueue();
    const std::vector<double> right = meddling.output();
    std::map<std::size_t, std::vector<double>> terms;
    for (const std::size_t input : inputs) {
      std::vector<double> fewer = terms[input] =
          meddling.read(meddling.kernel.inputs[input], meddling.operands.inputs[input]);
      std::fill(fewer.end() - elements, fewer.end(), neutral);
      write(input, fewer);
    }
    meddling.launch.enqueue();
    for (const auto& [input, values] : terms) write(input, values);
    if (right.size() != terms.begin()->second.size()) return;
    std::vector<double> values = meddling.output();
    std::copy(right.end() - elements, right.end(), values.end() - elements);
    meddling.set_output(values);
  };
}

TEST_P(Faults, FourTermsOf65536FailEveryKindOfKernel) {
  // On these values, four terms are far less than the rounding of the result.
  const auto positive = [](const char* name, const char* shape) {
    return fmt::format("{}: T[{}] = uniform(0.25, 0.5); ", name, shape);
  };
  const std::string row = positive("tensor x", "1, 65536");
  const std::string image = positive("tensor x", "1, 1, 256, 256");
  const std::string two_rows = positive("tensor x, r", "1, 65536");
  const Fault both_as_zeros = drop_last_terms({0, 1}, 4, 0);
  const Fault as_zeros = drop_last_terms({0}, 4, 0);
  const Fault as_lowest = drop_last_terms({0}, 4, -1e4);
  const std::vector<std::pair<Victim, Fault>> victims{
      {{is_a<MatmulKernel>, row + positive("tensor w", "65536, 1") + "y = x @ w"}, as_zeros},
      {{is_a<MatmulKernel>, positive("tensor x", "2, 65536") + positive("weight w", "3, 65536") +
                                "y = tanh(linear(x, w))"},
       as_zeros},
      {{multiplies_matrices, positive("tensor x", "1, 16384, 2, 2") +
                                 positive("weight w", "2, 16384, 2, 2") + "y = conv2d(x, w)"},
       as_zeros},
      {{is_a<ConvKernel>, image + positive("weight w", "1, 1, 256, 256") + "y = conv2d(x, w)"},
       as_zeros},
      {{is_a<AttentionKernel>, positive("tensor q", "1, 1") + positive("tensor k, v", "65536, 1") +
                                   "y = attention(q, k, v)"},
       drop_last_terms({2}, 4, 0)},
      {{is_a<ConvGradientKernel>,
        image + "weight w: T[1, 1, 1, 1]" + gradients_of("conv2d(x, w)", "w")},
       as_zeros},
      {{is_a<QuantizedMatmulKernel>, "tensor x, w: i8[1, 65536]; y = linear(x, w)"}, as_zeros},
      {{is_a<QuantizedMatmulKernel>, row + "weight w: i4[16, 65536]; y = linear(x, w)"}, as_zeros},
      {{is_a<LoopKernel>, row + "y = sum(x)"}, as_zeros},
      {{is_a<LoopKernel>, row + "y = mean(x)"}, as_zeros},
      {{is_a<LoopKernel>, row + "y = amax(x)"}, as_lowest},
      {{is_a<LoopKernel>, image + "y = avg_pool2d(x, 256)"}, as_zeros},
      {{is_a<LoopKernel>, image + "y = max_pool2d(x, 256)"}, as_lowest},
      {{is_a<LoopKernel>, row + "y = softmax(x)"}, as_lowest},
      {{is_a<LoopKernel>, row + "y = rms_norm(x)"}, as_zeros},
      {{is_a<LoopKernel>, row + "y = layer_norm(x)"}, as_zeros},
      {{is_a<LoopKernel>,
        two_rows + positive("weight w", "65536") + "y = silu(rms_norm(x + r, w))"},
       both_as_zeros},
      {{is_a<LoopKernel>, two_rows + "d = x - r; y = mean(d * d)"}, both_as_zeros},
      {{is_a<LoopKernel>, positive("tensor x", "65536, 2") + "y = softmax(x, 0)"},
       drop_last_terms({0}, 8, -1e4)},
      {{is_a<MatmulKernel>, positive("tensor x", "2, 65536") + positive("weight w", "3, 65536") +
                                "y = sigmoid(linear(x, w) * 0.5) + 1"},
       as_zeros},
  };
  for (const auto& [victim, fault] : victims) {
    for (const std::string dtype : {"bf16", "f16", "f32"}) {
      if (on_gpu() && dtype != "bf16") continue;
      SCOPED_TRACE(dtype + ": " + victim.script);
      expect_verified(victim.script, dtype);
      for (options.seed = 0; options.seed < seeds(); ++options.seed) {
        EXPECT_THAT(run(victim.script, victim.with(fault), dtype).reason.value_or(""),
                    StartsWith("wrong result from"))
            << "seed " << options.seed;
      }
    }
  }
}

/// The launch sees `count` elements of one input, from number `to`, as those from number `from`.
Fault misread(std::size_t input, std::int64_t to, std::int64_t from, std::int64_t count) {
  return [=](const Meddling& meddling) {
    const TensorRef& tensor = meddling.kernel.inputs[input];
    const std::vector<double> right = meddling.read(tensor, meddling.operands.inputs[input]);
    std::vector<double> wrong = right;
    std::copy_n(right.begin() + from, count, wrong.begin() + to);
    meddling.write(tensor, meddling.operands.inputs[input], wrong);
    meddling.launch.enqueue();
    meddling.write(tensor, meddling.operands.inputs[input], right);
  };
}

TEST_P(Faults, AProbeShowsOneMisreadHeadFilterOrTap) {
  const Victim attention{
      is_a<AttentionKernel>,
      "tensor q: T[2, 8, 1, 8]; tensor k, v: T[2, 4, 32, 8]; y = attention(q, k, v)"};
  const Victim depthwise{
      is_a<ConvKernel>,
      "tensor x: T[1, 32, 6, 6]; tensor w: T[32, 1, 3, 3]; y = conv2d(x, w, groups = 32)"};
  constexpr std::int64_t head = 256;
  for (const auto& [victim, fault] : {std::pair{attention, misread(1, head, 0, head)},
                                      {attention, misread(2, 2 * head, head, head)},
                                      {attention, misread(2, 5 * head, head, head)},
                                      {depthwise, misread(1, 45, 54, 9)},
                                      {depthwise, misread(1, 45, 53, 1)}}) {
    EXPECT_THAT(run(victim.script, victim.with(fault), "bf16").reason.value_or(""),
                HasSubstr("on a probe"))
        << victim.script;
  }
}

TEST_P(Faults, SlicesOfOneTensorAreProbedSideBySide) {
  expect_verified(
      "tensor x: T[9, 64]; y = narrow(x, 1, 0, 8); for i in range(1, 8) { y = y * narrow(x, 1, 8 * "
      "i - i % 2, 8) }",
      "f32");
}

TEST_P(Faults, AWrongFoldedWeightFails) {
  const Victim folding{
      [](const Kernel& kernel) {
        return kernel.output().shape == Shape{48, 16, 3, 3};
      },
      "tensor x: T[1, 16, 4, 4]; weight w: T[48, 16, 3, 3]; buffer m, v: T[48] = uniform(1, 2); "
      "y = batch_norm(conv2d(x, w), m, v)"};
  const Fault fault = folding.with(damage_region({"element", 1, 1}, Damage::zeroed, 0));
  EXPECT_THAT(run(folding.script, fault).reason.value_or(""), HasSubstr("on a probe"));
}

TEST_P(Faults, AnUpdateThatWritesOutsideItsSliceFails) {
  const std::string script =
      "buffer cache: T[3, 40, 8]; tensor k: T[3, 1, 8]; update narrow(cache, 1, 7, 1) = k * 2";
  expect_verified(script, "f32");
  // In elements from the slice's first: its last is 647.
  for (const std::int64_t stray : {-56, -1, 8, 319, 648, 903}) {
    const Fault fault = [=](const Meddling& meddling) {
      meddling.launch.enqueue();
      meddling.write(row_major_ref(0, {DType::f32, {1}}), meddling.operands.output() + 4 * stray,
                     {1});
    };
    EXPECT_THAT(run(script, fault).reason.value_or(""), HasSubstr("it wrote outside its result"))
        << stray;
  }
}

TEST_P(Faults, AnUpdateThatIsWrongOnlyInPlaceFails) {
  // A kernel that covers an odd length by doing some elements twice is right in separate memory.
  const Fault one_element_twice = [](const Meddling& meddling) {
    meddling.launch.enqueue();
    std::vector<double> values = meddling.output();
    meddling.launch.enqueue();
    values.at(4090) = meddling.output().at(4090);
    meddling.set_output(values);
  };
  EXPECT_THAT(run("buffer s: T[4099]; update s = s * 0.5", one_element_twice).reason.value_or(""),
              HasSubstr("on a probe of f32[4099], element [4090]"));
}

const Victim& plain_product() { return region_victims().front(); }

/// Applies `fault` to the product's launches from number `first` to `last`. The probe is number 1,
/// and the verified pass number 2.
Fault in_launches(int first, int last, const Fault& fault) {
  return plain_product().with([=, launches = std::make_shared<int>()](const Meddling& meddling) {
    ++*launches;
    *launches >= first&&* launches <= last ? fault(meddling) : run_rightly(meddling);
  });
}

TEST_P(Faults, OneElementThatTheRealLaunchLeavesUnwrittenFails) {
  for (options.seed = 0; options.seed < seeds(); ++options.seed) {
    const Fault fault = damage_region({"element", 1, 1}, Damage::unwritten, options.seed);
    EXPECT_THAT(run(plain_product().script, in_launches(2, 2, fault)).reason.value_or(""),
                AllOf(StartsWith("wrong result from matmul"), HasSubstr("nan, but should be")));
  }
}

TEST_P(Faults, OneElementThatGoesWrongWhileTimedFails) {
  for (options.seed = 0; options.seed < seeds(); ++options.seed) {
    const Fault fault = damage_region({"element", 1, 1}, Damage::zeroed, options.seed);
    EXPECT_THAT(run(plain_product().script, in_launches(3, 4, fault)).reason.value_or(""),
                StartsWith("wrong result in output y after 2 timed iterations"));
  }
}

TEST_P(Faults, RoundingThatChangesFromLaunchToLaunchIsNoFault) {
  const Fault nudge = [](const Meddling& meddling) {
    meddling.launch.enqueue();
    std::vector<double> values = meddling.output();
    for (double& value : values) value *= 1 + 0x1p-22;
    meddling.set_output(values);
  };
  EXPECT_TRUE(run(plain_product().script, in_launches(3, 4, nudge)).measurement.value().verified);
}

/// Applies `fault` to whichever candidate runs the product first.
Fault in_first_candidate(const Fault& fault) {
  return plain_product().with(
      [=, first = std::make_shared<std::optional<int>>()](const Meddling& meddling) {
        if (!*first) *first = meddling.launch.info.candidate;
        meddling.launch.info.candidate == *first ? fault(meddling) : run_rightly(meddling);
      });
}

TEST_P(Faults, AWrongCandidateMakesWayForTheNext) {
  options.fall_back = true;
  const Fault everywhere = damage_region({"row", 1, 0}, Damage::zeroed, 0);
  // A probe's sums are all positive, so only the case's own values show this one.
  const Fault where_negative = [](const Meddling& meddling) {
    meddling.launch.enqueue();
    std::vector<double> values = meddling.output();
    for (double& value : values) value = std::abs(value);
    meddling.set_output(values);
  };
  for (const Fault& fault : {everywhere, where_negative}) {
    for (const char* tuning : {"", "; plan { autotune = true }"}) {
      const CaseResult result = run(plain_product().script + tuning, in_first_candidate(fault));
      ASSERT_EQ(result.status, Status::ok) << result.reason.value_or("");
      EXPECT_TRUE(result.measurement->verified);
      EXPECT_THAT(
          warning_of(result, "fallback"),
          AllOf(StartsWith("matmul at line 2 runs on a later choice"), HasSubstr("but should be")));
    }
  }
  EXPECT_THAT(warning_of(run(plain_product().script, run_rightly), "fallback"), IsEmpty());
}

TEST_P(Faults, NoCandidateMakesUpForAFaultyDevice) {
  options.fall_back = true;
  const Fault fault = damage_region({"all", 0, 0}, Damage::zeroed, 0);
  EXPECT_THAT(run(plain_product().script, plain_product().with(fault)).reason.value_or(""),
              StartsWith("wrong result from matmul"));
  for (const int launch : {1, 2}) {
    EXPECT_THAT(run(plain_product().script, in_launches(launch, launch, fault)).reason.value_or(""),
                HasSubstr("the device is unreliable"));
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Faults, testing::Values("cpu"));
INSTANTIATE_TEST_SUITE_P(Gpu, Faults, testing::Values("cuda:0"));

}  // namespace
}  // namespace benchc
