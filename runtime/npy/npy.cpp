#include "runtime/npy/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "dsl/diagnostic.h"
#include "runtime/files/output_file.h"
#include "runtime/npy/npy_header.h"

namespace benchc {
namespace {

/// Converting in pieces keeps a large tensor from being held twice.
constexpr std::int64_t npy_chunk_elements = 1 << 16;

std::ifstream open_npy(const std::string& path) {
  // A file is read once for each case and device, which a pipe does not allow.
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(path, error);
  if (error) throw NpyError(fmt::format("cannot read '{}': {}", path, error.message()));
  if (!is_regular_file(status)) throw NpyError(fmt::format("'{}' is not a regular file", path));
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw NpyError(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  return stream;
}

NpyHeader read_matching_header(std::istream& stream, const std::string& name,
                               const TensorType& type) {
  NpyHeader header = read_npy_header(stream, name);
  if (header.shape != type.shape) {
    throw NpyError(fmt::format("'{}' has shape {}, but the declaration has {}", name,
                               dsl::abbreviate(to_string(header.shape), 200),
                               to_string(type.shape)));
  }
  if (header.element.kind == 'f' && !is_float(type.dtype)) {
    throw NpyError(
        fmt::format("'{}' holds floats, but the declaration has {}; save it with .astype('{}')",
                    name, to_string(type.dtype), type.dtype == DType::boolean ? "bool" : "int64"));
  }
  return header;
}

[[noreturn]] void refuse_truncated(const std::string& name, const NpyHeader& header,
                                   std::int64_t bytes) {
  throw NpyError(fmt::format("'{}' is truncated: it holds {} of its {} elements", name,
                             bytes / header.element.bytes, element_count(header.shape)));
}

/// The row-major position of the element at `position` in column-major order.
std::int64_t from_column_major(std::int64_t position, const Shape& shape) {
  std::int64_t row_major = 0;
  for (const std::int64_t size : shape) {
    row_major = row_major * size + position % size;
    position /= size;
  }
  return row_major;
}

/// Storing would hide such a value behind the end of the range.
bool saturates(DType dtype, double value) {
  return is_quantized(dtype) && is_float(dtype) && std::abs(value) > largest_finite(dtype);
}

template <class Number>
[[noreturn]] void refuse_value(const std::string& name, Number value, DType dtype) {
  throw NpyError(
      fmt::format("'{}' holds the value {}, which does not fit {}", name, value, to_string(dtype)));
}

/// An `i64` gets every bit, and a float the nearest value.
template <class Integer>
void convert_integer(const std::string& name, const std::byte* stored, DType dtype,
                     std::byte* destination, std::int64_t position) {
  Integer value = 0;
  std::memcpy(&value, stored, sizeof value);
  bool fits = std::in_range<std::int64_t>(value);
  if (dtype == DType::i64) {
    const auto wide = static_cast<std::int64_t>(+value);
    std::memcpy(destination, &wide, sizeof wide);
  } else {
    store_element(dtype, static_cast<double>(value), destination, position);
    const double held = load_element(dtype, destination, position);
    fits = is_float(dtype) ? std::isfinite(held) : held == static_cast<double>(value);
  }
  if (!fits || saturates(dtype, static_cast<double>(value))) refuse_value(name, +value, dtype);
}

template <DType from>
void convert_element(const std::string& name, const std::byte* stored, DType dtype,
                     std::byte* destination, std::int64_t position) {
  const double value = load_element(from, stored);
  store_element(dtype, value, destination, position);
  const bool loses_nan =
      std::isnan(value) && !std::isnan(load_element(dtype, destination, position));
  if (saturates(dtype, value) || loses_nan) refuse_value(name, value, dtype);
}

using NpyConversion = void (*)(const std::string& name, const std::byte* stored, DType dtype,
                               std::byte* destination, std::int64_t position);

NpyConversion conversion_from(NpyElement element) {
  const bool is_signed = element.kind == 'i';
  if (element.kind == 'b') return convert_element<DType::boolean>;
  if (element == npy_element(DType::f16)) return convert_element<DType::f16>;
  if (element == npy_element(DType::f32)) return convert_element<DType::f32>;
  if (element == npy_element(DType::f64)) return convert_element<DType::f64>;
  if (element.bytes == 1)
    return is_signed ? &convert_integer<std::int8_t> : &convert_integer<std::uint8_t>;
  if (element.bytes == 2)
    return is_signed ? &convert_integer<std::int16_t> : &convert_integer<std::uint16_t>;
  if (element.bytes == 4)
    return is_signed ? &convert_integer<std::int32_t> : &convert_integer<std::uint32_t>;
  return is_signed ? &convert_integer<std::int64_t> : &convert_integer<std::uint64_t>;
}

/// The nearest dtype that NumPy has.
DType npy_dtype(DType dtype) {
  switch (dtype) {
    case DType::f64:
    case DType::f32:
    case DType::f16:
    case DType::boolean:
    case DType::i32:
    case DType::i64:
    case DType::i8:
    case DType::u8:
      return dtype;
    case DType::i4:
      return DType::i8;
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::f4e2m1:
    case DType::tf32:
    case DType::bf16:
      return DType::f32;
  }
  throw_unhandled(dtype);
}

void emit_npy(const TensorType& type, const std::byte* source, const TextSink& sink) {
  const DType saved = npy_dtype(type.dtype);
  sink(format_npy_header({saved, type.shape}));
  if (saved == storage_dtype(type.dtype)) {
    sink({reinterpret_cast<const char*>(source), static_cast<std::size_t>(byte_count(type))});
    return;
  }
  const std::int64_t count = element_count(type.shape);
  std::vector<std::byte> chunk;
  for (std::int64_t first = 0; first < count; first += npy_chunk_elements) {
    const std::int64_t length = std::min(count - first, npy_chunk_elements);
    chunk.resize(length * size_of(saved));
    for (std::int64_t i = 0; i < length; ++i) {
      const std::int64_t at = first + i;
      store_element(saved, load_element(type.dtype, source + byte_offset(type.dtype, at), at),
                    &chunk[i * size_of(saved)]);
    }
    sink({reinterpret_cast<const char*>(chunk.data()), chunk.size()});
  }
}

}  // namespace

void check_npy(const std::string& path, const TensorType& type) {
  std::ifstream stream = open_npy(path);
  const NpyHeader header = read_matching_header(stream, path, type);
  const std::streamoff start = stream.tellg();
  const std::int64_t bytes = stream.seekg(0, std::ios::end).tellg() - start;
  if (bytes / header.element.bytes < element_count(type.shape)) {
    refuse_truncated(path, header, bytes);
  }
}

void read_npy(const std::string& path, const TensorType& type, std::byte* destination) {
  std::ifstream stream = open_npy(path);
  read_npy(stream, path, type, destination);
}

void read_npy(std::istream& stream, const std::string& name, const TensorType& type,
              std::byte* destination) {
  const NpyHeader header = read_matching_header(stream, name, type);
  const std::int64_t count = element_count(type.shape);
  const std::int64_t stored_size = header.element.bytes;
  const bool swapped = header.big_endian != (std::endian::native == std::endian::big);
  // A file's bool may be any byte.
  const bool same_format = header.element == npy_element(npy_dtype(type.dtype)) &&
                           8 * stored_size == info_of(type.dtype).bits &&
                           type.dtype != DType::boolean;
  const NpyConversion convert = conversion_from(header.element);

  std::vector<std::byte> chunk(std::min(count, npy_chunk_elements) * stored_size);
  for (std::int64_t first = 0; first < count; first += npy_chunk_elements) {
    const std::int64_t length = std::min(count - first, npy_chunk_elements);
    if (!stream.read(reinterpret_cast<char*>(chunk.data()), length * stored_size)) {
      refuse_truncated(name, header, first * stored_size + stream.gcount());
    }
    if (same_format && !swapped && !header.fortran_order) {
      std::memcpy(destination + first * stored_size, chunk.data(), length * stored_size);
      continue;
    }
    for (std::int64_t i = 0; i < length; ++i) {
      std::byte* const stored = chunk.data() + i * stored_size;
      if (swapped) std::reverse(stored, stored + stored_size);
      const std::int64_t position =
          header.fortran_order ? from_column_major(first + i, type.shape) : first + i;
      convert(name, stored, type.dtype, destination + byte_offset(type.dtype, position), position);
    }
  }
}

void write_npy(const std::string& path, const TensorType& type, const std::byte* source) {
  const auto produce = [&](const TextSink& sink) { emit_npy(type, source, sink); };
  try {
    replace_file(path, produce, {.durable = false});
  } catch (const WriteError& error) {
    throw NpyError(error.what());
  }
}

}  // namespace benchc
