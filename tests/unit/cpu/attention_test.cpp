#include <cmath>
#include <limits>

#include "tests/unit/cpu/harness.h"

namespace benchc::cpu {
namespace {

Exact exact_attention_element(const AttentionKernel& attention,
                              const std::vector<HostTensor>& inputs, const Index& index) {
  const Shape& queries = inputs[0].ref.shape;
  const Shape& keys = inputs[1].ref.shape;
  const std::int64_t group = index[1] / (queries[1] / keys[1]);
  const std::int64_t end = attention.causal ? index[2] + keys[2] - queries[2] + 1 : keys[2];
  Exact sum;
  double total = 0;
  for (std::int64_t key = std::max<std::int64_t>(end - attention.window.value_or(end), 0);
       key < end; ++key) {
    double score = 0;
    for (std::int64_t d = 0; d < keys[3]; ++d) {
      score +=
          inputs[0].at({index[0], index[1], index[2], d}) * inputs[1].at({index[0], group, key, d});
    }
    double weight = std::exp(score * attention.scale.value_or(1 / std::sqrt(keys[3])));
    if (inputs.size() > 3) {
      const double mask = inputs[3].at({index[0], index[1], index[2], key});
      weight *= inputs[3].ref.dtype == DType::boolean ? mask : std::exp(mask);
    }
    total += weight;
    sum.add(weight * inputs[2].at({index[0], group, key, index[3]}));
  }
  return total == 0 ? Exact{} : Exact{sum.value / total, sum.magnitude / total};
}

class Attention : public CpuTest {
 protected:
  void check_any_attention(bool windowed, bool masked) {
    const DType dtype = cpu_dtypes[pick(0, 3)];
    const bool is_long = pick(0, 2) == 0;
    const std::int64_t batch = is_long ? 1 : pick(1, 2);
    const std::int64_t groups = pick(1, 2);
    const std::int64_t heads = groups * pick(1, 3);
    const std::int64_t keys = is_long ? pick(260, 600) : pick(2, 70);
    const std::int64_t most_queries = pick(0, 2) == 0 ? 2 : keys;
    const std::int64_t queries = coin() ? most_queries : pick(1, most_queries);
    const std::int64_t key_size = pick(1, is_long ? 9 : 40);
    const std::int64_t value_size = pick(1, is_long && coin() ? 9 : 70);
    const auto tensor = [&](std::int64_t count, std::int64_t length, std::int64_t size) {
      const Shape shape{batch, count, length, size};
      const Strides interleaved{length * count * (size + 1), size + 1, count * (size + 1), 1};
      return HostTensor(dtype, shape, coin() ? interleaved : row_major_strides(shape));
    };
    std::vector inputs{randomized(tensor(heads, queries, key_size), -2, 2),
                       randomized(tensor(groups, keys, key_size), -2, 2),
                       randomized(tensor(groups, keys, value_size))};
    if (masked) inputs.push_back(any_mask(dtype, {batch, heads, queries, keys}));
    const HostTensor output = tensor(heads, queries, value_size);
    AttentionKernel attention{windowed || coin()};
    if (windowed) attention.window = pick(1, keys - 1);
    if (coin()) attention.scale = 0.125;
    run(prepare_attention, attention, inputs, output);
    expect_close(
        output, 64,
        [&](const Index& index) { return exact_attention_element(attention, inputs, index); }, 16);
  }

 private:
  /// Some hide so much that queries see nothing in a block of keys, or nothing at all.
  HostTensor any_mask(DType dtype, const Shape& shape) {
    Shape stored = shape;
    for (const std::size_t dim : {0, 1, 2}) stored[dim] = coin() ? 1 : shape[dim];
    const bool adds = coin();
    const std::int64_t rarity = coin() ? 1 : shape[3];
    HostTensor mask = filled({adds ? dtype : DType::boolean, stored}, [&] {
      if (pick(0, rarity) > 0) return adds ? -std::numeric_limits<double>::infinity() : 0;
      return adds ? static_cast<double>(pick(-8, 8)) / 4 : 1;
    });
    mask.ref = broadcast_to(mask.ref, shape);
    return mask;
  }
};

TEST_P(Attention, OverAllKeysOrEarlierOnes) {
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    check_any_attention(false, false);
  }
}

TEST_P(Attention, PassesOnANanFromAnyKey) {
  for (const std::int64_t key : {0, 9, 48}) {
    const std::vector inputs{randomized({DType::f32, {1, 2, 7, 16}}),
                             randomized({DType::f32, {1, 2, 49, 16}}),
                             randomized({DType::f32, {1, 2, 49, 16}})};
    inputs[1].set({0, 1, key, 3}, std::nan(""));
    const HostTensor output(DType::f32, {1, 2, 7, 16});
    run(prepare_attention, AttentionKernel{}, inputs, output);
    const std::vector<double> values = output.values();
    for (std::size_t at = 0; at < values.size(); ++at)
      EXPECT_EQ(std::isnan(values[at]), at >= values.size() / 2) << at;
  }
}

TEST_P(Attention, WithinAWindow) {
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    check_any_attention(true, false);
  }
}

TEST_P(Attention, UnderAMask) {
  for (int round = 0; round < 50 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    check_any_attention(pick(0, 2) == 0, true);
  }
}

TEST_P(Attention, ThreadsShareTheKeysOfFewQueries) {
  for (const DType dtype : cpu_dtypes) {
    const std::int64_t keys = pick(3000, 3100);
    std::vector inputs{randomized({dtype, {1, 4, 2, 32}}, -2, 2),
                       randomized({dtype, {1, 1, keys, 32}}, -2, 2),
                       randomized({dtype, {1, 1, keys, 24}})};
    if (coin()) {
      // The first thread's part is then wholly hidden.
      HostTensor& mask = inputs.emplace_back(DType::boolean, Shape{keys});
      for (std::int64_t key = 0; key < keys; ++key) mask.set({key}, key > keys / 2 ? 1 : 0);
      mask.ref = broadcast_to(mask.ref, {1, 4, 2, keys});
    }
    const HostTensor output(dtype, {1, 4, 2, 24});
    const AttentionKernel attention{true};
    const std::unique_ptr<Launch> launch = prepare(prepare_attention, attention, inputs, output);
    EXPECT_NE(launch->info.implementation.find("split keys"), std::string::npos);
    launch->enqueue();
    expect_close(
        output, 64,
        [&](const Index& index) { return exact_attention_element(attention, inputs, index); }, 8);
  }
}

BENCHC_CPU_SUITE(Attention);

}  // namespace
}  // namespace benchc::cpu
