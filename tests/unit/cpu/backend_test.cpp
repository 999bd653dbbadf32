#include <Random123/philox.h>
#include <sched.h>

#include <cmath>
#include <map>
#include <numbers>

#include "runtime/cpu/cpu_backend.h"
#include "runtime/cpu/libraries/libraries.h"
#include "runtime/host/limits.h"
#include "runtime/host/threads.h"
#include "tests/unit/cpu/harness.h"

namespace benchc::cpu {
namespace {

using Fill = CpuTest;

philox4x32_ctr_t stream_words(const RandomStream& stream, std::int64_t number) {
  const philox4x32_ctr_t counter{
      {static_cast<std::uint32_t>(number), 0, stream.ordinal, stream.generation}};
  const philox4x32_key_t key{
      {static_cast<std::uint32_t>(stream.seed), static_cast<std::uint32_t>(stream.seed >> 32)}};
  return philox4x32(counter, key);
}

double stream_uniform(const RandomStream& stream, std::int64_t element) {
  return ((stream_words(stream, element / 4).v[element % 4] >> 9) + 0.5) / (1 << 23);
}

TEST_P(Fill, DrawsTheStreamsIntegersInEveryDtype) {
  const RandomStream stream{0xFEDCBA9876543210, 7, 3};
  for (const DType dtype : all_dtypes) {
    IntegerFill range{-100, 157};
    if (dtype == DType::boolean) range = {0, 2};
    if (is_quantized(dtype)) range = {dtype == DType::u8 ? 0 : -4, 5};
    if (dtype == DType::i64) range = {-(std::int64_t{1} << 53), (std::int64_t{1} << 52) + 3};
    const HostTensor tensor(unpacked_dtype(dtype), {9001});
    fill_values(tensor.address(), dtype, 9001, range, stream, 3);
    // From the end, so that no byte is overwritten before both of its halves are read.
    for (std::int64_t at = 9000; at >= 0 && is_packed(dtype); --at)
      tensor.set({at}, load_element(dtype, tensor.address() + at / 2, at));
    std::vector<double> exact;
    for (std::int64_t at = 0; at < 9001; ++at) {
      const philox4x32_ctr_t words = stream_words(stream, at);
      const std::uint64_t drawn = words.v[0] | std::uint64_t{words.v[1]} << 32;
      exact.push_back(static_cast<double>(
          range.low + static_cast<std::int64_t>(drawn % (range.high - range.low))));
    }
    expect_rounded(tensor, exact);
  }
}

TEST_P(Fill, WholeConstantsShowInTheSurvey) {
  for (const DType dtype : whole_dtypes) {
    for (const double value : {0, 1}) {
      const HostTensor tensor(dtype, {101});
      fill_values(tensor.address(), dtype, 101, ConstantFill{value}, {}, 3);
      expect_rounded(tensor, std::vector(101, value));
      const Survey survey = survey_values(tensor.address(), dtype, 101, 3);
      EXPECT_EQ(survey.all_zero, value == 0);
      EXPECT_FALSE(survey.has_non_finite);
    }
  }
}

TEST_P(Fill, FollowsTheRandomStream) {
  const RandomStream stream{0xFEDCBA9876543210, 7, 3};
  for (const DType dtype : cpu_dtypes) {
    for (const std::int64_t count : {1, 7, 20'003}) {
      const HostTensor tensor(dtype, {count});
      fill_values(tensor.address(), dtype, count, UniformFill{-1, 3}, stream, 3);
      expect_close(tensor, 1, [&](const Index& index) {
        return Exact{4 * stream_uniform(stream, index[0]) - 1, 1};
      });

      fill_values(tensor.address(), dtype, count, NormalFill{1, 2}, stream, 3);
      expect_close(tensor, 16, [&](const Index& index) {
        const double radius = std::sqrt(-2 * std::log(stream_uniform(stream, index[0] & ~1)));
        const double angle = 2 * std::numbers::pi * stream_uniform(stream, index[0] | 1);
        const double wave = index[0] % 2 == 0 ? std::cos(angle) : std::sin(angle);
        return Exact{1 + 2 * radius * wave, 1 + 2 * radius};
      });

      fill_values(tensor.address(), dtype, count, ConstantFill{0.1}, stream, 3);
      expect_close(tensor, 0, [](const Index&) { return Exact{0.1}; });
    }
  }
}

BENCHC_CPU_SUITE(Fill);

ReadFile system_with(std::map<std::string, std::string> files) {
  return [files = std::move(files)](const std::string& path) {
    return files.contains(path) ? files.at(path) : "";
  };
}

std::optional<std::int64_t> cores_under(const std::string& parent, const std::string& own) {
  return cgroup_cores(system_with({{"/proc/self/cgroup", "0::/pod/job\n"},
                                   {"/sys/fs/cgroup/pod/cpu.max", parent},
                                   {"/sys/fs/cgroup/pod/job/cpu.max", own}}));
}

TEST(CpuLimits, TheTightestQuotaRoundsDownToWholeCores) {
  EXPECT_EQ(cores_under("max 100000\n", "400000 100000\n"), 4);
  EXPECT_EQ(cores_under("150000 100000\n", "400000 100000\n"), 1);
  EXPECT_EQ(cores_under("", "20000 100000\n"), 1);
  EXPECT_EQ(cores_under("max 100000\n", "max 100000\n"), std::nullopt);
}

TEST(CpuLimits, ReadsVersionOneGroups) {
  EXPECT_EQ(cgroup_cores(system_with({{"/proc/self/cgroup", "3:memory:/x\n2:cpu,cpuacct:/x\n"},
                                      {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "800000\n"},
                                      {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}})),
            8);
}

TEST(CpuLimits, CachedFilesCountAsFreeMemory) {
  EXPECT_EQ(cgroup_free_bytes(system_with({{"/proc/self/cgroup", "0::/\n"},
                                           {"/sys/fs/cgroup/memory.max", "1000\n"},
                                           {"/sys/fs/cgroup/memory.current", "700\n"},
                                           {"/sys/fs/cgroup/memory.stat", "inactive_file 200\n"}})),
            500);
}

template <class Action>
std::optional<DeviceError::Kind> error_of(const Action& action) {
  try {
    action();
  } catch (const DeviceError& error) {
    return error.kind();
  }
  return std::nullopt;
}

TEST(CpuBackend, TooMuchMemoryFailsTheCase) {
  const auto backend = open_backend({});
  EXPECT_EQ(error_of([&] { return backend->allocate(std::int64_t{1} << 50); }),
            DeviceError::Kind::failed);
}

TEST(CpuBackend, SkipsTf32AndLabelsWidenedProducts) {
  const auto backend = open_backend({});
  const Allocation memory = backend->allocate(4096);
  const auto info_of = [&](DType dtype) {
    const TensorRef matrix = row_major_ref(0, {dtype, {1, 4, 4}});
    SetupCosts costs;
    return backend
        ->prepare({MatmulKernel{}, {matrix, matrix}, {matrix}},
                  {{memory.get(), memory.get()}, {memory.get() + 2048}}, costs, {})
        ->info;
  };
  EXPECT_EQ(error_of([&] { return info_of(DType::tf32); }), DeviceError::Kind::unsupported);
  EXPECT_FALSE(info_of(DType::f32).emulated);
  EXPECT_EQ(info_of(DType::f16).emulated, !has_native_arithmetic(DType::f16));
}

TEST(CpuThreads, EveryTaskRunsOnce) {
  const ScopedThreadCount team(3);
  for (const int threads : {1, 2, 3, 20}) {
    for (const std::int64_t count : {0, 1, 3, 4, 21, 5003}) {
      std::vector<std::atomic<int>> runs(count);
      parallel_tasks(threads, count, [&](std::int64_t task, int thread) {
        runs[task] += thread < threads ? 1 : 2;
      });
      EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), count) << threads << " threads";
    }
  }
}

TEST(CpuThreads, PinningEndsWithItsOwner) {
  const auto allowed = [] {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    return CPU_COUNT(&set);
  };
  const int before = allowed();
  {
    const ScopedThreadCount count(before);
    const ThreadPinning pinning(before);
    if (std::getenv("OMP_PROC_BIND") == nullptr && std::getenv("OMP_PLACES") == nullptr) {
      EXPECT_EQ(allowed(), 1);
    }
  }
  EXPECT_EQ(allowed(), before);
}

}  // namespace
}  // namespace benchc::cpu
