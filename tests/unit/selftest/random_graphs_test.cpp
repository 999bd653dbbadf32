// Random graphs agree with the reference in every mode. BENCHC_SEEDS=FIRST:COUNT runs other seeds.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "compiler/elaborate/elaborate.h"
#include "compiler/ops/op.h"
#include "compiler/passes/pipeline.h"
#include "compiler/plan/epilogue.h"
#include "compiler/plan/loop_stages.h"
#include "random_script.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/result/entry.h"
#include "runtime/selftest/full_check.h"

namespace benchc {
namespace {

using Lines = std::vector<std::string>;

FullCheck check_lines(const Lines& lines, Scale scale) {
  const Case bench_case = compile_script(join_text(lines, "\n")).front();
  return scale == Scale::large ? FullCheck{execute_case(bench_case, {.fall_back = false})}
                               : check_fully(bench_case, {}, ScratchFolder());
}

/// Drops each line after the settings that the failure does not need.
Lines shrink(Lines lines, Scale scale) {
  for (auto index = std::ssize(lines) - 1; index > 0; --index) {
    Lines fewer = lines;
    fewer.erase(fewer.begin() + index);
    try {
      if (check_lines(fewer, scale).outcome.result.status == Status::failed) lines = fewer;
    } catch (const ScriptError&) {
      continue;
    }
  }
  return lines;
}

void check_random_graphs(const Lines& devices, std::uint64_t count, Scale scale = Scale::small,
                         decltype(&random_script) write_script = random_script) {
  std::uint64_t first = 0;
  if (const char* seeds = std::getenv("BENCHC_SEEDS")) {
    char* colon = nullptr;
    first = std::strtoull(seeds, &colon, 10);
    count = *colon == ':' ? std::strtoull(colon + 1, nullptr, 10) : 1;
  }
  std::int64_t elements = 0;
  std::int64_t tightly_bounded = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    Lines lines = write_script(seed, devices, scale);
    lines.insert(lines.begin(), "");
    for (const char* mode : {"eager", "fused", "frozen"}) {
      lines.front() = fmt::format(
          R"(plan {{ device = {}, mode = "{}", graph = {}, autotune = {}, host_memory = "{}" }}; )"
          "time {{ iterations = 3, warmup = 0 }}",
          devices.front(), mode, devices.front() != "cpu" && seed % 2 == 0, seed % 5 == 0,
          seed % 3 == 0 ? "pageable" : "pinned");
      const FullCheck check = check_lines(lines, scale);
      elements += check.elements;
      tightly_bounded += check.tightly_bounded;
      if (check.outcome.result.status != Status::failed) continue;
      ADD_FAILURE() << fmt::format("seed {}: {}\nThis part of it fails:\n{}", seed,
                                   *check.outcome.result.reason,
                                   join_text(shrink(lines, scale), "\n"));
      if (check.outcome.ending != CaseOutcome::Ending::normal) return;
      break;
    }
  }
  // Error bounds grow along a graph, and must not grow so far that anything would pass.
  if (scale == Scale::small) {
    EXPECT_GT(tightly_bounded, elements / 2);
  }
}

constexpr std::uint64_t cpu_seeds = 100;

void count_fusions(const Plan& plan, const Step& step, std::map<std::string, int>& counts) {
  const Kernel& kernel = step.kernels.back();
  if (std::holds_alternative<LoopKernel>(kernel.operation)) {
    const int stages = LoopStages(kernel).last;
    const bool is_fused = step.name.find('+') != std::string::npos;
    counts["a fused reduction"] += static_cast<int>(is_fused && stages > 0);
    counts["fused reductions in stages"] += static_cast<int>(is_fused && stages > 1);
    counts["several stores"] += static_cast<int>(kernel.outputs.size() > 1);
    counts["a fused update"] +=
        static_cast<int>(is_fused && traits_of(plan.graph[step.results.back().node]).overwrites);
  } else if (std::holds_alternative<MatmulKernel>(kernel.operation) ||
             std::holds_alternative<ConvKernel>(kernel.operation)) {
    counts["an epilogue that no library has"] +=
        static_cast<int>(epilogue_rest(kernel, library_part(kernel), kernel.output()).has_value());
  }
}

TEST(RandomGraphs, ReachEveryKindOfFusion) {
  std::map<std::string, int> counts;
  for (std::uint64_t seed = 0; seed < cpu_seeds; ++seed) {
    const std::string text = join_text(random_script(seed, {"cpu"}, Scale::small), "\n");
    const Graph graph = compile_script("plan { device = cpu }\n" + text).front().graph;
    const Plan plan = make_plan(graph, {});
    for (const Step& step : plan.steps) count_fusions(plan, step, counts);
    const Graph fused = graph_after("fuse_loops", graph, Mode::fused);
    for (const Node& node : fused.nodes) {
      counts["a reshape inside a loop"] += static_cast<int>(
          traits_of(node).reshapes && node.schedule.fused_into && !node.schedule.is_inner());
    }
  }
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [kind, count] : counts) EXPECT_GE(count, 3) << kind;
}

TEST(RandomGraphs, AgreeWithTheReferenceOnTheCpu) { check_random_graphs({"cpu"}, cpu_seeds); }

TEST(RandomGraphs, LargeOnesVerifyOnTheCpu) { check_random_graphs({"cpu"}, 15, Scale::large); }

TEST(RandomGraphs, LargeOnesVerifyOnAGpu) {
  if (cuda::device_count() == 0) GTEST_SKIP() << "no GPU";
  check_random_graphs({"cuda:0"}, 2, Scale::large);
}

TEST(RandomGraphs, AgreeWithTheReferenceOnAGpu) {
  if (cuda::device_count() == 0) GTEST_SKIP() << "no GPU";
  check_random_graphs({"cuda:0"}, 15);
}

TEST(RandomGraphs, AgreeWithTheReferenceAcrossGpusAndTheCpu) {
  if (cuda::device_count() == 0) GTEST_SKIP() << "no GPU";
  check_random_graphs({"cuda:0", "cpu", cuda::device_count() > 1 ? "cuda:1" : "cpu"}, 15);
}

TEST(RandomGraphs, HaveRightGradientsOnTheCpu) {
  check_random_graphs({"cpu"}, 60, Scale::small, random_training_script);
  check_random_graphs({"cpu"}, 10, Scale::large, random_training_script);
}

TEST(RandomGraphs, HaveRightGradientsAcrossGpusAndTheCpu) {
  if (cuda::device_count() == 0) GTEST_SKIP() << "no GPU";
  check_random_graphs({"cuda:0", "cpu", cuda::device_count() > 1 ? "cuda:1" : "cpu"}, 5,
                      Scale::small, random_training_script);
}

}  // namespace
}  // namespace benchc
