#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace benchc {

/// A user's code for one call of a function. It gets the addresses of dense row-major tensors,
/// first the arguments and then the results, and after those `numbers`.
struct OwnKernel {
  enum class Form : std::uint8_t { c, cpp, cuda, ptx, cubin, library };

  Form form = Form::c;
  /// Already resolved against the script's folder.
  std::string path;
  std::string entry;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> defines;
  std::vector<std::variant<std::int64_t, double>> numbers;
  std::array<std::int64_t, 3> grid{1, 1, 1};
  std::array<std::int64_t, 3> block{1, 1, 1};
  std::int64_t shared_bytes = 0;
  /// The script's name, and the number and text of the line that names the file.
  std::string origin;
  /// No algorithm can do with far less than the FLOP and the bytes that the function counts.
  bool has_floor = true;

  [[nodiscard]] bool runs_on_cpu() const {
    return form == Form::c || form == Form::cpp || form == Form::library;
  }
  [[nodiscard]] bool runs_on_gpu() const { return form != Form::c && form != Form::cpp; }

  friend auto operator<=>(const OwnKernel&, const OwnKernel&) = default;
};

}  // namespace benchc
