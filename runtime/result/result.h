#pragma once

// Everything that a report can show. Times are in seconds, and rates are per second.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/flop_counts.h"
#include "compiler/ir/shape.h"
#include "compiler/ir/value.h"
#include "runtime/backend/device_info.h"
#include "runtime/result/words.h"

namespace benchc {

inline constexpr int result_schema = 1;

enum class Status : std::uint8_t { ok, skipped, failed };

struct Warning {
  /// `noisy`, `drift`, `non-finite` and so on.
  std::string kind;
  /// What was seen, and what to do about it.
  std::string message;
};

struct OutputSummary {
  std::string name;
  TensorType type;
};

/// One op of the script, for the model summary of `check`.
struct OpSummary {
  std::string name;
  int line = 0;
  /// The calls that led to the op, as in `StepResult::scope`.
  std::string scope;
  TensorType type;
  FlopCounts flop;
  /// The elements of the weights that this op is the first to read.
  std::int64_t parameters = 0;
};

/// A step's mean over the profiled iterations.
struct StepProfile {
  double seconds = 0;
  /// The step's share of the time of all steps.
  double share = 0;
  double flops = 0;
  double bytes_per_second = 0;
  /// The resource that limits it, from `bound_by`.
  std::string bound;
};

struct StepResult {
  std::string name;
  std::string device;
  int line = 0;
  /// The calls that led to it, as in `block[3]/mlp[0]`. It is empty at the top level.
  std::string scope;
  /// `forward`, `backward` or `update`.
  std::string phase = "forward";
  /// It is the shape of the largest result. Older result files lack it.
  std::optional<Shape> shape;
  FlopCounts flop;
  std::int64_t bytes = 0;
  /// Empty until prepared.
  std::string implementation;
  /// It ran on Winograd's algorithm or an FFT, and so multiplied less than it counts.
  bool transformed = false;
  /// Its result may differ from one iteration to the next, as it adds in no fixed order.
  bool varies = false;
  /// Under `--profile` or `time.window`, and for transfers always.
  std::optional<StepProfile> profile;
};

/// The steps of one phase of a training step.
struct PhaseResult {
  std::string name;
  FlopCounts flop;
  /// Its share of the median iteration, as the profiled ones divide.
  std::optional<double> seconds;
};

/// Per iteration, except `total`. `ci_low` to `ci_high` is the median's 95% interval.
struct TimeSummary {
  double median = 0;
  double mean = 0;
  double min = 0;
  double max = 0;
  double ci_low = 0;
  double ci_high = 0;
  double total = 0;
};

struct RoundResult {
  std::int64_t iterations = 0;
  /// The round's median.
  double seconds = 0;
  double flops = 0;
};

struct PeakShare {
  Peak peak;
  double fraction = 0;
};

struct SeriesPoint {
  /// Since timing began.
  double at_seconds = 0;
  double flops = 0;
  Telemetry telemetry;
};

/// How a long run went over time.
struct BurnIn {
  std::vector<SeriesPoint> series;
  double burst_flops = 0;
  double sustained_flops = 0;
  std::optional<double> burst_clock_mhz;
  std::optional<double> sustained_clock_mhz;
  std::optional<double> flop_per_joule;
  /// How often the outputs were checked along the way.
  std::int64_t rechecks = 0;
};

/// They describe single iterations. Each is absent if there were too few iterations to show it.
struct Percentiles {
  std::optional<double> p50;
  std::optional<double> p90;
  std::optional<double> p99;
  double max = 0;
};

/// Bin `i` counts the iterations that took from `first_seconds * growth^i` up to the next bin.
struct TimeDistribution {
  double first_seconds = 0;
  double growth = 1;
  std::vector<std::int64_t> iterations;
};

/// A bound on the time of an iteration, which follows from peaks and is never measured.
struct Floor {
  double seconds = 0;
  /// What accounts for most of it: `compute`, `memory` or `launch`.
  std::string bound;
};

struct GpuEstimate {
  std::string gpu;
  Floor floor;
  /// What the case needs, and what the card has for it.
  std::int64_t memory_bytes = 0;
  std::optional<std::int64_t> available_bytes;
  std::optional<bool> fits;
  /// The ceiling that the floor puts on it.
  double items_per_second = 0;
  /// Such as a dtype that the card lacks.
  std::optional<std::string> note;
};

struct Measurement {
  int threads = 0;
  std::int64_t iterations = 0;
  std::int64_t warmup_iterations = 0;
  /// Why the timing ended, from `stop_reason`.
  std::string stopped_by;
  /// What `seconds` is: `wall` time, or `device` time between events.
  std::string clock;
  TimeSummary seconds;
  /// In the order taken, and bounded in number.
  std::vector<double> samples;
  /// These two come with `sync = "each"`.
  std::optional<Percentiles> percentiles;
  std::optional<TimeDistribution> distribution;
  /// Medians on a GPU: between events, and from launch until the waiting host sees the end.
  std::optional<double> device_seconds;
  std::optional<double> latency_seconds;

