#pragma once

#include <string>
#include <vector>

namespace fake_cuda {

/// Turns CUDA C into C++ that compiles after `prelude.inc`, on the same line numbers: inline PTX
/// becomes calls, and each `extern "C"` kernel gains an entry that the driver can find.
std::string translate_for_host(std::string source);

/// Of the kernel of that name, or empty. Only an `extern "C"` one keeps its name.
std::string kernel_symbol(const std::string& source, const std::string& name);

/// With the files that it names in quotes, from the first folder. The toolkit's are not modelled.
std::string with_includes(const std::string& source, const std::string& name,
                          const std::vector<std::string>& folders);

}  // namespace fake_cuda
