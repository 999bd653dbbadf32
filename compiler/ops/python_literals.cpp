#include "compiler/ops/python_literals.h"

#include <fmt/format.h>

#include <cmath>

#include "dsl/unicode.h"

namespace benchc::exporter {

std::string python_string(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const char32_t stray_byte = 0xDC00 + static_cast<unsigned char>(text.front());
    const dsl::CodePoint point =
        dsl::first_code_point(text).value_or(dsl::CodePoint{stray_byte, 1});
    const auto value = static_cast<unsigned>(point.value);
    if (value == '"' || value == '\\') literal += '\\';
    if (value >= ' ' && value <= '~') {
      literal += text.front();
    } else {
      literal += value > 0xFFFF ? fmt::format("\\U{:08x}", value) : fmt::format("\\u{:04x}", value);
    }
    text.remove_prefix(point.bytes);
  }
  return literal + '"';
}

std::string python_float(double number) {
  if (std::isinf(number)) return number > 0 ? "math.inf" : "-math.inf";
  return to_string(Value{number});
}

std::string python_bool(bool truth) { return truth ? "True" : "False"; }

std::string python_dtype(DType dtype) {
  switch (dtype) {
    case DType::f64:
      return "torch.float64";
    case DType::f32:
    case DType::tf32:
      return "torch.float32";
    case DType::f16:
      return "torch.float16";
    case DType::bf16:
      return "torch.bfloat16";
    case DType::boolean:
      return "torch.bool";
    case DType::i32:
      return "torch.int32";
    case DType::i64:
      return "torch.int64";
    // PyTorch cannot calculate with 4 bits, so those values take a byte each.
    case DType::i8:
    case DType::i4:
      return "torch.int8";
    case DType::u8:
      return "torch.uint8";
    case DType::f8e4m3:
    case DType::f4e2m1:
      return "torch.float8_e4m3fn";
    case DType::f8e5m2:
      return "torch.float8_e5m2";
  }
  throw_unhandled(dtype);
}

}  // namespace benchc::exporter
