#include "cli/output_path.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/destinations.h"
#include "runtime/files/output_file.h"

namespace benchc::cli {

std::string path_for_rank(std::string_view flag, const std::string& pattern, const Machine& machine,
                          bool quiet) {
  if (machine.world_size > 1 && pattern.find("{rank}") == std::string::npos && !quiet) {
    print_notice("warning",
                 fmt::format("{} '{}' has no {{rank}}, so ranks may replace each other's results",
                             flag, pattern));
  }
  if (!machine.rank && pattern.find("{rank}") != std::string::npos && !quiet) {
    print_notice("warning", fmt::format("{} '{}': no launcher has told a rank, so {{rank}} is 0; "
                                        "set RANK and WORLD_SIZE if there are others",
                                        flag, pattern));
  }
  std::string path = pattern;
  const auto fill = [&](std::string_view placeholder, const std::string& value) {
    for (std::size_t at = 0; (at = path.find(placeholder, at)) != std::string::npos;) {
      path.replace(at, placeholder.size(), value);
      at += value.size();
    }
  };
  std::string host = machine.host;
  std::ranges::replace(host, '/', '_');
  fill("{rank}", std::to_string(machine.rank.value_or(0)));
  fill("{host}", host);
  return path;
}

void require_destination(const std::string& path) {
  try {
    require_writable(path);
  } catch (const WriteError& error) {
    throw UsageError(error.what());
  }
}

bool is_same_file(const std::string& left, const std::string& right) {
  std::error_code error;
  if (std::filesystem::equivalent(left, right, error)) return true;
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  };
  const std::filesystem::path first = resolved(left);
  return !first.empty() && first == resolved(right);
}

}  // namespace benchc::cli
