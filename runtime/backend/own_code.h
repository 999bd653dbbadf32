#pragma once

// What both back ends need to run a user's kernel. Everything throws DeviceError.

#include <functional>
#include <string>
#include <vector>

#include "runtime/backend/backend.h"

namespace benchc {

/// The case is skipped unless the device can run that kind of file.
void require_suitable_file(const OwnKernel& kernel, Device device);

/// Gives the problem under the script's line.
[[noreturn]] void refuse_kernel(const OwnKernel& kernel, const std::string& problem);

std::string read_kernel_file(const OwnKernel& kernel);

/// `own kernel rms_norm of norm.cu`.
std::string own_kernel_name(const OwnKernel& kernel);

/// A kernel's arguments, each of which takes eight bytes.
class KernelArguments {
 public:
  KernelArguments(const OwnKernel& kernel, const Operands& operands);
  void add_pointer(void* pointer) { values_.emplace_back(pointer); }

  using Argument = std::variant<void*, std::int64_t, double>;
  [[nodiscard]] const std::vector<Argument>& values() const { return values_; }
  /// They last until this changes or goes.
  std::vector<void*> addresses();

 private:
  std::vector<Argument> values_;
};

/// Calls the kernel's `extern "C"` function in the shared library at `path`, which stays loaded.
std::function<void()> bind_library_function(const OwnKernel& kernel, const std::string& path,
                                            KernelArguments arguments);

}  // namespace benchc
