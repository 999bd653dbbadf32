#pragma once

#include <istream>
#include <string>

namespace benchc::cpu {

/// Reads the text of /proc/cpuinfo.
std::string processor_name(std::istream&& cpuinfo);

}  // namespace benchc::cpu
