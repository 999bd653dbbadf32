#include "runtime/npy/npy_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <istream>

#include "dsl/diagnostic.h"
#include "runtime/npy/npy.h"

namespace benchc {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t longest_npy_header = 1 << 20;
constexpr std::size_t npy_alignment = 64;

std::string read_header_bytes(std::istream& stream, const std::string& name, std::size_t count) {
  std::string bytes(count, '\0');
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(count))) {
    throw NpyError(fmt::format("'{}' is truncated: it ends inside its header", name));
  }
  return bytes;
}

/// The header is a Python dict with three fixed keys, in any order.
class NpyDictionary {
 public:
  NpyDictionary(std::string text, const std::string& name) : text_(std::move(text)), name_(name) {
    std::ranges::replace(text_, '"', '\'');
    std::erase_if(text_,
                  [](char letter) { return letter == ' ' || letter == '\t' || letter == '\n'; });
  }

  [[nodiscard]] NpyHeader header() const {
    NpyHeader header;
    if (value_of("descr").starts_with('[')) refuse_elements("records");
    const std::string_view descr = between(value_of("descr"), '\'', '\'');
    header.element = element_of(descr);
    header.shape = shape();
    header.big_endian = descr.starts_with('>') ||
                        (!descr.starts_with('<') && std::endian::native == std::endian::big);
    const std::string_view order = value_of("fortran_order");
    header.fortran_order = order.starts_with("True");
    if (!header.fortran_order && !order.starts_with("False")) refuse();
    return header;
  }

 private:
  [[noreturn]] void refuse() const {
    throw NpyError(fmt::format("'{}' has a damaged .npy header", name_));
  }

  [[noreturn]] void refuse_elements(std::string_view found) const {
    throw NpyError(
        fmt::format("'{}' holds {}, not float16, float32, float64, integers or bools; save it with "
                    ".astype('float32')",
                    name_, found));
  }

  /// The rest of the text after the key.
  [[nodiscard]] std::string_view value_of(std::string_view key) const {
    const std::string label = fmt::format("'{}':", key);
    const std::size_t start = text_.find(label);
    if (start == std::string::npos) refuse();
    return std::string_view(text_).substr(start + label.size());
  }

  [[nodiscard]] std::string_view between(std::string_view text, char open, char close) const {
    const std::size_t end = text.find(close, 1);
    if (!text.starts_with(open) || end == std::string_view::npos) refuse();
    return text.substr(1, end - 1);
  }

  [[nodiscard]] NpyElement element_of(std::string_view descr) const {
    const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
    for (const std::string_view known :
         {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"}) {
      if (code == known) return {code[0], code[1] - '0'};
    }
    refuse_elements(fmt::format("elements of dtype '{}'", dsl::abbreviate(descr)));
  }

  [[nodiscard]] Shape shape() const {
    Shape sizes;
    for (std::string_view rest = between(value_of("shape"), '(', ')'); !rest.empty();) {
      std::int64_t size = 0;
      const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (error != std::errc{} || size < 0) refuse();
      sizes.push_back(size);
      rest.remove_prefix(stop - rest.data());
      if (rest.starts_with('L')) rest.remove_prefix(1);  // Written by Python 2.
      if (!rest.empty() && !rest.starts_with(',')) refuse();
      if (!rest.empty()) rest.remove_prefix(1);
    }
    return sizes;
  }

  std::string text_;
  const std::string& name_;
};

}  // namespace

NpyElement npy_element(DType dtype) {
  if (dtype == DType::boolean) return {'b', 1};
  if (dtype == DType::u8) return {'u', 1};
  return {is_float(dtype) ? 'f' : 'i', size_of(dtype)};
}

NpyHeader read_npy_header(std::istream& stream, const std::string& name) {
  std::string magic(npy_magic.size(), '\0');
  stream.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  magic.resize(stream.gcount());
  if (!npy_magic.starts_with(magic)) {
    throw NpyError(fmt::format(
        "'{}' is not a .npy file{}; write one with numpy.save", name,
        magic.starts_with("PK") ? " but a zip archive, such as .npz or a PyTorch checkpoint" : ""));
  }
  const int version = static_cast<unsigned char>(read_header_bytes(stream, name, 2)[0]);
  if (version < 1 || version > 3) {
    throw NpyError(fmt::format("'{}' has .npy version {}; 1 to 3 can be read", name, version));
  }
  const std::string length_bytes = read_header_bytes(stream, name, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_bytes.size(); ++i) {
    length |= std::size_t{static_cast<unsigned char>(length_bytes[i])} << (8 * i);
  }
  if (length > longest_npy_header) {
    throw NpyError(fmt::format("'{}' has a damaged .npy header of {} bytes", name, length));
  }
  return NpyDictionary(read_header_bytes(stream, name, length), name).header();
}

std::string format_npy_header(const TensorType& type) {
  std::string sizes;
  for (const std::int64_t size : type.shape) sizes += fmt::format("{}, ", size);
  const auto [kind, bytes] = npy_element(type.dtype);
  const char order = std::endian::native == std::endian::big ? '>' : '<';
  std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  bytes == 1 ? '|' : order, kind, bytes, sizes);
  const std::size_t unpadded = npy_magic.size() + 4 + dictionary.size() + 1;
  dictionary.append((npy_alignment - unpadded % npy_alignment) % npy_alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() & 0xFF),
                                       static_cast<char>(dictionary.size() >> 8)};
  return std::string(npy_magic) + version_and_length + dictionary;
}

}  // namespace benchc
