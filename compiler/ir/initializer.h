#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace benchc {

struct NormalFill {
  double mean = 0;
  double deviation = 1;
};

struct UniformFill {
  double low = 0;
  double high = 1;
};

/// `randint`: whole numbers from `low` up to but not including `high`, which the dtype can hold.
/// Every device draws exactly the same ones.
struct IntegerFill {
  std::int64_t low = 0;
  std::int64_t high = 2;
};

/// `zeros()`, `ones()` and `full(v)`.
struct ConstantFill {
  double value = 0;
};

struct FileFill {
  /// Already resolved against the script's folder.
  std::string path;
  /// Its name in an ONNX file. It is empty for a NumPy file.
  std::string tensor;
};

using Initializer = std::variant<NormalFill, UniformFill, IntegerFill, ConstantFill, FileFill>;

}  // namespace benchc
