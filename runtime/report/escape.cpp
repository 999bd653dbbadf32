#include "runtime/report/escape.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "dsl/unicode.h"

namespace benchc {
namespace {

bool is_plain_number(std::string_view text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  return std::isdigit(static_cast<unsigned char>(text.back())) != 0 &&
         std::from_chars(text.data(), end, number).ptr == end;
}

bool starts_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos &&
         std::string_view("=+-@").find(text[first]) != std::string_view::npos &&
         !is_plain_number(text);
}

/// Whether Markdown, with GitHub's links, mentions and mathematics, might act on this character.
bool is_markdown_syntax(std::string_view text, std::size_t at) {
  const auto is_word = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  const bool leading = text.find_first_not_of(" 0123456789") == at;
  switch (text[at]) {
    case '_':
      return at == 0 || !is_word(at - 1) || !is_word(at + 1);
    case ':':
      return text.substr(at).starts_with("://");
    case '.':
    case ')':
      return text.substr(0, at).ends_with("www") || (leading && text.substr(at + 1, 1) == " ");
    case '-':
    case '+':
    case '=':
      return leading;
    default:
      return std::string_view("\\`*[]|#~$@!").find(text[at]) != std::string_view::npos;
  }
}

void append_html_letter(std::string& html, char letter) {
  switch (letter) {
    case '&':
      html += "&amp;";
      break;
    case '<':
      html += "&lt;";
      break;
    case '>':
      html += "&gt;";
      break;
    case '"':
      html += "&quot;";
      break;
    default:
      html += letter;
  }
}

std::string without_control_codes(std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
  return std::ranges::all_of(text, is_plain) ? std::string(text) : dsl::printable(text);
}

}  // namespace

std::string printable_line(std::string_view text) {
  std::string line = without_control_codes(text);
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char letter : without_control_codes(text)) append_html_letter(html, letter);
  return html;
}

std::string escape_markdown(std::string_view text) {
  const std::string line = printable_line(text);
  std::string markdown;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (is_markdown_syntax(line, i)) markdown += '\\';
    append_html_letter(markdown, line[i]);
  }
  return markdown;
}

std::string keep_indent(std::string_view escaped) {
  std::string text;
  for (; escaped.starts_with(' '); escaped.remove_prefix(1)) text += "&ensp;";
  return text.append(escaped);
}

std::string escape_csv(std::string_view text) {
  std::string field = printable_line(text);
  if (starts_formula(field)) field.insert(0, 1, '\'');
  // Some spreadsheets split at semicolons, which could start a cell with a formula.
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace benchc
