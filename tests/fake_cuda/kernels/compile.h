#pragma once

#include <optional>
#include <string>

namespace fake_cuda {

struct Program {
  /// 90 for sm_90.
  int arch = 0;
  std::string source;
};

/// A cubin is the source itself, with a checksum, so that it can be cached like a real one.
std::string encode_cubin(const Program& program);
/// CUDA C that starts with `// PTX` stands for PTX.
std::optional<Program> decode_cubin(const char* image);

struct HostBuild {
  /// Of a shared library; empty if the source has errors.
  std::string path;
  std::string log;
};

/// Compiles with every memory access checked, unless the cache has it.
HostBuild build_for_host(const Program& program);

}  // namespace fake_cuda
