#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <utility>

#include "dsl/errors.h"
#include "dsl/source.h"
#include "runtime/report/comparison_formats.h"
#include "runtime/result/fleet.h"
#include "runtime/result/job_gaps.h"
#include "runtime/result/origin.h"
#include "runtime/result/result_file.h"

namespace benchc {
namespace {

namespace fs = std::filesystem;

std::string file_content(const fs::path& path) { return dsl::read_bytes(path, 1 << 24); }

std::string saved_result() { return file_content(BENCHC_SAVED_RESULTS "/schema-1.json"); }

/// Log-normal samples around `seconds`, with no interval but what they themselves show.
Measurement noisy_run(std::mt19937& random, double seconds, std::size_t count) {
  std::lognormal_distribution<double> noise(0, 0.05);
  Measurement run;
  for (std::size_t i = 0; i < count; ++i) run.samples.push_back(seconds * noise(random));
  std::vector<double> sorted = run.samples;
  std::ranges::sort(sorted);
  const double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  run.seconds = {.median = median, .ci_low = median, .ci_high = median};
  return run;
}

struct Simulated {
  double covers_truth = 0;
  double finds_slowdown = 0;
};

/// The new side is truly 0.8 times as fast. Each run's level is off by about `drift`.
Simulated simulate_comparisons(std::size_t samples, std::size_t runs, double drift) {
  constexpr int trials = 400;
  std::mt19937 random(1);
  std::normal_distribution<double> level;
  Simulated shares;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<Measurement> all;
    for (std::size_t i = 0; i < 2 * runs; ++i) {
      all.push_back(
          noisy_run(random, (i < runs ? 1 : 1.25) * std::exp(drift * level(random)), samples));
    }
    std::vector<const Measurement*> before;
    std::vector<const Measurement*> after;
    for (std::size_t i = 0; i < all.size(); ++i) (i < runs ? before : after).push_back(&all[i]);
    const RatioInterval interval = estimate_speed_ratio(before, after).interval.value();
    shares.covers_truth += interval.low <= 0.8 && 0.8 <= interval.high ? 1.0 / trials : 0;
    shares.finds_slowdown += interval.high < 1 ? 1.0 / trials : 0;
  }
  return shares;
}

TEST(SpeedRatio, IntervalCoversTheTruthWithFewSamplesOrMany) {
  for (const std::size_t samples : {2, 3, 5, 6, 10, 100}) {
    EXPECT_GE(simulate_comparisons(samples, 1, 0).covers_truth, 0.92) << samples;
  }
  EXPECT_GE(simulate_comparisons(10, 1, 0).finds_slowdown, 0.95);
}

TEST(SpeedRatio, RepeatedRunsCoverDriftThatOneRunCannotShow) {
  EXPECT_LT(simulate_comparisons(100, 1, 0.05).covers_truth, 0.5);
  const Simulated repeated = simulate_comparisons(100, 4, 0.05);
  EXPECT_GE(repeated.covers_truth, 0.92);
  EXPECT_GE(repeated.finds_slowdown, 0.95);
}

RunResult run_of_one_case(double seconds, Status status) {
  std::mt19937 random(1);
  RunResult run;
  CaseResult& result = run.cases.emplace_back();
  result.devices = {"cpu"};
  result.settings = {{"max_spread", {0.1}}};
  result.status = status;
  result.measurement = noisy_run(random, seconds, 100);
  return run;
}

TEST(Gate, TripsOnASlowdownBetweenTwoFailedExpectations) {
  const std::vector fast{run_of_one_case(1, Status::failed)};
  const std::vector slow{run_of_one_case(10, Status::failed)};
  EXPECT_EQ(compare_runs(fast, slow, 0.95).gate_failure(), "tripped by 1 case");
  EXPECT_EQ(compare_runs(slow, fast, 0.95).gate_failure(), "");
}

TEST(MaxSpread, HoldsBetweenDevicesButNotBetweenRepeats) {
  std::vector runs{run_of_one_case(1, Status::ok), run_of_one_case(2, Status::ok)};
  EXPECT_TRUE(apply_max_spread(runs).empty());
  runs[1].machine.host = "another";
  EXPECT_EQ(apply_max_spread(runs).size(), 1U);
}

TEST(MaxSpread, KeepsTheDirectionsOfATransferApart) {
  std::vector<RunResult> runs(2);
  for (int rank = 0; rank < 2; ++rank) {
    runs[rank].machine.rank = rank;
    const Device gpu = Device::cuda(rank);
    for (const Device source : {Device::cpu(), gpu}) {
      CaseResult result = run_of_one_case(source == gpu ? 2 : 1, Status::ok).cases[0];
      result.devices = {"cpu", to_string(gpu)};
      result.params = {{"source", {source}}};
      runs[rank].cases.push_back(result);
    }
  }
  EXPECT_TRUE(apply_max_spread(runs).empty());
  runs[1].cases[1].measurement->seconds.median *= 2;
  EXPECT_EQ(apply_max_spread(runs).size(), 1U);
}

TEST(Fleet, ARankThatFellBackToItsCpuIsAGap) {
  std::vector runs(2, run_of_one_case(1, Status::ok));
  runs[0].machine = {.host = "good", .rank = 0};
  runs[1].machine = {.host = "broken", .rank = 1};
  EXPECT_TRUE(find_gaps(runs).empty());
  runs[0].cases[0].devices = {"cuda:0"};
  EXPECT_EQ(find_gaps(runs),
            std::vector<std::string>{"1 rank ran on no GPU, unlike the others: broken rank 1"});
}

TEST(Gate, TellsApartScriptsWhoseBenchmarksHaveOneName) {
  const auto run_of = [](const std::vector<std::pair<std::string, double>>& scripts) {
    std::vector<RunResult> runs(1);
    for (const auto& [script, seconds] : scripts) {
      runs[0].cases.push_back(run_of_one_case(seconds, Status::ok).cases[0]);
      runs[0].cases.back().script = script;
    }
    return runs;
  };
  const auto before = run_of({{"a", 1}, {"b", 10}});
  EXPECT_EQ(compare_runs(before, run_of({{"b", 10}, {"a", 1}}), 0.95).gate_failure(), "");
  EXPECT_EQ(compare_runs(before, run_of({{"moved/a", 1}, {"moved/b", 10}}), 0.95).gate_failure(),
            "");
  const auto without_a = run_of({{"b", 10}});
  const Comparison comparison = compare_runs(before, without_a, 0.95);
  EXPECT_EQ(comparison.changes.at(0).verdict, Verdict::missing);
  EXPECT_EQ(comparison.changes.at(1).verdict, Verdict::no_evidence);
}

TEST(ResultFile, ReadingAndWritingChangesNothing) {
  std::vector<RunResult> runs = parse_results(saved_result(), "saved");
  runs.push_back(runs[0]);
  runs[1].seed = ~std::uint64_t{0};
  runs[1].machine.rank = 7;
  for (const std::size_t count : {1, 2}) {
    const std::string written = render_json({runs.data(), count}, {});
    const std::vector<RunResult> read = parse_results(written, "written");
    ASSERT_EQ(read.size(), count);
    EXPECT_EQ(read.back().seed, runs[count - 1].seed);
    EXPECT_EQ(render_json(read, {}), written);
  }
}

TEST(ResultFile, EveryCutIsCalledTruncated) {
  const std::string text = R"({"schema": 1, "a": [true, null, -1.5e-3, "\u00e9\n"], "cases": []})";
  for (std::size_t size = 1; size < text.size(); ++size) {
    try {
      parse_results(text.substr(0, size), "cut");
      ADD_FAILURE() << size;
    } catch (const UsageError& error) {
      EXPECT_STREQ(error.what(), "'cut' is truncated: it ends in the middle of its JSON") << size;
    }
  }
}

void collect_json_values(Json& json, std::vector<Json*>& values) {
  if (auto* object = std::get_if<JsonObject>(&json.data)) {
    for (JsonMember& member : *object) collect_json_values(member.value, values);
  } else if (auto* array = std::get_if<JsonArray>(&json.data);
             array != nullptr && !array->empty()) {
    collect_json_values(array->front(), values);
  }
  values.push_back(&json);
}

TEST(ResultFile, OddValuesAreRefusedOrRendered) {
  const std::vector<Json> odd{
      {nullptr},       {0.0},         {1e-320},      {1e100}, {std::int64_t{INT64_MAX}},
      {std::string()}, {JsonArray{}}, {JsonObject{}}};
  const std::vector<RunResult> original = parse_results(saved_result(), "saved");
  Json json = parse_json(saved_result());
  std::vector<Json*> values;
  collect_json_values(json, values);
  std::mt19937 random(1);
  int rendered = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Json& value = *values[random() % values.size()];
    Json kept = std::exchange(value, odd[random() % odd.size()]);
    try {
      std::vector<RunResult> runs = parse_results(dump_json(json), "odd");
      apply_max_spread(runs);
      const Comparison comparison = compare_runs(original, runs, 0.95);
      for (const Format& format : all_formats()) {
        EXPECT_EQ(format.render(runs, {.saved = true}).find("nan"), std::string::npos);
        if (format.render_comparison != nullptr) format.render_comparison(comparison, {});
      }
      ++rendered;
    } catch (const UsageError& error) {
      EXPECT_TRUE(std::string_view(error.what()).starts_with("'odd' ")) << error.what();
    }
    value = std::move(kept);
  }
  EXPECT_GT(rendered, 50);
}

