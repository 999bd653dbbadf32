#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "compiler/ir/device.h"

namespace benchc {

enum class Mode : std::uint8_t { eager, fused, frozen };
enum class HostMemory : std::uint8_t { pinned, pageable };

struct PlanSettings {
  /// What `auto` is in this case. Under `device = "all"` each case holds its own GPU.
  Device device;
  Mode mode = Mode::frozen;
  bool graph = false;
  bool autotune = false;
  /// Whether functions run as their own kernels. Every case that calls such a function has it.
  std::optional<bool> kernels;
  /// All usable cores when absent.
  std::optional<int> threads;
  HostMemory host_memory = HostMemory::pinned;
};

struct Automatic {};
struct IterationCount {
  std::int64_t count = 0;
};
struct Duration {
  double seconds = 0;
};
struct WorkBudget {
  double flop = 0;
};

/// `Automatic` stops when the median is known within `noise`, or at `timeout`.
using StoppingRule = std::variant<Automatic, IterationCount, Duration, WorkBudget>;
using Warmup = std::variant<Automatic, IterationCount, Duration>;

enum class Sync : std::uint8_t { batch, each };
enum class Cache : std::uint8_t { warm, cold };
enum class Inputs : std::uint8_t { fixed, fresh };

/// Timed iterations from `first` up to, but not including, `end`.
struct Window {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

struct TimeSettings {
  /// The rules for a user's kernel, and for the body that it is compared with.
  bool strict = false;
  StoppingRule stop;
  double noise = 0.01;
  double timeout_seconds = 5;
  Warmup warmup;
  std::int64_t repeat = 1;
  Sync sync = Sync::batch;
  Cache cache = Cache::warm;
  Inputs inputs = Inputs::fixed;
  std::optional<Window> window;

  /// Whether filling or evicting comes before each iteration.
  [[nodiscard]] bool has_untimed_work() const {
    return inputs == Inputs::fresh || cache == Cache::cold;
  }
};

struct ReportSettings {
  std::optional<std::string> baseline;
  std::int64_t items = 1;
  bool items_given = false;
  std::optional<std::string> unit;
};

/// In FLOP per second, bytes per second, seconds, and a fraction.
struct ExpectSettings {
  std::optional<double> min_rate;
  std::optional<double> min_bandwidth;
  std::optional<double> max_time;
  std::optional<double> max_p99;
  std::optional<double> max_spread;
};

struct Settings {
  PlanSettings plan;
  TimeSettings time;
  ReportSettings report;
  ExpectSettings expect;
};

}  // namespace benchc
