#pragma once

#include <istream>
#include <string>

namespace benchc {

/// Reads the text of /proc/cpuinfo.
std::string processor_name(std::istream&& cpuinfo);

}  // namespace benchc
