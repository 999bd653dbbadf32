#pragma once

#include <map>
#include <string>

#include "runtime/timing/clock.h"

namespace benchc {

/// The environment variables that are set and that change speed or precision.
std::map<std::string, std::string> speed_environment();

/// How long this process's threads have stood ready to run, without a core, since it was made.
class CoreWaitMeter {
 public:
  CoreWaitMeter();
  /// Of the wall time, for each of `threads`; 0 where the system does not say.
  [[nodiscard]] double share(int threads) const;

 private:
  mutable SteadyClock clock_;
  double waited_before_;
};

}  // namespace benchc
