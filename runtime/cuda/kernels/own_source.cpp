#include "runtime/cuda/kernels/own_source.h"

#include <filesystem>
#include <set>
#include <sstream>

#include "dsl/source.h"
#include "runtime/backend/own_code.h"
#include "runtime/cuda/libraries/nvrtc.h"

namespace benchc::cuda {
namespace {

using std::filesystem::path;

/// The toolkit's folders of headers, where there are any. NVIDIA's wheels have one for each part.
std::vector<path> toolkit_headers() {
  std::vector<path> libraries = nvidia_folders("cuda_runtime");
  libraries.insert(libraries.begin(), path(nvrtc_path()).parent_path());
  std::error_code ignored;
  for (const path& folder : libraries) {
    const path headers = folder.parent_path() / "include";
    if (exists(headers / "cuda_fp16.h", ignored)) return {headers, headers / "cccl"};
  }
  return {};
}

/// NVRTC cannot say what it included, so this follows every `#include` that names a file beside the
/// including one or in `home`. Returns false if a macro names one.
bool add_included(const std::string& text, const path& folder, const path& home,
                  std::set<path>& seen, std::string& included) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t sign = line.find_first_not_of(" \t");
    const std::size_t word = sign != std::string::npos && line[sign] == '#'
                                 ? line.find_first_not_of(" \t", sign + 1)
                                 : std::string::npos;
    if (word == std::string::npos || line.compare(word, 7, "include") != 0) continue;
    const std::size_t open = line.find_first_of("\"<", word);
    if (open == std::string::npos) return false;
    const std::string name = line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1);
    for (const path& file : {folder / name, home / name}) {
      std::error_code ignored;
      if (!is_regular_file(file, ignored) || !seen.insert(canonical(file)).second) continue;
      const std::string content = dsl::read_bytes(file, std::size_t{1} << 30);
      included += content;
      if (!add_included(content, file.parent_path(), home, seen, included)) return false;
    }
  }
  return true;
}

}  // namespace

OwnModule build_own_module(const OwnKernel& kernel, int capability) {
  const std::string bytes = read_kernel_file(kernel);
  if (kernel.form == OwnKernel::Form::cubin) return {bytes, kernel.entry};
  const std::string text = dsl::decode_text(bytes);
  if (kernel.form == OwnKernel::Form::ptx) return {text, kernel.entry};

  const path home = absolute(path(kernel.path)).parent_path();
  SourceDetails details{kernel.path, {"--include-path=" + home.string()}, kernel.entry};
  for (const path& folder : toolkit_headers())
    details.flags.push_back("--include-path=" + folder.string());
  for (const std::string& define : kernel.defines)
    details.flags.push_back("--define-macro=" + define);
  std::set<path> seen;
  if (!add_included(text, home, home, seen, *details.included)) details.included.reset();
  try {
    const std::string built = compile_module(text, capability, details);
    const std::size_t end = built.rfind('\0');
    return {built.substr(0, end), built.substr(end + 1)};
  } catch (const DeviceError& error) {
    refuse_kernel(kernel, error.what());
  }
}

}  // namespace benchc::cuda
