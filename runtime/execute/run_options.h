#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/backend/backend.h"
#include "runtime/timing/clock.h"
#include "runtime/timing/progress.h"

namespace benchc {

/// How a search times a case, in place of the script's own rules.
struct SearchTiming {
  static constexpr double warmup_share = 0.25;

  double seconds = 0;
  /// A finalist is warmed up, and held to the script's `expect`.
  bool is_final = false;
};

using BackendFactory = std::function<std::unique_ptr<Backend>(Device, const BackendOptions&)>;

/// The real back end of `device`. Throws DeviceError.
std::unique_ptr<Backend> open_real_backend(Device device, const BackendOptions& options);

/// The callbacks may be called from another thread than the caller's.
struct RunOptions {
  std::uint64_t seed = 0;
  bool verify = true;
  /// Whether a candidate that gives a wrong result makes way for the next, or fails the case.
  bool fall_back = true;
  /// Without it, a case that has a user's kernel fails, and nothing is built or loaded.
  bool allow_code = false;
  bool profile = false;
  /// Profiles, and keeps each profiled step as an event.
  bool trace = false;
  /// Where to write the inputs and outputs of the last iteration, and any state that it updated.
  std::optional<std::string> save_folder;
  PeakOverrides peaks;
  std::optional<SearchTiming> search_timing;
  /// How long a GPU may finish nothing. By default it follows from the size of an iteration.
  std::optional<double> hang_seconds;

  std::function<bool()> interrupted = [] { return false; };
  std::function<void(const Progress&)> show_progress = [](const Progress&) {};
  /// Called between set-up and warm-up, and may block.
  std::function<void()> ready_to_time = [] {};

  BackendFactory open_backend = open_real_backend;
  std::shared_ptr<Clock> clock = std::make_shared<SteadyClock>();
};

}  // namespace benchc
