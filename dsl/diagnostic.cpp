#include "dsl/diagnostic.h"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/unicode.h"

namespace benchc::dsl {
namespace {

constexpr std::size_t checkpoint_bytes = 16;
constexpr std::size_t longest_message = 1000;
constexpr std::size_t most_places_shown = 8;
/// Of a long line, this many characters are shown on each side of the caret.
constexpr int excerpt_reach = 100;

Location advance_over(Location location, std::string_view text) {
  for (const char byte : text) {
    if (byte == '\n') {
      location = {location.line + 1, 1, location.file};
    } else if (starts_character(byte)) {
      ++location.column;
    }
  }
  return location;
}

std::string_view source_line(std::string_view text, int line) {
  for (; line > 1; --line) {
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find('\n'));
}

std::size_t bytes_of_characters(std::string_view text, int count) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (starts_character(text[offset]) && count-- == 0) return offset;
  }
  return text.size();
}

std::string excerpt_with_caret(std::string_view text, Location location) {
  std::string_view line = source_line(text, location.line);
  const int hidden = std::max(0, location.column - 1 - excerpt_reach);
  line.remove_prefix(bytes_of_characters(line, hidden));
  const int before = location.column - 1 - hidden;
  const std::size_t shown = bytes_of_characters(line, before + excerpt_reach);
  const std::string_view lead = hidden > 0 ? "..." : "";
  return fmt::format("{}{}{}\n{}^", lead, line.substr(0, shown), shown < line.size() ? "..." : "",
                     std::string(lead.size() + before, ' '));
}

std::string render_entry(const Source& script, Location location, std::string_view severity,
                         std::string_view message) {
  const Source& source = script.file(location.file);
  const std::string text = abbreviate(message, longest_message);
  if (location.line == 0) return fmt::format("{}: {}: {}", source.name, severity, text);
  return fmt::format("{}:{}:{}: {}: {}\n{}", source.name, location.line, location.column, severity,
                     text, excerpt_with_caret(source.text, location));
}

}  // namespace

void Diagnostic::add_trail(std::vector<Note> trail) {
  if (trail.size() > most_places_shown + 2) {
    trail[most_places_shown] = {
        {}, fmt::format("in {} more places", trail.size() - most_places_shown - 1)};
    trail.erase(trail.begin() + most_places_shown + 1, trail.end() - 1);
  }
  notes.insert(notes.end(), trail.begin(), trail.end());
}

ScriptError render_error(const Source& source, const Diagnostic& diagnostic) {
  std::string report = render_entry(source, diagnostic.location, "error", diagnostic.what());
  for (const Note& note : diagnostic.notes) {
    report += '\n' + render_entry(source, note.location, "note", note.message);
  }
  return ScriptError{printable(report)};
}

std::string abbreviate(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && !starts_character(text[limit])) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

LocationIndex::LocationIndex(std::string_view text, int file) : text_(text) {
  Location location{1, 1, file};
  for (std::size_t offset = 0; offset <= text.size(); offset += checkpoint_bytes) {
    checkpoints_.push_back(location);
    location = advance_over(location, text.substr(offset, checkpoint_bytes));
  }
}

Location LocationIndex::at(std::size_t offset) const {
  const std::size_t rest = offset % checkpoint_bytes;
  return advance_over(checkpoints_[offset / checkpoint_bytes], text_.substr(offset - rest, rest));
}

std::string quote_line(const Source& source, Location location) {
  constexpr std::size_t longest_quote = 200;
  return fmt::format("{}:{}: {}", source.name, location.line,
                     abbreviate(source_line(source.text, location.line), longest_quote));
}

}  // namespace benchc::dsl
