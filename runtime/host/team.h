#pragma once

namespace benchc {

/// Starts this many OpenMP threads for the calling thread, or throws DeviceError. Left to itself,
/// OpenMP ends the process if the system refuses a thread, and it may grant fewer than were asked
/// for, which makes oneDNN leave part of its output unwritten.
void start_team(int threads);

}  // namespace benchc
