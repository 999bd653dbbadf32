#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace benchc {

/// Large tensors span several tiles and threads, but are too slow to check in full.
enum class Scale : std::uint8_t { small, large };

/// The statements of a valid script, one a line, with no settings. Each op is placed on one of
/// `devices`, mostly the first.
std::vector<std::string> random_script(std::uint64_t seed, const std::vector<std::string>& devices,
                                       Scale scale);

/// The same with no update, and then a loss and its gradient with respect to every declaration.
std::vector<std::string> random_training_script(std::uint64_t seed,
                                                const std::vector<std::string>& devices,
                                                Scale scale);

}  // namespace benchc
