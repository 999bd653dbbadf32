#include "cli/input_files.h"

#include <fmt/format.h>

#include <filesystem>

#include "dsl/errors.h"

namespace benchc::cli {

void InputFiles::add(const std::string& path, std::string_view kind) {
  kinds_.try_emplace(path == "-" ? "/dev/stdin" : path, kind);
}

void InputFiles::protect_from(std::string_view flag, const std::string& path) const {
  std::error_code error;
  // Resolved first, as `new/../script` is the script once the missing folder has been made.
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  // Writing to a terminal or a pipe that is also read loses nothing.
  if (!std::filesystem::is_regular_file(resolved, error)) return;
  for (const auto& [input, kind] : kinds_) {
    if (!std::filesystem::equivalent(resolved, input, error)) continue;
    throw UsageError(
        fmt::format("{} '{}' would replace a {} that is being read; choose another name or folder",
                    flag, path, kind));
  }
}

}  // namespace benchc::cli
