#include "dsl/source.h"

#include <fmt/format.h>
#include <unicode/utf16.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>

#include "dsl/diagnostic.h"
#include "dsl/unicode.h"

namespace benchc::dsl {
namespace {

enum class ByteOrder : std::uint8_t { little, big };

/// Without a byte-order mark, UTF-16 shows in the zero half of a script's first, ASCII, character.
std::optional<ByteOrder> utf16_order(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return ByteOrder::little;
  if (bytes.starts_with("\xFE\xFF")) return ByteOrder::big;
  if (bytes.size() < 2 || bytes.size() % 2 != 0 || (bytes[0] == 0) == (bytes[1] == 0)) {
    return std::nullopt;
  }
  return bytes[1] == 0 ? ByteOrder::little : ByteOrder::big;
}

std::string decode_utf16(std::string_view bytes, ByteOrder order) {
  // A last byte without its partner stays U+FFFD.
  std::u16string units((bytes.size() + 1) / 2, u'\uFFFD');
  const std::size_t high = order == ByteOrder::little ? 1 : 0;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    units[at / 2] = static_cast<unsigned char>(bytes[at + high]) << 8 |
                    static_cast<unsigned char>(bytes[at + 1 - high]);
  }
  std::string text;
  for (std::size_t at = 0; at < units.size();) {
    char32_t value = 0;
    U16_NEXT_OR_FFFD(units, at, units.size(), value);
    append_utf8(text, value);
  }
  return text;
}

/// Windows adds these to Latin-1, and word processors put them into pasted code.
char32_t from_windows_latin1(unsigned char byte) {
  static constexpr std::array<char32_t, 7> from_0x91{0x2018, 0x2019, 0x201C, 0x201D,
                                                     0x2022, 0x2013, 0x2014};
  return byte >= 0x91 && byte <= 0x97 ? from_0x91[byte - 0x91] : byte;
}

/// Byte by byte, so a Latin-1 comment leaves the rest of a UTF-8 file alone.
std::string decode_utf8_or_latin1(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const CodePoint point =
        first_code_point(bytes).value_or(CodePoint{from_windows_latin1(bytes.front()), 1});
    append_utf8(text, point.value);
    bytes.remove_prefix(point.bytes);
  }
  return text;
}

std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (text[offset] != '\r') {
      plain += text[offset];
    } else if (offset + 1 == text.size() || text[offset + 1] != '\n') {
      plain += '\n';
    }
  }
  return plain;
}

[[noreturn]] void refuse_whole_file(const std::string& name, std::string_view message) {
  throw ScriptError(printable(fmt::format("{}:1:1: error: {}", name, message)));
}

[[noreturn]] void refuse_unreadable(const std::string& name) {
  throw UsageError(fmt::format("cannot read '{}': {}", name, std::strerror(errno)));
}

/// Stops just past the limit, as the stream may be endless.
std::string read_bounded(std::FILE* file, const std::string& name, std::size_t limit) {
  std::string bytes;
  std::array<char, 1 << 14> chunk{};
  while (bytes.size() <= limit && std::feof(file) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
    if (std::ferror(file) != 0) refuse_unreadable(name);
  }
  return bytes;
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

std::string read_bytes(const std::string& path, std::size_t limit) {
  if (path == "-") return read_bounded(stdin, "<stdin>", limit);
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse_unreadable(path);
  return read_bounded(file.get(), path, limit);
}

std::string decode_text(std::string_view bytes) {
  const std::optional<ByteOrder> order = utf16_order(bytes);
  std::string text =
      with_plain_line_ends(order ? decode_utf16(bytes, *order) : decode_utf8_or_latin1(bytes));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

Source decode_source(std::string name, const std::string& bytes) {
  if (bytes.size() > max_script_bytes) {
    refuse_whole_file(
        name, fmt::format("the script is past the limit of {} MiB", max_script_bytes >> 20));
  }
  std::string text = decode_text(bytes);
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    refuse_whole_file(name, fmt::format("this is binary data, not a script: line {} has a NUL byte",
                                        LocationIndex(text).at(zero).line));
  }

  Source source{.name = std::move(name), .text = std::move(text)};
  if (source.name == "<stdin>" || source.name.starts_with("<inline")) {
    source.stem = source.name == "<stdin>" ? "stdin" : "inline";
  } else {
    const std::filesystem::path path(source.name);
    source.stem = decode_utf8_or_latin1(path.stem().string());
    source.folder = path.parent_path().string();
  }
  return source;
}

Source read_source(const std::string& path) {
  return decode_source(path == "-" ? "<stdin>" : path, read_bytes(path, max_script_bytes));
}

}  // namespace benchc::dsl
