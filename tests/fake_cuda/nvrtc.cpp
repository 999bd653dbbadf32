// NVRTC, whose output only the fake driver can load.

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <vector>

#include "tests/fake_cuda/core/call.h"
#include "tests/fake_cuda/core/options.h"
#include "tests/fake_cuda/kernels/compile.h"
#include "tests/fake_cuda/kernels/translate.h"

using namespace fake_cuda;

namespace {

constexpr int supported_archs[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

struct Compilation {
  std::string source;
  std::string name;
  /// Each expression that was added, and after compiling its symbol.
  std::map<std::string, std::string> symbols;
  bool is_compiled = false;
  std::string log;
  std::string cubin;
  std::string ptx;
};

Handles<Compilation, NVRTC_ERROR_INVALID_PROGRAM> program_handles("program");

nvrtcResult nvrtc_call(const char* name, const std::function<void()>& body) {
  return static_cast<nvrtcResult>(run_call(name, NVRTC_ERROR_INTERNAL_ERROR, body));
}

struct Target {
  int arch = 75;
  /// `sm_XX` and not `compute_XX`, which gives no cubin.
  bool real = false;
  std::vector<std::string> include_paths;
  std::string macros;
};

Target parse_target(const std::vector<std::string_view>& flags) {
  Target target;
  for (const std::string_view flag : flags) {
    if (flag.starts_with("--gpu-architecture=") || flag.starts_with("-arch=")) {
      target.real = flag.find("=sm_") != std::string_view::npos;
      target.arch = std::atoi(flag.data() + flag.rfind('_') + 1);
    } else if (flag.starts_with("--include-path=")) {
      target.include_paths.emplace_back(flag.substr(flag.find('=') + 1));
    } else if (flag.starts_with("--define-macro=")) {
      std::string macro(flag.substr(flag.find('=') + 1));
      macro.find('=') == std::string::npos ? macro += " 1" : macro.replace(macro.find('='), 1, " ");
      target.macros += "#define " + macro + "\n";
    } else if (flag != "--std=c++17" && flag != "-std=c++17" && flag != "-lineinfo" &&
               flag != "--no-cache") {
      misuse(NVRTC_ERROR_INVALID_OPTION, fmt::format("option {} is not modelled", flag));
    }
  }
  if (std::ranges::count(supported_archs, target.arch) == 0) {
    refuse(NVRTC_ERROR_INVALID_OPTION, "invalid value for --gpu-architecture");
  }
  return target;
}

void compile_with_real_nvrtc(const std::string& source, int count, const char* const* flags) {
  static void* const library = dlopen(options().nvrtc.c_str(), RTLD_NOW);
  require(library != nullptr, NVRTC_ERROR_INTERNAL_ERROR, "the `nvrtc` option names no library");
#define FAKE_REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))
  // Its cache would call the driver, from inside this call.
  std::vector<const char*> all_flags(flags, flags + count);
  std::erase(all_flags, std::string_view("--no-cache"));
  all_flags.push_back("--no-cache");
  all_flags.push_back("--ptxas-options=--warn-on-spills");
  all_flags.push_back("--ptxas-options=--warn-on-local-memory-usage");
  nvrtcProgram program = nullptr;
  FAKE_REAL(nvrtcCreateProgram)(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const nvrtcResult status =
      FAKE_REAL(nvrtcCompileProgram)(program, static_cast<int>(all_flags.size()), all_flags.data());
  std::size_t size = 0;
  FAKE_REAL(nvrtcGetProgramLogSize)(program, &size);
  std::string log(size, '\0');
  FAKE_REAL(nvrtcGetProgramLog)(program, log.data());
  std::erase(log, '\0');
  FAKE_REAL(nvrtcDestroyProgram)(&program);
#undef FAKE_REAL
  if (status != NVRTC_SUCCESS) misuse(status, log);
  if (log.find("ptxas warning") != std::string::npos) report_misuse("slow kernel", log);
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
  switch (result) {
    case NVRTC_SUCCESS:
      return "NVRTC_SUCCESS";
    case NVRTC_ERROR_INVALID_PROGRAM:
      return "NVRTC_ERROR_INVALID_PROGRAM";
    case NVRTC_ERROR_INVALID_OPTION:
      return "NVRTC_ERROR_INVALID_OPTION";
    case NVRTC_ERROR_COMPILATION:
      return "NVRTC_ERROR_COMPILATION";
    default:
      return "NVRTC_ERROR_INTERNAL_ERROR";
  }
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  return nvrtc_call(__func__, [&] {
    *major = options().driver / 1000;
    *minor = options().driver % 1000 / 10;
  });
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return nvrtc_call(__func__, [&] { *count = std::ssize(supported_archs); });
}

nvrtcResult nvrtcGetSupportedArchs(int* archs) {
  return nvrtc_call(__func__, [&] { std::ranges::copy(supported_archs, archs); });
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int header_count, const char* const* /*headers*/,
                               const char* const* /*header_names*/) {
  return nvrtc_call(__func__, [&] {
    require(header_count == 0, NVRTC_ERROR_INVALID_INPUT, "headers are not modelled");
    program_handles.create(program) = {source, name};
  });
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return nvrtc_call(__func__, [&] { program_handles.destroy(std::exchange(*program, nullptr)); });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int count, const char* const* flags) {
  return nvrtc_call(__func__, [&] {
    Compilation& compilation = program_handles[handle];
    const Target target = parse_target({flags, flags + count});
    if (!options().nvrtc.empty()) compile_with_real_nvrtc(compilation.source, count, flags);

    // benchc's own sources must always compile. A user's has another name.
    const bool is_generated = compilation.name == "kernel.cu";
    const Program program{target.arch,
                          is_generated
                              ? compilation.source
                              : target.macros + with_includes(compilation.source, compilation.name,
                                                              target.include_paths)};
    const HostBuild build = build_for_host(program);
    compilation.log = build.log;
    if (build.path.empty() && is_generated) misuse(NVRTC_ERROR_COMPILATION, build.log);
    if (build.path.empty()) refuse(NVRTC_ERROR_COMPILATION, "the source has errors");
    for (auto& [expression, symbol] : compilation.symbols) {
      symbol = kernel_symbol(program.source, expression);
      if (!symbol.empty()) continue;
      compilation.log =
          fmt::format("__nv_name_map(2): error: identifier \"{}\" is undefined", expression);
      refuse(NVRTC_ERROR_COMPILATION, "a name expression names no kernel");
    }
    compilation.is_compiled = true;
    compilation.ptx = fmt::format("// The fake NVRTC makes no PTX.\n.target sm_{}\n", target.arch);
    if (target.real) compilation.cubin = encode_cubin(program);
  });
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram handle, const char* expression) {
  return nvrtc_call(__func__, [&] {
    Compilation& compilation = program_handles[handle];
    require(!compilation.is_compiled, NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION,
            "the program is compiled already");
    compilation.symbols[expression];
  });
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram handle, const char* expression, const char** symbol) {
  return nvrtc_call(__func__, [&] {
    const Compilation& compilation = program_handles[handle];
    require(compilation.is_compiled, NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION,
            "the program is not compiled");
    require(compilation.symbols.contains(expression), NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID,
            "the expression was not added");
    *symbol = compilation.symbols.at(expression).c_str();
  });
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, size_t* size) {
  return nvrtc_call(__func__, [&] { *size = program_handles[handle].log.size() + 1; });
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char* log) {
  return nvrtc_call(__func__, [&] {
    const std::string& text = program_handles[handle].log;
    std::memcpy(log, text.c_str(), text.size() + 1);
  });
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram handle, size_t* size) {
  return nvrtc_call(__func__, [&] { *size = program_handles[handle].ptx.size() + 1; });
}

nvrtcResult nvrtcGetPTX(nvrtcProgram handle, char* ptx) {
  return nvrtc_call(__func__, [&] {
    const std::string& text = program_handles[handle].ptx;
    std::memcpy(ptx, text.c_str(), text.size() + 1);
  });
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, size_t* size) {
  return nvrtc_call(__func__, [&] { *size = program_handles[handle].cubin.size(); });
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char* cubin) {
  return nvrtc_call(__func__, [&] { std::ranges::copy(program_handles[handle].cubin, cubin); });
}
