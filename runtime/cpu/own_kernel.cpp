// A user's function for the CPU, which the system's compiler builds for this machine.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <map>
#include <sstream>
#include <system_error>

#include "runtime/backend/module_cache.h"
#include "runtime/backend/own_code.h"
#include "runtime/cpu/kernels.h"
#include "runtime/files/child_process.h"

namespace benchc::cpu {
namespace {

std::vector<std::string> compiler_command(const OwnKernel& kernel) {
  const bool is_c = kernel.form == OwnKernel::Form::c;
  const auto words_of = [](const char* variable, const char* otherwise) {
    const char* const chosen = std::getenv(variable);
    std::istringstream text(chosen != nullptr && *chosen != '\0' ? chosen : otherwise);
    return std::vector<std::string>(std::istream_iterator<std::string>(text), {});
  };
  std::vector<std::string> words = words_of(is_c ? "CC" : "CXX", is_c ? "cc" : "c++");
  words.insert(words.end(), {"-O3", "-march=native", "-fopenmp", "-fPIC"});
  for (std::string& flag : words_of(is_c ? "CFLAGS" : "CXXFLAGS", ""))
    words.push_back(std::move(flag));
  for (const std::string& define : kernel.defines) words.push_back("-D" + define);
  words.push_back(kernel.path.starts_with('-') ? "./" + kernel.path : kernel.path);
  return words;
}

/// Returns what it writes to its standard output.
std::string run_compiler(const OwnKernel& kernel, std::initializer_list<const char*> flags) {
  const MemoryFile nothing;
  const MemoryFile product;
  const MemoryFile messages;
  std::vector<std::string> words = compiler_command(kernel);
  words.insert(words.end(), flags.begin(), flags.end());
  try {
    const ChildEnding ending =
        run_child({words, {nothing.descriptor(), product.descriptor(), messages.descriptor()}});
    if (ending.exit_code != 0)
      refuse_kernel(kernel, messages.content().empty() ? "the compiler " + ending.text()
                                                       : messages.content());
  } catch (const std::system_error& error) {
    refuse_kernel(kernel,
                  fmt::format("{}; install a compiler, or name one in CC or CXX", error.what()));
  }
  return product.content();
}

/// The preprocessor's output has every included file, and with `-dD` the compiler's version and the
/// processor's features too.
std::string build_library(const OwnKernel& kernel) {
  read_kernel_file(kernel);
  const std::string expanded = run_compiler(kernel, {"-E", "-dD"});
  const std::string key = fmt::format("{}\n{} {:x}", fmt::join(compiler_command(kernel), " "),
                                      expanded.size(), std::hash<std::string>()(expanded));
  return cached_module(module_cache_folder(), key, [&] {
    return run_compiler(kernel, {"-shared", "-lm", "-o", "/proc/self/fd/1"});
  });
}

/// The loader knows a library by its path, so no descriptor may be used twice.
std::string built_library_path(const OwnKernel& kernel) {
  static std::map<std::pair<std::string, std::vector<std::string>>, std::unique_ptr<MemoryFile>>
      built;
  std::unique_ptr<MemoryFile>& library = built[{kernel.path, kernel.defines}];
  if (!library) library = std::make_unique<MemoryFile>(build_library(kernel));
  return library->path();
}

}  // namespace

std::unique_ptr<Launch> prepare_own_kernel(const Kernel& kernel, const Operands& operands,
                                           const Context& context) {
  const auto& own = std::get<OwnKernel>(kernel.operation);
  const CostTimer timer(context.costs.jit);
  const std::string path =
      own.form == OwnKernel::Form::library ? own.path : built_library_path(own);
  return make_launch({own_kernel_name(own)}, bind_library_function(own, path, {own, operands}));
}

}  // namespace benchc::cpu
