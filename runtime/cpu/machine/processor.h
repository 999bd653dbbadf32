#pragma once

#include <istream>
#include <string>

namespace benchc::cpu {

/// From the text of /proc/cpuinfo.
std::string processor_name(std::istream&& cpuinfo);

}  // namespace benchc::cpu
