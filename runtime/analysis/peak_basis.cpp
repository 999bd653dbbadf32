#include "runtime/analysis/peak_basis.h"

#include <fmt/format.h>

#include "runtime/result/units.h"

namespace benchc {
namespace {

constexpr std::string_view measured_prefix = "measured ";
constexpr std::string_view float_loop_name = "FMA loop";
constexpr std::string_view disturbed_suffix = ", on a busy machine";

}  // namespace

std::string measured_basis(std::string_view method) {
  return fmt::format("{}{}", measured_prefix, method);
}

std::string register_loop_basis(DType dtype, int threads) {
  return measured_basis(fmt::format("{} {}, {}", to_string(dtype),
                                    is_float(dtype) ? float_loop_name : "dot product loop",
                                    format_count(threads, "thread")));
}

void mark_as_disturbed(Peak& peak) { peak.basis += disturbed_suffix; }

bool is_firm(const Peak& peak) {
  if (!peak.basis.starts_with(measured_prefix)) return true;
  return peak.basis.find(float_loop_name) != std::string::npos &&
         !peak.basis.ends_with(disturbed_suffix);
}

}  // namespace benchc
