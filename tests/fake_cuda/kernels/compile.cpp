#include "tests/fake_cuda/kernels/compile.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string_view>
#include <vector>

#include "tests/fake_cuda/core/options.h"
#include "tests/fake_cuda/kernels/translate.h"

namespace fake_cuda {
namespace {

// The zero byte catches callers that treat a cubin as text.
constexpr std::string_view cubin_magic{"\177ELF\0fake", 9};

// The kernel flavour of AddressSanitizer needs no run-time library: it calls a hook for each
// access, which the linker sends to kernels/access.cpp.
constexpr std::string_view host_flags =
    "-std=c++17 -O1 -w -pipe -shared -fPIC -nostdinc -nostdlib -fno-builtin -fno-exceptions "
    "-fno-rtti -fno-strict-aliasing -fno-stack-protector -fno-threadsafe-statics -fno-gnu-unique "
    "-fvisibility=hidden -fasynchronous-unwind-tables -fno-diagnostics-color "
    "-fsanitize=kernel-address,alignment,bounds,signed-integer-overflow "
    "--param=asan-instrumentation-with-call-threshold=0 --param=asan-stack=0 "
    "--param=asan-globals=0 -fno-sanitize-address-use-after-scope";

std::size_t checksum(std::string_view text) { return std::hash<std::string_view>{}(text); }

std::string file_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string library_folder() {
  Dl_info info{};
  dladdr(host_flags.data(), &info);
  const std::string path = info.dli_fname;
  return path.substr(0, path.rfind('/'));
}

std::vector<std::string> compiler_command(const std::string& folder) {
  std::vector<std::string> words{folder + "/g++"};
  std::istringstream flags{std::string(host_flags)};
  for (std::string flag; flags >> flag;) words.push_back(flag);
  for (const char* size : {"1", "2", "4", "8", "16", "N"}) {
    words.push_back(
        fmt::format("-Wl,--wrap=__asan_load{0}_noabort,--wrap=__asan_store{0}_noabort", size));
  }
  for (const char* check : {"type_mismatch_v1", "out_of_bounds", "add_overflow", "sub_overflow",
                            "mul_overflow", "negate_overflow", "divrem_overflow"}) {
    words.push_back(fmt::format("-Wl,--wrap=__ubsan_handle_{}", check));
  }
  words.emplace_back("-Wl,--wrap=__asan_handle_no_return");
  return words;
}

bool run_compiler(std::vector<std::string> words, const std::string& log_path) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log_path.c_str(), O_WRONLY | O_CREAT,
                                   0644);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 1;
  while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

std::string encode_cubin(const Program& program) {
  return fmt::format("{}{} {}\n{}", cubin_magic, program.arch, checksum(program.source),
                     program.source) +
         '\0';
}

std::optional<Program> decode_cubin(const char* image) {
  if (std::string_view(image).starts_with("// PTX")) return Program{options().arch, image};
  if (std::strcmp(image, cubin_magic.data()) != 0 ||
      std::memcmp(image, cubin_magic.data(), cubin_magic.size()) != 0) {
    return std::nullopt;
  }
  std::istringstream text(image + cubin_magic.size());
  Program program;
  std::size_t expected = 0;
  (text >> program.arch >> expected).ignore();
  std::getline(text, program.source, '\0');
  return checksum(program.source) == expected ? std::optional(program) : std::nullopt;
}

HostBuild build_for_host(const Program& program) {
  const std::string folder = library_folder();
  const std::string text =
      fmt::format("#define __CUDA_ARCH__ {}0\n{}\n#line 1 \"kernel.cu\"\n{}", program.arch,
                  file_text(folder + "/prelude.inc"), translate_for_host(program.source));
  const char* chosen_cache = std::getenv("FAKE_CUDA_CACHE");
  const std::string cache = chosen_cache != nullptr ? chosen_cache : folder + "/../compiled";
  const std::string path = fmt::format("{}/{:x}.so", cache, checksum(text + host_flags.data()));
  if (access(path.c_str(), R_OK) == 0) return {path};

  // Other processes may be compiling the same source.
  mkdir(cache.c_str(), 0755);
  const std::string scratch = fmt::format("{}.{}", path, getpid());
  std::ofstream(scratch + ".cpp") << text;
  std::vector<std::string> command = compiler_command(folder);
  command.insert(command.end(), {scratch + ".cpp", folder + "/libfake_cuda.so", "-o", scratch});
  const bool compiled =
      run_compiler(command, scratch + ".log") && std::rename(scratch.c_str(), path.c_str()) == 0;
  HostBuild build{compiled ? path : "", file_text(scratch + ".log")};
  for (const char* suffix : {".cpp", ".log"}) std::remove((scratch + suffix).c_str());
  return build;
}

}  // namespace fake_cuda
