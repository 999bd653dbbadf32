#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/cuda/libraries/shared_library.h"

namespace benchc::cuda {

/// What a user's source needs, and a generated one does not.
struct SourceDetails {
  std::string file = "kernel.cu";
  std::vector<std::string> flags;
  /// A kernel's name in C++. The module is then followed by a zero byte and that kernel's symbol.
  std::string entry;
  /// The text of the files that it includes. Nothing is cached if that is not known.
  std::optional<std::string> included = "";
};

/// Something for `cuModuleLoadData` on a GPU of this compute capability (90 for 9.0): a cubin, or
/// PTX for a GPU that is newer than NVRTC. It is kept in the user's cache.
std::string compile_module(const std::string& source, int capability,
                           const SourceDetails& details = {});

/// NVRTC opens its builtins by soname, which fails off the loader path unless they are loaded
/// already.
void load_nvrtc_builtins(const SharedLibrary& nvrtc);

/// Both throw DeviceError if NVRTC cannot be loaded.
std::string nvrtc_version();
std::string nvrtc_path();

}  // namespace benchc::cuda
