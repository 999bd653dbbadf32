#pragma once

#include <cstddef>
#include <cstdint>

namespace benchc::elaborate {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer would spend its time on valid scripts that merely loop for long.
inline constexpr std::uint64_t max_steps = 20'000;
inline constexpr std::size_t max_cases = 20;
#else
inline constexpr std::uint64_t max_steps = 10'000'000;
inline constexpr std::size_t max_cases = 100'000;
#endif
inline constexpr std::int64_t max_ops = 200'000;
/// Each call goes over the whole graph.
inline constexpr std::int64_t max_grad_calls = 256;

inline constexpr const char* too_many_steps =
    "this case is past the limit of 10 million compile-time evaluation steps";
inline constexpr const char* too_many_cases = "this is past the limit of 100,000 cases";
inline constexpr const char* too_many_ops = "this case is past the limit of 200,000 ops";
inline constexpr const char* too_many_grad_calls =
    "this case is past the limit of 256 calls of grad; one call takes a list of tensors";

}  // namespace benchc::elaborate
