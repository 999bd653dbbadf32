#pragma once

// What `compare` and `ab` share.

#include "cli/destinations.h"
#include "runtime/result/comparison.h"

namespace benchc::cli {

struct GateOptions {
  std::optional<double> fail_below;
  OutputOptions output;

  /// They point into this object, which must stay where it is.
  std::vector<Option> options();
  /// Throws UsageError.
  void check() const;
};

/// Saves and prints the comparison, and returns the exit code.
int publish_comparison(const Comparison& comparison, const Destinations& destinations);

}  // namespace benchc::cli