/// `RANK of SIZE, local LOCAL` under these variables, or `none`.
std::string job_rank_under(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  const std::optional<JobRank> job = find_job_rank();
  for (const auto& variable : variables) unsetenv(variable.first.c_str());
  if (!job) return "none";
  return std::to_string(job->rank) + " of " + std::to_string(job->world_size.value_or(-1)) +
         ", local " + std::to_string(job->local_rank.value_or(-1));
}

TEST(JobRank, ComesFromTheLauncher) {
  std::map<std::string, std::string> variables{
      {"SLURM_JOB_ID", "9"}, {"SLURM_PROCID", "5"}, {"SLURM_NTASKS", "8"}, {"SLURM_LOCALID", "1"}};
  EXPECT_EQ(job_rank_under(variables), "none") << "the script of sbatch is no rank";
  variables["SLURM_STEP_ID"] = "4294967290";
  EXPECT_EQ(job_rank_under(variables), "none") << "nor is the shell of salloc";
  variables["SLURM_STEP_ID"] = "0";
  EXPECT_EQ(job_rank_under(variables), "5 of 8, local 1");
  variables.insert({{"PMI_RANK", "5"}, {"PMI_SIZE", "8"}});
  EXPECT_EQ(job_rank_under(variables), "5 of 8, local 1");
  variables["PMI_SIZE"] = "6";
  EXPECT_EQ(job_rank_under(variables), "5 of 6, local -1") << "Slurm describes another job";
  variables.insert({{"OMPI_COMM_WORLD_RANK", "3"},
                    {"OMPI_COMM_WORLD_SIZE", "4"},
                    {"OMPI_COMM_WORLD_LOCAL_RANK", "2"}});
  EXPECT_EQ(job_rank_under(variables), "3 of 4, local 2");
  EXPECT_EQ(job_rank_under({{"PMI_RANK", "-1"}, {"OMPI_COMM_WORLD_RANK", "2x"}}), "none");
}

TEST(ResultJson, ALongCaseIsWrittenInShortPieces) {
  RunResult run;
  run.cases.emplace_back().steps.resize(5000, {.name = "relu"});
  std::string text;
  std::size_t longest_piece = 0;
  find_format("json")->write({&run, 1}, {}, [&](std::string_view piece) {
    text += piece;
    longest_piece = std::max(longest_piece, piece.size());
  });
  EXPECT_LT(longest_piece, text.size() / 10);
  EXPECT_EQ(parse_results(text, "text").at(0).cases.at(0).steps.size(), 5000U);
}

}  // namespace
}  // namespace benchc