  double flops = 0;
  double matrix_flops = 0;
  double bytes_per_second = 0;
  double items_per_second = 0;
  std::optional<double> speedup;
  std::vector<RoundResult> rounds;
  double best_round_flops = 0;
  double median_round_flops = 0;
  std::optional<PeakShare> of_peak_flops;
  std::optional<PeakShare> of_peak_bandwidth;
  /// The dtype whose peak `of_peak_flops` takes, or would take if that were known.
  std::optional<DType> peak_dtype;
  std::optional<Floor> floor;
  std::optional<BurnIn> burn_in;
  /// How many iterations the steps' profiles cover.
  std::int64_t profiled_iterations = 0;

  /// `compile`, `allocate`, `fill`, `pack`, `jit`, `tune`, `capture`, `verify`, `warmup`.
  std::map<std::string, double> setup_seconds;
  bool verified = false;
};

struct CaseResult {
  /// The name of one of the run's `scripts`.
  std::string script;
  std::string bench;
  std::vector<NamedValue> params;
  std::vector<std::string> devices;
  Status status = Status::ok;
  std::optional<std::string> reason;

  FlopCounts flop;
  std::int64_t folded_flop = 0;
  std::int64_t bytes = 0;
  std::int64_t parameters = 0;
  /// Device name to the bytes that the plan needs there.
  std::map<std::string, std::int64_t> memory_bytes;
  /// These two are empty unless the case computes gradients. The parts of the peak memory are
  /// `weights`, `gradients`, `optimizer_state` and `activations`.
  std::vector<PhaseResult> phases;
  std::map<std::string, std::int64_t> memory_parts;
  std::vector<OutputSummary> outputs;
  /// Filled by `check` only.
  std::vector<OpSummary> ops;
  /// Filled by `estimate` only.
  std::vector<GpuEstimate> estimates;
  /// Whether the script sets `report.items`, even if to its default.
  bool counts_items = false;

  /// Every setting in force, by its key alone (`mode`); quantities are numbers in base units.
  std::vector<NamedValue> settings;
  std::vector<StepResult> steps;
  std::vector<Warning> warnings;
  /// Absent from `check`, and when nothing was timed. An unmet `expect` keeps it.
  std::optional<Measurement> measurement;
};

struct Machine {
  std::string host;
  std::string system;
  /// The rank and the world size come from a launcher, such as `mpirun` or `srun`.
  std::optional<int> rank;
  std::optional<int> world_size;
  /// The CPU, then each GPU used.
  std::vector<DeviceInfo> devices;
  /// Those variables that change speed or precision and are set.
  std::map<std::string, std::string> environment;
};

struct FileText {
  std::string name;
  std::string text;
};

struct ScriptText {
  std::string name;
  std::string text;
  /// Every file that it imports, directly or not.
  std::vector<FileText> imports;
};

enum class Command : std::uint8_t { run, check };

struct SearchSummary {
  /// How many the sweep has, how many were tried, and how many of those gave no rate.
  std::int64_t cases = 0;
  std::int64_t tried = 0;
  std::int64_t failed = 0;
};

/// One invocation of `run`, or of `check` or `estimate`, which both count as `check`.
struct RunResult {
  Command command = Command::run;
  std::string version;
  /// ISO 8601, in UTC.
  std::string started;
  std::uint64_t seed = 0;
  bool interrupted = false;
  /// If present, `cases` are only the best that `--search` found.
  std::optional<SearchSummary> search;
  Machine machine;
  std::vector<ScriptText> scripts;
  std::vector<CaseResult> cases;
};

/// What a report shows: one run, or several merged.
using Runs = std::span<const RunResult>;

}  // namespace benchc
