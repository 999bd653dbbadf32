#pragma once

// The words of a result file that the program acts on. They are strings and not enumerations, since
// the schema allows any word there and a report must keep the one that it read.

namespace benchc {

/// The values of `Measurement::stopped_by`.
namespace stop_reason {
inline constexpr const char* iterations = "iterations";
inline constexpr const char* duration = "duration";
inline constexpr const char* work = "work";
inline constexpr const char* noise = "noise";
inline constexpr const char* timeout = "timeout";
inline constexpr const char* signal = "signal";
}  // namespace stop_reason

/// The values of `StepProfile::bound` and `Floor::bound`.
namespace bound_by {
inline constexpr const char* compute = "compute";
inline constexpr const char* memory = "memory";
inline constexpr const char* launch = "launch";
inline constexpr const char* transfer = "transfer";
}  // namespace bound_by

/// Two of the values of `Warning::kind`.
namespace warning_kind {
inline constexpr const char* above_peak = "above-peak";
inline constexpr const char* unverified = "unverified";
}  // namespace warning_kind

}  // namespace benchc
