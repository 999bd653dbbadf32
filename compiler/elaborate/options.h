#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/initializer.h"
#include "compiler/ir/shape.h"

namespace benchc {

/// A setting given on the command line, such as `--mode eager`.
struct SettingOverride {
  /// The setting's key alone, which is also the flag's name.
  std::string key;
  /// A constant expression, or a bare word.
  std::string text;
};

/// Everything besides the scripts' text that decides which cases there are.
struct ElaborateOptions {
  /// Each is `NAME=VALUE[,VALUE...]`, as given to `--set`.
  std::vector<std::string> assignments;
  /// The benchmarks to keep; all if empty.
  std::vector<std::string> benches;
  std::vector<SettingOverride> settings;
  /// Called at most once, and only if a case depends on the answer. No GPU if unset.
  std::function<int()> gpu_count;
  /// Where neither script nor flag names a device, `auto` is this GPU, modulo their count.
  int local_rank = 0;
  /// Or it is every GPU in turn, as under `plan.device = "all"`.
  bool every_gpu = false;
  /// The file that replaces the initializer of the `tensor` of that name. May be unset.
  std::function<std::optional<std::string>(const std::string& name)> find_input;
  /// Throws `std::runtime_error` if the file cannot fill a tensor of this type. May be unset.
  std::function<void(const FileFill& file, const TensorType& type)> check_file;
  /// Called with the file of each `using kernel`, which need not exist. May be unset.
  std::function<void(const std::string& path)> check_kernel;
  /// Called before a file is imported. Throws `std::runtime_error` to refuse it. May be unset.
  std::function<void(const std::string& path)> check_import;
};

}  // namespace benchc
