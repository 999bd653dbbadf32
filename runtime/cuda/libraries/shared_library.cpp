#include "runtime/cuda/libraries/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace benchc::cuda {
namespace {

using std::filesystem::path;

std::vector<path> prefixes_from(std::initializer_list<const char*> variables) {
  std::vector<path> prefixes;
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value == '/') prefixes.emplace_back(value);
  }
  return prefixes;
}

/// Found without starting Python, which would take longer than many benchmarks.
std::vector<path> python_prefixes() {
  std::vector<path> prefixes = prefixes_from({"VIRTUAL_ENV", "CONDA_PREFIX"});
  const char* search_path = std::getenv("PATH");
  std::istringstream entries(search_path != nullptr ? search_path : "");
  for (std::string entry; std::getline(entries, entry, ':');) {
    const path python = (path(entry) / "python3").lexically_normal();
    if (python.is_absolute() && access(python.c_str(), X_OK) == 0) {
      prefixes.push_back(python.parent_path().parent_path());
    }
  }
  for (const path& home : prefixes_from({"HOME"})) prefixes.push_back(home / ".local");
  prefixes.emplace_back("/usr/local");
  return prefixes;
}

void add_existing(std::vector<path>& folders, const path& folder) {
  std::error_code ignored;
  if (is_directory(folder, ignored) && std::ranges::find(folders, folder) == folders.end()) {
    folders.push_back(folder);
  }
}

void add_wheels_in(std::vector<path>& folders, const path& packages, const std::string& wheel) {
  if (!packages.is_absolute()) return;
  add_existing(folders, packages / "nvidia/cu13/lib");
  add_existing(folders, packages / "nvidia" / wheel / "lib");
}

void add_wheels(std::vector<path>& folders, const path& prefix, const std::string& wheel) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(prefix / "lib", ignored)) {
    if (!entry.path().filename().string().starts_with("python3")) continue;
    for (const char* packages : {"site-packages", "dist-packages"}) {
      add_wheels_in(folders, entry.path() / packages, wheel);
    }
  }
}

/// A bare soname stands for the loader path.
std::vector<std::string> files_to_try(const LibrarySearch& search) {
  std::vector<std::string> files;
  for (const std::string& soname : search.sonames) {
    files.push_back(soname);
    for (const path& folder : search.folders) files.push_back(folder / soname);
  }
  return files;
}

}  // namespace

std::vector<path> nvidia_folders(const std::string& wheel) {
  std::vector<path> folders;
  const auto add_toolkit = [&](const path& prefix) {
    add_existing(folders, prefix / "lib64");
    add_existing(folders, prefix / "lib");
  };
  std::ranges::for_each(prefixes_from({"CUDA_HOME", "CUDA_PATH", "CUDNN_HOME"}), add_toolkit);
  // As part of a Python package, the program is `benchc/libexec/benchc` among the other packages.
  std::error_code ignored;
  const path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  add_wheels_in(folders, program.parent_path().parent_path().parent_path(), wheel);
  for (const path& prefix : python_prefixes()) add_wheels(folders, prefix, wheel);
  std::ranges::for_each(prefixes_from({"CONDA_PREFIX"}), add_toolkit);
  add_toolkit("/usr/local/cuda");
  return folders;
}

std::string library_version_text(std::size_t version) {
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

SharedLibrary::SharedLibrary(void* handle) : handle_(handle) {
  link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0) path_ = map->l_name;
}

SharedLibrary SharedLibrary::open(const LibrarySearch& search, const Trial& trial) {
  std::string names;
  for (const std::string& soname : search.sonames) names += (names.empty() ? "" : " or ") + soname;

  std::string problem;
  void* rejected = nullptr;
  for (const std::string& file : files_to_try(search)) {
    // Otherwise it would answer whoever asks for its soname.
    if (rejected != nullptr) dlclose(std::exchange(rejected, nullptr));
    void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) {
      const std::string error = dlerror();
      const bool absent = error.starts_with(file + ": cannot open shared object file");
      if (!absent && problem.empty())
        problem = fmt::format("{} cannot be loaded: {}", names, error);
      continue;
    }
    try {
      SharedLibrary library(handle);
      if (trial) trial(library);
      return library;
    } catch (const DeviceError& error) {
      if (problem.empty()) problem = error.what();
      rejected = handle;
    }
  }
  if (!problem.empty()) throw DeviceError(DeviceError::Kind::failed, problem);

  std::string places = "on the loader path";
  for (const auto& folder : search.folders) places += " or in " + folder.string();
  throw DeviceError(DeviceError::Kind::failed,
                    fmt::format("{} was not found {}; {}", names, places, search.remedy));
}

void* SharedLibrary::find(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (void* address = dlsym(handle_, name)) return address;
  }
  return nullptr;
}

void* SharedLibrary::require(std::initializer_list<const char*> names) const {
  if (void* address = find(names)) return address;
  throw DeviceError(DeviceError::Kind::failed,
                    fmt::format("{} is too old: it has no {}", path_.string(), *names.begin()));
}

}  // namespace benchc::cuda
