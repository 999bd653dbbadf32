#include "compiler/elaborate/initializers.h"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

#include "compiler/elaborate/expect_value.h"
#include "compiler/ir/script_mistake.h"

namespace benchc::elaborate {
namespace {

/// Every whole number up to this size has a value of its own.
double largest_whole(DType dtype) {
  return is_float(dtype) ? 1 / unit_roundoff(dtype) : largest_finite(dtype);
}

bool holds_whole(DType dtype, double value) {
  const double lowest = is_float(dtype) ? -largest_whole(dtype) : lowest_finite(dtype);
  return value == std::trunc(value) && value >= lowest && value <= largest_whole(dtype);
}

bool suits(const Initializer& initializer, DType dtype) {
  if (const auto* fill = std::get_if<IntegerFill>(&initializer)) {
    return holds_whole(dtype, static_cast<double>(fill->low)) &&
           holds_whole(dtype, static_cast<double>(fill->high - 1));
  }
  if (is_float(dtype) || std::holds_alternative<FileFill>(initializer)) return true;
  const auto* fill = std::get_if<ConstantFill>(&initializer);
  return fill != nullptr && holds_whole(dtype, fill->value);
}

}  // namespace

Initializer default_initializer(Role role, const TensorType& type) {
  if (type.dtype == DType::boolean) return IntegerFill{0, 2};
  if (is_quantized(type.dtype)) {
    if (is_float(type.dtype)) return NormalFill{};
    return IntegerFill{std::llround(lowest_finite(type.dtype)),
                       std::llround(largest_finite(type.dtype)) + 1};
  }
  if (is_integer(type.dtype)) {
    throw ScriptMistake(
        "integers need an initializer, such as '= randint(0, 1000)' or '= zeros()'");
  }
  if (role != Role::weight || type.shape.size() < 2) return NormalFill{};
  double fan_in = 1;
  for (std::size_t dim = 1; dim < type.shape.size(); ++dim) {
    fan_in *= static_cast<double>(type.shape[dim]);
  }
  return NormalFill{0, 1 / std::sqrt(fan_in)};
}

Initializer expect_initializer(const Value& value, const TensorType& type,
                               const ElaborateOptions& options) {
  const auto* initializer = value.get_if<Initializer>();
  if (initializer == nullptr) {
    refuse_value("an initializer",
                 "normal(), uniform(), randint(n), zeros(), ones(), full(v) or load(path)", value);
  }
  if (!suits(*initializer, type.dtype)) {
    throw ScriptMistake(
        fmt::format("{} cannot hold every value of {}", to_string(type.dtype), to_string(value)));
  }
  const auto* file = std::get_if<FileFill>(initializer);
  try {
    if (file != nullptr && options.check_file) options.check_file(*file, type);
  } catch (const std::runtime_error& error) {
    throw ScriptMistake(error.what());
  }
  return *initializer;
}

}  // namespace benchc::elaborate
