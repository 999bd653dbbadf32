// How kernels share out their work on a machine with many cores. Nothing here is timed.

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/elaborate/elaborate.h"
#include "runtime/host/threads.h"
#include "runtime/session/run_case.h"

namespace benchc {
namespace {

constexpr int many_threads = 128;

/// How many threads have work in each fork of one iteration.
std::vector<int> forks_of(const std::string& script, CaseResult& result) {
  Case bench_case = compile_script(script + "\ntime { iterations = 1, warmup = 0 }").front();
  bench_case.settings.plan.threads = many_threads;
  std::vector<int> forks;
  result = run_case(bench_case, {.verify = false, .ready_to_time = [&] { fork_log = &forks; }});
  fork_log = nullptr;
  return forks;
}

class Partition : public testing::TestWithParam<const char*> {};

TEST_P(Partition, KeepsManyThreadsBusyWithFewBarriers) {
  CaseResult result;
  const std::vector<int> forks = forks_of(GetParam(), result);
  ASSERT_EQ(result.status, Status::ok) << result.reason.value_or("");
  const std::string kernel = result.steps.back().implementation;
  EXPECT_LE(forks.size(), 8 * result.steps.size()) << kernel << testing::PrintToString(forks);
  // A library shares out its own work, so only the small reorders around it are seen.
  if (kernel.find("oneDNN") != std::string::npos) {
    EXPECT_EQ(forks.size(), kernel.starts_with("oneDNN") ? 0 : 2) << kernel;
    for (const int threads : forks) EXPECT_GE(threads, many_threads / 8) << kernel;
    return;
  }
  ASSERT_FALSE(forks.empty()) << kernel;
  EXPECT_GE(std::ranges::max(forks), many_threads * 3 / 4)
      << kernel << testing::PrintToString(forks);
}

INSTANTIATE_TEST_SUITE_P(
    OrdinarySizes, Partition,
    testing::Values(
        "tensor a, b: f32[2 ** 22]; y = a * b + 1",
        "tensor a: f32[2048, 2048]; y = a.T.contiguous()", "tensor a: f32[2 ** 23]; y = sum(a)",
        "tensor a: f32[200, 262144]; y = sum(a, 1)", "tensor a: f32[262144, 32]; y = sum(a, 0)",
        "tensor a: f32[64, 131072]; y = amax(a, 0)", "tensor a: f32[4, 262144]; y = softmax(a)",
        "tensor a: f32[4096, 1024]; y = layer_norm(a)",
        "tensor a: f32[32, 64, 56, 56]; y = batch_norm(a, none, none, training = true)",
        "tensor a: f32[1, 320, 64, 64]; y = group_norm(a, 32)",
        "tensor a: f32[8, 64, 112, 112]; y = max_pool2d(a, 3, 2, 1)",
        "tensor a: f32[1024, 4096]; y = cumsum(a, 1)", "tensor a: f32[2 ** 23]; y = cumsum(a, 0)",
        "tensor a: f32[256, 32000]; y, at = topk(a, 8)",
        "tensor a: f32[32, 131072]; y = argmax(a, 1)",
        "weight w: f32[8192, 1024]; tensor i: i64[4096] = randint(8192); y = embedding(i, w)",
        "tensor x: f32[1024, 1024]; weight w: f32[1024, 1024]; y = linear(x, w)",
        "tensor x: f32[1, 4096]; weight w: f32[4096, 4096]; y = linear(x, w)",
        "tensor x: bf16[16, 4096]; weight w: bf16[4096, 4096]; y = linear(x, w)",
        "tensor a, b: f32[96, 128, 128]; y = a @ b", "tensor a, b: i8[1024, 1024]; y = a @ b.T",
        "tensor x: f32[1, 4096]; weight w: i4[4096, 4096]; weight s: f32[4096, 128];"
        "y = linear(x, dequantize(w, s))",
        "tensor x: f32[32, 64, 56, 56]; weight w: f32[64, 64, 3, 3]; y = conv2d(x, w, padding = 1)",
        "tensor x: f32[8, 256, 14, 14]; weight w: f32[256, 256, 3, 3]; y = conv2d(x, w, padding = "
        "1)",
        "tensor x: f32[32, 256, 15, 15]; weight w: f32[256, 256, 3, 3]; y = conv2d(x, w, none, 2)",
        "tensor x: f32[1, 32, 160000]; weight w: f32[16, 32, 7]; y = conv1d(x, w)",
        "tensor x: f32[32, 96, 56, 56]; weight w: f32[96, 1, 3, 3]; y = conv2d(x, w, groups = 96)",
        "tensor q, k, v: f32[1, 12, 1024, 64]; y = attention(q, k, v, causal = true)",
        "tensor q: f32[1, 32, 1, 128]; tensor k, v: f32[1, 8, 4096, 128]; y = attention(q, k, v)",
        "tensor q, k, v: f32[8, 12, 256, 64]; g = grad(sum(attention(q, k, v) * q), [k])",
        "tensor x: f32[8, 64, 56, 56]; weight w: f32[64, 64, 3, 3];"
        "g = grad(sum(conv2d(x, w, padding = 1) * x), [w])"));

}  // namespace
}  // namespace benchc
