#pragma once

#include <vector>

#include "compiler/elaborate/elaborate.h"
#include "runtime/result/result.h"

namespace benchc {

/// Adds every case with its bounds on each of `cards`, whose memory is 0 if it is not known. Throws
/// UsageError if a card lacks a peak that a case needs.
void estimate_cases(const CaseSet& cases, const std::vector<DeviceInfo>& cards, RunResult& run);

}  // namespace benchc
