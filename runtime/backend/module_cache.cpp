#include "runtime/backend/module_cache.h"

#include <fmt/format.h>

#include <fstream>
#include <optional>
#include <sstream>

#include "runtime/backend/cache_folder.h"
#include "runtime/files/output_file.h"

namespace benchc {
namespace {

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

// An entry is the key, the module's digest and the module. The whole key guards against a clash of
// names, and the digest against damage, which the driver would not survive.
std::optional<std::string> read_entry(const std::filesystem::path& file, const std::string& key) {
  std::ostringstream stream;
  stream << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string entry = stream.str();
  const std::size_t header = key.size() + digest("").size();
  if (entry.size() <= header) return std::nullopt;
  std::string module = entry.substr(header);
  if (!entry.starts_with(key + digest(module))) return std::nullopt;
  return module;
}

void write_entry(const std::filesystem::path& file, const std::string& entry) {
  std::error_code error;
  create_directories(file.parent_path(), error);
  try {
    replace_file(file, entry, {.durable = false});
  } catch (const WriteError&) {
    // The next run compiles it again.
  }
}

}  // namespace

std::filesystem::path module_cache_folder() { return cache_folder("kernels"); }

std::string cached_module(const std::filesystem::path& folder, const std::string& key,
                          const std::function<std::string()>& compile) {
  if (folder.empty()) return compile();
  const std::filesystem::path file = folder / digest(key);
  if (std::optional<std::string> module = read_entry(file, key)) return std::move(*module);
  std::string module = compile();
  write_entry(file, key + digest(module) + module);
  return module;
}

}  // namespace benchc
