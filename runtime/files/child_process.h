#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/files/descriptor.h"

namespace benchc {

/// A file that lives in memory. Everything throws `std::system_error`.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// It names the file in this process alone.
  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  [[nodiscard]] std::string content() const;

 private:
  int descriptor_;
};

struct ChildProcess {
  /// The first is looked up on PATH.
  std::vector<std::string> words;
  /// The child's descriptor 0 is this process's first one here, and so on.
  std::vector<int> descriptors;
  /// Each is `NAME=VALUE`, and adds to this process's environment.
  std::vector<std::string> environment;
  /// Once it says yes, the child gets SIGTERM, and SIGKILL some seconds later.
  StopAsked stop_asked;
};

struct ChildEnding {
  /// It is absent if a signal ended the child.
  std::optional<int> exit_code;
  int signal = 0;

  /// `exited with 3` or `crashed: Segmentation fault`.
  [[nodiscard]] std::string text() const;
};

/// Waits for it. Throws `std::system_error` if it cannot be started.
ChildEnding run_child(const ChildProcess& child);

}  // namespace benchc
