#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/errors.h"
#include "dsl/location.h"
#include "dsl/source.h"

namespace benchc::dsl {

struct Note {
  /// Line 0 for a note about no place in particular.
  Location location;
  std::string message;
};

/// A located mistake, before it is rendered against its script.
struct Diagnostic : std::runtime_error {
  Diagnostic(Location where, const std::string& message)
      : runtime_error(message), location(where) {}

  /// Adds the places that led to it, from the innermost. The middle of a long trail is left out.
  void add_trail(std::vector<Note> trail);

  Location location;
  std::vector<Note> notes;
};

ScriptError render_error(const Source& source, const Diagnostic& diagnostic);

/// `text`, or its start and `...` if it has more than `limit` bytes.
std::string abbreviate(std::string_view text, std::size_t limit = 60);

/// Finds the line and column of a byte in constant time, however long the lines are.
class LocationIndex {
 public:
  explicit LocationIndex(std::string_view text, int file = 0);

  [[nodiscard]] Location at(std::size_t offset) const;

 private:
  std::string_view text_;
  std::vector<Location> checkpoints_;
};

/// The script's name and the line's number, and then its text.
std::string quote_line(const Source& source, Location location);

}  // namespace benchc::dsl
