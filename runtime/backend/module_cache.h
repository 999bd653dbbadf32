#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace benchc {

/// `benchc/kernels` in the user's cache, or empty if there is none.
std::filesystem::path module_cache_folder();

/// What `compile` returned for this `key` before, in any process, or else what it returns now.
/// An entry that is damaged or cannot be written only costs the time to compile.
std::string cached_module(const std::filesystem::path& folder, const std::string& key,
                          const std::function<std::string()>& compile);

}  // namespace benchc
